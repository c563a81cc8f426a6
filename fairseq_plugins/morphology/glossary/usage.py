"""What an English sentence says about the form that a term's translation will need."""

from collections.abc import Collection, Mapping, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import takewhile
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
_VERB_NEGATIONS = {"not", "t", "cannot", "never"}
_MODALS = {"can", "cannot", "could", "couldn", "may", "might", "must", "mustn", "should", "shouldn"}
_MODALS |= {"will", "won", "would", "wouldn"}
_PAST = {"was", "wasn", "were", "weren", "had", "hadn", "did", "didn"}
_DOING = {"do", "does", "did"}
_SUBJECTS = {"i", "he", "she", "we", "they", "who"}
# An `-ing` form between one of these and a noun is its attribute: "wearing running shoes".
_BEFORE_NOUNS = {"in", "of", "on", "with", "wear", "wears", "wearing", "wore", *_SMALL_NUMBERS}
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
    GOAL = auto()  # after one that tells where to, or what for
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
_ROLES |= dict.fromkeys(("against", "for", "onto"), Role.GOAL)


class Usage(NamedTuple):
    """The defaults claim nothing."""

    is_plural: bool | None = None  # as a noun
    role: Role = Role.UNKNOWN
    is_verb: bool | None = None
    subject_is_plural: bool | None = None  # as a verb, like the next four
    may_be_negated: bool = True
    is_negated: bool = False
    follows_modal: bool = False  # which may take the negation, and leave it an infinitive
    is_present: bool = False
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
    # Auxiliaries and negations, as in "can never be running".
    helpers = {*takewhile(_is_helper, before)}
    is_owned = before[modifiers] in _DETERMINERS - _FUNCTION_WORDS
    return Usage(
        is_plural,
        role,
        _is_verb(words[start], before, modifiers, following),
        _subject_is_plural(words[start], before),
        not _NEGATIONS.isdisjoint(before),
        not _VERB_NEGATIONS.isdisjoint(helpers) and "only" not in helpers,
        not _MODALS.isdisjoint(helpers),
        words[start].endswith(("s", "ing")) and _PAST.isdisjoint(before) and not helpers & _MODALS,
        modifiers + is_owned,
        _is_content_word(following),
    )


def _is_helper(word: str) -> bool:
    is_adverb = set(parts_of_speech(word)) == {"ADV"}
    return is_adverb or word in _VERB_NEGATIONS or word in _MODALS or word in ("'", "be", "been")


def _is_verb(word: str, before: Sequence[str], modifiers: int, following: str) -> bool | None:
    """None unless it is plain to see. A participle that is an attribute counts as no verb."""
    is_nominal, lemmas = before[modifiers] in _DETERMINERS, _lemmas(word)
    if "VERB" not in lemmas and (lemmas or not word.endswith(("ing", "ed"))):
        return False
    if word not in lemmas.get("VERB", ()):
        if not word.endswith("s"):
            has_noun = _is_content_word(following) and "NOUN" in parts_of_speech(following)
            if has_noun and (is_nominal or before[0] in _BEFORE_NOUNS):
                return False
            return False if before[0] in _DETERMINERS else None
        # No plural follows `a`, so "a man parks" has a verb. So may "an adult parks".
        subject = [*takewhile(_is_content_word, before)]
        if subject and before[len(subject)] in ("a", "an") and all(map(_is_bare, subject)):
            return None if modifiers else True
    if is_nominal:
        return False
    has_object = following in _DETERMINERS and not modifiers and _is_content_word(before[0])
    if (
        has_object
        and not before[0].endswith("ing")
        and _subject_is_plural(word, before) is not None
    ):
        return True
    follows_auxiliary = before[0] == "t" or (before[0] == "not" and before[1] in _MODALS | _DOING)
    return True if before[0] in _SUBJECTS or follows_auxiliary else None


def _is_bare(word: str) -> bool:
    """Whether it is an adjective or a singular noun, and no amount."""
    is_amount = word in ("couple", "dozen", "few", "hundred", "thousand", "million")
    is_noun = word in _lemmas(word).get("NOUN", ()) and not word.endswith("ing")
    return (is_noun or _is_adjective(word)) and not (is_amount or word.endswith("s"))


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
    is_plural = _IS_PLURAL_AUXILIARY.get(before[before[0] == "not"])
    lemmas = _lemmas(word).get("VERB", ())
    if word in lemmas and regex.fullmatch(_ENGLISH.plural, before[0]):
        is_plural = True
    elif lemmas and word not in lemmas and word.endswith("s"):
        is_plural = False
    elif is_plural is None and word.endswith("ing") and all(map(_leaves_one_subject, before)):
        is_plural = False if {"a", "an"} & {*before[-2:]} else None  # "A man on a bike waving"
    return None if is_plural and any(map(_QUANTIFIER.fullmatch, before)) else is_plural


def _leaves_one_subject(word: str) -> bool:
    is_plural = _is_content_word(word) and regex.fullmatch(_ENGLISH.plural, word)
    return not is_plural and word not in ("and", "are", "were", "of")


def _is_content_word(word: str) -> bool:
    return word.isalpha() and word not in _FUNCTION_WORDS and word not in _DETERMINERS


def _is_adjective(word: str) -> bool:
    is_listed = "ADJ" in parts_of_speech(word) or word.endswith("ed")
    return _is_content_word(word) and word not in _SMALL_NUMBERS and is_listed


def parts_of_speech(word: str) -> Collection[str]:
    """A word that the lexicon lacks counts as a noun."""
    return _lemmas(word).keys() or {"NOUN"}


@lru_cache(_CACHED_WORDS)
def _lemmas(word: str) -> Mapping[str, Sequence[str]]:
    return lexicon().getAllLemmas(word)


def lexicon() -> Any:
    import lemminflect  # It takes a moment to load its tables.

    return lemminflect
