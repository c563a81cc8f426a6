"""The chance that a reference has an n-gram: a logistic regression for each unit and order.

Every n-gram of every system is an example, so a few hundred sentences give ample data.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairseq_plugins.combination.method import Tokens
from fairseq_plugins.combination.vote.ballots import MAX_ORDERS, Ballot, Tally, evidence_names
from fairseq_plugins.combination.vote.ngram_votes import filled_slots
from fairseq_plugins.combination.vote.tokens import Translation
from fairseq_plugins.text.errors import InputError

# The untuned model, one value per order. A fitted model is pulled towards it.
UNTUNED = {
    "word": {
        "bias": (-1.1, -1.4, -1.5, -1.6),
        "share": 1.6,
        "repeat": -0.5,
        "lone_voter": -0.3,
        "unanimous": 0.4,
        "log_share_of_parts": (0, 0.3, 0.45, 0.5),
        "agreement": (0.4, 0.5, 0.9, 1.2),
        "log_independent_share": 0.6,
        "boundaries": (2.5, 0.7, 0.3, 0.3),
        "marks": (0.6, 0.25, 0.15, 0.1),
        "numbers": 0.2,
        "capitals": (0.5, 0.4, 0.3, 0.3),
        "log_letters": (-0.3, -0.1, -0.1, -0.1),
    },
    "character": {
        "bias": (-1.0, -1.7, -2.0, -2.1, -2.2, -2.3),
        "share": 1.2,
        "log_share": 0.3,
        "repeat": -0.4,
        "lone_voter": -0.2,
        "unanimous": (1.2, 0.4, 0.3, 0.25, 0.25, 0.25),
        "log_share_of_parts": (0, 0.3, 0.2, 0.2, 0.25, 0.3),
        "agreement": (0, 0.2, 0.6, 0.8, 1.0, 1.1),
        "log_independent_share": 0.1,
    },
}
PULL = 10.0
NEWTON_STEPS = 20
MAX_EXAMPLES = 600_000  # Per unit.


@dataclass(frozen=True)
class ChanceModel:
    systems: Sequence[str]
    trust: np.ndarray
    leader: int  # The best system, which has less than the most trust if others copy it.
    coefficients: Mapping[str, np.ndarray]  # For each unit, [orders, evidence].

    @classmethod
    def untuned(cls, systems: Sequence[str], trust: np.ndarray, leader: int) -> ChanceModel:
        coefficients = {
            unit: np.array(
                [np.full(order, UNTUNED[unit].get(n, 0.0)) for n in evidence_names(unit, systems)]
            ).T
            for unit, order in MAX_ORDERS.items()
        }
        return cls(systems, trust, leader, coefficients)

    def to_json(self) -> dict[str, Any]:
        regressions = {
            unit: dict(
                zip(evidence_names(unit, self.systems), model.T.round(4).tolist(), strict=True)
            )
            for unit, model in self.coefficients.items()
        }
        trust = dict(zip(self.systems, self.trust.tolist(), strict=True))
        return {"trust": trust, "leader": self.systems[self.leader], **regressions}

    @classmethod
    def from_json(cls, systems: Sequence[str], content: Any) -> ChanceModel:
        try:
            trust = np.array([float(content["trust"][system]) for system in systems])
            coefficients = {
                unit: np.array(
                    [np.reshape(content[unit][n], order) for n in evidence_names(unit, systems)],
                    float,
                ).T
                for unit, order in MAX_ORDERS.items()
            }
            numbers = np.hstack([trust, *map(np.ravel, coefficients.values())])
            if np.isfinite(numbers).all() and trust.min() > 0:
                leader = systems.index(content.get("leader", systems[int(trust.argmax())]))
                return cls(systems, trust, leader, coefficients)
        except KeyError, TypeError, ValueError:
            pass
        raise InputError('its "calibration" is damaged; tune again')


def chances(tally: Tally, coefficients: np.ndarray) -> np.ndarray:
    logits = tally.evidence @ coefficients.T.astype(np.float32)
    return _logistic(logits[np.arange(len(logits)), tally.orders].astype(float))


def fit_chances(
    prior: ChanceModel,
    sentences: Sequence[Sequence[Translation]],
    references: Sequence[Sequence[Tokens]],
) -> ChanceModel:
    shuffled = np.random.default_rng(0).permutation(len(sentences))
    coefficients = {}
    for unit, priors in prior.coefficients.items():
        examples, size = [], 0
        for index in shuffled:
            if any(own.tokens for own in sentences[index]) and size < MAX_EXAMPLES:
                examples.append(
                    _examples(Ballot(sentences[index], prior.trust), unit, references[index])
                )
                size += len(examples[-1][0])
        evidence, orders, found = map(np.concatenate, zip(*examples, strict=True))
        coefficients[unit] = np.array(
            [
                _newton(evidence[orders == order].astype(float), found[orders == order], start)
                for order, start in enumerate(priors)
            ]
        )
    return replace(prior, coefficients=coefficients)


def _examples(ballot: Ballot, unit: str, references: Sequence[Tokens]) -> tuple[np.ndarray, ...]:
    """Each slot's evidence, its order, and whether a reference has it."""
    tally = ballot.tally(unit)
    found = np.zeros(len(tally.orders))
    for reference in references:
        found[filled_slots(tally.table, MAX_ORDERS[unit], ballot.symbols(unit, reference))] = 1
    return tally.evidence, tally.orders, found


def _logistic(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _newton(evidence: np.ndarray, found: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """It starts from zero, where the curvature is greatest, so that it does not overshoot."""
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
