"""Metrics by name, and weighted sums of them."""

import re
from collections.abc import Iterator, Sequence
from importlib import import_module

import numpy as np

from fairseq_plugins.evaluation.base import Metric, References
from fairseq_plugins.text.errors import InputError, check_choice
from fairseq_plugins.text.scripts import spaced_out

__all__ = ["METRIC_NAMES", "AnyScript", "Metric", "References", "WeightedSum", "make_metric"]

# Imported on use, so that a command loads only the libraries of its own metrics.
_CLASSES = {
    "bleu": ("bleu", "Bleu"),
    "chrf": ("chrf", "Chrf"),
    "chrf1": ("chrf", "Chrf1"),
    "ter": ("ter", "Ter"),
    "ter_cased": ("ter", "CasedTer"),
    "character": ("character", "CharacTer"),
    "character_old": ("character", "OldCharacTer"),
    "beer": ("beer", "Beer"),
}
METRIC_NAMES = tuple(_CLASSES)
_ALIASES = {"chrf2": "chrf"}
_TERM = re.compile(r"([+-])(?:(\d{1,9}(?:\.\d*)?|\.\d+)\*)?(\w+)")


def make_metric(spec: str) -> Metric:
    """The metric of a name in `METRIC_NAMES`, or of a weighted sum such as `8*bleu-ter`."""
    name = re.sub(r"\s*([-+*])\s*", r"\1", spec.strip().lower())
    signed = name if name.startswith(("+", "-")) else f"+{name}"
    if _TERM.sub("", signed):
        raise InputError(
            f"cannot read the metric {spec!r}: give one of {', '.join(METRIC_NAMES)}, "
            "or a weighted sum such as 8*bleu-ter"
        )
    terms = [
        (float(sign + (weight or "1")), _named_metric(term))
        for sign, weight, term in _TERM.findall(signed)
    ]
    return terms[0][1] if len(terms) == 1 and terms[0][0] == 1 else WeightedSum(name, terms)


def _named_metric(name: str) -> Metric:
    name = _ALIASES.get(name, name)
    check_choice("metric", name, METRIC_NAMES)
    module, class_name = _CLASSES[name]
    return getattr(import_module(f"{__package__}.{module}"), class_name)()


class WeightedSum(Metric):
    """Its statistics are those of its terms, side by side."""

    def __init__(self, name: str, terms: Sequence[tuple[float, Metric]]):
        directions = {(weight > 0) == metric.higher_is_better for weight, metric in terms if weight}
        if len(directions) != 1:
            raise InputError(
                f"{name} has no better direction: give weights other than 0, and subtract "
                "error rates from scores, as in 8*bleu-ter"
            )
        self.name = self.label = name
        self.terms = terms
        self.higher_is_better = directions.pop()
        self.signature = "|".join(f"{metric.name}:[{metric.signature}]" for _, metric in terms)
        self.width = sum(metric.width for _, metric in terms)
        self.max_words = min(filter(None, (metric.max_words for _, metric in terms)), default=None)

    def _statistics(self, hypotheses: Sequence[str], references: References) -> np.ndarray:
        return np.hstack([metric._statistics(hypotheses, references) for _, metric in self.terms])

    def score(self, totals: np.ndarray) -> np.ndarray:
        return np.sum([w * metric.score(part) for w, metric, part in self._split(totals)], axis=0)

    def sentence_scores(self, statistics: np.ndarray) -> np.ndarray:
        parts = self._split(statistics)
        return np.sum([w * metric.sentence_scores(part) for w, metric, part in parts], axis=0)

    def _pairwise(self, candidates: Sequence[str]) -> np.ndarray:
        return np.sum([w * metric._pairwise(candidates) for w, metric in self.terms], axis=0)

    def _split(self, statistics: np.ndarray) -> Iterator[tuple[float, Metric, np.ndarray]]:
        start = 0
        for weight, metric in self.terms:
            yield weight, metric, statistics[..., start : start + metric.width]
            start += metric.width


class AnyScript(Metric):
    """A metric to which each character of Chinese, and of scripts like it, is a word."""

    def __init__(self, metric: Metric) -> None:
        self._metric, self.name, self.label = metric, metric.name, metric.label
        self.signature, self.width = metric.signature, metric.width
        self.higher_is_better = metric.higher_is_better

    def _statistics(self, hypotheses: Sequence[str], references: References) -> np.ndarray:
        groups = {own: tuple(map(spaced_out, own)) for own in set(map(tuple, references))}
        spaced = [groups[tuple(own)] for own in references]
        return self._metric.statistics(list(map(spaced_out, hypotheses)), spaced)

    def score(self, totals: np.ndarray) -> np.ndarray:
        return self._metric.score(totals)

    def sentence_scores(self, statistics: np.ndarray) -> np.ndarray:
        return self._metric.sentence_scores(statistics)

    def pairwise(self, candidates: Sequence[str]) -> np.ndarray:
        return self._metric.pairwise(list(map(spaced_out, candidates)))
