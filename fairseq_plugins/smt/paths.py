"""The best paths through the search graph that differ in their words.

Paths grow backwards from the end, best first, which is exact since every node holds the score of
its best beginning. One that reaches a node with the same words as a better path is given up, so
the many ways to cut one translation into phrases cost little.
"""

from typing import NamedTuple

import numpy as np

from fairseq_plugins.smt.extension import NODE, extend
from fairseq_plugins.smt.features import COLUMNS, UNKNOWN
from fairseq_plugins.smt.scorer import Scorer
from fairseq_plugins.smt.structures import (
    ENTRY,
    NONE,
    Record,
    claim,
    compiled,
    inlined,
    int64,
    make_slots,
    mix,
    pop,
    push,
)

# A node, and the score and the hash of what follows it, which starts with the tail `rest`.
_TAIL = np.dtype([("score", "f8"), ("key", "i8"), ("node", "i4"), ("rest", "i4")], align=True)


class Paths(NamedTuple):
    words: np.ndarray  # Of all paths in a row. A copy of source position p is written as ~p.
    links: np.ndarray  # For each of them, the first source position that it is linked to.
    bounds: np.ndarray
    scores: np.ndarray
    features: np.ndarray  # [paths, columns]
    tails: np.ndarray
    heap: np.ndarray
    seen: np.ndarray
    spare: np.ndarray

    @classmethod
    def of(cls, wanted: int, most_words: int, room: int) -> Paths:
        return cls(
            np.empty(wanted * most_words, np.int32),
            np.empty(wanted * most_words, np.int32),
            np.zeros(wanted + 1, np.int64),
            np.empty(wanted),
            np.empty((wanted, COLUMNS)),
            np.empty(room, _TAIL),
            np.empty(room, ENTRY),
            make_slots(room),
            np.empty(1, NODE),
        )


@compiled
def find_paths(scorer: Scorer, pool: np.ndarray, final: int, paths: Paths) -> int:
    """Return how many were found, or NONE if there was too little room for the tails."""
    tails, heap, found = paths.tails, paths.heap, int64(0)
    size = _add_tail(tails, int64(0), final, int64(NONE), 0.0, int64(0))
    queued = push(heap, int64(0), pool[final].score, int64(0))
    while queued and found < len(paths.scores):
        paths.scores[found] = heap[0].priority
        item, queued = pop(heap, queued)
        while True:
            if size + 2 > len(tails):
                return NONE
            tail = tails[item]
            node = pool[tail.node]
            if node.rival != NONE:
                queued = push(heap, queued, pool[node.rival].score + tail.score, size)
                size = _add_tail(
                    tails, size, int64(node.rival), int64(tail.rest), tail.score, tail.key
                )
            key, option = tail.key, scorer.options[node.option]
            for place in range(option.length - 1, -1, -1):
                key = mix(key, _word(option, place))
            slot = claim(paths.seen, mix(key, int64(node.previous) << 32))
            if slot.item != NONE:
                break
            slot.item = item
            if pool[node.previous].option == NONE:
                _write_path(scorer, pool, paths, item, found)
                found += 1
                break
            score = tail.score + node.score - pool[node.previous].score
            item, size = size, _add_tail(tails, size, int64(node.previous), item, score, key)
    return found


@inlined
def _add_tail(tails: np.ndarray, size: int, node: int, rest: int, score: float, key: int) -> int:
    tails[size].node, tails[size].rest, tails[size].score, tails[size].key = node, rest, score, key
    return size + 1


@inlined
def _word(option: Record, place: int) -> int:
    return ~int64(option.start) if option.features[UNKNOWN] else int64(option.words[place])


@inlined
def _write_path(scorer: Scorer, pool: np.ndarray, paths: Paths, item: int, number: int) -> None:
    """The search keeps no features, so each phrase is scored once more."""
    size = paths.bounds[number]
    for column in range(COLUMNS):
        scorer.features[column] = 0
    while item != NONE:
        paths.spare[0] = pool[paths.tails[item].node]
        extend(scorer, pool, paths.spare[0])
        option = scorer.options[paths.spare[0].option]
        for column in range(len(option.features)):
            scorer.features[column] += option.features[column]
        for place in range(option.length):
            paths.words[size + place] = _word(option, place)
            link = 0
            while option.links[place] and not option.links[place] >> link & 1:
                link += 1
            paths.links[size + place] = option.start + link
        size += option.length
        item = paths.tails[item].rest
    paths.bounds[number + 1] = size
    for column in range(COLUMNS):
        paths.features[number, column] = scorer.features[column]
