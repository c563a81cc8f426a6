"""Scores on parts of a test set: by the length of sentences and the frequency of words."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from fairseq_plugins.evaluation.bleu import tokenize_13a
from fairseq_plugins.evaluation.measurement import Measurement
from fairseq_plugins.evaluation.outputs import Outputs

LENGTH_STARTS = (0, 11, 21, 31, 41, 51)
FREQUENCY_STARTS = (0, 1, 2, 5, 10, 100, 1000)


@dataclass(frozen=True)
class Buckets:
    """Only those that hold something."""

    labels: list[str]
    sizes: list[int]
    scores: np.ndarray  # [systems, buckets]


def by_length(outputs: Outputs, measurement: Measurement) -> Buckets:
    """Corpus scores of sentences, grouped by the number of tokens in their first reference."""
    lengths = [len(tokenize_13a(line)) for line in outputs.references[0].lines]
    buckets = np.searchsorted(LENGTH_STARTS, lengths, side="right") - 1
    members = buckets == np.arange(len(LENGTH_STARTS))[:, None]
    scores = measurement.score(members @ measurement.statistics)
    return _non_empty(LENGTH_STARTS, members.sum(axis=1), scores)


def by_frequency(outputs: Outputs, corpus: Iterable[str] | None = None) -> Buckets:
    """F1 of words against the first reference, grouped by their count in it or in `corpus`."""
    reference_lines = outputs.references[0].lines
    counted = reference_lines if corpus is None else corpus
    frequencies = Counter(chain.from_iterable(map(tokenize_13a, counted)))
    # Words that the reference itself lacks could only score 0 in a bucket of their own.
    starts = [start for start in FREQUENCY_STARTS if start != 1 or corpus is not None]
    bucket_of = {word: bisect_right(starts, count) - 1 for word, count in frequencies.items()}

    def tally(bags: Iterable[Counter[str]]) -> np.ndarray:
        buckets = [bucket_of.get(word, 0) for bag in bags for word in bag.elements()]
        return np.bincount(np.array(buckets, int), minlength=len(starts))

    reference = [Counter(tokenize_13a(line)) for line in reference_lines]
    sizes = tally(reference)
    scores = []
    for system in outputs.systems:
        bags = [Counter(tokenize_13a(line)) for line in system.lines]
        matches = tally(ours & theirs for ours, theirs in zip(bags, reference, strict=True))
        scores.append(200 * matches / np.maximum(tally(bags) + sizes, 1))
    return _non_empty(starts, sizes, np.array(scores))


def _non_empty(starts: Sequence[int], sizes: np.ndarray, scores: np.ndarray) -> Buckets:
    labels = [f"{a}" if b == a + 1 else f"{a}–{b - 1}" for a, b in pairwise(starts)]
    labels.append(f"{starts[-1]}+")
    kept = np.flatnonzero(sizes)
    return Buckets([labels[index] for index in kept], sizes[kept].tolist(), scores[:, kept])
