"""Stack search with cube pruning (Koehn 2004; Chiang 2007).

A stack holds the nodes that cover one number of source words. A grid crosses nodes of the same
coverage and end with the options of one span, each from best to worst.
"""

from typing import NamedTuple

import numpy as np

from fairseq_plugins.smt.extension import NODE, cover, extend
from fairseq_plugins.smt.scorer import Scorer
from fairseq_plugins.smt.structures import (
    ENTRY,
    NONE,
    Record,
    claim,
    clear,
    compiled,
    inlined,
    int64,
    make_slots,
    mix,
    pop,
    push,
)


class Limits(NamedTuple):
    beam: int
    pops: int
    distortion: int
    phrase_length: int
    rivals: bool  # Whether to keep the nodes that lose in recombination, for n-best lists.


class Stacks(NamedTuple):
    pool: np.ndarray  # The nodes of all stacks, the root first.
    heads: np.ndarray  # The best of each group of siblings, stack by stack.
    bounds: np.ndarray  # Of the stacks in `heads`.
    candidates: np.ndarray  # For the stack that is being filled.
    heap: np.ndarray
    popped: np.ndarray
    slots: np.ndarray

    @classmethod
    def of(cls, root: np.ndarray, length: int, limits: Limits) -> Stacks:
        corners = limits.beam * min(limits.distortion + 1, length) * limits.phrase_length
        candidates = corners + 2 * limits.pops
        stacks = cls(
            np.empty(1 + length * (limits.pops if limits.rivals else limits.beam), NODE),
            np.empty(1 + length * limits.beam, np.int64),
            np.empty(length + 2, np.int64),
            np.empty(candidates, NODE),
            np.empty(candidates, ENTRY),
            np.empty(limits.pops, np.int64),
            make_slots(2 * limits.pops),
        )
        stacks.pool[:1], stacks.heads[0], stacks.bounds[:2] = root, 0, (0, 1)
        return stacks


@compiled
def search(scorer: Scorer, spans: np.ndarray, limits: Limits, stacks: Stacks) -> int:
    """Fill the stacks, and return the best whole translation. The others are its rivals."""
    size = int64(1)
    for covered in range(1, scorer.length + 1):
        count = _open_grids(scorer.length, spans, limits, stacks, covered)
        queued = _explore(scorer, limits, stacks, count)
        size = _fill(limits, stacks, queued, size, covered, covered == scorer.length)
    return stacks.heads[stacks.bounds[scorer.length]]


@inlined
def _open_grids(
    length: int, spans: np.ndarray, limits: Limits, stacks: Stacks, covered: int
) -> int:
    """Make a candidate of each grid's best corner, and return their number."""
    count = 0
    for width in range(1, min(covered, limits.phrase_length) + 1):
        for place in range(stacks.bounds[covered - width], stacks.bounds[covered - width + 1]):
            node = stacks.pool[stacks.heads[place]]
            # After a phrase that leaves a gap, the jump back to that must be allowed too.
            last = min(max(node.gap, node.gap + limits.distortion - width), length - width)
            for start in range(node.gap, last + 1):
                is_free = not node.bits >> start - node.gap & (1 << width) - 1
                span = spans[start, start + width]
                if is_free and span.size and abs(start - node.end) <= limits.distortion:
                    corner = stacks.candidates[count]
                    corner.previous, corner.option = stacks.heads[place], span.best
                    gap, bits = cover(node, start, start + width)
                    corner.future = _future(spans, gap, bits, length)
                    count += 1
    return count


@inlined
def _future(spans: np.ndarray, gap: int, bits: int, length: int) -> float:
    future, position = 0.0, gap
    while bits:
        if bits & 1:
            future += spans[gap, position].future
            gap = position + 1
        position, bits = position + 1, bits >> 1
    return future + spans[gap, length].future


@inlined
def _explore(scorer: Scorer, limits: Limits, stacks: Stacks, count: int) -> int:
    """Pop the best candidate and score its neighbours, up to the limit. Then queue all again."""
    candidates, heap = stacks.candidates, stacks.heap
    scored = queued = pops = int64(0)
    clear(stacks.slots)
    while True:
        while scored < count:
            node = candidates[scored]
            extend(scorer, stacks.pool, node)
            queued = push(heap, queued, node.score + node.future, scored)
            scored += 1
        if not queued or pops == limits.pops:
            break
        stacks.popped[pops], queued = pop(heap, queued)
        node = candidates[stacks.popped[pops]]
        pops += 1
        sibling, worse = stacks.pool[node.previous].sibling, scorer.options[node.option].worse
        count = _add_neighbour(stacks, count, node, sibling, node.option)
        count = _add_neighbour(stacks, count, node, node.previous, worse)
    for item in stacks.popped[:pops]:
        queued = push(heap, queued, candidates[item].score + candidates[item].future, item)
    return queued


@inlined
def _add_neighbour(stacks: Stacks, count: int, node: Record, previous: int, option: int) -> int:
    if previous == NONE or option == NONE:
        return count
    slot = claim(stacks.slots, mix(int64(0), int64(previous) << 32 | option))
    if slot.item != NONE:
        return count
    slot.item, neighbour = count, stacks.candidates[count]
    neighbour.previous, neighbour.option, neighbour.future = previous, option, node.future
    return count + 1


@inlined
def _fill(
    limits: Limits, stacks: Stacks, queued: int, size: int, covered: int, is_last: bool
) -> int:
    """Move the best candidates into the pool, recombining them. Return the pool's new size."""
    pool, heads, kept = stacks.pool, stacks.bounds[covered], 0
    clear(stacks.slots)
    for _ in range(min(queued, limits.pops)):
        item, queued = pop(stacks.heap, queued)
        node = stacks.candidates[item]
        node.rival = node.sibling = NONE
        last_of_key = claim(stacks.slots, node.key)
        if last_of_key.item == NONE:
            kept += 1
            last_of_group = claim(
                stacks.slots, mix(mix(int64(1), node.bits), int64(node.gap) << 16 | node.end)
            )
            if last_of_group.item == NONE:
                stacks.heads[heads] = size
                heads += 1
            else:
                pool[last_of_group.item].sibling = size
            last_of_group.item = size
        elif limits.rivals:
            pool[last_of_key.item].rival = size
        else:
            continue
        last_of_key.item, pool[size] = size, node
        size += 1
        if kept == limits.beam and not is_last:
            break
    stacks.bounds[covered + 1] = heads
    return size
