"""Counting the n-grams that sentences share: the core of BLEU, chrF and BEER.

This is NumPy rather than numba, whose start-up takes longer than scoring a test set.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Protocol

import numpy as np

from fairseq_plugins.evaluation.base import References, ranks_within, starts_of

BATCH_SYMBOLS = 1 << 14  # Larger arrays leave the processor's cache and the allocator's heap.
CODE_POINT_BITS = 21
GOLDEN_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Sequences:
    """Sentences as 64-bit symbols, laid end to end."""

    symbols: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of_characters(cls, texts: Sequence[str]) -> Sequences:
        code_points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
        return cls(code_points.astype(np.int64), _lengths(texts))

    @classmethod
    def of_words(cls, sentences: Sequence[Sequence[Hashable]]) -> Sequences:
        """A word's hash stands for it: symbols are only ever compared within a few sentences."""
        hashes = map(hash, chain.from_iterable(sentences))
        return cls(np.fromiter(hashes, np.int64), _lengths(sentences))

    def spread(self, per_sentence: np.ndarray) -> np.ndarray:
        """Each sentence's value at each of its positions."""
        return np.repeat(per_sentence, self.lengths)

    def room(self) -> np.ndarray:
        """At each position, the number of symbols from there to the end of its sentence."""
        return self.spread(np.cumsum(self.lengths)) - np.arange(len(self.symbols))

    def skip_bigrams(self, max_gap: int) -> Sequences:
        """Every ordered pair of symbols with at most `max_gap` between them, as one symbol."""
        partners = np.minimum(self.room() - 1, max_gap + 1)
        first = np.repeat(np.arange(len(partners)), partners)
        scrambled = (self.symbols.view(np.uint64) * GOLDEN_MULTIPLIER).view(np.int64)
        sentences = self.spread(np.arange(len(self.lengths)))
        return Sequences(
            scrambled[first] + self.symbols[first + 1 + ranks_within(partners)],
            np.bincount(sentences[first], minlength=len(self.lengths)),
        )

    def ngram_totals(self, max_order: int) -> np.ndarray:
        """[sentences, orders]"""
        return np.maximum(self.lengths[:, None] - np.arange(max_order), 0)


class Comparison(Protocol):
    """Which of some sentences are compared with which. Its pairs may have any shape."""

    sentences: Sequence[str]
    hypotheses: np.ndarray  # [pairs] indices of sentences
    references: np.ndarray  # [pairs, references] indices of sentences

    def matches(self, sequences: Sequences, max_order: int) -> np.ndarray:
        """[pairs, orders] n-grams in common, each at most as often as one reference has it."""


class AgainstReferences:
    """Hypotheses, each compared with the references of its group."""

    sentences: Sequence[str]

    def __init__(self, hypotheses: list[str], groups: np.ndarray, references: References):
        self.sentences = [*chain.from_iterable(references), *hypotheses]
        sizes = _lengths(references)
        self._reference_count = int(sizes.sum())
        self._first_references = starts_of(sizes)
        self._groups = np.concatenate([np.repeat(np.arange(len(sizes)), sizes), groups])
        self.hypotheses = np.arange(self._reference_count, len(self.sentences))
        # A group with fewer references than the others repeats its last.
        offsets = np.minimum(np.arange(sizes.max()), sizes[:, None] - 1)
        self.references = (self._first_references[:, None] + offsets)[groups]

    def matches(self, sequences: Sequences, max_order: int) -> np.ndarray:
        # The references come first, so an n-gram's id is a position among those of its group.
        # Each sentence gets a counter for each such position, and a spare so that none has none.
        reference_lengths = sequences.lengths[: self._reference_count]
        reference_end = int(reference_lengths.sum())
        group_lengths = np.add.reduceat(reference_lengths, self._first_references)
        widths = group_lengths[self._groups] + 1
        first_counters = starts_of(widths)
        shifts = first_counters - starts_of(group_lengths)[self._groups]
        counter_ids = np.arange(widths.sum()) - np.repeat(shifts, widths)
        position_shifts = sequences.spread(shifts)
        split = first_counters[self._reference_count]

        matches = []
        for positions, ids in _ngram_ids(sequences, self._groups, max_order, reference_end):
            counts = np.bincount(ids + position_shifts[positions], minlength=len(counter_ids))
            limits = np.zeros(reference_end + 1, counts.dtype)
            np.maximum.at(limits, counter_ids[:split], counts[:split])
            clipped = np.minimum(counts, limits[counter_ids])
            matches.append(np.add.reduceat(clipped, first_counters[self._reference_count :]))
        return np.stack(matches, axis=-1)


class AllPairs:
    """Every candidate as the hypothesis, with every candidate as its reference."""

    def __init__(self, candidates: Sequence[str]):
        self.sentences = candidates
        self.hypotheses, references = np.indices((len(candidates), len(candidates)))
        self.references = references[..., None]

    def matches(self, sequences: Sequences, max_order: int) -> np.ndarray:
        size = len(self.sentences)
        rows = sequences.spread(np.arange(size))
        ngrams = _ngram_ids(sequences, np.zeros(size, np.int64), max_order, len(rows))
        matches = np.stack([self._shared(rows[at], ids) for at, ids in ngrams], axis=-1)
        matches[np.diag_indices(size)] = sequences.ngram_totals(max_order)
        return matches

    def _shared(self, rows: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """Items that two rows have in common, as a product of 0/1 matrices; no true diagonal."""
        size = len(self.sentences)
        recurs = np.bincount(ids) > 1
        keep = np.flatnonzero(recurs[ids])
        cells = (np.cumsum(recurs) - 1)[ids[keep]] * size + rows[keep]
        counts = np.bincount(cells, minlength=np.count_nonzero(recurs) * size).reshape(-1, size)
        # min(a, b) is the number of levels 0, 1, ... that both a and b exceed.
        heights = counts.max(axis=1)
        levels = ranks_within(heights)
        exceeds = (np.repeat(counts, heights, axis=0) > levels[:, None]).astype(np.float32)
        return (exceeds.T @ exceeds).astype(float)


def compare_in_batches(
    compare: Callable[[Comparison], np.ndarray],
    hypotheses: Sequence[str],
    references: References,
    characters_per_symbol: int = 1,
) -> np.ndarray:
    """The rows of `compare` for all hypotheses; those with the same references go together."""
    numbers: dict[tuple[str, ...], int] = {}
    groups = np.array([numbers.setdefault(tuple(group), len(numbers)) for group in references])
    distinct = list(numbers)
    order = np.argsort(groups, kind="stable")
    reference_lengths = np.array([sum(map(len, group)) for group in distinct])
    costs = np.maximum(_lengths(hypotheses), reference_lengths[groups])[order]
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // (BATCH_SYMBOLS * characters_per_symbol))) + 1
    rows = []
    for start, end in pairwise([0, *cuts, len(order)]):
        batch = order[start:end]
        first, last = groups[batch[[0, -1]]]
        texts = [hypotheses[index] for index in batch.tolist()]
        rows.append(
            compare(AgainstReferences(texts, groups[batch] - first, distinct[first : last + 1]))
        )
    return np.concatenate(rows)[np.argsort(order)]


def _ngram_ids(
    sequences: Sequences, groups: np.ndarray, max_order: int, end: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each order: where n-grams start, and where each first occurs in its group of sentences.

    An n-gram that first occurs at `end` or later is left out.
    """
    positions = np.arange(len(sequences.symbols))
    room = sequences.room()
    unigrams = _first_occurrences(sequences.symbols + sequences.spread(groups << CODE_POINT_BITS))
    ids = unigrams
    for order in range(max_order):
        if order:
            fits = room[positions] > order
            positions = positions[fits]
            keys = ids[fits] * len(unigrams) + unigrams[order:][positions]
            ids = positions[_first_occurrences(keys)]
        wanted = np.flatnonzero(ids < end)
        positions, ids = positions[wanted], ids[wanted]
        yield positions, ids


def _first_occurrences(keys: np.ndarray) -> np.ndarray:
    """The index of the first key equal to each. Hashing is several times faster than sorting."""
    bits = len(keys).bit_length() + 1
    mixed = keys.view(np.uint64) * GOLDEN_MULTIPLIER
    slots = (mixed >> np.uint64(64 - bits)).view(np.int64)
    table = np.full(1 << bits, len(keys))
    np.minimum.at(table, slots, np.arange(len(keys)))
    first = table[slots]
    collided = np.flatnonzero(keys[first] != keys)
    if len(collided):
        first[collided] = collided[_first_occurrences(mixed[collided])]
    return first


def _lengths(items: Sequence[Sequence[object]]) -> np.ndarray:
    return np.fromiter(map(len, items), np.int64, len(items))
