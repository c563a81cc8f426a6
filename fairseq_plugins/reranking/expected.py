"""Expected-metric training: a smooth objective that suits many features and little data."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from fairseq_plugins.reranking.smoothing import expected_gain, whitening
from fairseq_plugins.reranking.tuning_set import TuningSet
from fairseq_plugins.text.errors import InputError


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

    def __post_init__(self) -> None:
        if not 0 <= self.pull < np.inf:
            raise InputError(f"the pull must be a number from 0 up, not {self.pull}")

    def fit(self, lists: TuningSet, start: np.ndarray) -> np.ndarray:
        if not len(lists.varying):
            return start
        prior = start if self.prior is None else self.prior
        chosen = lists.statistics[lists.winners(prior)]
        baseline = float(lists.gain(chosen.sum(axis=0)))
        # In this unit one pull suits every metric, whatever its scale.
        unit = len(lists) * lists.centered(lists.swap_gains(chosen)).std() or 1.0
        pull, center = self.pull / len(lists), lists.standardize(prior)
        features, origin = lists.standardized_features(), lists.standardize(start)
        basis = whitening(lists)

        def loss(shift: np.ndarray) -> tuple[float, np.ndarray]:
            point = origin + basis @ shift
            gain, gradient = expected_gain(lists, features, point)
            drift = point - center
            value = (baseline - gain) / unit + pull / 2 * drift @ drift
            return value, (pull * drift - gradient / unit) @ basis

        options = {"maxiter": self.iterations, "ftol": 1e-5}
        found = minimize(loss, np.zeros(len(origin)), jac=True, method="L-BFGS-B", options=options)
        return lists.restore(origin + basis @ found.x, start, rescale=False)
