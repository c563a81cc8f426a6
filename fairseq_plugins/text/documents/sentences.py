"""Where the sentences of a line end."""

from collections.abc import Callable, Iterator

import regex

from fairseq_plugins.text.languages import Conventions

# These work on a masked line, where \x01 to \x05 stand for the kinds of spans.
_NEXT = r"(?=[\s\x02\x03'‘¿¡–—-]{0,200}+(?P<next>\p{L}[\p{L}\p{M}]*+\.?|[\d\x01\p{Sc}]))"
_CANDIDATE = regex.compile(
    rf"""
      \x05++ | [。！？।؟۔։።]++ \x04*+
    | : \x04*+ (?!\S)                  # A label or a speaker is translated by itself.
    | (?<![.!?…]) (?P<stop>[.!?…]++) (?P<closing>[\x02\x04'’]*+)
      (?: (?P<space> \s | (?<=[\x02\x04]) (?=\x03*+\p{{Lu}}) | (?=\x03++\p{{Lu}}) )
        | (?<=\p{{L}}{{2}}[.!?…]{{1,3}}) (?=\p{{Lu}}\p{{L}}*+[\s.,])
      ) {_NEXT}
    # A sentence that has lost its full stop, or has an emoji for one.
    | (?<=\p{{Ll}}{{2}}) \x02*+ (?:[ ]\x02++)*+ [ ]
      (?=(?P<opener>\p{{Lu}}\p{{Ll}}*+) [ ] (?P<second>\p{{Ll}}++))
    """,
    regex.VERBOSE,
)
_LAST_WORD = regex.compile(r"[\w\p{M}.'’-]*+", regex.REVERSE)
_INITIALS = regex.compile(r"\p{L}|(?:\p{L}{1,2}\.)+\p{L}")
_LONGEST_ABBREVIATION = 40
_SUREST_WORD = 5  # Few abbreviations have this many letters.


class SentenceSplitter:
    """`is_ordinary` tells whether a word is written without a capital within a sentence."""

    def __init__(self, conventions: Conventions, is_ordinary: Callable[[str], bool]) -> None:
        self._conventions, self._is_ordinary = conventions, is_ordinary
        self._titles = {
            own for t in conventions.titles.split() for own in (t, t.capitalize(), t.upper())
        }
        self._abbreviations = frozenset(conventions.abbreviations.lower().split())
        self._before_numbers = frozenset(conventions.before_numbers.split())
        self._openers = frozenset(conventions.sentence_openers.split())
        self._function_words = frozenset(conventions.function_words.split())
        self._auxiliaries = frozenset(conventions.auxiliaries.split())

    def ends(self, line: str, start: int = 0, end: int | None = None) -> Iterator[int]:
        """The positions at which a masked line is cut, without its end."""
        for match in _CANDIDATE.finditer(line, start, end):
            if match["stop"] is None and match["opener"] is None:
                yield match.end()
                continue
            earliest = max(match.start() - _LONGEST_ABBREVIATION, 0)
            last = _LAST_WORD.match(line, earliest, match.start())[0]
            if self._ends_at(match, last) if match["stop"] else self._runs_on(match, last):
                yield match.end()

    def _ends_at(self, match: regex.Match, last: str) -> bool:
        stop, following = match["stop"], match["next"]
        if match["space"] is None:
            return stop != "." or following.lower() in self._openers
        if following[0].islower():
            # Only one who writes no capitals ends a sentence so.
            if match["closing"] or stop.endswith(("..", "…")) or self._may_be_short(last):
                return False
            if match.string.startswith("\x03", match.end()):  # `It is 13. (photo by us)`
                return not self._conventions.ordinals_have_stops
            is_a_word = len(last) >= _SUREST_WORD or self._is_ordinary(last)
            return last.islower() and (is_a_word or following in self._conventions.articles.split())
        if stop != ".":
            return True
        if last in self._titles:
            return False
        if following[0].isdigit() and last.lower() in self._before_numbers:
            return False
        is_ordinal = self._conventions.ordinals_have_stops and last.isdecimal()
        if self._may_be_short(last) or is_ordinal:
            return bool(match["closing"]) or self._opens(following)
        return True

    def _may_be_short(self, word: str) -> bool:
        word = word.rpartition("-")[2]
        word = word.lstrip("0123456789") if "." in word else word  # 3p.m.
        return word.lower() in self._abbreviations or bool(_INITIALS.fullmatch(word))

    def _opens(self, word: str) -> bool:
        """Whether only a sentence's start explains its capital."""
        if self._openers:
            return word.lower() in self._openers
        return word.isalpha() and self._is_ordinary(word)

    def _runs_on(self, match: regex.Match, last: str) -> bool:
        if match["opener"].lower() not in self._openers or match["opener"] == "I":
            return False
        if not last.islower() or last in self._function_words:
            return False
        is_a_name = match["second"] in self._function_words | self._auxiliaries  # vitamin A is
        return not (match["opener"] == "A" and is_a_name)
