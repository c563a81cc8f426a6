"""Expected-metric training: a smooth objective that suits many features and little data."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from fairseq_plugins.reranking.tuning_set import TuningSet

# Whitening speeds up L-BFGS on correlated features; the ridge keeps collinear ones harmless.
RIDGE = 0.05


@dataclass(frozen=True)
class ExpectedMetric:
    """Maximise the metric of the statistics expected under `softmax(features @ weights)`.

    The weights are pulled towards `prior`, or else towards where they start, as by a Gaussian of
    precision `pull` on features of unit spread. So the pull counts for more on fewer sentences.
    Their scale is the softmax's sharpness, and is never normalised.
    """

    pull: float = 1.0
    prior: np.ndarray | None = None
    iterations: int = 50

    def fit(self, lists: TuningSet, start: np.ndarray) -> np.ndarray:
        if not len(lists.varying):
            return start
        objective = Objective(lists, start if self.prior is None else self.prior, self.pull)
        spread = lists.spread[lists.varying]
        covariance = lists.covariance[np.ix_(lists.varying, lists.varying)]
        variances, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
        basis = axes / np.sqrt(variances + RIDGE)
        origin = lists.standardize(start)

        def loss(shift: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = objective(origin + basis @ shift)
            return -value, -gradient @ basis

        options = {"maxiter": self.iterations, "ftol": 1e-5}
        found = minimize(loss, np.zeros(len(origin)), jac=True, method="L-BFGS-B", options=options)
        return lists.restore(origin + basis @ found.x, start, rescale=False)


class Objective:
    """The value to maximise, per sentence, and its gradient, at standardized weights."""

    def __init__(self, lists: TuningSet, prior: np.ndarray, pull: float) -> None:
        self._lists = lists
        self._features = lists.standardized_features()
        self._prior = lists.standardize(prior)
        self._pull = pull / len(lists)
        chosen = lists.statistics[lists.winners(prior)]
        # In this unit one pull suits every metric, whatever its scale.
        self._unit = len(lists) * lists.centered(lists.swap_gains(chosen)).std() or 1.0
        self._baseline = float(lists.gain(chosen.sum(axis=0)))

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        lists, starts = self._lists, self._lists.offsets[:-1]
        scores = self._features @ point
        scores -= np.repeat(np.maximum.reduceat(scores, starts), lists.sizes)
        chances = np.exp(np.maximum(scores, -100))  # Denormal numbers are slow.
        chances /= np.repeat(np.add.reduceat(chances, starts), lists.sizes)
        gain, slopes = self._gain_and_slopes(chances @ lists.statistics)
        worth = lists.statistics @ slopes
        worth -= np.repeat(np.add.reduceat(chances * worth, starts), lists.sizes)
        drift = point - self._prior
        return (
            (gain - self._baseline) / self._unit - self._pull / 2 * drift @ drift,
            (chances * worth) @ self._features / self._unit - self._pull * drift,
        )

    def _gain_and_slopes(self, totals: np.ndarray) -> tuple[float, np.ndarray]:
        """Differentiate numerically, so that a metric need only be able to score."""
        deltas = np.diag(1e-5 * np.abs(totals))
        rise = self._lists.gain(totals + deltas) - self._lists.gain(totals - deltas)
        run = 2 * np.diag(deltas)
        slopes = np.divide(rise, run, out=np.zeros_like(run), where=run > 0)
        return float(self._lists.gain(totals)), slopes
