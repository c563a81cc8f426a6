"""The probability of every bead, over all monotone paths through a band.

Node (i, j) means that i source and j target sentences are used up. A bead is a step between nodes.
"""

from typing import NamedTuple

import numpy as np

from fairseq_plugins.text.compiling import cached_njit

# Sentences that each kind of bead takes. The last is a pair that sits in the right place, but
# whose sides have nothing to do with each other.
STEPS = np.array([(1, 1), (2, 1), (1, 2), (1, 0), (0, 1), (1, 1)])
ONE_ONE, TWO_ONE, ONE_TWO, ONE_NONE, NONE_ONE, UNRELATED = range(len(STEPS))
PAIRED_KINDS = 3  # The first three, whose sides translate each other.


class Band(NamedTuple):
    """Row i holds nodes (i, low[i]) to (i, high[i] - 1); node (i, j) is number base[i] + j."""

    low: np.ndarray
    high: np.ndarray
    base: np.ndarray
    size: int

    @classmethod
    def around(cls, first: np.ndarray, last: np.ndarray, margin: int, targets: int) -> Band:
        """From `first` to `last` in each row, and what more it takes to connect the corners."""
        low = np.minimum.accumulate(np.maximum(first - margin, 0)[::-1])[::-1].copy()
        high = np.maximum.accumulate(np.minimum(last + margin, targets)) + 1
        low[0], high[-1] = 0, targets + 1
        high[:-1] = np.maximum(high[:-1], low[1:] + 1)
        return cls.between(low, high)

    @classmethod
    def between(cls, low: np.ndarray, high: np.ndarray) -> Band:
        ends = np.cumsum(high - low)
        return cls(low, high, ends - high, int(ends[-1]))

    def transposed(self) -> Band:
        """The same nodes, with the sides exchanged."""
        columns = np.arange(self.high[-1])
        return self.between(
            *(edge.searchsorted(columns, "right") for edge in (self.high, self.low))
        )

    def nodes(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.searchsorted(self.base + self.high, numbers, side="right")
        return rows, numbers - self.base[rows]


@cached_njit(inline="always")
def holds(band: Band, i: int, j: int) -> bool:
    return i >= 0 and band.low[i] <= j < band.high[i]


@cached_njit()
def bead_posteriors(band: Band, evidence: np.ndarray, log_priors: np.ndarray) -> np.ndarray:
    """[nodes, kinds]: the probability that the path has a bead of that kind ending at that node.

    `evidence`, [nodes, paired kinds], is the log of how much likelier a bead's sentences are as
    translations than on their own.
    """
    posteriors = np.zeros((band.size, len(STEPS)), np.float32)
    forward, terms = np.zeros(band.size), np.empty(len(STEPS))
    # First each bead's share of the paths into its node, then the nodes' own probabilities.
    for i in range(len(band.low)):
        for j in range(band.low[i] if i else 1, band.high[i]):
            node, most, total = band.base[i] + j, -np.inf, 0.0
            for kind in range(len(STEPS)):
                terms[kind] = -np.inf
                if holds(band, i - STEPS[kind, 0], j - STEPS[kind, 1]):
                    start = band.base[i - STEPS[kind, 0]] + j - STEPS[kind, 1]
                    terms[kind] = forward[start] + log_priors[kind]
                    terms[kind] += evidence[node, kind] if kind < PAIRED_KINDS else 0
                    most = max(most, terms[kind])
            for kind in range(len(STEPS)):
                terms[kind] = np.exp(terms[kind] - most)
                total += terms[kind]
            forward[node] = most + np.log(total)
            for kind in range(len(STEPS)):
                posteriors[node, kind] = terms[kind] / total
    visited = np.zeros(band.size)
    visited[-1] = 1
    for i in range(len(band.low) - 1, -1, -1):
        for j in range(band.high[i] - 1, band.low[i] - 1, -1):
            node = band.base[i] + j
            for kind in range(len(STEPS)):
                if posteriors[node, kind]:
                    chance = visited[node] * posteriors[node, kind]
                    posteriors[node, kind] = chance
                    visited[band.base[i - STEPS[kind, 0]] + j - STEPS[kind, 1]] += chance
    return posteriors
