"""Choosing the whole line that people, or a metric such as COMET, are expected to score highest."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairseq_plugins.combination.method import Method, system_features
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.evaluation.metrics import AnyScript, make_metric
from fairseq_plugins.reranking.scorers import Scorer
from fairseq_plugins.reranking.tuning_set import Candidates
from fairseq_plugins.reranking.weights import model_scores
from fairseq_plugins.text.errors import InputError

logger = logging.getLogger(__name__)

RIDGE = 30.0  # A system's offset is half believed when about so many of its lines are scored.
# Untuned, these are worth so many points of chrF: an e-fold of trust, a nat a token, a cosine.
CHRF_PER_E_FOLD, CHRF_PER_NAT, CHRF_PER_COSINE = 10.0, 10.0, 100.0


@dataclass(frozen=True)
class QualityOptions:
    splice: str = "line"


class QualityEstimation(Method):
    """A linear model of who wrote a line, its mean chrF against the others, and its scores."""

    objective = "bleu+chrf"
    tuner = "expected"
    rounds = 1
    Options = QualityOptions
    whole_lines = True
    takes_scorers = True

    def __init__(self, pool: Pool, options: QualityOptions, scorers: Sequence[Scorer] = ()) -> None:
        if options.splice != "line":
            raise InputError("scores of whole lines cannot tune splices; leave out --splice")
        self._pool, self._scorers = pool, scorers
        self.feature_names = [
            *system_features("system", pool.systems),
            "agreement",
            *(scorer.name for scorer in scorers),
        ]
        self._chrf = AnyScript(make_metric("chrf"))

    def start_weights(self, trust: np.ndarray) -> np.ndarray:
        scorers = [CHRF_PER_NAT if own.is_probability else CHRF_PER_COSINE for own in self._scorers]
        return np.hstack([CHRF_PER_E_FOLD * np.log(trust * len(trust)), 1.0, scorers])

    def search(self, weights: np.ndarray, size: int) -> Iterator[Candidates]:
        for index, (systems, features) in enumerate(self._all_features):
            firsts: dict[str, int] = {}
            for row in np.argsort(-model_scores(features, weights), kind="stable").tolist():
                firsts.setdefault(self._pool.lines[index][systems[row]], row)
            yield Candidates(list(firsts)[:size], features[list(firsts.values())[:size]])

    def fit(self, scores: np.ndarray) -> np.ndarray:
        """Ridge regression on the differences within a line, since only those decide a choice."""
        if np.shape(scores) != (len(self._pool.systems), len(self._pool.lines)):
            raise InputError("the scores need a row for each system and a column for each line")
        lines = np.flatnonzero(np.isfinite(scores).sum(axis=0) > 1).tolist()
        lists = []
        for index, (systems, features) in zip(lines, self._features(lines), strict=True):
            judged = np.isfinite(own := scores[systems, index])
            if judged.sum() > 1:
                lists.append((features[judged], own[judged]))
        if not lists:
            raise InputError("there is nothing to tune on: no line has scores for two systems")
        differences = np.vstack([features - features.mean(axis=0) for features, _ in lists])
        leads = np.hstack([own - own.mean() for _, own in lists])
        scales = differences.std(axis=0)
        scales[: len(self._pool.systems)], scales[scales < 1e-9] = 1, 1
        scaled = differences / scales
        gram = scaled.T @ scaled + RIDGE * np.eye(len(scales))
        weights = np.linalg.solve(gram, scaled.T @ leads) / scales
        means = np.ma.masked_invalid(scores).mean(axis=1)
        logger.info(
            "mean score on the %d tuning lines: %.4g chosen, %.4g for the best system, %s",
            len(lists),
            np.mean([own[(features @ weights).argmax()] for features, own in lists]),
            *(means.max(), self._pool.systems[means.argmax()]),
        )
        return weights

    @cached_property
    def _all_features(self) -> list[tuple[list[int], np.ndarray]]:
        return list(self._features(range(len(self._pool.lines))))

    def _features(self, lines: Sequence[int]) -> Iterator[tuple[list[int], np.ndarray]]:
        """For each line, the systems that may be chosen, and a row of features for each."""
        rows = [self._pool.choices(index) for index in lines]
        voters = [
            [system for system, line in enumerate(row) if line] or [row.index("")] for row in rows
        ]
        lists = [[row[system] for system in own] for row, own in zip(rows, voters, strict=True)]
        sources = [self._pool.source[index] for index in lines] if self._pool.source else []
        opinions = [scorer(sources, lists) for scorer in self._scorers]
        indicators = np.eye(len(self._pool.systems))
        for systems, texts, *scores in zip(voters, lists, *opinions, strict=True):
            similarity = self._chrf.pairwise(texts)
            agreement = (similarity.sum(axis=1) - similarity.diagonal()) / max(len(texts) - 1, 1)
            per_token = [[total / length for total, length in own] for own in scores]
            yield systems, np.column_stack([indicators[systems], agreement, *per_token])
