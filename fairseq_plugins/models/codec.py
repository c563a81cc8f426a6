"""All that stands between raw text and a model's token numbers."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn

from fairseq_plugins.models.annotations import SourceAnnotations, stack_annotations
from fairseq_plugins.models.vocabulary import (
    EOS,
    PAD,
    UNK,
    OpenDictionary,
    make_dictionary,
    own_symbols,
)
from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.morphology.stored_pipelines import SIDES, pipeline_from_state
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.model_files import CODEC_VERSION, check_codec_version
from fairseq_plugins.text.pipeline import Pipeline


def pad_sequences(sequences: Sequence[Sequence[int]]) -> Tensor:
    width = max(map(len, sequences))
    return torch.tensor([[*tokens, *[PAD] * (width - len(tokens))] for tokens in sequences])


class Sentence(NamedTuple):
    """A source as one model reads it."""

    pieces: list[str]  # as in the text, also those that the vocabulary lacks
    tokens: list[int]  # with the end symbol
    annotations: list[list[int]] | None = None  # a row for each token


def pad_annotations(sentences: Sequence[Sentence]) -> Tensor:
    return stack_annotations([torch.tensor(sentence.annotations) for sentence in sentences])


class TargetFactors(NamedTuple):
    """Each symbol of a factored target stands for one permitted pair of a word and a tag."""

    words: Dictionary
    tags: Dictionary
    word_of: Tensor  # [symbols]
    tag_of: Tensor


@dataclass(frozen=True)
class Side:
    """One language. Its token sequences end with the end symbol."""

    pipeline: Pipeline
    dictionary: OpenDictionary

    def encode(self, line: str) -> list[int]:
        return self.tokens(self.pipeline.encode(line))

    def tokens(self, pieces: Sequence[str]) -> list[int]:
        indices = self.dictionary.indices
        return [*(indices.get(piece, UNK) for piece in pieces), EOS]

    def pieces(self, tokens: Sequence[int]) -> list[str]:
        return [self.dictionary[token] for token in tokens[:-1]]

    def decode(self, tokens: Sequence[int], source: str | None = None) -> str:
        return self.pipeline.decode(self.pieces(tokens), source)

    def to_state(self) -> dict[str, Any]:
        return {"pipeline": self.pipeline.to_state(), "symbols": own_symbols(self.dictionary)}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Side:
        return cls(pipeline_from_state(state["pipeline"]), make_dictionary(state["symbols"]))


@dataclass(frozen=True)
class Codec:
    """Both sides. It offers what a task does, so fairseq can build a model from it."""

    source: Side
    target: Side
    source_annotations: SourceAnnotations | None = None

    @property
    def source_dictionary(self) -> OpenDictionary:
        return self.source.dictionary

    @property
    def target_dictionary(self) -> OpenDictionary:
        return self.target.dictionary

    @cached_property
    def target_factors(self) -> TargetFactors | None:
        pipeline = self.target.pipeline
        if not isinstance(pipeline, FactoredPipeline):
            return None
        pairs = map(pipeline.factors, own_symbols(self.target_dictionary))
        streams = list(zip(*pairs, strict=True))
        words, tags = map(make_dictionary, streams)
        word_of, tag_of = (
            torch.tensor([*range(UNK + 1), *map(dictionary.index, stream)])
            for dictionary, stream in zip((words, tags), streams, strict=True)
        )
        return TargetFactors(words, tags, word_of, tag_of)

    @property
    def languages(self) -> tuple[str, str]:
        return self.source.pipeline.lang, self.target.pipeline.lang

    def copying(self) -> Codec:
        """That of a model which learns to copy the source."""
        return Codec(self.source, self.source, self.source_annotations)

    def read(self, line: str, limit: int | None = None) -> Sentence:
        """A line of over `limit` pieces is not analysed, since it is about to be cut or refused."""
        pipeline, annotations = self.source.pipeline, self.source_annotations
        tokens = pipeline.tokenize(line)
        cased = pipeline.truecaser.truecase(tokens)
        pieces, rows = pipeline.pieces_of(cased), None
        if annotations and (limit is None or len(pieces) <= limit):
            counts = [len(pipeline.segmenter.segment([token])) for token in cased]
            rows = annotations.annotate(line, tokens, counts)
        return Sentence(pieces, self.source.tokens(pieces), rows)

    def check_languages(self, src: str | None, tgt: str | None, owner: str | Path) -> None:
        """None matches any language."""
        own_src, own_tgt = self.languages
        if src not in (None, own_src) or tgt not in (None, own_tgt):
            raise InputError(f"{owner} is for {own_src} to {own_tgt}, not {src} to {tgt}")

    @cached_property
    def fingerprints(self) -> dict[str, list[int]]:
        contents: dict[str, Any] = {
            _STAMP: [self.source_dictionary.symbols, self.target_dictionary.symbols]
        }
        if self.source_annotations:
            contents[_ANNOTATION_STAMP] = self.source_annotations.vocabularies()
        return {
            name: list(hashlib.sha256(json.dumps(content).encode()).digest())
            for name, content in contents.items()
        }

    def to_state(self) -> dict[str, Any]:
        return {
            "version": CODEC_VERSION,
            "source": self.source.to_state(),
            "target": self.target.to_state(),
            "annotations": self.source_annotations and self.source_annotations.to_state(),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Codec:
        check_codec_version(state)
        source, target = (Side.from_state(state[side]) for side in SIDES)
        annotations = state.get("annotations")
        return cls(source, target, annotations and SourceAnnotations.from_state(annotations))

    def stamp(self, model: nn.Module) -> None:
        """Make the model refuse weights that were trained with other vocabularies.

        Resuming and fine-tuning load nothing but weights, so the check has to travel with them.
        """
        for name in [_STAMP, _ANNOTATION_STAMP] if reads_annotations(model) else [_STAMP]:
            # As wide integers, which survive the summing and dividing of checkpoint averaging.
            model.register_buffer(name, torch.tensor(self.fingerprints[name]))
        model.register_load_state_dict_pre_hook(_check_stamps)


_STAMP, _ANNOTATION_STAMP = "vocabulary_fingerprint", "annotation_fingerprint"


def reads_annotations(model: nn.Module) -> bool:
    return getattr(model, "reads_annotations", False)


def vocabulary_mismatch(data: str = "the data") -> InputError:
    return InputError(
        f"{data} and the checkpoint have different vocabularies; "
        "prepare data for an existing model with `morphmt prepare --like MODEL`"
    )


def _check_stamps(model: nn.Module, weights: Mapping[str, Tensor], prefix: str, *_: Any) -> None:
    for name in (_STAMP, _ANNOTATION_STAMP):
        stamp, own = weights.get(prefix + name), getattr(model, name, None)
        if stamp is not None and (own is None or stamp.tolist() != own.tolist()):
            raise vocabulary_mismatch()
