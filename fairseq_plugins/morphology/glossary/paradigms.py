"""All forms of a word from its base form, each with a log-prior that is 0 for a sure one."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence, Set
from functools import cached_property, lru_cache
from os.path import commonprefix

import regex

from fairseq_plugins.morphology.dictionary import FormDictionary
from fairseq_plugins.morphology.glossary.inflection_classes import InflectionClass, grammar_of
from fairseq_plugins.morphology.tags import NULL_TAG, part_of_speech, word_class

# In natural logarithms. Chosen on the dev set of Multi30k.
_RARE_COST, _UNKNOWN_COST, _NEGATION_COST, _NUMBER_COST = 1.5, 1.0, 2.0, 3.0
_EVIDENCE = 1.5  # for an inflection class, from each of its forms that is a known word
_MARGIN = 2.5  # A class that is this much less likely than the best is left out.
_WHOLE_WORD_WEIGHT = 30  # Only so sure a class may take a whole word for its ending.
_LONGEST_ENDING = 3
_LEAST_STEM = 3
_SURE_PART = 5  # A word of this length hardly ends another by chance.
_LEAST_SUPPORT = 0.1  # of the words with an ending, that also occur with the other


class WordListParadigms:
    """From the words that a model knows, which carry no tags.

    They tell which of the language's inflection classes a word has. In a language whose classes we
    do not know, its forms are the listed words that differ from it in a common way.
    """

    def __init__(self, words: Set[str], lang: str) -> None:
        self.words = words
        grammar = grammar_of(lang)
        self._classes = [(regex.compile(f"(?:{own.pattern})$"), own) for own in grammar.classes]
        self.has_classes = bool(self._classes)
        self._changes = [(regex.compile(old), new) for old, new in grammar.sound_changes]
        self._joined = lru_cache(100_000)(self._apply_changes)
        self._never_negated = regex.compile(grammar.never_negated)
        self._has_compounds = grammar.has_compounds

    def forms(
        self, lemma: str, listed: Container[str] = (), is_plural: bool | None = None
    ) -> dict[str, float]:
        """The `listed` forms count as known words too. `is_plural` is the source's number."""
        if not self.has_classes:
            return dict.fromkeys(self._similar_words(lemma), 0.0)
        cut = self._start_of_last_part(lemma)
        first = lemma[:cut]

        def is_known(form: str) -> bool:
            whole = first + form
            return whole in listed or whole.lower() in self.words or form in self.words

        priors = self._priors(lemma[cut:], is_known, is_plural)
        return {first + form: prior for form, prior in priors.items()}

    def _start_of_last_part(self, lemma: str) -> int:
        """A compound is rarely known, but its last part may be, and that decides its forms."""
        cuts = range(_LEAST_STEM, len(lemma) - _LEAST_STEM) if self._has_compounds else ()
        for cut in cuts:
            last = lemma[cut:]
            if last in self.words and (
                min(cut + 1, len(last)) >= _SURE_PART or lemma[:cut].lower() in self.words
            ):
                return cut
        return 0

    def _priors(
        self, lemma: str, is_known: Callable[[str], bool], is_plural: bool | None
    ) -> dict[str, float]:
        paradigms = []
        for pattern, own in self._classes:
            if (match := pattern.search(lemma)) and (
                match.start() or own.weight >= _WHOLE_WORD_WEIGHT
            ):
                stem = lemma[: match.start()] + match.expand(own.stem)
                forms = self._paradigm(lemma, stem, own, is_known, is_plural)
                known = sum(map(is_known, forms.keys() - {lemma}))
                paradigms.append((math.log(own.weight) + _EVIDENCE * known, forms, own))
        best = max((score for score, _, _ in paradigms), default=0.0)
        priors = {} if paradigms else {lemma: 0.0}
        for score, forms, own in paradigms:
            if score >= best - _MARGIN:
                negates = own.negation and lemma[0].islower() and not lemma.startswith(own.negation)
                for form, prior in forms.items():
                    prior += score - best
                    priors[form] = max(prior, priors.get(form, prior))
                    if negates and not self._never_negated.match(form):
                        priors.setdefault(own.negation + form, prior - _NEGATION_COST)
        return priors

    def _paradigm(
        self,
        lemma: str,
        stem: str,
        own: InflectionClass,
        is_known: Callable[[str], bool],
        is_plural: bool | None,
    ) -> dict[str, float]:
        numbers = own.endings.split("|")
        costs = [
            _NUMBER_COST * (len(numbers) > 1 and is_plural is other) for other in (True, False)
        ]
        forms = {lemma: -costs[0]}
        for endings, cost in zip(numbers, costs, strict=False):
            for ending in endings.split():
                form = self._inflected(stem, ending.rstrip("?!").replace("0", ""))
                known = is_known(form)
                if known or not ending.endswith("!"):
                    prior = -cost - _RARE_COST * ending.endswith("?") - _UNKNOWN_COST * (not known)
                    forms[form] = max(prior, forms.get(form, prior))
        return forms

    def _inflected(self, stem: str, ending: str) -> str:
        """Sound changes leave alone a name's capital, and all before a hyphen."""
        start = stem.rfind("-") + 1
        form = self._joined(stem[start:].lower() + ending)
        kept = len(commonprefix([stem[start:].lower(), form]))
        return stem[: start + kept] + form[kept:]

    def _apply_changes(self, form: str) -> str:
        for pattern, replacement in self._changes:
            form = pattern.sub(replacement, form)
        return form

    @cached_property
    def _endings(self) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
        """The endings of each stem, and the stems of each ending."""
        endings, stems = defaultdict(set), defaultdict(set)
        for word in filter(str.isalpha, self.words):
            for cut in range(max(len(word) - _LONGEST_ENDING, _LEAST_STEM), len(word) + 1):
                endings[word[:cut]].add(word[cut:])
                stems[word[cut:]].add(word[:cut])
        return endings, stems

    def _similar_words(self, lemma: str) -> Iterator[str]:
        endings, stems = self._endings
        yield lemma
        for cut in range(max(len(lemma) - 2, _LEAST_STEM), len(lemma) + 1):
            own = stems.get(lemma[cut:], set())
            for other in sorted(endings.get(lemma[:cut].lower(), ())):
                shared = len(own & stems[other])
                is_new = other[:1] != lemma[cut : cut + 1]
                if is_new and shared >= max(3, _LEAST_SUPPORT * min(len(own), len(stems[other]))):
                    yield lemma[:cut] + other


class DictionaryParadigms:
    """From a dictionary of tagged forms, and its analogy for those that it lacks."""

    def __init__(self, dictionary: FormDictionary) -> None:
        self._dictionary = dictionary

    @cached_property
    def _lemmas(self) -> list[str]:
        inflecting = (own for own in self._dictionary.lemmas if self._parts_of_speech(own))
        return sorted(lemma[::-1] for lemma in inflecting)

    @cached_property
    def _tags(self) -> dict[str, list[str]]:
        counts = Counter(tag for _, tag, _, _ in self._dictionary if tag != NULL_TAG)
        tags = defaultdict(list)
        for tag, _ in counts.most_common():
            tags[part_of_speech(tag)].append(tag)
        return tags

    def tags(self, lemma: str) -> Sequence[str]:
        """Those of its part of speech; none for a word that is only known not to be a lemma."""
        parts = self._parts_of_speech(lemma)
        if not parts and (self._dictionary.tags_of(lemma) or self._dictionary.analyses(lemma)):
            return []
        parts = parts or self._guessed_part_of_speech(lemma)
        return [tag for part in parts for tag in self._tags[part]]

    def forms(self, lemma: str, is_plural: bool | None, guess: bool) -> dict[str, float]:
        """The listed forms; with `guess`, also those that analogy gives for the other tags."""
        forms: dict[str, float] = {}
        for tag in self.tags(lemma):
            listed = self._dictionary.forms(lemma, tag)
            prior = number_prior(tag, is_plural) - _UNKNOWN_COST * (not listed)
            for form in listed or ([self._dictionary.best(lemma, tag)] if guess else ()):
                forms[form] = max(prior, forms.get(form, prior))
        return forms

    def _parts_of_speech(self, lemma: str) -> list[str]:
        tags = (tag for tag in self._dictionary.tags_of(lemma) if tag != NULL_TAG)
        return list(dict.fromkeys(map(part_of_speech, tags)))

    def _guessed_part_of_speech(self, lemma: str) -> list[str]:
        """That of most of the lemmas that rhyme best with it."""
        key = lemma[::-1]
        place = bisect_left(self._lemmas, key)
        votes: Counter[str] = Counter()
        for other in self._lemmas[max(place - 5, 0) : place + 5]:
            for part in self._parts_of_speech(other[::-1]):
                votes[part] += len(commonprefix([key, other])) ** 2
        return [part for part, _ in votes.most_common(1)]


def number_prior(tag: str, is_plural: bool | None) -> float:
    """A noun mostly keeps the source's number."""
    other = f"Number={'Sing' if is_plural else 'Plur'}"
    differs = is_plural is not None and word_class(tag) == "NOUN" and other in tag.split("|")
    return -_NUMBER_COST * differs
