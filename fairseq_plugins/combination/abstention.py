"""Finding the outputs that are no translation of their line, so that they get no vote on it.

No rule ever silences all the systems that are left: then none of them is the odd one out.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import cache, cached_property
from itertools import chain, takewhile
from statistics import median, median_high, median_low

import regex

from fairseq_plugins.combination.copies import is_echo
from fairseq_plugins.text.documents.layout import text_parts
from fairseq_plugins.text.documents.loops import GONE, without_loops
from fairseq_plugins.text.languages import Conventions, conventions_of
from fairseq_plugins.text.scripts import spaced_out


class Reason(StrEnum):
    EMPTY = "empty"
    COMMENTARY = "refusal or commentary"
    TOO_LONG = "too long"
    CUT_OFF = "cut off"
    LOOP = "loop"
    UNRELATED = "unlike the others"
    UNTRANSLATED = "untranslated"
    LOST_LAYOUT = "lost its list mark or indent"


SLACK = 12  # Characters added to both lengths of a ratio, since short lines vary most.
MAX_RATIO = 1.8  # To the median translation, either way.
MAX_SOURCE_RATIO = 2.2  # To the length that the source suggests, either way.
FORMULA = 30  # A greeting or an acronym may grow by so many characters.
UNFINISHED_RATIO = 1.2  # Enough where the last full stop is missing too.
MIN_WORDS = 6  # Fewer may have nothing in common by chance.
MIN_ENGLISH_WORDS = 3  # With an article or an auxiliary among them, they are a sentence.
MIN_SUPPORT = 0.25  # The share of a line's words that some other translation has.
MIN_REMARK_WORDS, MIN_REMARK_LENGTH = 4, 18
REMARK_SUPPORT = 1 / 3  # At most this share of a remark's words are in other translations.
REMARK_SURPLUS = 0.75  # At least this share of it is beyond the usual length.
LOOP_RATIO = 1.1  # Only longer lines are searched for loops.
MAX_LOOP_SEARCH = 10_000  # characters
SAMPLE_LINES = 500

_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]++")
_STEM = re.compile(r"(\w{1,4})\w*")
_FINISHED = regex.compile(r"[\p{STerm}…:;][^\p{L}\p{N}]*", regex.REVERSE)
_PART = regex.compile(r"(?<=[\p{STerm}:：][\"“”)]?)\s++|\s++(?=[(\[])|\s{2,}+|(?<=[。！？：])")
_COLON = re.compile("[:：]")
_LABEL = re.compile(r"[^:：\d]{2,60}(?::\s++|：)(?![\"„“«»「])")
_NO_LAYOUT = regex.compile(r"\p{L}|\d\.\d")  # A key, or a number that may be a quantity.
_AFTER_MARK = re.compile(r"(?<=\d)[.)]\s*$|(?<=\S)\s+$")  # Languages differ in this.
# A code fence, a chat model's token, or English words about the task.
_REMARK = re.compile(rf"```|<\|\w+\|>|{conventions_of('en').remarks}", re.IGNORECASE)
_TASK_WORD = re.compile("help|assist|translat", re.IGNORECASE)
_TITLE_WORDS = frozenset(conventions_of("en").function_words.split())
_ENGLISH_WORDS = frozenset(
    f"{conventions_of('en').determiners} {conventions_of('en').auxiliaries}".split()
)


def length(text: str) -> int:
    """In characters, where one of Chinese, Japanese or Korean is worth about three letters."""
    return len(text.strip()) + 2 * sum(map(len, _WIDE.findall(text)))


def length_ratio(rows: Sequence[Sequence[str]], source: Sequence[str]) -> float:
    """How long translations are beside their sources. A few lines cannot move it from 1."""
    step = len(rows) // SAMPLE_LINES + 1
    ratios = [
        median(map(length, row)) / length(line)
        for row, line in zip(rows[::step], source[::step], strict=True)
        if length(line) > SLACK
    ]
    return median([1.0] * 3 + ratios)


def find_abstentions(
    row: Sequence[str], lang: str, source: str | None = None, ratio: float = 1.0
) -> list[Reason | None]:
    """For each translation, why it has no vote, or None if it has one."""
    if len(set(row)) == 1:
        return [None] * len(row)
    judge, reasons = _Judge(row, lang, source, ratio), dict[str, Reason]()
    for reason, rule in (
        (Reason.COMMENTARY, judge.answering_nothing),
        (Reason.EMPTY, judge.empty),
        (Reason.COMMENTARY, judge.english_remarks),
        (Reason.COMMENTARY, judge.translated_remarks),
        (Reason.COMMENTARY, judge.labelled),
        (Reason.UNTRANSLATED, judge.untranslated),
        (Reason.LOOP, judge.looping),
        (Reason.TOO_LONG, judge.long_for_the_source),
        (Reason.CUT_OFF, judge.short_for_the_source),
        (Reason.CUT_OFF, judge.unfinished),
        (Reason.TOO_LONG, judge.long),
        (Reason.CUT_OFF, judge.short),
        (Reason.UNRELATED, judge.unrelated),
        (Reason.COMMENTARY, judge.with_remarks),
        (Reason.LOST_LAYOUT, judge.without_layout),
    ):
        faulty = set(rule())
        if faulty and not faulty.issuperset(judge.voters):
            reasons |= dict.fromkeys(faulty, reason)
            judge.voters = [line for line in judge.voters if line not in faulty]
    return list(map(reasons.get, row))


class _Judge:
    """Each rule gives the faulty lines among those that still have a vote."""

    def __init__(self, row: Sequence[str], lang: str, source: str | None, ratio: float) -> None:
        self.voters, self._lang, self._source = list(row), lang, source
        self._sizes = {line: length(line) + SLACK for line in row}
        self._expected = None if source is None else ratio * length(source) + SLACK

    def answering_nothing(self) -> Iterable[str]:
        is_blank = self._source is not None and not self._source.strip()
        return filter(str.strip, self.voters) if is_blank else ()

    def empty(self) -> Iterable[str]:
        return (line for line in self.voters if not line.strip())

    def english_remarks(self) -> Iterable[str]:
        """Without the source, what most systems say at an ordinary length may be in it."""
        source = (self._source or "").lower()
        found = [
            line
            for line in self.voters
            if any(remark.lower() not in source for remark in _REMARK.findall(line))
        ]
        if not self._is_majority(found):
            return found
        sizes = [self._sizes[line] for line in self.voters]
        is_usual = self._source is None and max(sizes) < MAX_RATIO * min(sizes)
        return () if is_usual or self._lang == "en" else found

    def translated_remarks(self) -> Iterable[str]:
        if self._lang == "en" or _TASK_WORD.search(self._source or ""):
            return ()
        found = list(filter(_remarks(self._lang).search, self.voters))
        return () if self._source is None and self._is_majority(found) else found

    def labelled(self) -> Iterable[str]:
        """With a start such as `Translation:`, before what the others have too."""
        labels = {line: found for line in self.voters if (found := _LABEL.match(line))}
        if not labels or _COLON.search(self._source or ""):
            return ()
        others = [line for line in self.voters if not _COLON.search(line)]
        if 2 * len(others) < len(self.voters):
            return ()
        starts = list(map(_first_stem, others))
        return (
            line
            for line, label in labels.items()
            if _first_stem(line) not in starts
            and _first_stem(line[label.end() :]) in starts
            and not any(_stems(label[0]) & _stems(other) for other in others)
        )

    def untranslated(self) -> Iterable[str]:
        """The source again, if that is surely a sentence and not a name or a command."""
        source = self._source or ""
        plain = [word for word in source.split() if word.rstrip(".,!?").isalpha()]
        least = MIN_WORDS if _ENGLISH_WORDS.isdisjoint(plain) else MIN_ENGLISH_WORDS
        is_title = not any(word.islower() and word not in _TITLE_WORDS for word in plain)
        if len(plain) < least or is_title:
            return ()
        return (line for line in self.voters if plain[1] in line and is_echo(line, source))

    def without_layout(self) -> Iterable[str]:
        """A dash by itself may start a speech, which each language marks in its own way."""
        parts = text_parts(self._source, Conventions()) if self._source else []
        head = (self._source or "")[: parts[0][0]] if parts else ""
        if head in ("- ", "– ", "— ") or not head.removeprefix(" ") or _NO_LAYOUT.search(head):
            return ()
        head = _AFTER_MARK.sub("", head)
        return (line for line in self.voters if not line.startswith(head))

    def looping(self) -> Iterable[str]:
        """What the source repeats, or else the shortest translation, may be repeated."""
        model = (self._source or min(self.voters, key=len))[:MAX_LOOP_SEARCH]
        least = LOOP_RATIO * self._usual(median_low)
        return (
            line
            for line in set(self.voters)
            if self._sizes[line] > least
            and without_loops(line[:MAX_LOOP_SEARCH], model).count(GONE) > SLACK
        )

    def long_for_the_source(self) -> Iterable[str]:
        return self._longer(self._expected * MAX_SOURCE_RATIO + FORMULA) if self._expected else ()

    def short_for_the_source(self) -> Iterable[str]:
        return self._shorter(self._expected / MAX_SOURCE_RATIO) if self._expected else ()

    def unfinished(self) -> Iterable[str]:
        """Short, and without the last stop that the source or most others have.

        Beside only one other, it must also be the start of that one.
        """
        short = self._shorter(self._usual(median_high) / UNFINISHED_RATIO)
        if not (short := [line for line in short if not _FINISHED.match(line)]):
            return ()
        finished = list(filter(_FINISHED.match, self.voters))
        if 2 * len(finished) > len(self.voters):
            return short
        if self._source:
            return short if finished and _FINISHED.match(self._source) else ()
        telling = (line for line in short if len(_stems(line)) >= MIN_REMARK_WORDS)
        return (line for line in telling if any(_begins_like(own, line) for own in finished))

    def long(self) -> Iterable[str]:
        return self._longer(self._usual(median_high) * MAX_RATIO)

    def short(self) -> Iterable[str]:
        return self._shorter(self._usual(median_low) / MAX_RATIO)

    def unrelated(self) -> Iterable[str]:
        """With few words that any other has, while the others have much in common."""
        if len(self.voters) < 3:
            return ()
        supports = {line: self._support(self._stems[line]) for line in self.voters}
        if median(map(supports.__getitem__, self.voters)) <= 2 * MIN_SUPPORT:
            return ()
        telling = (line for line in supports if len(self._stems[line]) >= MIN_WORDS)
        return (line for line in telling if supports[line] < MIN_SUPPORT)

    def with_remarks(self) -> Iterable[str]:
        """Longer than usual by a start or an end that no other system has."""
        if len(self.voters) < 3 and not self._expected:
            return
        usual = self._usual(median_low)
        for line in self._longer(usual + MIN_REMARK_LENGTH):
            parts = _PART.split(line.strip())
            for side in (parts[:-1], parts[:0:-1]):
                own = takewhile(lambda part: self._support(_stems(part)) <= REMARK_SUPPORT, side)
                remark = " ".join(own)
                is_surplus = self._sizes[line] - usual > REMARK_SURPLUS * length(remark)
                if is_surplus and len(_stems(remark)) >= MIN_REMARK_WORDS:
                    yield line

    def _is_majority(self, lines: Sequence[str]) -> bool:
        return 2 * len(lines) > len(self.voters)

    def _usual(self, middle: Callable[[list[float]], float]) -> float:
        """The source counts as one more voter."""
        expected = [self._expected] if self._expected else []
        return middle([*map(self._sizes.__getitem__, self.voters), *expected])

    def _longer(self, size: float) -> list[str]:
        return [line for line in self.voters if self._sizes[line] > size]

    def _shorter(self, size: float) -> list[str]:
        return [line for line in self.voters if self._sizes[line] < size]

    @cached_property
    def _stems(self) -> dict[str, set[str]]:
        return {line: _stems(line) for line in set(self.voters)}

    @cached_property
    def _shared_stems(self) -> set[str]:
        writers = Counter(chain.from_iterable(map(self._stems.__getitem__, self.voters)))
        return {stem for stem, count in writers.items() if count > 1}

    def _support(self, stems: set[str]) -> float:
        return len(stems & self._shared_stems) / max(len(stems), 1)


def _stems(text: str) -> set[str]:
    return set(_STEM.findall(spaced_out(text).lower()))


def _first_stem(text: str) -> list[str]:
    return _STEM.findall(spaced_out(text[:SLACK]).lower())[:1]


def _begins_like(line: str, start: str) -> bool:
    stems = _stems(start)
    return 2 * len(stems & _stems(line[: len(start) + SLACK])) > len(stems)


@cache
def _remarks(lang: str) -> re.Pattern[str]:
    return re.compile(conventions_of(lang).remarks, re.IGNORECASE)
