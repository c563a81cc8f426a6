"""Giving a sentence's translation back what the model did not read, or did not keep."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from fairseq_plugins.text.documents.loops import GONE, without_loops
from fairseq_plugins.text.documents.numbers import (
    NUMBER,
    has_digits_of,
    has_signs_of,
    has_unit_of,
    is_written_otherwise,
)
from fairseq_plugins.text.documents.placing import Placement, place_marks, projection
from fairseq_plugins.text.documents.punctuation import (
    with_ending,
    without_leading_comma,
    without_strays,
)
from fairseq_plugins.text.documents.segments import WORD, Copy, Mark, Segment, forms_of_stand_in
from fairseq_plugins.text.languages import Conventions

_PUNCTUATION = regex.compile(r"[.!?…,;:]*+")
_LETTER = regex.compile(r"\p{L}")
_NAME = regex.compile(r"(?<![\p{L}\p{N}])\p{Lu}\p{Ll}*+")
_DETERMINER_WEIGHT = 0.15
_SOME_SHARE = 0.2  # of its alignment, for a wrong number or name to be taken for the source's


class Restored(NamedTuple):
    text: str
    lost_numbers: bool = False  # They have been put back, but the words around them may be off.


def restore(
    segment: Segment, translation: str, alignment: np.ndarray | None, target: Conventions
) -> Restored:
    """`alignment` has a weight for each word of the translation and each word of the segment."""
    if segment.is_raw or not segment.text:
        return Restored(translation)
    if not _has_own_words(segment, translation):
        translation, alignment = segment.text, None  # Untranslated is better than lost.
    translation = _with_mended_terms(segment, translation, alignment)
    cut = without_strays(without_loops(translation, segment.text), segment.text)
    cut = with_ending(without_leading_comma(cut), segment.text)
    if not (segment.copies or segment.numbers or segment.marks or segment.capitals):
        text = cut.replace(GONE, "").lstrip()
        return Restored(text.upper() if segment.in_capitals else text)
    draft = _Draft(segment, translation, cut, alignment)
    draft.capitalise()
    missing = draft.replace_stand_ins(target)
    lost = draft.lost_numbers(target)
    missing += draft.replace_wrong_numbers(lost)
    draft.delete_invented_numbers()
    inserts = [Mark(copy.words, copy.text, before=" ", after=" ", is_word=True) for copy in missing]
    marks = sorted([*segment.marks, *inserts], key=lambda mark: mark.words.start)
    draft.insert(marks)
    return Restored(draft.written(), bool(lost))


def _has_own_words(segment: Segment, translation: str) -> bool:
    """Beside stand-ins and their pieces. A number counts if it may translate a word."""
    if segment.number_words and NUMBER.search(translation):
        return True
    if not (stand_ins := [copy.stand_in for copy in segment.copies]):
        return bool(_LETTER.search(translation))
    words = (word for word in WORD.findall(translation) if _LETTER.search(word))
    return any(not any(_is_like(word, own) for own in stand_ins) for word in words)


def _is_like(word: str, name: str) -> bool:
    """Whether it could be a form of the name, or a model's false start at it."""
    return name.isalpha() and (name.startswith(word) or word.startswith(name[:3]))


def _with_mended_terms(segment: Segment, translation: str, alignment: np.ndarray | None) -> str:
    menders = [(own.mend, own.words) for own in segment.constraints if own.mend]
    if menders:
        weights = _weights(segment, translation, alignment)
        for mend, words in menders:
            translation = mend(translation, weights[:, words.start : words.stop].sum(1).tolist())
    return translation


def _weights(segment: Segment, translation: str, alignment: np.ndarray | None) -> np.ndarray:
    """The alignment, with the diagonal to settle what it leaves open."""
    rows, columns = len(WORD.findall(translation)), len(WORD.findall(segment.text))
    distances = (np.arange(rows)[:, None] + 0.5) / rows - (np.arange(columns) + 0.5) / columns
    diagonal = np.exp(-columns * abs(distances)) * 1e-3
    return diagonal if alignment is None else diagonal + alignment


class _Draft:
    """A translation under repair. Each of its characters keeps its position until the end."""

    def __init__(
        self, segment: Segment, translation: str, cut: str, alignment: np.ndarray | None
    ) -> None:
        """`cut` is the translation with its loops blanked out, and its ending put right."""
        self.segment, self.text, self.characters = segment, cut, list(cut)
        words = [match.span() for match in WORD.finditer(translation)]
        weights = _weights(segment, translation, alignment)
        # A language without articles writes the next word while it attends to one.
        weights[:, list(segment.determiners)] *= _DETERMINER_WEIGHT
        kept = [cut[start : start + 1].isalnum() for start, _ in words]
        self.words = [
            (a, min(b, len(cut))) for (a, b), is_kept in zip(words, kept, strict=True) if is_kept
        ]
        self.shares = (weights / weights.sum(1, keepdims=True))[kept]
        self._spare_numbers: dict[tuple[int, int], str] = {}  # which match none of the source
        self.inserted: dict[int, str] = {}  # before each position

    def written(self) -> str:
        pairs = enumerate([*self.characters, ""])
        text = "".join(self.inserted.get(position, "") + own for position, own in pairs)
        return text.replace(GONE, "").strip(" ")

    def capitalise(self) -> None:
        stretches = [(0, len(self.text))] if self.segment.in_capitals else []
        for words in self.segment.capitals:
            if found := projection(words, self.shares, np.ones(len(self.words), bool)):
                stretches.append((self.words[found.start][0], self.words[found.stop - 1][1]))
        for start, end in stretches:
            self.characters[start:end] = map(str.upper, self.characters[start:end])

    def replace_stand_ins(self, target: Conventions) -> list[Copy]:
        """Returns the copies whose stand-in the translation lacks."""
        places: dict[Copy, tuple[int, int]] = {}
        for copy in self.segment.copies:
            for place in self._occurrences(copy, target):
                if places.setdefault(copy, place) != place:
                    self._delete(*place)
        ordered = [copy for copy in places if copy.keeps_order]
        places.update(zip(ordered, sorted(places[copy] for copy in ordered), strict=True))
        for copy, place in places.items():
            self._replace(*place, copy.text)
            # It is known for sure which word this is, so tags around it go around that alone.
            self.shares[:, copy.words] = 0
            self.shares[self._word_at(place)] = np.isin(range(self.shares.shape[1]), copy.words[:1])
        return [copy for copy in self.segment.copies if copy not in places]

    def _occurrences(self, copy: Copy, target: Conventions) -> list[tuple[int, int]]:
        """Of its stand-in, and of what the model has made of that; the best first."""
        stand_in, forms = copy.stand_in, forms_of_stand_in(copy.stand_in, target)
        matches = regex.finditer(rf"(?<![\p{{L}}\p{{N}}]|\d[.,]){stand_in}(?![.,]?\d)", self.text)
        if stand_in.isalpha():
            matches = (own for own in _NAME.finditer(self.text) if _is_like(own[0], stand_in))
        found, source_words = [], WORD.findall(self.segment.text)
        for match in matches:
            word, share = match[0], self._share(match.span(), copy.words)
            # `To` may start a Czech sentence, and `Tomorrow` is no form of `Tom`.
            is_false_start = (
                match.start() and stand_in.startswith(word) and word not in source_words
            )
            if word in forms or is_false_start or share >= _SOME_SHARE:
                found.append((word in forms, share, match.span()))
        return [place for *_, place in sorted(found, reverse=True)]

    def lost_numbers(self, target: Conventions) -> list[Copy]:
        """A number that has only lost its sign gets that back."""
        if not (self.segment.numbers or self.segment.copies):
            return []
        source = self.segment.text
        spare = self._spare_numbers = {m.span(): m[0] for m in NUMBER.finditer(self.text)}
        starts = [match.start() for match in WORD.finditer(source)]
        unmatched = []
        for number in self.segment.numbers:
            after = source[starts[number.words.start] :].lstrip("0123456789:.")
            same = [
                place
                for place, text in spare.items()
                if has_digits_of(text, number.text, after)
                and has_unit_of(text, number.text, self.text)
            ]
            if not same:
                unmatched.append(number)
                continue
            place = max(same, key=lambda place: self._share(place, number.words))
            written = spare.pop(place)
            is_whole = has_signs_of(written, number.text, self.text, target)
            self._replace(*place, written if is_whole else number.text)
        lost = []
        for number in unmatched:
            places = self._numbers_for(number)
            # `5 38` is no range.
            runs_together = any(a[1] + 1 == b[0] for a, b in pairwise(sorted(places)))
            if not runs_together and is_written_otherwise(
                number.text, self._aligned(number), target
            ):
                for place in places:
                    del spare[place]
            else:
                lost.append(number)
        return lost

    def _numbers_for(self, number: Copy) -> list[tuple[int, int]]:
        """The spare ones that are aligned to it, the best first."""
        shares = {place: self._share(place, number.words) for place in self._spare_numbers}
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        return [place for place in ranked if shares[place] >= _SOME_SHARE]

    def _aligned(self, number: Copy) -> str:
        near = self.shares[:, number.words.start : number.words.stop].sum(1) >= _SOME_SHARE
        return " ; ".join(
            self.text[a:b] for (a, b), own in zip(self.words, near, strict=True) if own
        )

    def replace_wrong_numbers(self, numbers: Iterable[Copy]) -> list[Copy]:
        """Returns those for which the translation has no wrong number either."""
        missing = []
        for number in numbers:
            wrong = self._numbers_for(number)
            for place in wrong:
                del self._spare_numbers[place]
            for place in wrong[1:]:
                self._delete(*place)
            if wrong:
                self._replace(*wrong[0], number.text)
            else:
                missing.append(number)
        return missing

    def delete_invented_numbers(self) -> None:
        """Those that are left over, unless they translate a word."""
        words = [range(at, at + 1) for at in self.segment.number_words]
        for place in self._spare_numbers:
            if sum(self._share(place, own) for own in words) < _SOME_SHARE:
                self._delete(*place)

    def insert(self, marks: Sequence[Mark]) -> None:
        """Each leans on the word before its gap, or on the word after it."""
        earliest, last_gap = 0, 0
        for placed in place_marks(marks, self.shares, range(len(self.words))):
            gap, mark, is_last = placed.gap, placed.mark, placed.gap == len(self.words)
            # The gap's text, which a repaired number's sign may have narrowed.
            start = self._past_replaced(self.words[gap - 1][1] if gap else 0, 1)
            end = start if is_last else self._past_replaced(self.words[gap][0], -1)
            has_no_word_before = not gap or (gap == last_gap and earliest >= end > start)
            is_prefix = not mark.is_word and mark.after.isalnum() and mark.before in ("", " ")
            leads = placed.is_opening or is_prefix or has_no_word_before
            if leads and not (is_last or placed.is_closing):
                is_spaced = not placed.is_opening and (mark.after == " " or mark.is_word)
                position, text = end, mark.opening + " " * is_spaced
            else:
                position, text = self._trailing(placed, start, end)
            earliest, last_gap = max(position, earliest), gap
            self.inserted[earliest] = self.inserted.get(earliest, "") + text

    def _trailing(self, placed: Placement, start: int, end: int) -> tuple[int, str]:
        """Where in the gap a mark goes that follows a word, and its text."""
        mark = placed.mark
        if mark.follows_punctuation:
            start = _PUNCTUATION.match(self.text, start).end()
        if placed.is_closing:
            return start, mark.closing or ""
        is_spaced = mark.before == " " or mark.is_word
        if not is_spaced and mark.after.isalnum() and self.text[start:end] == " ":
            self.characters[start] = GONE  # As `<br>`, or a dash without spaces.
        return start, " " * is_spaced + mark.opening

    def _past_replaced(self, position: int, step: int) -> int:
        while 0 < position < len(self.characters) and self.characters[position] == "":
            position += step
        return position

    def _word_at(self, place: tuple[int, int]) -> int:
        return max(bisect_right(self.words, (place[1] - 1, len(self.text))) - 1, 0)

    def _share(self, place: tuple[int, int], source: range) -> float:
        return float(self.shares[self._word_at(place), source.start : source.stop].sum())

    def _replace(self, start: int, end: int, text: str) -> None:
        self.characters[start:end] = [text, *[""] * (end - start - 1)]
        self.text = self.text[:start] + GONE * (end - start) + self.text[end:]

    def _delete(self, start: int, end: int) -> None:
        if self.text[start - 1 : start] == " ":
            start -= 1
        self._replace(start, end, "")
        self.characters[start:end] = GONE * (end - start)
        if not start and self.segment.text[0].isupper() and self.text[end + 1 : end + 2].isalpha():
            self.characters[end + 1] = self.characters[end + 1].upper()  # the new first word
