"""Minimum error rate training (Och 2003): exact line searches on the corpus metric."""

from dataclasses import dataclass

import numpy as np

from fairseq_plugins.reranking.envelope import find_bends, find_winners, sweep
from fairseq_plugins.reranking.tuning_set import TuningSet

# Standardized weights have an L1 norm of 1. A longer step would crush all the other weights.
MAX_STEP = 1e4
MAX_STEP_INTO_INTERVAL = 0.1


def line_search(
    lists: TuningSet, slopes: np.ndarray, scores: np.ndarray, winners: np.ndarray
) -> tuple[float, float]:
    """The step at which `scores + step * slopes` ranks best, and the gain there.

    `winners` are the best rows under `scores`. Of equally good steps the shortest is taken.
    """
    leftmost, steps, swaps = find_bends(slopes, scores, lists.offsets, winners)
    ends, totals = sweep(lists.statistics, leftmost, steps, swaps, np.argsort(steps))
    nearest = np.clip(0.0, ends[:, 0], ends[:, 1])
    gains = np.where(np.abs(nearest) < MAX_STEP, lists.gain(totals), -np.inf)
    best = np.argmin(np.where(gains == gains.max(), np.abs(nearest), np.inf))
    reach = 2 * MAX_STEP_INTO_INTERVAL * max(1.0, abs(nearest[best]))
    step = np.clip(ends[best], nearest[best] - reach, nearest[best] + reach).mean()
    return float(step), float(gains[best])


@dataclass(frozen=True)
class Mert:
    restarts: int = 20
    tolerance: float = 0.01  # Stop when a pass over all features gains less, in metric points.
    seed: int = 1

    def fit(self, lists: TuningSet, start: np.ndarray) -> np.ndarray:
        """Climb from `start`, then in turn from a random point and from near the best so far."""
        if not len(lists.varying):
            return start
        random = np.random.default_rng(self.seed)
        columns = np.ascontiguousarray(lists.standardized_features().T)
        best, point = start, lists.standardize(start)
        for restart in range(self.restarts + 1):
            found = self._climb(lists, columns, point, random)
            best = lists.best_of([best, lists.restore(found, start, rescale=True)])
            point = _normalized(random.uniform(-1, 1, len(columns)))
            if restart % 2 == 0:
                point = 0.5 * point + _normalized(lists.standardize(best))
        return best

    def _climb(
        self, lists: TuningSet, columns: np.ndarray, point: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        def rank(scores: np.ndarray) -> tuple[np.ndarray, float]:
            winners = find_winners(scores, lists.offsets)
            return winners, float(lists.gain(lists.statistics[winners].sum(axis=0)))

        point = _normalized(point)
        scores = np.einsum("f,fh->h", point, columns)
        winners, gain = rank(scores)
        while True:
            gain_before = gain
            for feature in random.permutation(len(columns)):
                step, promised = line_search(lists, columns[feature], scores, winners)
                if promised <= gain + 1e-9:
                    continue
                moved = point.copy()
                moved[feature] += step
                norm = np.abs(moved).sum() or 1.0
                moved_scores = (scores + step * columns[feature]) / norm
                moved_winners, reached = rank(moved_scores)
                if reached > gain:  # Rounding can break a tie the other way.
                    point, scores = moved / norm, moved_scores
                    winners, gain = moved_winners, reached
            if gain - gain_before <= self.tolerance:
                return point


def _normalized(point: np.ndarray) -> np.ndarray:
    return point / (np.abs(point).sum() or 1.0)
