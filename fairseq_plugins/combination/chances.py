"""The chance that a reference has an n-gram: a logistic regression for each unit and order.

Every n-gram of every system is an example, so a few hundred sentences give ample data.
"""

from collections.abc import Sequence

import numpy as np

from fairseq_plugins.combination.ballots import MAX_ORDERS, Ballot, Tally, evidence_names
from fairseq_plugins.combination.method import Tokens
from fairseq_plugins.combination.ngram_votes import filled_slots

# The untuned model, towards which a fitted one is pulled.
UNTUNED_BIAS = {"word": (-0.6, -1.3, -1.7, -2.0), "character": (1.0, 0.0, -0.5, -0.8, -1.0, -1.1)}
UNTUNED_SLOPES = {"share": 1.5, "log_independent_share": 0.7}
PULL = 10.0
MAX_EXAMPLES = 600_000
NEWTON_STEPS = 20


def untuned_coefficients(unit: str, systems: Sequence[str]) -> np.ndarray:
    """[orders, evidence]"""
    names = evidence_names(unit, systems)
    models = ({"bias": bias, **UNTUNED_SLOPES} for bias in UNTUNED_BIAS[unit])
    return np.array([[model.get(name, 0.0) for name in names] for model in models])


def chances(tally: Tally, coefficients: np.ndarray) -> np.ndarray:
    logits = tally.evidence @ coefficients.T.astype(np.float32)
    return _logistic(logits[np.arange(len(logits)), tally.orders].astype(float))


def fit_coefficients(
    unit: str,
    systems: Sequence[str],
    ballots: Sequence[Ballot],
    references: Sequence[Sequence[Tokens]],
) -> np.ndarray:
    evidence, orders, found = [], [], []
    examples = 0
    for index in np.random.default_rng(0).permutation(len(ballots)):
        tally = ballots[index].tally(unit)
        in_reference = np.zeros(len(tally.orders))
        for reference in references[index]:
            symbols = ballots[index].symbols(unit, reference)
            in_reference[filled_slots(tally.table, MAX_ORDERS[unit], symbols)] = 1
        evidence.append(tally.evidence)
        orders.append(tally.orders)
        found.append(in_reference)
        if (examples := examples + len(in_reference)) > MAX_EXAMPLES:
            break
    all_evidence, all_orders, all_found = map(np.concatenate, (evidence, orders, found))
    return np.array(
        [
            _regress(all_evidence[all_orders == order], all_found[all_orders == order], prior)
            for order, prior in enumerate(untuned_coefficients(unit, systems))
        ]
    )


def _logistic(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _regress(evidence: np.ndarray, found: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Newton's method. It starts from zero, where it cannot overshoot."""
    evidence = evidence.astype(float)
    coefficients = np.zeros(len(prior))
    for _ in range(NEWTON_STEPS):
        chance = _logistic(evidence @ coefficients)
        slope = (found - chance) @ evidence + PULL * (prior - coefficients)
        scaled = evidence * np.sqrt(chance * (1 - chance))[:, None]
        step = np.linalg.solve(scaled.T @ scaled + PULL * np.eye(len(prior)), slope)
        coefficients += step
        if np.abs(step).max() < 0.02:
            break
    return coefficients
