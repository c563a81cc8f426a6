"""Fitting the linear model: to fixed n-best lists, or to a decoder in an outer loop."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from importlib import import_module
from typing import Any, NamedTuple, Protocol

import numpy as np

from fairseq_plugins.evaluation.metrics import Metric, References
from fairseq_plugins.reranking.tuning_set import Candidates, MergedLists, TuningSet
from fairseq_plugins.text.errors import InputError, check_choice

logger = logging.getLogger(__name__)

TUNERS = {"mert": "Mert", "mira": "Mira", "expected": "ExpectedMetric"}
DEFAULT_TUNER = "mert"
DEFAULT_ROUNDS = 25
MIN_MOVE = 1e-5


class Tuner(Protocol):
    def fit(self, lists: TuningSet, start: np.ndarray) -> np.ndarray: ...


class Tuned(NamedTuple):
    weights: np.ndarray
    score: float  # On the tuning sentences, under those weights.
    start_score: float
    constant: list[str]  # Features that never differ within a sentence, and so were not tuned.
    higher_is_better: bool

    @property
    def gain(self) -> float:
        return self.score if self.higher_is_better else -self.score


def make_tuner(name: str, **options: Any) -> Tuner:
    """The options are the fields of `Mert`, `Mira` or `ExpectedMetric`."""
    check_choice("tuner", name, TUNERS)
    tuner = getattr(import_module(f"{__package__}.{name}"), TUNERS[name])
    if foreign := options.keys() - {field.name for field in fields(tuner)}:
        raise InputError(f"the tuner {name} has no option {', '.join(sorted(foreign))}")
    return tuner(**options)


def tune_lists(
    lists: Sequence[Candidates],
    references: References,
    metric: Metric,
    tuner: Tuner,
    names: Sequence[str],
    start: np.ndarray,
) -> Tuned:
    """Fit weights to fixed lists. The result never scores worse on them than `start`."""
    merged = MergedLists(references, metric)
    merged.add(lists)
    tuning_set = merged.tuning_set()
    weights = tuning_set.best_of([tuner.fit(tuning_set, start), start])
    scores = tuning_set.score(weights), tuning_set.score(start)
    return Tuned(weights, *scores, _constant_features(tuning_set, names), metric.higher_is_better)


def tune_decoder(
    decode: Callable[[np.ndarray], Iterable[Candidates]],
    references: References,
    metric: Metric,
    tuner: Tuner,
    names: Sequence[str],
    start: np.ndarray,
    rounds: int = DEFAULT_ROUNDS,
) -> Tuned:
    """Decode, merge with all earlier lists, fit, and repeat until nothing changes.

    There are at most `rounds` fits and one decoding more. The result is the weights, perhaps
    `start`, under which the decoder's first hypotheses really scored best.
    """
    merged = MergedLists(references, metric)
    tried: list[tuple[float, np.ndarray]] = []
    weights = np.array(start, dtype=float)
    constant: list[str] = []
    for round_number in range(rounds + 1):
        lists = list(decode(weights))
        score = merged.first_choice_score(lists)
        tried.append((score, weights))
        logger.info("round %d: %s %.2f", round_number, metric.name, score)
        if round_number == rounds or not merged.add(lists):
            break
        tuning_set = merged.tuning_set()
        constant = _constant_features(tuning_set, names)
        previous, weights = weights, tuner.fit(tuning_set, weights)
        if np.abs(weights - previous).sum() <= MIN_MOVE * np.abs(previous).sum():
            break
    score, weights = (max if metric.higher_is_better else min)(tried, key=lambda pair: pair[0])
    return Tuned(weights, score, tried[0][0], constant, metric.higher_is_better)


def _constant_features(lists: TuningSet, names: Sequence[str]) -> list[str]:
    return [name for name, spread in zip(names, lists.spread, strict=True) if not spread]
