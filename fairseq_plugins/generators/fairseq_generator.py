"""Our search and scorer, in the form that fairseq-generate and fairseq-interactive call."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from fairseq.dataclass.configs import GenerationConfig
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_plugins.generators.batches import score_all, search_all
from fairseq_plugins.generators.beam_search import Path, SearchConfig
from fairseq_plugins.generators.shortlist import Shortlist
from fairseq_plugins.generators.steppers import MEANS, Ensemble
from fairseq_plugins.models.codec import Sentence
from fairseq_plugins.models.vocabulary import EOS, PAD

_SCORED_AT_ONCE = 256  # about as many rows as a batch of search has
_DEFAULTS = GenerationConfig()
_STOCK_SEARCH_OPTIONS = (
    "constraints",
    "diverse_beam_groups",
    "diversity_rate",
    "lm_path",
    "match_source_len",
    "no_repeat_ngram_size",
    "prefix_size",
    "retain_dropout",
    "sampling",
    "temperature",
)


def _option(args: Any, name: str) -> Any:
    return getattr(args, name, getattr(_DEFAULTS, name))


def _changed(args: Any, *names: str) -> bool:
    return any(_option(args, name) != getattr(_DEFAULTS, name) for name in names)


def needs_stock_search(args: Any) -> bool:
    """Whether generation options ask for something that only fairseq's own search does."""
    return _changed(args, *_STOCK_SEARCH_OPTIONS)


def unpadded(batch: Tensor) -> list[list[int]]:
    return [[token for token in row if token != PAD] for row in batch.tolist()]


def sentences_of(net_input: Mapping[str, Tensor]) -> list[Sentence]:
    """A batch's sources, without their pieces."""
    rows, annotations = unpadded(net_input["src_tokens"]), net_input.get("src_annotations")
    if annotations is None:
        return [Sentence([], tokens) for tokens in rows]
    pairs = zip(rows, annotations.tolist(), strict=True)
    return [Sentence([], tokens, own[: len(tokens)]) for tokens, own in pairs]


class FairseqGenerator:
    eos = EOS

    def __init__(
        self,
        models: Sequence[BaseFairseqModel],
        args: Any,
        mean: str = MEANS[0],
        shortlist: Shortlist | None = None,
        batch_size: int | None = None,
    ):
        self.batch_size = batch_size
        for model in models:
            model.eval()  # Callers count on it, since fairseq's own generator does it.
        self.ensemble = Ensemble(models, mean=mean, shortlist=shortlist)
        self.score_reference = _option(args, "score_reference")
        self.alignment = _option(args, "print_alignment")
        # fairseq's default limit, 200 tokens whatever the source, would cut long sentences off.
        limits = {
            "max_length_ratio": _option(args, "max_len_a"),
            "max_length_extra": _option(args, "max_len_b"),
        }
        self.config = SearchConfig(
            beam=_option(args, "beam"),
            nbest=_option(args, "nbest"),
            length_penalty=0.0 if _option(args, "unnormalized") else _option(args, "lenpen"),
            min_length=_option(args, "min_len"),
            unk_penalty=_option(args, "unkpen"),
            attention=bool(self.alignment),
            **(limits if _changed(args, "max_len_a", "max_len_b") else {}),
        )

    def generate(self, models: Any, sample: dict[str, Any], **_: Any) -> list[list[dict[str, Any]]]:
        members = len(self.ensemble.members)
        sources = [[sentence] * members for sentence in sentences_of(sample["net_input"])]
        if self.score_reference:
            targets = [[target] for target in unpadded(sample["target"])]
            size = self.batch_size or _SCORED_AT_ONCE
            lists = score_all(self.ensemble, sources, targets, self.config.attention, size)
        else:
            lists = search_all(self.ensemble, sources, self.config, self.batch_size)
        return [[self._hypothesis(path) for path in paths] for paths in lists]

    def _hypothesis(self, path: Path) -> dict[str, Any]:
        alignment: list[Any] = path.alignment()
        if self.alignment == "soft" and path.attention is not None:
            alignment = [[f"{weight:.6f}" for weight in row] for row in path.attention.tolist()]
        return {
            "tokens": torch.tensor(path.tokens),
            "score": self.config.normalise(sum(path.log_probs), len(path.tokens)),
            "positional_scores": torch.tensor(path.log_probs),
            "attention": None if path.attention is None else path.attention.T,
            "alignment": alignment,
        }
