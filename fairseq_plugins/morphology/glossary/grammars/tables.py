"""The notation of the regular declensions and conjugations.

They say which forms a base form could have. Which class it has is told by the words that a model
knows; see `paradigms`. A class that weighs less than a twelfth of another needs known forms.

A class has a pattern for the base form's end, what replaces that in the stem, a weight for how
common the class is there, and the endings. A declension is written as in a grammar: the gender, the
singular's endings in the order of the language's cases, a bar, and the plural's. An adjective has a
table for each gender, with semicolons between them. Endings beyond the last case have no case.

`/` separates rival endings, `0` is the empty ending, and `.` the base form itself. An ending with
`?` is rare, and one with `!` counts only if the form is known. The sound changes apply last.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from types import MappingProxyType
from typing import NamedTuple

Row = tuple[str, str, float, str]
BASE_FORM = "."
_NOTHING = "(?!)"


class Slot(NamedTuple):
    """A cell of a declension. The words of a noun phrase agree in it."""

    gender: str
    is_plural: bool
    case: str


class InflectionClass(NamedTuple):
    pattern: str
    stem: str
    weight: float
    endings: str
    upos: str

    def cells(self, cases: Sequence[str]) -> Iterator[tuple[str, Slot | None]]:
        """Each ending, with its slot if it has one."""
        if self.upos == "VERB":
            yield from ((ending, None) for ending in self.endings.split())
            return
        for table in self.endings.split(";"):
            gender, numbers = table.split(":")
            for is_plural, row in enumerate(numbers.split("|")):
                for cell, case in zip_longest(row.split(), cases[: len(row.split())]):
                    slot = Slot(gender.strip(), bool(is_plural), case) if case else None
                    yield from ((ending, slot) for ending in cell.split("/"))


class Grammar(NamedTuple):
    """The strings that are not explained otherwise are patterns, which match a word's start."""

    classes: Sequence[InflectionClass] = ()
    sound_changes: Sequence[tuple[str, str]] = ()
    cases: Sequence[str] = ()
    object_cases: Sequence[str] = ()
    # The cases that each preposition takes, the commonest first.
    prepositions: Mapping[str, Sequence[str]] = MappingProxyType({})
    # A preposition that is another word too, and counts only where the source says "with".
    ambiguous_preposition: str = ""
    # Replacements for a preposition, whose patterns see the next word.
    preposition_changes: Sequence[tuple[str, str]] = ()
    # The endings of base forms, each before others that give it away if it is unknown.
    base_endings: Sequence[Sequence[str]] = ()
    negation: str = ""  # a prefix of verbs
    clitics: Sequence[str] = ()  # They follow a verb in a dictionary, but seldom in a sentence.
    never_negated: str = _NOTHING
    singular_verb: str = _NOTHING
    plural_verb: str = _NOTHING
    past_verb: str = _NOTHING
    agreeing_attribute: str = _NOTHING  # before a term's noun, though its class is a noun's
    no_attribute: str = (
        _NOTHING  # It declines as an adjective, but the noun after it is not its own.
    )
    head_comes_last: bool = False  # among a term's nouns
    has_compounds: bool = False  # which inflect as their last part does


def classes(upos: str, *rows: Row) -> list[InflectionClass]:
    return [InflectionClass(*row, upos) for row in rows]


def after(stem: str, endings: str) -> str:
    return " ".join(stem + ending for ending in endings.split())


def government(**prepositions: str) -> dict[str, list[str]]:
    """From the prepositions of each case, as in `Dat="k proti"`, or `Loc_Acc="na"` for two."""
    return {
        word: cases.split("_") for cases, words in prepositions.items() for word in words.split()
    }
