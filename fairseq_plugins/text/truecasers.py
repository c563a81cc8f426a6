"""Undoing the capital letter that a word owes to starting a sentence, and restoring it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from pathlib import Path
from typing import Any

import regex

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines

Tokens = Sequence[str]

_WORD = regex.compile(r"\w\S*")
_ALPHANUMERIC = regex.compile(r"\w")
# Not `iPhone`, an address or a file name, whose spelling is fixed.
_LOWER_CASE_WORD = regex.compile(r"\p{Ll}(?:[^\p{Lu}@/\\.-]|\.(?!\w{3}))*+(?:-[^@/\\]*)?")
_MOSES_SENTENCE_ENDS = frozenset(".:?!")
_MOSES_DELAYED_STARTS = frozenset([*"([\"'", "&quot;", "&apos;", "&#91;", "&#93;"])
_MOSES_COUNT = regex.compile(r"\(\d[\d.]*(?:/[\d.]+)?\)")


class Truecaser:
    """The interface, and the truecaser that changes nothing."""

    kind = "none"

    def truecase(self, tokens: Tokens) -> list[str]:
        return list(tokens)

    def recase(self, tokens: Tokens, capitalize_first: bool = True) -> list[str]:
        return list(tokens)

    @property
    def lower_case_words(self) -> Set[str]:
        """The words of the training text that mostly have no capital; empty if that is unknown."""
        return frozenset()

    def to_state(self) -> dict[str, Any]:
        """The arguments of the constructor."""
        return {}


class FirstWordTruecaser(Truecaser):
    """Lowers the first letter of a line if that word is mostly written so elsewhere."""

    kind = "first-word"

    def __init__(self, lower_case_words: Iterable[str]) -> None:
        self._lower_case_words = frozenset(lower_case_words)

    @classmethod
    def learn(cls, sentences: Iterable[Tokens]) -> FirstWordTruecaser:
        counts: Counter[str] = Counter()
        for tokens in sentences:
            # A capital after a full stop or a quotation mark says nothing about the word.
            counts.update(
                token
                for before, token in zip(["", *tokens], tokens, strict=False)
                if before == "," or before[-1:].isalnum() or token.islower()
            )
        return cls(
            word
            for word, count in counts.items()
            if _capitalize(word) != word and count >= counts[_capitalize(word)]
        )

    def truecase(self, tokens: Tokens) -> list[str]:
        tokens = list(tokens)
        for index in _first_word(tokens):
            lowered = tokens[index][0].lower() + tokens[index][1:]
            if lowered in self._lower_case_words:
                tokens[index] = lowered
        return tokens

    def recase(self, tokens: Tokens, capitalize_first: bool = True) -> list[str]:
        tokens = list(tokens)
        if capitalize_first:
            for index in _first_word(tokens):
                tokens[index] = _capitalize(tokens[index])
        return tokens

    @property
    def lower_case_words(self) -> Set[str]:
        return self._lower_case_words

    def to_state(self) -> dict[str, Any]:
        return {"lower_case_words": sorted(self._lower_case_words)}


class LexiconTruecaser(Truecaser):
    """Moses's: sentence starts, and unseen spellings of known words, take the usual spelling."""

    kind = "lexicon"

    def __init__(self, spellings: Iterable[str]) -> None:
        """Of each word's `spellings`, the most frequent comes first."""
        self._spellings = dict.fromkeys(spellings)
        self._best = {spelling.lower(): spelling for spelling in reversed(self._spellings)}

    @classmethod
    def learn(cls, sentences: Iterable[Tokens]) -> LexiconTruecaser:
        counts: Counter[str] = Counter()
        for tokens in sentences:
            counts.update(token for token, starts in _sentence_starts(tokens) if not starts)
        return cls(word for word, _ in counts.most_common() if word.lower() != word.upper())

    @classmethod
    def read(cls, path: str | Path) -> LexiconTruecaser:
        """Read a model of Moses or sacremoses, with lines like `the (90/100) The (10)`."""
        spellings = []
        for number, line in enumerate(read_lines(path), 1):
            fields = line.strip(" ").split(" ") if line.strip() else []
            if len(fields) % 2 or not all(map(_MOSES_COUNT.fullmatch, fields[1::2])):
                raise InputError(
                    f"{path}, line {number}: not a Moses truecase model, "
                    "whose lines are like 'the (90/100) The (10)'"
                )
            spellings += fields[::2]
        return cls(spellings)

    def truecase(self, tokens: Tokens) -> list[str]:
        return [
            self._best.get(token.lower(), token)
            if starts or token not in self._spellings
            else token
            for token, starts in _sentence_starts(tokens)
        ]

    def recase(self, tokens: Tokens, capitalize_first: bool = True) -> list[str]:
        cased = []
        before, capitalize = "", capitalize_first
        for token, starts in _sentence_starts(tokens):
            # Unlike Moses, leave what follows a colon alone unless it is quoted.
            cased.append(_capitalize(token) if starts and capitalize and before != ":" else token)
            before, capitalize = token, capitalize or not starts
        return cased

    @cached_property
    def lower_case_words(self) -> Set[str]:
        return {word for word, best in self._best.items() if word == best}

    def to_state(self) -> dict[str, Any]:
        return {"spellings": list(self._spellings)}


TRUECASERS = {cls.kind: cls for cls in (Truecaser, FirstWordTruecaser, LexiconTruecaser)}


def learn_truecaser(style: str, sentences: Iterable[Tokens]) -> Truecaser:
    if style == "qt21":
        return FirstWordTruecaser.learn(sentences)
    return LexiconTruecaser.learn(sentences) if style == "moses" else Truecaser()


def starts_in_lower_case(line: str) -> bool:
    """Whether a raw line begins with a word that a sentence would have capitalised."""
    first = _WORD.search(line)
    return first is not None and _capitalize(first[0]) != first[0]


def _capitalize(token: str) -> str:
    return token[0].title() + token[1:] if _LOWER_CASE_WORD.fullmatch(token) else token


def _first_word(tokens: Tokens) -> Iterator[int]:
    """The index of the first token that is not punctuation, if there is one."""
    for index, token in enumerate(tokens):
        if _ALPHANUMERIC.search(token):
            yield index
            return


def _sentence_starts(tokens: Tokens) -> Iterator[tuple[str, bool]]:
    starts = True
    for token in tokens:
        yield token, starts
        if token not in _MOSES_DELAYED_STARTS:
            starts = token in _MOSES_SENTENCE_ENDS
