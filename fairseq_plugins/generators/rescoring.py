"""Adding a model's opinion to n-best lists. Each model reads the raw text in its own way."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from fairseq_plugins.generators.scorers.registry import load_scorer
from fairseq_plugins.reranking.features import check_feature_name, with_features
from fairseq_plugins.reranking.nbest import Hypothesis
from fairseq_plugins.reranking.scorers import Lists, Score, Scorer
from fairseq_plugins.text.errors import InputError

_WINDOW_ENTRIES = 20_000

# A `Scorer`, or any function that is called as one is.
ListScorer = Callable[[Sequence[str], Lists, int], Sequence[Sequence[Score]]]
Pair = tuple[str, Sequence[Hypothesis]]


def rescore(
    lists: Iterable[Sequence[Hypothesis]],
    scorer: ListScorer,
    name: str,
    sources: Iterable[str] | None = None,
    log10: bool = False,
) -> Iterator[list[Hypothesis]]:
    """Stream the lists with the features `name` and, per token, `name_normalised`.

    Their order and total scores stay. A language model needs no `sources`. With `log10`, the
    only new feature is `name`, to that base. A cosine has no second feature either.
    """
    if sources is None and getattr(scorer, "needs_source", False):
        raise InputError(f"the scorer {name} needs the source")
    per_token = getattr(scorer, "is_probability", True) and not log10

    def features(total: float, length: int) -> dict[str, float]:
        own = {name: round(total / math.log(10) if log10 else total, 6)}
        return own | {f"{name}_normalised": round(total / length, 6)} if per_token else own

    done = 0
    for window in _windows(_paired(lists, sources)):
        for _, hypotheses in window:
            check_feature_name(hypotheses, name)
        texts = [[hypothesis.text for hypothesis in hypotheses] for _, hypotheses in window]
        scores = scorer([source for source, _ in window], texts, done + 1)
        for (_, hypotheses), own in zip(window, scores, strict=True):
            yield with_features(hypotheses, [features(*score) for score in own], done)
            done += 1


def neural_scorer(model: str | Path, raw: bool = False, **options: Any) -> Scorer:
    return load_scorer(model, raw=raw, **options)


def ngram_scorer(model: str | Path, lang: str | None = None, **options: Any) -> Scorer:
    return load_scorer(model, lang=lang, **options)


def _paired(lists: Iterable[Sequence[Hypothesis]], sources: Iterable[str] | None) -> Iterator[Pair]:
    if sources is None:
        yield from (("", hypotheses) for hypotheses in lists)
        return
    lines = sentences = 0
    for source, hypotheses in zip_longest(sources, lists):
        lines, sentences = lines + (source is not None), sentences + (hypotheses is not None)
        if lines == sentences:
            yield source, hypotheses
    if lines != sentences:
        raise InputError(f"the source has {lines} lines for {sentences} lists")


def _windows(pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    window, entries = [], 0
    for pair in pairs:
        window.append(pair)
        entries += len(pair[1])
        if entries >= _WINDOW_ENTRIES:
            yield window
            window, entries = [], 0
    if window:
        yield window
