"""Minimum error rate training (Och 2003): exact line searches on the corpus metric."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairseq_plugins.reranking.envelope import find_bends, find_winners, sweep
from fairseq_plugins.reranking.smoothing import expected_gain, whitening
from fairseq_plugins.reranking.tuning_set import TuningSet

# Standardized weights have an L1 norm of 1. A longer step would crush all the other weights.
MAX_STEP = 1e4
MAX_STEP_INTO_INTERVAL = 0.1
SHARPNESSES = (0.5, 1, 2, 4, 8, 16)  # The spread of model scores under which gradients are taken.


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
    restarts: int = 10
    tolerance: float = 0.01  # Stop when a pass over all directions gains less, in metric points.
    seed: int = 1

    def fit(self, lists: TuningSet, start: np.ndarray) -> np.ndarray:
        """Climb from `start`, then in turn from near the best so far and from a random point."""
        if not len(lists.varying):
            return start
        random = np.random.default_rng(self.seed)
        climber = _Climber(lists)
        best, point = start, lists.standardize(start)
        for restart in range(self.restarts + 1):
            found = climber.climb(point, self.tolerance, random)
            best = lists.best_of([best, lists.restore(found, start, rescale=True)])
            point = _normalized(random.uniform(-1, 1, len(point)))
            if restart % 2 == 0:
                point = 0.5 * point + _normalized(lists.standardize(best))
        return best


class _Position(NamedTuple):
    point: np.ndarray
    scores: np.ndarray
    winners: np.ndarray
    gain: float


class _Climber:
    """Searches along each feature, and along gradients of the smoothed metric.

    With features alone, as in Och's method, a climb soon stalls when they are correlated.
    """

    def __init__(self, lists: TuningSet) -> None:
        self._lists = lists
        self._columns = np.ascontiguousarray(lists.standardized_features().T)
        self._basis = whitening(lists)

    def climb(self, point: np.ndarray, tolerance: float, random: np.random.Generator) -> np.ndarray:
        here = self._position(point, point @ self._columns)
        axes = np.eye(len(point))
        while True:
            gain_before = here.gain
            for sharpness in SHARPNESSES:
                direction = self._gradient(here.point, sharpness)
                here = self._search(here, direction, direction @ self._columns)
            for feature in random.permutation(len(point)):
                here = self._search(here, axes[feature], self._columns[feature])
            if here.gain - gain_before <= tolerance:
                return here.point

    def _gradient(self, point: np.ndarray, sharpness: float) -> np.ndarray:
        score_spread = np.linalg.norm(np.linalg.solve(self._basis, point)) or 1.0
        _, gradient = expected_gain(self._lists, self._columns.T, point * sharpness / score_spread)
        return _normalized(self._basis @ (gradient @ self._basis))

    def _search(self, here: _Position, direction: np.ndarray, slopes: np.ndarray) -> _Position:
        step, promised = line_search(self._lists, slopes, here.scores, here.winners)
        if promised <= here.gain + 1e-9:
            return here
        there = self._position(here.point + step * direction, here.scores + step * slopes)
        return there if there.gain > here.gain else here  # Rounding can break a tie the other way.

    def _position(self, point: np.ndarray, scores: np.ndarray) -> _Position:
        norm = np.abs(point).sum() or 1.0
        scores = scores / norm
        winners = find_winners(scores, self._lists.offsets)
        gain = self._lists.gain(self._lists.statistics[winners].sum(axis=0))
        return _Position(point / norm, scores, winners, float(gain))


def _normalized(point: np.ndarray) -> np.ndarray:
    return point / (np.abs(point).sum() or 1.0)
