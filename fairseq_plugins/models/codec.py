"""All that stands between raw text and a model's token numbers."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.pipeline import Pipeline

FORMAT_VERSION = 1
BOS, PAD, EOS, UNK = range(4)  # fairseq's special symbols


def make_dictionary(symbols: Iterable[str]) -> Dictionary:
    dictionary = Dictionary()
    for symbol in symbols:
        dictionary.add_symbol(symbol)
    return dictionary


def pad_sequences(sequences: Sequence[Sequence[int]]) -> Tensor:
    width = max(map(len, sequences))
    return torch.tensor([[*tokens, *[PAD] * (width - len(tokens))] for tokens in sequences])


@dataclass(frozen=True)
class Side:
    """One language. Its token sequences end with the end symbol."""

    pipeline: Pipeline
    dictionary: Dictionary

    def encode(self, line: str) -> list[int]:
        indices = self.dictionary.indices
        return [*(indices.get(piece, UNK) for piece in self.pipeline.encode(line)), EOS]

    def pieces(self, tokens: Sequence[int]) -> list[str]:
        return [self.dictionary.symbols[token] for token in tokens[:-1]]

    def decode(self, tokens: Sequence[int], source: str | None = None) -> str:
        return self.pipeline.decode(self.pieces(tokens), source)

    def to_state(self) -> dict[str, Any]:
        return {"pipeline": self.pipeline.to_state(), "symbols": self.dictionary.symbols[UNK + 1 :]}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "Side":
        return cls(Pipeline.from_state(state["pipeline"]), make_dictionary(state["symbols"]))


@dataclass(frozen=True)
class Codec:
    """Both sides. It offers a task's two dictionaries, so fairseq can build a model from it."""

    source: Side
    target: Side

    @property
    def source_dictionary(self) -> Dictionary:
        return self.source.dictionary

    @property
    def target_dictionary(self) -> Dictionary:
        return self.target.dictionary

    @property
    def languages(self) -> tuple[str, str]:
        return self.source.pipeline.lang, self.target.pipeline.lang

    def check_languages(self, src: str | None, tgt: str | None, owner: str | Path) -> None:
        """None matches any language."""
        own_src, own_tgt = self.languages
        if src not in (None, own_src) or tgt not in (None, own_tgt):
            raise InputError(f"{owner} is for {own_src} to {own_tgt}, not {src} to {tgt}")

    @cached_property
    def fingerprint(self) -> bytes:
        symbols = [self.source_dictionary.symbols, self.target_dictionary.symbols]
        return hashlib.sha256(json.dumps(symbols).encode()).digest()

    def to_state(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "source": self.source.to_state(),
            "target": self.target.to_state(),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "Codec":
        if state["version"] != FORMAT_VERSION:
            raise InputError(
                f"format version {state['version']} is not known to this morphmt, "
                f"which reads version {FORMAT_VERSION}; upgrade morphmt"
            )
        return cls(Side.from_state(state["source"]), Side.from_state(state["target"]))

    def stamp(self, model: nn.Module) -> None:
        """Make the model refuse weights that were trained with other vocabularies.

        Resuming and fine-tuning load nothing but weights, so the check has to travel with them.
        """
        # As wide integers, which survive the summing and dividing of checkpoint averaging.
        model.register_buffer(_STAMP, torch.tensor(list(self.fingerprint)))
        model.register_load_state_dict_pre_hook(_check_stamp)


_STAMP = "vocabulary_fingerprint"


def vocabulary_mismatch(data: str = "the data") -> InputError:
    return InputError(
        f"{data} and the checkpoint have different vocabularies; "
        "prepare data for an existing model with `morphmt prepare --like MODEL`"
    )


def _check_stamp(model: nn.Module, weights: Mapping[str, Tensor], prefix: str, *_: Any) -> None:
    stamp = weights.get(prefix + _STAMP)
    if stamp is not None and stamp.tolist() != model.get_buffer(_STAMP).tolist():
        raise vocabulary_mismatch()
