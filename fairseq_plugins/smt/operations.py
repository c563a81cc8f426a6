"""The operation sequence model (Durrani et al. 2011): an n-gram model of translating and jumping.

`plan` gives the steps that the words and links decide, and `walk` puts the jumps between them.
Training applies both to whole sentences, and the decoder to phrases.
"""

import numpy as np

from fairseq_plugins.lm.words import SYMBOLS
from fairseq_plugins.smt.features import DELETIONS, DISTANCE, GAPS, OPEN_GAPS
from fairseq_plugins.smt.settings import MAX_SENTENCE_LENGTH
from fairseq_plugins.smt.structures import NONE, compiled, inlined, int64, mix

# A symbol is one of these small numbers, or the hash of an operation with words.
INSERT_GAP, JUMP_FORWARD, CONTINUE, COPY, JUMP_BACK = range(len(SYMBOLS), len(SYMBOLS) + 5)
FIXED_SYMBOLS = JUMP_BACK + MAX_SENTENCE_LENGTH
MOST_SYMBOLS_PER_STEP = 5

GENERATE, FURTHER_SOURCE, SOURCE_ONLY, TARGET_ONLY = range(4)
STEP = np.dtype([("symbol", "i8"), ("place", "i4"), ("kind", "i4")], align=True)
_POSITIVE = (1 << 63) - 1


@compiled
def plan(
    source: np.ndarray,
    target: np.ndarray,
    links: np.ndarray,
    source_counts: np.ndarray,
    groups: np.ndarray,
    steps: np.ndarray,
) -> int:
    """Write the steps, and return their number. Both `groups` and `steps` need a place per word.

    One word for one that was seen once at most is a COPY, which so learns to stand for new words.
    """
    of_source, of_target = groups[: len(source)], groups[len(source) :]
    _connect(links, of_source, of_target, len(source), len(target))
    size = _add_unaligned(source, of_source, int64(0), steps, int64(0))
    for row in range(len(target)):
        if of_target[row] == NONE:
            symbol = mix(mix(int64(0), int64(TARGET_ONLY)), int64(target[row])) & _POSITIVE
            size = _add_step(steps, size, symbol, int64(NONE), int64(TARGET_ONLY))
        elif of_target[row] == row:
            symbol, words = int64(0), 0
            for other in range(len(source) + len(target)):
                if groups[other] == row:
                    word = source[other] if other < len(source) else ~target[other - len(source)]
                    symbol, words = mix(symbol, int64(word)) & _POSITIVE, words + 1
            kind = int64(GENERATE)
            for column in range(len(source)):
                if of_source[column] == row:
                    if words == 2 and source_counts[source[column]] <= 1:
                        symbol = COPY
                    size = _add_step(steps, size, symbol, column, kind)
                    size = _add_unaligned(source, of_source, column + 1, steps, size)
                    symbol, kind = CONTINUE, FURTHER_SOURCE
    return size


@inlined
def _connect(
    links: np.ndarray, of_source: np.ndarray, of_target: np.ndarray, columns: int, rows: int
) -> None:
    """Label each aligned word with the first target position that links lead to from it."""
    for column in range(columns):
        of_source[column] = NONE
    for row in range(rows):
        of_target[row] = NONE
    has_changed = True
    while has_changed:
        has_changed = False
        for row in range(rows):
            for column in range(columns):
                if links[row, column] and not NONE != of_source[column] == of_target[row]:
                    first = row if of_target[row] == NONE else of_target[row]
                    if NONE != of_source[column] < first:
                        first = of_source[column]
                    of_source[column] = of_target[row] = first
                    has_changed = True


@inlined
def _add_step(steps: np.ndarray, size: int, symbol: int, place: int, kind: int) -> int:
    steps[size].symbol, steps[size].place, steps[size].kind = symbol, place, kind
    return size + 1


@inlined
def _add_unaligned(
    source: np.ndarray, of_source: np.ndarray, column: int, steps: np.ndarray, size: int
) -> int:
    while column < len(source) and of_source[column] == NONE:
        symbol = mix(mix(int64(0), int64(SOURCE_ONLY)), int64(source[column])) & _POSITIVE
        size = _add_step(steps, size, symbol, column, int64(SOURCE_ONLY))
        column += 1
    return size


@compiled
def walk(
    steps: np.ndarray,
    covered: np.ndarray,
    cursor: int,
    right: int,
    symbols: np.ndarray,
    features: np.ndarray,
) -> tuple[int, int]:
    """Write the symbols, add to the four counting features, and return the size and the cursor.

    `right` is the position after the last one that is `covered`, which has a spare place. The
    open gaps need no record: they are the uncovered runs before `right`, but for the cursor's.
    """
    size = gap = 0
    for step in steps:
        place = step.place
        if step.kind != TARGET_ONLY:
            while covered[gap]:
                gap += 1
            if place != cursor:
                size = _jump(covered, cursor, right, int64(place), symbols, size, features)
            covered[place], cursor, right = True, place + 1, max(right, place + 1)
            features[DISTANCE] += place - gap if step.kind != FURTHER_SOURCE else 0
            features[DELETIONS] += step.kind == SOURCE_ONLY
            is_in_gap = cursor < right and not covered[cursor]
            features[OPEN_GAPS] += _count_runs(covered, gap, right) - is_in_gap
        symbols[size] = step.symbol
        size += 1
    return size, cursor


@inlined
def _jump(
    covered: np.ndarray,
    cursor: int,
    right: int,
    place: int,
    symbols: np.ndarray,
    size: int,
    features: np.ndarray,
) -> int:
    if cursor < right and not covered[cursor]:
        symbols[size], size = INSERT_GAP, size + 1
        features[GAPS] += 1
    if cursor < place and cursor < right:
        symbols[size], size, cursor = JUMP_FORWARD, size + 1, right
    if place < cursor:
        cursor = place
        while cursor and not covered[cursor - 1]:
            cursor -= 1
        symbols[size], size = JUMP_BACK + _count_runs(covered, cursor, right), size + 1
    if cursor < place:
        symbols[size], size = INSERT_GAP, size + 1
        features[GAPS] += 1
    return size


@inlined
def _count_runs(covered: np.ndarray, start: int, end: int) -> int:
    """Of uncovered words."""
    runs = 0
    for place in range(start, end):
        runs += not covered[place] and (place == start or covered[place - 1])
    return runs
