"""All forms of a word from its base form, each with a log-prior that is 0 for a sure one."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cached_property, lru_cache
from os.path import commonprefix
from typing import NamedTuple

import regex

from fairseq_plugins.morphology.dictionary import FormDictionary
from fairseq_plugins.morphology.glossary.grammars import grammar_of
from fairseq_plugins.morphology.glossary.grammars.tables import BASE_FORM, Grammar, Slot
from fairseq_plugins.morphology.glossary.usage import Role, Usage
from fairseq_plugins.morphology.tags import NULL_TAG, part_of_speech, word_class

# In natural logarithms. Chosen on the dev set of Multi30k.
_RARE_COST, _UNKNOWN_COST, _NEGATION_COST = 1.5, 1.0, 2.0
_NUMBER_COST, _CASE_COST, _SUBJECT_COST = 4.0, 4.0, 6.0  # for a form that the source speaks against
_TENSE_COST = 5.0
_LOST_NEGATION_COST = 12.0  # It turns the meaning round.
_EVIDENCE = 1.5  # for an inflection class, from each of its forms that is a known word
_MARGIN = 2.5  # A class that is this much less likely than the best is left out.
_WHOLE_WORD_WEIGHT = 30  # Only so sure a class may take a whole word for its ending.
_LONGEST_ENDING = 3
_LEAST_STEM = 3
_SURE_PART = 5  # A word of this length hardly ends another by chance.
_LEAST_SUPPORT = 0.1  # of the words with an ending, that also occur with the other
_LEAST_KNOWN_FORMS = 4  # of a word that is recognised by one of them
_CACHED_WORDS = 100_000
_NO_USAGE = Usage()

Cells = dict[Slot | None, dict[str, float]]  # Each slot's forms, with their log-priors.


class Paradigm(NamedTuple):
    """What a word's likely inflection classes give. The other fields are those of the best."""

    cells: Cells
    upos: str = ""
    score: float = -math.inf
    known_forms: int = 0

    @property
    def forms(self) -> Set[str]:
        return {form for forms in self.cells.values() for form in forms}


class WordListParadigms:
    """From the words that a model knows, which carry no tags.

    They tell which of the language's inflection classes a word has. In a language whose classes we
    do not know, its forms are the listed words that differ from it in a common way.
    """

    def __init__(self, words: Set[str], lang: str) -> None:
        self.words = words
        self.grammar = grammar = grammar_of(lang)
        self._classes = [
            (regex.compile(f"(?:{own.pattern})$"), own, list(own.cells(grammar.cases)))
            for own in grammar.classes
        ]
        self.has_classes = bool(self._classes)
        self._changes = [(regex.compile(old), new) for old, new in grammar.sound_changes]
        self._joined = lru_cache(_CACHED_WORDS)(self._apply_changes)
        self.paradigm = lru_cache(_CACHED_WORDS)(self._paradigm)
        self.paradigm_of_form = lru_cache(_CACHED_WORDS)(self._paradigm_of_form)

    def forms(
        self, lemma: str, listed: Iterable[str] = (), usage: Usage = _NO_USAGE
    ) -> dict[str, float]:
        """The base form comes first. The `listed` forms count as known words too."""
        if not self.has_classes:
            return dict.fromkeys(self._similar_words(lemma), 0.0)
        paradigm = self.paradigm(lemma, usage.is_verb, frozenset(listed))
        priors = {lemma: -math.inf}
        for slot, forms in paradigm.cells.items():
            for form, prior in forms.items():
                if slot and paradigm.upos == "NOUN":
                    prior += usage_prior(usage, slot.is_plural, slot.case, self.grammar)
                elif not slot and paradigm.upos == "VERB":
                    prior += self._verb_prior(form, usage, form == lemma)
                priors[form] = max(prior, priors.get(form, prior))
        negation = self.grammar.negation * (paradigm.upos == "VERB" and usage.may_be_negated)
        if negation and lemma[0].islower() and not lemma.startswith(negation):
            for form in paradigm.cells[None]:
                if not regex.match(self.grammar.never_negated, form):
                    is_due = usage.is_negated and (form != lemma or not usage.follows_modal)
                    is_likely = is_due and form != lemma
                    priors.setdefault(
                        negation + form, priors[form] - _NEGATION_COST * (not is_likely)
                    )
                    priors[form] -= _LOST_NEGATION_COST * is_due
        return priors

    def is_verb(self, lemma: str) -> bool | None:
        """None unless it is plain: `tablet` ends as a verb does, and `stát` is a noun too."""
        verb, other = self.paradigm(lemma, True), self.paradigm(lemma, False)
        if verb.upos != "VERB":
            return False if self.has_classes else None
        is_likelier = verb.score > other.score + _MARGIN and other.known_forms < _LEAST_KNOWN_FORMS
        return True if other.upos == "VERB" or is_likelier else None

    def _verb_prior(self, form: str, usage: Usage, is_infinitive: bool) -> float:
        is_present = not (is_infinitive or regex.match(self.grammar.past_verb, form))
        prior = -_TENSE_COST * (usage.is_present and not is_present)
        if usage.subject_is_plural is None or is_infinitive:
            return prior
        other = self.grammar.singular_verb if usage.subject_is_plural else self.grammar.plural_verb
        return prior - _SUBJECT_COST * bool(regex.match(other, form))

    def _paradigm(
        self, lemma: str, is_verb: bool | None = None, listed: Set[str] = frozenset()
    ) -> Paradigm:
        """`is_verb` settles what the ending cannot: `tablet` is a noun, and `vidět` a verb."""
        cut = self._start_of_last_part(lemma)
        first, last = lemma[:cut], lemma[cut:]

        def is_known(form: str) -> bool:
            whole = first + form
            return whole in listed or whole.lower() in self.words or form in self.words

        rivals = list(self._rivals(last, is_known))
        rivals = [own for own in rivals if (own.upos == "VERB") == is_verb] or rivals
        return _merged(rivals, first) if rivals else Paradigm({None: {lemma: 0.0}})

    def _paradigm_of_form(self, word: str) -> Paradigm | None:
        """That of the noun or adjective which a word of a translation is most likely a form of."""
        stems = [word[:cut] for cut in range(max(len(word) - _LONGEST_ENDING, 2), len(word) + 1)]
        found = (
            self.paradigm(stem + endings[0])
            for endings in self.grammar.base_endings
            for stem in stems
            if any(stem + ending in self.words for ending in endings)
        )
        usable = [p for p in found if p.known_forms >= _LEAST_KNOWN_FORMS and word in p.forms]
        return _merged(usable) if usable else None

    def _start_of_last_part(self, lemma: str) -> int:
        """A compound is rarely known, but its last part may be, and that decides its forms."""
        cuts = range(_LEAST_STEM, len(lemma) - _LEAST_STEM) if self.grammar.has_compounds else ()
        for cut in cuts:
            last = lemma[cut:]
            if last in self.words and (
                min(cut + 1, len(last)) >= _SURE_PART or lemma[:cut].lower() in self.words
            ):
                return cut
        return 0

    def _rivals(self, lemma: str, is_known: Callable[[str], bool]) -> Iterator[Paradigm]:
        """A paradigm for each class that the base form fits."""
        for pattern, own, endings in self._classes:
            match = pattern.search(lemma)
            if not match or not (match.start() or own.weight >= _WHOLE_WORD_WEIGHT):
                continue
            stem = lemma[: match.start()] + match.expand(own.stem)
            cells: Cells = {None: {lemma: 0.0}} if own.upos == "VERB" else {}
            known_forms = {lemma}
            for ending, slot in endings:
                letters = ending.rstrip("?!").replace("0", "")
                form = lemma if ending == BASE_FORM else self._inflected(stem, letters)
                if is_known(form):
                    known_forms.add(form)
                elif ending.endswith("!"):
                    continue
                prior = -_RARE_COST * ending.endswith("?")
                prior -= _UNKNOWN_COST * (form not in known_forms)
                forms = cells.setdefault(slot, {})
                forms[form] = max(prior, forms.get(form, prior))
            if not any(lemma in forms for forms in cells.values()):
                cells.setdefault(None, {})[lemma] = 0.0
            score = math.log(own.weight) + _EVIDENCE * (len(known_forms) - 1)
            yield Paradigm(cells, own.upos, score, len(known_forms))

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


def _merged(rivals: Sequence[Paradigm], prefix: str = "") -> Paradigm:
    """The best, with the forms of those that come close to it."""
    best = max(rivals, key=lambda own: own.score)
    cells: Cells = {}
    for rival in (own for own in rivals if own.score >= best.score - _MARGIN):
        for slot, forms in rival.cells.items():
            merged = cells.setdefault(slot, {})
            for form, prior in forms.items():
                prior += rival.score - best.score
                merged[prefix + form] = max(prior, merged.get(prefix + form, prior))
    return best._replace(cells=cells)


class DictionaryParadigms:
    """From a dictionary of tagged forms, and its analogy for those that it lacks."""

    def __init__(self, dictionary: FormDictionary) -> None:
        self._dictionary, self._grammar = dictionary, grammar_of(dictionary.lang)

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

    def forms(self, lemma: str, usage: Usage, guess: bool) -> dict[str, float]:
        """The listed forms; with `guess`, also those that analogy gives for the other tags."""
        forms: dict[str, float] = {}
        for tag in self.tags(lemma):
            listed = self._dictionary.forms(lemma, tag)
            prior = self.tag_prior(tag, usage) - _UNKNOWN_COST * (not listed)
            for form in listed or ([self._dictionary.best(lemma, tag)] if guess else ()):
                forms[form] = max(prior, forms.get(form, prior))
        return forms

    def tag_prior(self, tag: str, usage: Usage) -> float:
        features = dict(own.partition("=")[::2] for own in tag.split("|")[1:])
        is_plural = {"Sing": False, "Plur": True}.get(features.get("Number", ""))
        if word_class(tag) == "NOUN":
            return usage_prior(usage, is_plural, features.get("Case"), self._grammar)
        if word_class(tag) != "VERB":
            return 0.0
        is_negated = features.get("Polarity") == "Neg" and not usage.may_be_negated
        is_lost = usage.is_negated and features.get("Polarity") == "Pos"
        is_lost &= not (usage.follows_modal and features.get("VerbForm") == "Inf")
        faults = is_negated + _differ(is_plural, usage.subject_is_plural)
        return -_SUBJECT_COST * faults - _LOST_NEGATION_COST * is_lost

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


def usage_prior(usage: Usage, is_plural: bool | None, case: str | None, grammar: Grammar) -> float:
    """A noun mostly keeps the source's number, and has a case that suits its role there."""
    is_unlikely = {
        Role.UNKNOWN: False,
        Role.SUBJECT: case != "Nom",
        Role.OBJECT: case not in grammar.object_cases,
        Role.AFTER_WITH: case in ("Nom", "Acc"),
        Role.PLACE: case in ("Nom", "Acc"),
        Role.GOAL: case in ("Nom", "Loc"),
    }.get(usage.role, case == "Nom")
    has_case = case in grammar.cases
    return -_NUMBER_COST * _differ(is_plural, usage.is_plural) - _CASE_COST * has_case * is_unlikely


def _differ(is_plural: bool | None, other: bool | None) -> bool:
    return {is_plural, other} == {False, True}
