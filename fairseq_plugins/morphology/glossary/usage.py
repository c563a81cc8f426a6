"""What an English sentence says about the form that a term's translation will need."""

from collections.abc import Collection, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

import regex

from fairseq_plugins.text.languages import conventions_of

_ENGLISH = conventions_of("en")
_DETERMINERS, _PREPOSITIONS = set(_ENGLISH.determiners.split()), set(_ENGLISH.prepositions.split())
_FUNCTION_WORDS = {*_ENGLISH.function_words.split(), *_ENGLISH.auxiliaries.split(), *_PREPOSITIONS}
_SMALL_NUMBERS = ("one", "two", "three", "four")
_IS_PLURAL_AUXILIARY = {"is": False, "was": False, "has": False, "are": True, "were": True}
_NEGATIONS = {"not", "t", "cannot", "no", "never", "nor", "neither", "nobody", "nothing", "none"}
_NEGATIONS |= {"without", "unable"}
# After one of these, a plural subject may get a singular verb: "pět psů běží".
_QUANTIFIER = regex.compile(r"of|several|many|few|five|six|seven|eight|nine|ten|\d+")
_MOST_MODIFIERS = 4
_FURTHEST_CLUE = 40  # words before the term
_CACHED_WORDS = 100_000


class Role(Enum):
    UNKNOWN = auto()
    SUBJECT = auto()
    OBJECT = auto()
    AFTER_WITH = auto()
    PLACE = auto()  # after a preposition that tells where, and not where to
    AFTER_PREPOSITION = auto()  # any other


_PLACES = (
    "above",
    "behind",
    "below",
    "beneath",
    "beside",
    "in",
    "inside",
    "near",
    "of",
    "on",
    "under",
)
_ROLES = {"with": Role.AFTER_WITH} | dict.fromkeys(_PLACES, Role.PLACE)


class Usage(NamedTuple):
    """The defaults claim nothing."""

    is_plural: bool | None = None  # as a noun
    role: Role = Role.UNKNOWN
    is_verb: bool | None = None
    subject_is_plural: bool | None = None  # as a verb, like the next
    may_be_negated: bool = True
    modifiers: int = 0  # the adjectives before it, with a possessive
    is_attribute: bool = False  # whether a noun of its own may follow


def english_usage(words: Sequence[str], start: int, end: int, is_plural: bool | None) -> Usage:
    """Of the term from `start` to `end`, among a sentence's words and marks in lower case."""
    before = ["", *words[max(start - _FURTHEST_CLUE, 0) : start]][::-1]
    following = words[end] if end < len(words) else ""
    modifiers = 0
    while modifiers < _MOST_MODIFIERS and _is_adjective(before[modifiers]):
        modifiers += 1
    role = _role(before[modifiers:], modifiers)
    may_be_noun = _is_content_word(following) and "NOUN" in parts_of_speech(following)
    is_verb = following.endswith("ing") or (
        role is Role.SUBJECT and "VERB" in parts_of_speech(following)
    )
    if following == "'" or (may_be_noun and not is_verb):  # "the dog's ball", "a dog bowl"
        role = Role.UNKNOWN
    is_nominal = before[modifiers] in _DETERMINERS or "VERB" not in parts_of_speech(words[start])
    is_owned = before[modifiers] in _DETERMINERS - _FUNCTION_WORDS
    return Usage(
        is_plural,
        role,
        False if is_nominal else None,
        _subject_is_plural(words[start], before),
        not _NEGATIONS.isdisjoint(before),
        modifiers + is_owned,
        _is_content_word(following),
    )


def _role(before: Sequence[str], modifiers: int) -> Role:
    """`before` are the words before the term's adjectives, the nearest first."""
    has_determiner = before[0] in _DETERMINERS or before[0] in _SMALL_NUMBERS
    governor = before[has_determiner]
    if governor in _PREPOSITIONS:
        return _ROLES.get(governor, Role.AFTER_PREPOSITION)
    if not governor and (has_determiner or not modifiers):  # "Open door" is no subject.
        return Role.SUBJECT
    is_verb = _is_content_word(governor) and "VERB" in parts_of_speech(governor)
    return Role.OBJECT if has_determiner and is_verb else Role.UNKNOWN


def _subject_is_plural(word: str, before: Sequence[str]) -> bool | None:
    is_plural = _IS_PLURAL_AUXILIARY.get(before[0])
    lemmas = lexicon().getAllLemmas(word, "VERB").get("VERB", ())
    if word in lemmas and regex.fullmatch(_ENGLISH.plural, before[0]):
        is_plural = True
    elif lemmas and word not in lemmas and word.endswith("s"):
        is_plural = False
    return None if is_plural and any(map(_QUANTIFIER.fullmatch, before)) else is_plural


def _is_content_word(word: str) -> bool:
    return word.isalpha() and word not in _FUNCTION_WORDS and word not in _DETERMINERS


def _is_adjective(word: str) -> bool:
    is_listed = "ADJ" in parts_of_speech(word) or word.endswith("ed")
    return _is_content_word(word) and word not in _SMALL_NUMBERS and is_listed


@lru_cache(_CACHED_WORDS)
def parts_of_speech(word: str) -> Collection[str]:
    """A word that the lexicon lacks counts as a noun."""
    return lexicon().getAllLemmas(word).keys() or {"NOUN"}


def lexicon() -> Any:
    import lemminflect  # It takes a moment to load its tables.

    return lemminflect
