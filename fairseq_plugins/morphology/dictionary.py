"""The forms of each lemma and tag."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from heapq import nlargest
from operator import itemgetter
from typing import NamedTuple

from fairseq_plugins.morphology.analogy import Analogy
from fairseq_plugins.morphology.kbest import Options
from fairseq_plugins.morphology.tags import NULL_TAG, closest, distance, word_class

MAX_CANDIDATES = 8
TABLE_COUNT = 0.5  # A form that a table lists ranks below one that text has.

_CACHED_PAIRS = 200_000
_MAX_ANALOGY_EXAMPLES = 200_000  # For each part of speech.
_MAX_ANALOGY_LETTERS = 100
# What the lemma's other forms weigh together: as a count, and beside guesses that sum to 1.
_OTHER_FORMS_COUNT = 0.5
_OTHER_FORMS_SHARE_OF_GUESSES = 0.2
_SHARE_PER_DIFFERENT_FEATURE = 0.25


class Analysis(NamedTuple):
    lemma: str
    tag: str


class Entry(NamedTuple):
    lemma: str
    tag: str
    form: str
    frequency: float


class FormDictionary:
    """The first form that is entered for a lemma and tag is their best one."""

    def __init__(self, lang: str, entries: Iterable[Entry] = ()) -> None:
        self.lang = lang
        self._paradigms: dict[str, dict[str, dict[str, float]]] = {}
        self.tags: set[str] = set()
        self.add(entries)

    def __iter__(self) -> Iterator[Entry]:
        for lemma, paradigm in self._paradigms.items():
            for tag, forms in paradigm.items():
                for form, count in forms.items():
                    yield Entry(lemma, tag, form, count)

    def __len__(self) -> int:
        return sum(len(forms) for tags in self._paradigms.values() for forms in tags.values())

    def forms(self, lemma: str, tag: str) -> Mapping[str, float]:
        return self._paradigms.get(lemma, {}).get(tag, {})

    def tags_of(self, lemma: str) -> Iterable[str]:
        return self._paradigms.get(lemma, {}).keys()

    @property
    def lemmas(self) -> Iterable[str]:
        return self._paradigms.keys()

    def add(self, entries: Iterable[Entry]) -> None:
        for lemma, tag, form, count in entries:
            forms = self._paradigms.setdefault(lemma, {}).setdefault(tag, {})
            forms[form] = forms.get(form, 0) + count
            self.tags.add(tag)
        self.__dict__.pop("_analyses", None)
        self._analogy = lru_cache(None)(self._learn_analogy)
        self.candidates = lru_cache(_CACHED_PAIRS)(self._candidates)

    def best(self, lemma: str, tag: str) -> str:
        """The first of `candidates`."""
        if forms := self.forms(lemma, tag):
            return next(iter(forms))
        return self.candidates(lemma, tag)[0][0]

    def analyses(self, form: str) -> list[Analysis]:
        """Those whose best form this is, most frequent first. A table's, if text gave none."""
        counts = self._analyses.get(form, {})
        ranked = sorted(counts, key=counts.__getitem__, reverse=True)
        return [analysis for analysis in ranked if counts[analysis] >= 1] or ranked

    @cached_property
    def _analyses(self) -> dict[str, dict[Analysis, float]]:
        analyses: dict[str, dict[Analysis, float]] = defaultdict(dict)
        for lemma, paradigm in self._paradigms.items():
            for tag, forms in paradigm.items():
                form, count = next(iter(forms.items()))
                analyses[form][Analysis(lemma, tag)] = count
        return analyses

    def _candidates(self, lemma: str, tag: str) -> Options:
        """Forms and their log-probabilities, best first.

        The lemma's forms for similar tags come too, since a predicted tag can be wrong.
        """
        if tag == NULL_TAG:
            return [(lemma, 0.0)]
        listed = self.forms(lemma, tag)
        weights = defaultdict(float, listed or self._guesses(lemma, tag))
        first = next(iter(weights))
        spare = _OTHER_FORMS_COUNT if listed else _OTHER_FORMS_SHARE_OF_GUESSES
        for form, share in self._other_forms(lemma, tag).items():
            weights[form] += spare * share
        if listed:
            weights[first] = max(weights.values())
        total = sum(weights.values())
        ranked = nlargest(MAX_CANDIDATES, weights.items(), key=itemgetter(1))
        return [(form, math.log(weight / total)) for form, weight in ranked]

    def _other_forms(self, lemma: str, tag: str) -> dict[str, float]:
        weights: dict[str, float] = defaultdict(float)
        for other, forms in self._paradigms.get(lemma, {}).items():
            if other != tag:
                form, count = next(iter(forms.items()))
                similarity = _SHARE_PER_DIFFERENT_FEATURE ** distance(tag, other)
                weights[form] += math.sqrt(count) * similarity
        return _normalised(weights)

    def _guesses(self, lemma: str, tag: str) -> dict[str, float]:
        analogy = self._analogy(word_class(tag))
        forms = analogy.inflect(lemma, closest(tag, analogy.tags)) if analogy.tags else {}
        return _normalised(forms) or {lemma: 1.0}

    def _learn_analogy(self, of_class: str) -> Analogy:
        entries = (
            (lemma, tag, *next(iter(forms.items())))
            for lemma, paradigm in self._paradigms.items()
            for tag, forms in paradigm.items()
            if word_class(tag) == of_class
        )
        short = (e for e in entries if max(len(e[0]), len(e[2])) <= _MAX_ANALOGY_LETTERS)
        frequent = nlargest(_MAX_ANALOGY_EXAMPLES, short, key=itemgetter(3))
        return Analogy((entry[:3] for entry in frequent), self.lang)

    def to_state(self) -> str:
        """One string, which loads from a checkpoint far faster than lists would."""
        return "\n".join(f"{lemma}\t{tag}\t{form}\t{count:g}" for lemma, tag, form, count in self)

    @classmethod
    def from_state(cls, lang: str, state: str) -> FormDictionary:
        rows = (line.split("\t") for line in state.split("\n") if line)
        return cls(lang, (Entry(lemma, tag, form, float(n)) for lemma, tag, form, n in rows))


def _normalised(weights: dict[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {form: weight / total for form, weight in weights.items()}
