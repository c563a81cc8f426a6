"""A differentiable stand-in for the corpus metric. Weights here are standardized."""

import numpy as np

from fairseq_plugins.reranking.tuning_set import TuningSet

RIDGE = 0.05  # Keeps the whitening of collinear features harmless.


def expected_gain(
    lists: TuningSet, features: np.ndarray, point: np.ndarray
) -> tuple[float, np.ndarray]:
    """The gain of the statistics expected under `softmax(features @ point)`, and its gradient."""
    starts = lists.offsets[:-1]
    scores = features @ point
    scores -= np.repeat(np.maximum.reduceat(scores, starts), lists.sizes)
    chances = np.exp(np.maximum(scores, -100))  # Denormal numbers are slow.
    chances /= np.repeat(np.add.reduceat(chances, starts), lists.sizes)
    totals = chances @ lists.statistics
    worth = lists.statistics @ _slopes(lists, totals)
    worth -= np.repeat(np.add.reduceat(chances * worth, starts), lists.sizes)
    return float(lists.gain(totals)), (chances * worth) @ features


def _slopes(lists: TuningSet, totals: np.ndarray) -> np.ndarray:
    """Differentiate numerically, so that a metric need only be able to score."""
    deltas = np.diag(1e-5 * np.abs(totals))
    rise, run = lists.gain(totals + deltas) - lists.gain(totals - deltas), 2 * np.diag(deltas)
    return np.divide(rise, run, out=np.zeros_like(run), where=run > 0)


def whitening(lists: TuningSet) -> np.ndarray:
    """Columns are directions whose model scores are uncorrelated, and so quick to optimise."""
    spread = lists.spread[lists.varying]
    covariance = lists.covariance[np.ix_(lists.varying, lists.varying)]
    variances, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
    return axes / np.sqrt(variances + RIDGE)
