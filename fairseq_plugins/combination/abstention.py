"""Finding the outputs that are no translation of their line, so that they get no vote on it.

No rule ever silences all the systems that are left: then none of them is the odd one out.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from enum import StrEnum
from itertools import chain, takewhile
from statistics import median, median_high, median_low

import regex

from fairseq_plugins.text.documents.loops import GONE, without_loops
from fairseq_plugins.text.documents.spans import Kind, find_spans
from fairseq_plugins.text.languages import base_language, conventions_of
from fairseq_plugins.text.scripts import blanked, spaced_out


class Reason(StrEnum):
    EMPTY = "empty"
    COMMENTARY = "refusal or commentary"
    TOO_LONG = "too long"
    CUT_OFF = "cut off"
    LOOP = "loop"
    UNRELATED = "unlike the others"
    UNTRANSLATED = "untranslated"


SLACK = 12  # Characters added to both lengths of a ratio, since short lines vary most.
MAX_RATIO = 1.8  # To the median translation, either way.
MAX_SOURCE_RATIO = 2.2  # To the length that the source suggests, either way.
UNFINISHED_RATIO = 1.2  # Enough where the last full stop is missing too.
MIN_WORDS = 6  # Fewer may have nothing in common by chance.
MIN_SUPPORT = 0.25
MIN_REMARK = 4  # words
MAX_LOOP_SEARCH = 10_000  # characters

_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]++")
_STEM = re.compile(r"(\w{1,4})\w*")
_FINISHED = regex.compile(r"[\p{STerm}…:;][^\p{L}\p{N}]*", regex.REVERSE)
_PART = regex.compile(r"(?<=[\p{STerm}:：][\"“”)]?)\s++|\s++(?=[(\[])|\s{2,}+|(?<=[。！？：])")
_SYNTAX = re.compile(r"[@#/\\{%<$`_=(\[]|\.[a-z]")
_ENGLISH_REMARK = re.compile(conventions_of("en").remarks, re.IGNORECASE)


def length(text: str) -> int:
    """In characters, where one of Chinese, Japanese or Korean is worth about three letters."""
    return len(text.strip()) + 2 * sum(map(len, _WIDE.findall(text)))


def length_ratio(rows: Sequence[Sequence[str]], source: Sequence[str]) -> float:
    """How long translations are beside their sources. A few lines cannot move it from 1."""
    ratios = [
        median(map(length, row)) / length(line)
        for row, line in zip(
            rows[:: len(rows) // 500 + 1], source[:: len(rows) // 500 + 1], strict=True
        )
        if length(line) > SLACK
    ]
    return median([1.0] * 3 + ratios)


def copies_in(source: str) -> list[str]:
    """The addresses, handles, placeholders, code and tags that a translation must keep."""
    spans = (span for span in find_spans(blanked(source)) if span.kind is not Kind.NUMBER)
    texts = (source[span.start : span.end] for span in spans)
    return [text for text in texts if _SYNTAX.search(text) and len(text) > 1 and text[0] != "("]


def find_abstentions(
    row: Sequence[str], lang: str, source: str | None = None, ratio: float = 1.0
) -> list[Reason | None]:
    """For each translation, why it has no vote, or None if it has one."""
    if len(set(row)) == 1:
        return [None] * len(row)
    reasons: dict[str, Reason] = {}
    voters = list(row)

    def silence(reason: Reason, is_faulty: Callable[[str], object]) -> None:
        faulty = set(filter(is_faulty, set(voters)))
        if faulty and not faulty.issuperset(voters):
            reasons.update(dict.fromkeys(faulty, reason))
            voters[:] = (line for line in voters if line not in faulty)

    if source is not None and not source.strip():
        silence(Reason.COMMENTARY, str.strip)
    silence(Reason.EMPTY, lambda line: not line.strip())
    sizes = {line: length(line) + SLACK for line in voters}
    expected = [] if source is None else [ratio * length(source) + SLACK]
    if expected:
        silence(Reason.TOO_LONG, lambda line: sizes[line] > expected[0] * MAX_SOURCE_RATIO)
        silence(Reason.CUT_OFF, lambda line: sizes[line] < expected[0] / MAX_SOURCE_RATIO)
    if base_language(lang) != "en" and not (source and _ENGLISH_REMARK.search(source)):
        shared = 2 * sum(map(bool, map(_ENGLISH_REMARK.search, voters))) > len(voters)
        if (
            source is not None
            or not shared
            or max(sizes.values()) > MAX_RATIO * min(sizes.values())
        ):
            silence(Reason.COMMENTARY, _ENGLISH_REMARK.search)
    if source is not None and "```" not in source:
        silence(Reason.COMMENTARY, lambda line: "```" in line)
    if source is not None and len(_words_to_translate(source)) >= MIN_WORDS:
        silence(Reason.UNTRANSLATED, lambda line: line.strip() == source.strip())

    def usual(middle: Callable[[list[float]], float]) -> float:
        return middle([*map(sizes.__getitem__, voters), *expected])

    short, model = usual(median_low), source or min(voters, key=len)
    silence(Reason.LOOP, lambda line: sizes[line] > 1.1 * short and _loops(line, model))
    long = usual(median_high)
    finished = [bool(_FINISHED.match(line)) for line in ([source] if source else voters)]
    if 2 * sum(finished) >= len(finished):
        silence(
            Reason.CUT_OFF,
            lambda line: sizes[line] < long / UNFINISHED_RATIO and not _FINISHED.match(line),
        )
    long, short = usual(median_high), usual(median_low)
    silence(Reason.TOO_LONG, lambda line: sizes[line] > MAX_RATIO * long)
    silence(Reason.CUT_OFF, lambda line: sizes[line] < short / MAX_RATIO)

    stems = {line: _stems(line) for line in set(voters)}
    writers = Counter(chain.from_iterable(stems[line] for line in voters))

    def support(own: set[str]) -> float:
        return sum(writers[stem] > 1 for stem in own) / max(len(own), 1)

    supports = {line: support(own) for line, own in stems.items()}
    if median(map(supports.__getitem__, voters)) > 2 * MIN_SUPPORT:
        silence(
            Reason.UNRELATED,
            lambda line: len(stems[line]) >= MIN_WORDS and supports[line] < MIN_SUPPORT,
        )

    def has_remark(line: str) -> bool:
        """Whether what makes it longer is a start or an end that no other system has."""
        if sizes[line] < short + 1.5 * SLACK:
            return False
        parts = _PART.split(line.strip())
        for side in (parts[:-1], parts[:0:-1]):
            remark = " ".join(takewhile(lambda part: support(_stems(part)) <= 1 / 3, side))
            is_surplus = sizes[line] - short > 0.75 * length(remark)
            if is_surplus and len(_stems(remark)) >= MIN_REMARK:
                return True
        return False

    if len(voters) > 2 or expected:
        silence(Reason.COMMENTARY, has_remark)
    return list(map(reasons.get, row))


def _stems(text: str) -> set[str]:
    return set(_STEM.findall(spaced_out(text).lower()))


def _words_to_translate(source: str) -> list[str]:
    return [word for word in source.split() if word.isalpha()]


def _loops(line: str, model: str) -> bool:
    """Whether a good part of it is repetition, of a kind that `model` does not have."""
    start = line[:MAX_LOOP_SEARCH]
    return without_loops(start, model[:MAX_LOOP_SEARCH]).count(GONE) > SLACK
