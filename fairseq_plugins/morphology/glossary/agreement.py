"""Mending the form of a term that cannot be right beside its neighbours.

A model knows the endings of a rare word badly. But a preposition takes certain cases, and the words
of a noun phrase agree, so many wrong forms are plain to see. What could be right is left alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import regex

from fairseq_plugins.morphology.glossary.grammars.tables import Slot
from fairseq_plugins.morphology.glossary.paradigms import Paradigm, WordListParadigms, usage_prior
from fairseq_plugins.morphology.glossary.terms import TermWord
from fairseq_plugins.morphology.glossary.usage import Role, Usage
from fairseq_plugins.text.documents.segments import WORD

_CHANGE_COST = 2.0  # for each word, beside the log-priors of the forms
_RARER_CASE_COST = 0.5  # for each case that the preposition takes more often
_MOST_ADJECTIVES = 2  # between a term and its noun


class _Member(NamedTuple):
    """A word of the noun phrase in the translation."""

    position: int
    paradigm: Paradigm
    may_change: bool = True


class Agreement:
    def __init__(self, paradigms: WordListParadigms) -> None:
        self._paradigms, self._grammar = paradigms, paradigms.grammar
        self._spellings = cache(self._make_spellings)

    def mended(
        self, term: Sequence[TermWord], usage: Usage, text: str, weights: Sequence[float]
    ) -> str:
        """The text, with as many words as before. The `weights` of those tell where the term is."""
        matches = list(WORD.finditer(text))
        words = [match[0] for match in matches]
        start = max(self._occurrences(term, words), key=weights.__getitem__, default=None)
        if start is None:
            return text
        members = [  # The head comes last.
            _Member(position, self._paradigms.paradigm(own.text, is_verb=False))
            for position, own in sorted(enumerate(term, start), key=lambda own: own[1].is_head)
            if own.agrees
        ]
        # Whether each word follows the one before it without punctuation, which ends a phrase.
        joined = [False, *(text[a.end() : b.start()] == " " for a, b in pairwise(matches)), False]
        if members[-1].paradigm.upos == "ADJ":
            if usage.is_attribute and not regex.match(self._grammar.no_attribute, term[-1].text):
                members += self._noun_after(words, joined, start + len(term))
        elif term[0].agrees:
            members[:0] = self._adjectives_before(words, joined, start, usage.modifiers)
        first = min(start, *(member.position for member in members))
        cases = self._governed_cases(words[first - 1], usage) if joined[first] else ()
        if not (cases or members[1:]):
            return text
        forms = self._best_forms(members, words, cases, usage)
        for position in sorted(forms, reverse=True):
            start, end = matches[position].span()
            text = text[:start] + _cased_like(words[position], forms[position]) + text[end:]
        return self._with_fitting_preposition(text, matches[first - 1].start()) if cases else text

    def _occurrences(self, term: Sequence[TermWord], words: Sequence[str]) -> Iterator[int]:
        spellings, lowered = list(map(self._spellings, term)), list(map(str.lower, words))
        for start in range(len(words) - len(term) + 1):
            if lowered[start] in spellings[0] and all(
                lowered[at] in own for at, own in enumerate(spellings, start)
            ):
                yield start

    def _make_spellings(self, word: TermWord) -> set[str]:
        forms = self._paradigms.paradigm(word.text, is_verb=False).forms
        return set(map(str.lower, forms if word.inflects else [word.text]))

    def _adjectives_before(
        self, words: Sequence[str], joined: Sequence[bool], start: int, most: int
    ) -> list[_Member]:
        members: list[_Member] = []
        for position in range(start - 1, start - 1 - most, -1):
            paradigm = joined[position + 1] and self._attribute(words[position])
            if not paradigm:
                break
            members.insert(0, _Member(position, paradigm))
        return members

    def _attribute(self, word: str) -> Paradigm | None:
        if regex.match(self._grammar.no_attribute, word.lower()):
            return None
        paradigm = self._paradigms.paradigm_of_form(word.lower())
        return paradigm if paradigm and paradigm.upos == "ADJ" else None

    def _noun_after(self, words: Sequence[str], joined: Sequence[bool], end: int) -> list[_Member]:
        """The noun that an adjective belongs to, which stays as it is."""
        for position in range(end, end + _MOST_ADJECTIVES + 1):
            paradigm = joined[position] and self._paradigms.paradigm_of_form(
                words[position].lower()
            )
            if not paradigm:
                break
            if paradigm.upos != "ADJ":
                noun = _Member(position, paradigm, may_change=False)
                cases = {slot.case for slot in _slots_of(noun, words[position])}
                # A genitive may stand between an adjective and its noun.
                return [] if self._grammar.head_comes_last and "Gen" in cases else [noun]
        return []

    def _governed_cases(self, word: str, usage: Usage) -> Sequence[str]:
        word = word.lower()
        is_doubtful = word == self._grammar.ambiguous_preposition
        if is_doubtful and usage.role is not Role.AFTER_WITH:
            return ()
        cases = self._grammar.prepositions.get(word, ())
        return ["Acc"] if usage.role is Role.GOAL and {"Acc", "Loc"} <= {*cases} else cases

    def _best_forms(
        self, members: Sequence[_Member], words: Sequence[str], cases: Sequence[str], usage: Usage
    ) -> Mapping[int, str]:
        """The changes that put all the members into one slot, by position."""
        if not all(_slots_of(member, words[member.position]) for member in members):
            return {}  # A comparative, whose case the tables do not tell.
        best: tuple[float, dict[int, str]] = (float("inf"), {})
        for slot in members[-1].paradigm.cells:
            if slot is None or (cases and slot.case not in cases):
                continue
            found = [_form_in(slot, member, words[member.position]) for member in members]
            chosen = [own for own in found if own]
            if len(chosen) < len(members):
                continue
            changes = {
                member.position: form
                for member, (form, _) in zip(members, chosen, strict=True)
                if form.lower() != words[member.position].lower()
            }
            if not changes:
                return {}
            cost = _CHANGE_COST * len(changes) - sum(prior for _, prior in chosen)
            if members[-1].may_change and members[-1].paradigm.upos == "NOUN":
                cost -= usage_prior(usage, slot.is_plural, slot.case, self._grammar)
            cost += _RARER_CASE_COST * (cases.index(slot.case) if cases else 0)
            best = min(best, (cost, changes), key=lambda own: own[0])
        # By itself, an adjective could have any gender and number.
        is_a_guess = members[-1].paradigm.upos == "ADJ" and members[-1].may_change
        return {} if is_a_guess else best[1]

    def _with_fitting_preposition(self, text: str, start: int) -> str:
        for pattern, replacement in self._grammar.preposition_changes:
            if match := regex.compile(pattern).match(text, start):
                return text[:start] + match.expand(replacement) + text[match.end() :]
        return text


def _slots_of(member: _Member, written: str) -> list[Slot]:
    cells = member.paradigm.cells.items()
    return [slot for slot, forms in cells if slot and written.lower() in map(str.lower, forms)]


def _form_in(slot: Slot, member: _Member, written: str) -> tuple[str, float] | None:
    """With its log-prior: the written form if the slot has it, and otherwise the likeliest."""
    forms = member.paradigm.cells.get(slot, {})
    same = [form for form in forms if form.lower() == written.lower()]
    candidates = same or (forms if member.may_change else ())
    best = max(candidates, key=forms.__getitem__, default=None)
    return None if best is None else (best, forms[best])


def _cased_like(written: str, form: str) -> str:
    return form[0].upper() + form[1:] if written[0].isupper() else form
