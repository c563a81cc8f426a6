"""A sentence encoder's cosine between source and translation, from sentence-transformers' files."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoModel
from transformers.modeling_utils import load_state_dict

from fairseq_plugins.generators.scorers.huggingface.network import Network, inputs_of
from fairseq_plugins.generators.scorers.huggingface.pretrained import Pretrained, explained
from fairseq_plugins.generators.scorers.huggingface.tokens import Tokens
from fairseq_plugins.reranking.scorers import Lists, Score, Scorer, texts_of
from fairseq_plugins.text.errors import InputError, check_choice

Step = Callable[[Tensor], Tensor]


def _weighted_mean(states: Tensor) -> Tensor:
    weights = torch.arange(1.0, len(states) + 1)
    return weights @ states / weights.sum()


# Each takes [positions, size]. Several are joined in this order.
_POOLINGS: dict[str, Step] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.amax(0),
    "mean": lambda states: states.mean(0),
    "mean_sqrt_len_tokens": lambda states: states.sum(0) / len(states) ** 0.5,
    "weightedmean": _weighted_mean,
    "lasttoken": lambda states: states[-1],
}
_ACTIVATIONS: dict[str, Step] = {"Identity": lambda vector: vector, "Tanh": torch.tanh}


class EncoderScorer(Scorer):
    """A long text's vector is the mean of its parts', by their lengths."""

    needs_source, is_probability = True, False

    def __init__(self, pretrained: Pretrained, **options: Any):
        tokenizer = pretrained.tokenizer()
        limit = pretrained.length_limit(tokenizer)
        with explained("its modules"):
            self._steps = _steps_of(pretrained)
            settings = pretrained.json("sentence_bert_config.json") or {}
            limit = min(settings.get("max_seq_length") or limit, limit)
        self._lowers = settings.get("do_lower_case", False)
        self._tokens = Tokens(tokenizer, limit)
        self._network = Network(pretrained, AutoModel, **options)

    def score(self, sources: Sequence[str], lists: Lists, first: int) -> Iterable[Score]:
        pairs = [(source, text) for source, own in zip(sources, lists, strict=True) for text in own]
        texts = list(dict.fromkeys(texts_of(pairs)))
        vectors = dict(zip(texts, self._vectors(texts), strict=True))
        return [(min(float(vectors[source] @ vectors[text]), 1.0), 1) for source, text in pairs]

    def _vectors(self, texts: Sequence[str]) -> Iterable[Tensor]:
        lines = self._tokens.parts(
            [(own.lower() if self._lowers else own).strip() for own in texts]
        )
        # An empty text must still give the model something to read.
        rows = [self._tokens.framed(part) or [0] for line in lines for part in line]
        weighted = iter(self._network.map(self._embed, rows, len))
        return (
            F.normalize(torch.stack([*islice(weighted, len(own))]).sum(0), dim=0) for own in lines
        )

    def _embed(self, model: Any, rows: list[list[int]]) -> list[Tensor]:
        states = model(**inputs_of(rows, model)).last_hidden_state.cpu()
        vectors = [own[: len(row)] for own, row in zip(states, rows, strict=True)]
        for step in self._steps:
            vectors = list(map(step, vectors))
        return [vector * len(row) for vector, row in zip(vectors, rows, strict=True)]


def _steps_of(pretrained: Pretrained) -> list[Step]:
    """What makes one vector of the transformer's states."""
    modules = pretrained.json("modules.json")
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    is_known = kinds[:2] == ["Transformer", "Pooling"] and {*kinds[2:]} <= {"Dense", "Normalize"}
    if not is_known or pretrained.config.is_encoder_decoder:
        raise InputError(
            f"cannot score with a {pretrained.config.model_type} encoder of {', '.join(kinds)}"
        )
    makers = {"Pooling": _pooling, "Dense": _dense}
    return [
        makers[kind](pretrained, PurePosixPath(module["path"]))
        if kind in makers
        else lambda vector: F.normalize(vector, dim=0)
        for kind, module in zip(kinds[1:], modules[1:], strict=True)
    ]


def _pooling(pretrained: Pretrained, folder: PurePosixPath) -> Step:
    config = pretrained.json(str(folder / "config.json")) or {}
    flagged = [
        mode
        for mode in _POOLINGS
        if any(config.get(f"pooling_mode_{mode}{end}") for end in ("", "_token", "_tokens"))
    ]
    named = config.get("pooling_mode") or flagged
    modes = [named] if isinstance(named, str) else named
    if not modes:
        raise InputError(f"{folder}/config.json is missing, or names no pooling")
    for mode in modes:
        check_choice("pooling", mode, _POOLINGS)
    return lambda states: torch.cat([_POOLINGS[mode](states) for mode in modes])


def _dense(pretrained: Pretrained, folder: PurePosixPath) -> Step:
    name = pretrained.json(str(folder / "config.json"))["activation_function"].rpartition(".")[2]
    check_choice("activation", name, _ACTIVATIONS)
    files = (
        pretrained.file(str(folder / own)) for own in ("model.safetensors", "pytorch_model.bin")
    )
    if not (path := next(filter(None, files), None)):
        raise InputError(f"{folder} holds no weights")
    weights = {k: v.float() for k, v in load_state_dict(str(path), weights_only=True).items()}
    matrix, bias = weights["linear.weight"], weights.get("linear.bias")
    return lambda vector: _ACTIVATIONS[name](F.linear(vector, matrix, bias))
