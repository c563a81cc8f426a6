"""N-best lists as the arrays that every tuner works on."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fairseq_plugins.evaluation.metrics import Metric, References
from fairseq_plugins.reranking.nbest import Hypothesis
from fairseq_plugins.reranking.weights import model_scores
from fairseq_plugins.text.errors import InputError

MAX_VALUE = 1e100  # Of a feature, whose squares are summed.

_composed = partial(unicodedata.normalize, "NFC")


class Candidates(NamedTuple):
    """One sentence's hypotheses, best first."""

    texts: Sequence[str]
    features: np.ndarray  # [hypotheses, features]
    statistics: np.ndarray | None = None  # [hypotheses, counts], if the decoder has them already.

    @classmethod
    def of(cls, hypotheses: Sequence[Hypothesis], names: Sequence[str]) -> Candidates:
        features = np.array([[h.features.get(n, 0.0) for n in names] for h in hypotheses], float)
        if not (in_range := (np.abs(features) <= MAX_VALUE).all(axis=0)).all():
            raise InputError(
                f"feature {names[int(in_range.argmin())]} has a value beyond {MAX_VALUE}"
            )
        return cls([h.text for h in hypotheses], features)

    def select(self, rows: list[int]) -> Candidates:
        statistics = None if self.statistics is None else self.statistics[rows]
        return Candidates([self.texts[row] for row in rows], self.features[rows], statistics)


def feature_names(lists: Iterable[Sequence[Hypothesis]]) -> list[str]:
    """Every feature of the lists, in order of appearance."""
    layouts = dict.fromkeys(tuple(h.features) for hypotheses in lists for h in hypotheses)
    return list(dict.fromkeys(name for layout in layouts for name in layout))


def measure(
    lists: Sequence[Sequence[str]], references: References, metric: Metric
) -> list[np.ndarray]:
    """The metric's statistics for each sentence's texts."""
    _check_lists(lists, references)
    return _statistics(lists, references, metric)


def _check_lists(lists: Sequence[Sequence[str]], references: References) -> None:
    if len(lists) != len(references) or not lists:
        raise InputError(
            f"there are n-best lists for {len(lists)} sentences "
            f"and references for {len(references)}"
        )
    if any(isinstance(group, str) for group in references):
        raise InputError("each sentence needs a list of one or more references")
    for sentence, texts in enumerate(lists):
        if not len(texts):
            raise InputError(f"sentence {sentence} has no hypothesis")


def _statistics(
    lists: Sequence[Sequence[str]], references: References, metric: Metric
) -> list[np.ndarray]:
    """In NFC, lest weights be fitted to how a file happens to store its accents."""
    groups = [tuple(map(_composed, group)) for group in references]
    repeated = [group for group, texts in zip(groups, lists, strict=True) for _ in texts]
    statistics = metric.statistics([_composed(text) for texts in lists for text in texts], repeated)
    return np.split(statistics, np.cumsum([len(texts) for texts in lists])[:-1])


class TuningSet:
    """Sentence s owns rows `offsets[s]:offsets[s + 1]` of the features and metric statistics."""

    def __init__(
        self, features: np.ndarray, statistics: np.ndarray, sizes: Sequence[int], metric: Metric
    ) -> None:
        self.features = np.ascontiguousarray(features, dtype=float)  # [hypotheses, features]
        self.statistics = np.ascontiguousarray(statistics, dtype=float)  # [hypotheses, counts]
        self.sizes = np.array(sizes, dtype=np.int64)
        self.offsets = np.concatenate([[0], np.cumsum(self.sizes)])
        self.metric = metric
        if not len(self.sizes) or not self.sizes.all():
            raise InputError("tuning needs at least one sentence, and a hypothesis for each")
        if not len(self.features) == len(self.statistics) == self.offsets[-1]:
            raise InputError("features, statistics and list sizes count different hypotheses")
        if not np.isfinite(self.features).all():
            raise InputError("feature values must be finite")

    def __len__(self) -> int:
        return len(self.sizes)

    def gain(self, totals: np.ndarray) -> np.ndarray:
        """The metric of summed statistics, negated if need be so that higher is better."""
        score = self.metric.score(totals)
        return score if self.metric.higher_is_better else -score

    def winners(self, weights: np.ndarray) -> np.ndarray:
        """The row of each sentence's best hypothesis; of equals, the first."""
        scores = model_scores(self.features, weights)
        best = np.repeat(np.maximum.reduceat(scores, self.offsets[:-1]), self.sizes)
        rows = np.flatnonzero(scores == best)
        return rows[np.searchsorted(rows, self.offsets[:-1])]

    def totals(self, weights: np.ndarray) -> np.ndarray:
        return self.statistics[self.winners(weights)].sum(axis=0)

    def score(self, weights: np.ndarray) -> float:
        return float(self.metric.score(self.totals(weights)))

    def best_of(self, choices: Iterable[np.ndarray]) -> np.ndarray:
        return max(choices, key=lambda weights: float(self.gain(self.totals(weights))))

    def swap_gains(self, chosen: np.ndarray) -> np.ndarray:
        """The corpus gain if a row alone replaced its sentence's `chosen` [sentences, counts]."""
        return self.gain(np.repeat(chosen.sum(axis=0) - chosen, self.sizes, 0) + self.statistics)

    def centered(self, values: np.ndarray) -> np.ndarray:
        """Values per row less their sentence's mean: only such differences decide a ranking."""
        centered = np.empty(values.shape)
        for start, end in pairwise(self.offsets.tolist()):
            # By way of the first row, so that a constant comes out as exactly zero.
            rows = np.subtract(values[start:end], values[start], out=centered[start:end])
            rows -= rows.sum(axis=0) / len(rows)
        return centered

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of the features, within sentences."""
        centered = self.centered(self.features)
        return centered.T @ centered / len(centered)

    @cached_property
    def spread(self) -> np.ndarray:
        """Each feature's standard deviation within sentences; zero if it is only rounding."""
        spread = np.sqrt(np.diag(self.covariance))
        magnitude = np.abs(self.features[self.offsets[:-1]]).mean(axis=0)
        return np.where(spread > 1e-10 * magnitude, spread, 0.0)

    @cached_property
    def varying(self) -> np.ndarray:
        """The features that can change a ranking. Tuners leave the others' weights alone."""
        return np.flatnonzero(self.spread)

    def standardized_features(self) -> np.ndarray:
        """The varying features in units of their spread, so that no tuner depends on units."""
        features = np.take(self.features, self.varying, axis=1)
        features /= self.spread[self.varying]
        return features

    def standardize(self, weights: np.ndarray) -> np.ndarray:
        return (weights * self.spread)[self.varying]

    def restore(self, standardized: np.ndarray, start: np.ndarray, rescale: bool) -> np.ndarray:
        """Undo `standardize`. With `rescale`, keep the L1 norm of `start`, or 1 if it has none."""
        tuned = standardized / self.spread[self.varying]
        if rescale and tuned.any():
            tuned *= (np.abs(start[self.varying]).sum() or 1.0) / np.abs(tuned).sum()
        weights = np.array(start, dtype=float)
        weights[self.varying] = tuned
        return weights


class MergedLists:
    """The distinct hypotheses of all rounds of decoding. Each is scored by the metric once."""

    def __init__(self, references: References, metric: Metric) -> None:
        self._references = references
        self._metric = metric
        self._seen: list[set[int]] = [set() for _ in references]  # Hashes of text and features.
        self._features: list[list[np.ndarray]] = [[] for _ in references]
        self._statistics: list[list[np.ndarray]] = [[] for _ in references]

    def add(self, lists: Sequence[Candidates]) -> int:
        """Merge in one list per sentence, and count the hypotheses that are new."""
        _check_lists([found.texts for found in lists], self._references)
        fresh = [self._unseen(sentence, found) for sentence, found in enumerate(lists)]
        for sentence, statistics in enumerate(self._measure(fresh)):
            self._features[sentence].append(fresh[sentence].features)
            self._statistics[sentence].append(statistics)
        return sum(len(candidates.texts) for candidates in fresh)

    def first_choice_score(self, lists: Sequence[Candidates]) -> float:
        _check_lists([found.texts for found in lists], self._references)
        statistics = self._measure([found.select([0]) for found in lists])
        return float(self._metric.score(np.concatenate(statistics).sum(axis=0)))

    def tuning_set(self) -> TuningSet:
        features, statistics = (
            np.concatenate([part for parts in sentences for part in parts if len(part)])
            for sentences in (self._features, self._statistics)
        )
        return TuningSet(features, statistics, [len(seen) for seen in self._seen], self._metric)

    def _measure(self, lists: Sequence[Candidates]) -> list[np.ndarray]:
        given = [found.statistics for found in lists if found.statistics is not None]
        if len(given) == len(lists):
            return given
        return _statistics([found.texts for found in lists], self._references, self._metric)

    def _unseen(self, sentence: int, found: Candidates) -> Candidates:
        seen, new = self._seen[sentence], []
        for index, (text, row) in enumerate(zip(found.texts, found.features, strict=True)):
            key = hash((text, row.tobytes()))
            if key not in seen:
                seen.add(key)
                new.append(index)
        return found.select(new)
