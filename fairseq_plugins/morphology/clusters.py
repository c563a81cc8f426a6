"""LIMSI's clustering of tags whose forms have the same translations (Burlot and Yvon 2017)."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fairseq_plugins.morphology.tags import part_of_speech
from fairseq_plugins.text.errors import InputError

Translations = Mapping[tuple[str, str], Counter[str]]  # Links by (lemma, tag) and source word.

_PAPER_LEMMA_LINKS = 100
_PAPER_FORM_LINKS = 10
_LINKS_OF_A_LARGE_CORPUS = 3_000_000
_SMALLEST_SCALE = 0.3


@dataclass(frozen=True)
class Thresholds:
    """The links that a lemma and a form need to count. None: the paper's, scaled to the corpus."""

    lemma: int | None = None
    form: int | None = None

    def __post_init__(self) -> None:
        if any(value is not None and value < 1 for value in (self.lemma, self.form)):
            raise InputError("a clustering threshold must be at least 1")

    def for_corpus(self, links: int) -> tuple[int, int]:
        scale = min(max(math.sqrt(links / _LINKS_OF_A_LARGE_CORPUS), _SMALLEST_SCALE), 1)
        return (
            self.lemma or round(_PAPER_LEMMA_LINKS * scale),
            self.form or round(_PAPER_FORM_LINKS * scale),
        )


def learn_clusters(
    translations: Translations, tags: Iterable[str], thresholds: Thresholds
) -> dict[str, str]:
    """Each tag's cluster ID, such as `NOUN+1`, numbered in the order of `tags`."""
    gains = merging_gains(translations, thresholds)
    tags_of = defaultdict(list)
    for tag in (tags := list(tags)):
        tags_of[part_of_speech(tag)].append(tag)
    cluster_of = {
        tag: f"{upos}+{number}"
        for upos, members in tags_of.items()
        for number, cluster in enumerate(_merge(members, gains), 1)
        for tag in cluster
    }
    return {tag: cluster_of[tag] for tag in tags}


def merging_gains(
    translations: Translations, thresholds: Thresholds
) -> dict[frozenset[str], float]:
    """The information gain of merging two tags, summed over the lemmas that have both."""
    lemma_links, form_links = thresholds.for_corpus(sum(c.total() for c in translations.values()))
    paradigms: dict[tuple[str, str], dict[str, Counter[str]]] = defaultdict(dict)
    for (lemma, tag), counts in translations.items():
        paradigms[lemma, part_of_speech(tag)][tag] = counts
    frequent = [
        {tag: counts for tag, counts in forms.items() if counts.total() >= form_links}
        for forms in paradigms.values()
        if sum(counts.total() for counts in forms.values()) >= lemma_links
    ]
    links = sum(counts.total() for forms in frequent for counts in forms.values())
    gains: dict[frozenset[str], float] = defaultdict(float)
    for forms in frequent:
        alone = {tag: _weighted_entropy(counts) for tag, counts in forms.items()}
        for first, second in combinations(forms, 2):
            together = _weighted_entropy(forms[first] + forms[second])
            gains[frozenset((first, second))] += (alone[first] + alone[second] - together) / links
    return dict(gains)


def _weighted_entropy(counts: Counter[str]) -> float:
    """The number of links times their entropy, which is normalised to lie between 0 and 1."""
    if len(counts) < 2:
        return 0.0
    total = counts.total()
    return sum(n * math.log(total / n) for n in counts.values()) / math.log(len(counts))


def _merge(tags: list[str], gains: Mapping[frozenset[str], float]) -> list[list[str]]:
    """Average linkage. Two tags that share no lemma never end up in one cluster."""
    clusters = [[tag] for tag in tags]
    means = np.array([[gains.get(frozenset((a, b)), -np.inf) for b in tags] for a in tags])
    while means.max() >= 0:
        kept, gone = sorted(divmod(int(means.argmax()), len(tags)))
        sizes = [len(clusters[kept]), len(clusters[gone])]
        means[kept] = means[:, kept] = np.average(means[[kept, gone]], axis=0, weights=sizes)
        means[gone] = means[:, gone] = -np.inf
        clusters[kept], clusters[gone] = clusters[kept] + clusters[gone], []
    return [cluster for cluster in clusters if cluster]
