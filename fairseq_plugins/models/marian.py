"""Conditional GRU models to and from the `.npz` files of Marian and Nematus."""

import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from torch import Tensor

from fairseq_plugins.models import marian_names as names
from fairseq_plugins.models.averaging import updates_of
from fairseq_plugins.models.cgru import ConditionalGRUModel
from fairseq_plugins.models.checkpoint import (
    load_codec,
    load_model,
    read_checkpoint,
    save_model,
)
from fairseq_plugins.models.codec import Codec, Side
from fairseq_plugins.models.config import ConditionalGRUConfig
from fairseq_plugins.models.direction import is_right_to_left
from fairseq_plugins.models.marian_names import Names
from fairseq_plugins.models.marian_vocabulary import (
    SENTENCEPIECE_SUFFIX,
    marian_order,
    read_vocabulary,
    write_vocabulary,
)
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import replacing
from fairseq_plugins.text.model_files import CHECKPOINT_NAMES
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.truecasers import LexiconTruecaser

_SETTINGS = "special:model.yml"
_NOT_WEIGHTS = ("special:", "decoder_c_tt", "uidx", "history_errs", "zipped_params", "adam_")
_NEVER = -100.0  # the output bias of our special symbols where the imported model lacks them


def export_model(model: str | Path, out: str | Path) -> None:
    """Write model.npz, source.yml and target.yml into the folder `out`."""
    path, network, codec = load_model(model)
    if not isinstance(network, ConditionalGRUModel):
        raise InputError(f"{path}: only conditional GRU models (--arch cgru...) can be exported")
    if network.reads_annotations:
        raise InputError(f"{path}: a model with source factors cannot be exported")
    if is_right_to_left(network):
        raise InputError(
            f"{path}: a right-to-left model cannot be exported; Marian would reverse its source too"
        )
    decoder, settings = network.decoder, marian_settings(network, codec)
    sources, targets = marian_order(codec.source_dictionary), marian_order(codec.target_dictionary)
    weights = [
        *names.hidden_arrays(network),
        (names.SOURCE_EMBEDDING, network.encoder.embed_tokens.weight[sources]),
        (names.TARGET_EMBEDDING, decoder.embed_tokens.weight[targets]),
        (names.OUTPUT_BIAS, decoder.output_bias[targets]),
    ]
    if not settings["tied-embeddings"]:
        weights.append((names.OUTPUT_WEIGHT, decoder.output_tokens.weight[targets].T))
    arrays: dict[str, Any]
    if settings["type"] == "s2s":
        arrays = {name.s2s: torch.atleast_2d(w).contiguous().numpy() for name, w in weights}
    else:
        arrays = {name.nematus: w.squeeze(0).contiguous().numpy() for name, w in weights}
        arrays["decoder_c_tt"] = np.zeros(1, np.float32)  # A bias that softmax cancels.
    arrays[_SETTINGS] = np.frombuffer(yaml.safe_dump(settings).encode() + b"\0", np.int8)

    out = Path(out)
    with (
        replacing(out / "model.npz") as model_draft,
        replacing(out / "source.yml") as source_draft,
        replacing(out / "target.yml") as target_draft,
    ):
        np.savez(model_draft, **arrays)
        write_vocabulary(source_draft, codec.source_dictionary)
        write_vocabulary(target_draft, codec.target_dictionary)


def marian_settings(model: ConditionalGRUModel, codec: Codec) -> dict[str, Any]:
    cfg = model.cfg
    kind, cell = ("s2s", "gru") if str(cfg.layer_norm) == "marian" else ("nematus", "gru-nematus")
    return {
        "type": kind,
        "dim-emb": cfg.embed_dim,
        "dim-rnn": cfg.hidden_dim,
        "dim-vocabs": [len(codec.source_dictionary), len(codec.target_dictionary)],
        "enc-type": "bidirectional",
        "enc-cell": cell,
        "enc-depth": 1,
        "enc-cell-depth": cfg.encoder_transition_depth,
        "dec-cell": cell,
        "dec-depth": 1,
        "dec-cell-base-depth": cfg.decoder_transition_depth,
        "dec-cell-high-depth": 1,
        "layer-normalization": str(cfg.layer_norm) != "none",
        "skip": False,
        "tied-embeddings": str(cfg.tie_embeddings) != "none",
        "tied-embeddings-src": False,
        "tied-embeddings-all": False,
    }


@dataclass(frozen=True)
class TextFiles:
    """How the text of a model to import was processed. Files are listed source first."""

    style: str | None = None  # by default moses, or none with SentencePiece vocabularies
    bpe_codes: Sequence[Path] = ()  # one file serves both sides
    truecase: Sequence[Path] = ()  # one file is the source's
    like: str | Path | None = None  # instead, the model that the weights were exported from

    def __post_init__(self) -> None:
        if self.like and (self.style or self.bpe_codes or self.truecase):
            raise InputError("--like takes all text options from the model; give no others")
        if max(len(self.bpe_codes), len(self.truecase)) > 2:
            raise InputError("give at most two files of BPE codes and two truecase models")

    def pipelines(self, languages: Sequence[str], vocabularies: Sequence[Path]) -> list[Pipeline]:
        if self.like:
            codec = load_codec(self.like)
            codec.check_languages(languages[0], languages[1], owner=self.like)
            return [codec.source.pipeline, codec.target.pipeline]
        pipelines = []
        for side, (lang, vocabulary) in enumerate(zip(languages, vocabularies, strict=True)):
            pieces = vocabulary if vocabulary.suffix == SENTENCEPIECE_SUFFIX else None
            codes = self.bpe_codes[-side] if self.bpe_codes else None
            truecase = self.truecase[side] if side < len(self.truecase) else None
            style = self.style or ("none" if pieces else "moses")
            pipelines.append(Pipeline.from_files(lang, style, codes, truecase, pieces))
        if len(self.truecase) == 1:
            # Its lexicon is only for reading; restoring capitals needs none.
            pipelines[1].truecaser = LexiconTruecaser([])
        return pipelines


def import_model(
    npz: str | Path,
    vocabularies: Sequence[Path],
    languages: Sequence[str],
    out: str | Path,
    text: TextFiles | None = None,
) -> None:
    """Write a checkpoint: the file `out` if it ends in `.pt`, or else into that folder."""
    out = Path(out) if Path(out).suffix == ".pt" else Path(out, CHECKPOINT_NAMES[0])
    if out.exists() and updates_of(read_checkpoint(out)):
        raise InputError(f"{out} is a trained model and would be lost; name a new one")
    arrays = _Arrays(Path(npz))
    # Marian stores embeddings that both sides share under the name of Nematus's source ones.
    source_embedding = arrays.take(*names.SOURCE_EMBEDDING)
    target_embedding = arrays.take(*names.TARGET_EMBEDDING, names.SOURCE_EMBEDDING.nematus)
    output_weight = None
    if arrays.has(*names.OUTPUT_WEIGHT):
        output_weight = arrays.take(*names.OUTPUT_WEIGHT).T
    elif arrays.has(names.TRANSPOSED_OUTPUT_WEIGHT):
        output_weight = arrays.take(names.TRANSPOSED_OUTPUT_WEIGHT)
    source_words, sources = read_vocabulary(vocabularies[0], len(source_embedding))
    target_words, targets = read_vocabulary(vocabularies[1], len(target_embedding))
    pipelines = (text or TextFiles()).pipelines(languages, vocabularies)
    codec = Codec(Side(pipelines[0], source_words), Side(pipelines[1], target_words))

    cfg = _infer_config(arrays, source_embedding.size(1), tied=output_weight is None)
    model = ConditionalGRUModel.build_model(cfg, codec).requires_grad_(False)
    for name, view in names.hidden_arrays(model):
        view.copy_(arrays.take(*name, shape=view.shape))
    model.encoder.embed_tokens.weight.zero_()[sources] = source_embedding
    decoder = model.decoder
    decoder.embed_tokens.weight.zero_()[targets] = target_embedding
    if output_weight is not None:
        decoder.output_tokens.weight.zero_()[targets] = output_weight
    bias = arrays.take(*names.OUTPUT_BIAS, shape=torch.Size([len(targets)]))
    decoder.output_bias.fill_(_NEVER)[targets] = bias
    if arrays.unused:
        raise arrays.unsupported(f"it also has {min(arrays.unused)}")
    save_model(out, model, codec)


class _Arrays:
    """The weights of a file, with a record of those that nothing has asked for."""

    def __init__(self, path: Path):
        self.path = path
        try:
            with np.load(path) as archive:
                weights = (name for name in archive if not name.startswith(_NOT_WEIGHTS))
                self.arrays = {name: torch.tensor(archive[name]).float() for name in weights}
                settings = archive[_SETTINGS].tobytes() if _SETTINGS in archive else b""
        except ValueError, TypeError, EOFError, zipfile.BadZipFile:
            raise InputError(f"{path}: damaged, or not an .npz file") from None
        self.unused = set(self.arrays)
        if b"right-left: true" in settings:
            raise self.unsupported("it translates from right to left")

    def has(self, *candidates: str) -> bool:
        return any(name in self.arrays for name in candidates)

    def take(self, *candidates: str, shape: torch.Size | None = None) -> Tensor:
        name = next((name for name in candidates if name in self.arrays), None)
        if name is None:
            raise self.unsupported(f"it lacks {candidates[0]}")
        self.unused.discard(name)
        array = self.arrays[name]
        if shape is not None and array.squeeze().shape != tuple(n for n in shape if n != 1):
            raise self.unsupported(f"{name} has the shape {tuple(array.shape)}")
        return array if shape is None else array.view(shape)

    def unsupported(self, reason: str) -> InputError:
        return InputError(f"{self.path}: not a one-layer, left-to-right conditional GRU; {reason}")


def _infer_config(arrays: _Arrays, embed_dim: int, tied: bool) -> ConditionalGRUConfig:
    def depth(cell: Callable[[int], Names]) -> int:
        return next(depth for depth in count(1) if not arrays.has(*cell(depth)))

    layer_norm = "none"
    if arrays.has("decoder_Wc_att_lns"):
        layer_norm = "nematus"
    elif arrays.has("decoder_att_gamma1"):
        layer_norm = "marian"
    return ConditionalGRUConfig(
        embed_dim=embed_dim,
        hidden_dim=len(arrays.take(*names.decoder_cell(0, "Ux"))),
        encoder_transition_depth=depth(lambda depth: names.encoder_cell(0, depth, "U")),
        decoder_transition_depth=max(2, depth(lambda depth: names.decoder_cell(depth, "U"))),
        layer_norm=layer_norm,
        tie_embeddings="target" if tied else "none",
    )
