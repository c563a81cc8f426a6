"""chrF (Popović 2015): the F-score of character n-grams, spaces left out."""

from collections.abc import Sequence

import numpy as np

from fairseq_plugins.evaluation.base import BestReferenceMetric, ratio
from fairseq_plugins.evaluation.ngrams import AllPairs, Comparison, Sequences, compare_in_batches

ORDERS = 6
EPSILON = 1e-16


class Chrf(BestReferenceMetric):
    """sacrebleu's default chrF2. Statistics by order: hypothesis, reference and shared n-grams."""

    name = "chrf"
    label = "chrF2"
    signature = "case:mixed|eff:yes|nc:6|nw:0|space:no"
    width = 3 * ORDERS

    def _pair_statistics(self, hypotheses: list[str], references: list[str]) -> np.ndarray:
        return compare_in_batches(_count, hypotheses, [(text,) for text in references])

    def score(self, totals: np.ndarray) -> np.ndarray:
        counts = _by_kind(totals)
        return self._average(counts, (counts[0] > 0) & (counts[1] > 0))

    def _pairwise(self, candidates: Sequence[str]) -> np.ndarray:
        """Every order that the reference has counts here, also if the hypothesis is too short.

        Skipping such orders, as `score` does, makes a lone full stop the best of short candidates.
        """
        counts = _by_kind(_count(AllPairs(candidates)))
        return self._average(counts, counts[1] > 0)

    def _average(self, counts: np.ndarray, orders: np.ndarray) -> np.ndarray:
        """The score over the orders that the mask selects; the others have no matches."""
        precision, recall = ratio(ratio(counts[2], counts[:2]).sum(axis=1), orders.sum(axis=0))
        return 100 * ratio(5 * precision * recall, 4 * precision + recall)


class Chrf1(Chrf):
    """The chrF1 of WMT16: the mean of each order's balanced F-score."""

    name = "chrf1"
    label = "chrF1"
    signature = "case:mixed|eff:no|nc:6|nw:0|space:no"

    def score(self, totals: np.ndarray) -> np.ndarray:
        return self._average(_by_kind(totals), np.ones(ORDERS, bool))

    def _average(self, counts: np.ndarray, orders: np.ndarray) -> np.ndarray:
        precisions, recalls = ratio(counts[2], counts[:2], EPSILON)
        f_scores = ratio(2 * precisions * recalls, precisions + recalls, EPSILON)
        return ratio(100 * f_scores.sum(axis=0), orders.sum(axis=0))


def _count(comparison: Comparison) -> np.ndarray:
    characters = Sequences.of_characters(["".join(text.split()) for text in comparison.sentences])
    totals = characters.ngram_totals(ORDERS)
    in_reference = totals[comparison.references[..., 0]]
    in_hypothesis = totals[comparison.hypotheses] * (in_reference > 0)
    matches = comparison.matches(characters, ORDERS)
    counts = np.stack([in_hypothesis, in_reference, matches], axis=-1)
    return counts.reshape(*matches.shape[:-1], 3 * ORDERS)


def _by_kind(statistics: np.ndarray) -> np.ndarray:
    """[..., width] as [hypothesis | reference | shared, orders, ...]."""
    triples = statistics.reshape(*statistics.shape[:-1], ORDERS, 3)
    return np.ascontiguousarray(np.moveaxis(triples, (-1, -2), (0, 1)))
