"""The stored phrase table, with its reordering scores. Phrases are told apart by 64-bit hashes."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairseq_plugins.smt.features import ORIENTATIONS
from fairseq_plugins.smt.spill import run_starts
from fairseq_plugins.smt.storage import Model, appending
from fairseq_plugins.smt.structures import compiled, int64, mix
from fairseq_plugins.smt.vocabulary import PAD

LOWEST_LOG = -100.0  # Of a probability of zero, as in Moses.
_DIRECT = 2  # The column of p(target | source).


def pair_type(width: int, reorderings: int) -> np.dtype:
    """A row of the table before it is stored. Scores are probabilities; `key` is the source's."""
    return np.dtype(
        [
            ("key", "u8"),
            ("source", "i4", (width,)),
            ("target", "i4", (width,)),
            ("links", "u2", (width,)),
            ("scores", "f4", (4,)),
            ("counts", "f4", (3,)),
            ("reordering", "f4", (reorderings * ORIENTATIONS,)),
        ]
    )


def phrase_keys(phrases: np.ndarray, seeds: np.ndarray | None = None) -> np.ndarray:
    """The hash of each row, or of each row together with what its seed is the hash of."""
    keys = np.zeros(len(phrases), np.uint64) if seeds is None else -seeds
    _mix_rows(keys.view(np.int64), phrases)
    return keys


@compiled
def _mix_rows(keys: np.ndarray, phrases: np.ndarray) -> None:
    for row in range(len(keys)):
        for column in range(phrases.shape[1]):
            if phrases[row, column] != PAD:
                keys[row] = mix(keys[row], int64(phrases[row, column]))


def pair_keys(pairs: np.ndarray) -> np.ndarray:
    return phrase_keys(pairs["target"], pairs["key"])


class PhraseTable(NamedTuple):
    """Source phrases by rising hash; the pairs of each by falling p(target | source)."""

    source_keys: np.ndarray  # [sources]
    source_ends: np.ndarray  # [sources + 1], the bounds of their pairs
    sources: np.ndarray  # [sources, width]
    targets: np.ndarray  # [pairs, width]
    links: np.ndarray  # [pairs, width]
    scores: np.ndarray  # [pairs, 4], natural logarithms
    counts: np.ndarray  # [pairs, 3], of the target, the source and the pair; 0 if unknown
    reordering: np.ndarray  # [pairs, models * orientations], natural logarithms

    @classmethod
    def open(cls, model: Model) -> PhraseTable:
        return cls(*map(model.array, cls._fields))

    @property
    def width(self) -> int:
        return self.sources.shape[1]


@compiled
def look_up(table: PhraseTable, words: np.ndarray, most: int, found: np.ndarray) -> int:
    """Put the range of each span's first `most` pairs into the zeros `found[start, length - 1]`,
    and return the number of all these pairs."""
    total = 0
    for start in range(len(words)):
        key = int64(0)
        for end in range(start, min(start + found.shape[1], len(words))):
            key = mix(key, int64(words[end]))
            place = np.searchsorted(table.source_keys, np.uint64(key))
            if place < len(table.source_keys) and table.source_keys[place] == np.uint64(key):
                first = table.source_ends[place]
                last = min(table.source_ends[place + 1], first + most)
                found[start, end - start, 0], found[start, end - start, 1] = first, last
                total += last - first
    return total


def write_table(folder: Path, parts: Iterable[np.ndarray]) -> int:
    """Store parts of `pair_type` that hold rising ranges of keys. Return the number of pairs."""
    size = 0
    with ExitStack() as stack:
        appenders = [
            stack.enter_context(appending(folder / f"{name}.npy")) for name in PhraseTable._fields
        ]
        for pairs in parts:
            scores = _logarithms(pairs["scores"])
            order = np.lexsort((-scores.sum(axis=1), -scores[:, _DIRECT], pairs["key"]))
            pairs = pairs.take(order)
            starts = run_starts(pairs["key"])
            ends = size + np.append(starts, len(pairs))[1 if size else 0 :]
            part = PhraseTable(
                pairs["key"][starts],
                ends,
                pairs["source"][starts],
                pairs["target"],
                pairs["links"],
                scores[order],
                pairs["counts"],
                _logarithms(pairs["reordering"]),
            )
            for append, block in zip(appenders, part, strict=True):
                append(block)
            size += len(pairs)
    return size


def _logarithms(probabilities: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(probabilities), LOWEST_LOG)
