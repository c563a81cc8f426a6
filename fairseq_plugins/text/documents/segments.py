"""One sentence as a model reads it, with all that its translation has to get back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from fairseq_plugins.text.languages import Conventions

# Alignments are between these. They are about the same whichever tokeniser a model has.
WORD = regex.compile(r"[\p{L}\p{N}\p{M}]++(?:[-'’.,:/–][\p{L}\p{N}\p{M}]++)*+")

Spellings = Mapping[tuple[str, ...], float]  # A word's forms in pieces, with log-priors.
# Mends a term's form in a translation, given how well each of its words is aligned to the term.
Mender = Callable[[str, Sequence[float]], str]


class Phrase:
    """Target words in a row, each in any of its spellings. Searches cache by its identity."""

    def __init__(self, *words: Spellings) -> None:
        self.words = words


class Term(NamedTuple):
    """An entry of a glossary."""

    name: str
    phrases: tuple[Phrase, ...]  # any one of them will do
    mend: Mender


class Constraint(NamedTuple):
    """The translation must have one of the phrases for those words of the source."""

    words: range
    phrases: tuple[Phrase, ...]
    follows: bool = False  # whether it must come after the constraint before it
    term: str = ""  # its name in the glossary, if it is from there
    mend: Mender | None = None
    has_article: bool = False  # before its words, for which the target language has no word


class Copy(NamedTuple):
    """Text for which the model reads a stand-in, or a number that it reads as it is."""

    text: str
    words: range
    stand_in: str = ""
    keeps_order: bool = False  # as `%s` and `%d` must, since they are filled in by position


@dataclass
class Mark:
    """What the model does not read: a pair around `words`, or else one mark where they start."""

    words: range
    opening: str
    closing: str | None = None
    inside: list[Mark] = field(default_factory=list)
    before: str = ""  # The source's character on either side: nothing, a space or another.
    after: str = ""
    is_word: bool = False  # Then it needs a space on either side.
    follows_punctuation: bool = False  # as the end of `<b>Note:</b>` does
    is_wall: bool = False  # It opens or closes a pair that no other mark may enter or leave.


@dataclass
class Segment:
    text: str
    start: int = 0  # in its line
    end: int = 0
    is_raw: bool = False  # Then the translation is left as it is.
    origins: Sequence[int] | None = None  # each character's place in the line, if not in a row
    copies: Sequence[Copy] = ()
    numbers: Sequence[Copy] = ()
    marks: Sequence[Mark] = ()
    capitals: Sequence[range] = ()  # words
    determiners: Sequence[int] = ()
    number_words: Sequence[int] = ()  # which the translation may write in digits
    in_capitals: bool = False  # all of it
    constraints: Sequence[Constraint] = ()
    skipped_terms: Sequence[str] = ()  # Their translations are of another part of speech.

    @property
    def needs_alignment(self) -> bool:
        return bool(self.constraints or self.copies or self.numbers or self.marks or self.capitals)

    def origin(self, position: int) -> int:
        return self.start + position if self.origins is None else self.origins[position]


def forms_of_stand_in(stand_in: str, target: Conventions) -> list[str]:
    """A name may inflect, so that the model need not bend its sentence to keep it."""
    endings = target.name_endings.split() if stand_in.isalpha() else []
    return [stand_in, *(stand_in + ending for ending in endings)]
