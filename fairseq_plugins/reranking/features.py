"""Adding features to n-best lists. A feature is any function from a hypothesis to a number."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from fairseq_plugins.evaluation.sentence_scores import read_sentence_scores
from fairseq_plugins.reranking.nbest import Hypothesis
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import display_name, read_lines

Feature = Callable[[Hypothesis], float]

BUILT_IN: dict[str, Feature] = {
    "words": lambda hypothesis: len(hypothesis.text.split()),
    "characters": lambda hypothesis: len(hypothesis.text),
    "total": lambda hypothesis: hypothesis.score,
}


def add_feature(
    lists: Iterable[Sequence[Hypothesis]], name: str, scorer: Feature
) -> Iterator[list[Hypothesis]]:
    """Stream the lists with one more feature. Their order and total scores stay."""
    for sentence, hypotheses in enumerate(lists):
        check_feature_name(hypotheses, name)
        yield with_features(hypotheses, [{name: scorer(own)} for own in hypotheses], sentence)


def with_features(
    hypotheses: Sequence[Hypothesis], added: Sequence[Mapping[str, float]], sentence: int
) -> list[Hypothesis]:
    for name, value in (feature for own in added for feature in own.items()):
        if not math.isfinite(value):
            raise InputError(f"sentence {sentence}: the feature {name} would not be finite")
    pairs = zip(hypotheses, added, strict=True)
    return [h._replace(features={**h.features, **own}) for h, own in pairs]


def check_feature_name(hypotheses: Sequence[Hypothesis], name: str) -> None:
    if not name:
        raise InputError("the feature needs a name")
    if any(name in h.features or f"{name}[0]" in h.features for h in hypotheses):
        raise InputError(f"the lists have a feature {name} already; choose another name")


def add_scores(
    lists: Iterable[Sequence[Hypothesis]], name: str, path: str | Path
) -> Iterator[list[Hypothesis]]:
    """Add another program's scores, one for each entry, checking their number first."""
    lists = list(lists)
    scores = iter(read_sentence_scores(path, sum(map(len, lists))).tolist())
    return add_feature(lists, name, lambda _: next(scores))


def flatten(
    lists: Iterable[Sequence[Hypothesis]], repeat: str | Path | None = None
) -> Iterator[str]:
    """A line per entry, for an outside scorer: its text, or its sentence's line of `repeat`."""
    if repeat is None:
        return (hypothesis.text for hypotheses in lists for hypothesis in hypotheses)
    sizes, lines = list(map(len, lists)), list(read_lines(repeat))
    if len(sizes) != len(lines):
        raise InputError(f"{display_name(repeat)} has {len(lines)} lines for {len(sizes)} lists")
    return (line for line, size in zip(lines, sizes, strict=True) for _ in range(size))
