"""Where in a translation the marks go that the model did not read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fairseq_plugins.text.documents.segments import Mark

LEAST_SHARE = 0.5  # of a word's alignment, for it to stand inside a pair


class Placement(NamedTuple):
    gap: int  # before the translation's word of that number
    mark: Mark
    is_closing: bool = False
    is_opening: bool = False


def place_marks(marks: Sequence[Mark], shares: np.ndarray, room: range) -> Iterator[Placement]:
    """In the order in which they are to be written, which nests as the source does.

    `shares` [target words, source words] is the alignment, and `room` the words to go among.
    """
    start, between = room.start, []
    for mark in marks:
        if not mark.is_wall:
            between.append(mark)
            continue
        gap = _best_gap(mark, shares, np.arange(start, room.stop + 1))
        yield from _placed(between, shares, range(start, gap))
        yield Placement(gap, mark)
        start, between = gap, []
    yield from _placed(between, shares, range(start, room.stop))


def _placed(marks: Sequence[Mark], shares: np.ndarray, room: range) -> Iterator[Placement]:
    """Pairs go wherever their words have gone. Single marks keep their order."""
    free = np.zeros(len(shares), bool)
    free[room.start : room.stop] = True
    gaps = np.arange(room.start, room.stop + 1)
    places: dict[int, range] = {}
    for index, mark in enumerate(marks):
        is_pair = mark.closing is not None and mark.words
        if is_pair and (words := projection(mark.words, shares, free)):
            places[index], free[words.start : words.stop] = words, False
            gaps = gaps[(gaps <= words.start) | (gaps >= words.stop)]
    for index, mark in enumerate(marks):
        if index not in places:
            gap = _best_gap(mark, shares, gaps)
            places[index], gaps = range(gap, gap), gaps[gaps >= gap]
    for index in sorted(places, key=lambda own: (places[own].start, places[own].stop, own)):
        mark, words = marks[index], places[index]
        if mark.closing is None:
            yield Placement(words.start, mark)
        else:  # A pair for which no word is left stays, empty.
            yield Placement(words.start, mark, is_opening=True)
            yield from place_marks(mark.inside, shares, words)
            yield Placement(words.stop, mark, is_closing=True)


def projection(source: range, shares: np.ndarray, free: np.ndarray) -> range:
    """The run of free words that translates those of the source best."""
    gains = shares[:, source.start : source.stop].sum(1) - LEAST_SHARE
    best, best_total, start, total = range(0), -np.inf, 0, 0.0
    for index, (gain, is_free) in enumerate(zip(gains.tolist(), free.tolist(), strict=True)):
        if not is_free or total <= 0:
            start, total = index, 0.0
        if is_free:
            total += gain
            if total > best_total:
                best, best_total = range(start, index + 1), total
    return best


def _best_gap(mark: Mark, shares: np.ndarray, gaps: np.ndarray) -> int:
    """The one that has most of the earlier words before it, and of the later ones after it."""
    earlier = shares[:, : mark.words.start].sum(1)
    agreement = np.append(0, np.cumsum(2 * earlier - 1))
    if mark.words.start:
        agreement[0] = -np.inf  # The first word has its capital already.
    return int(gaps[agreement[gaps].argmax()])
