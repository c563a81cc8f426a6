"""What compiled code builds on: a priority queue, a hash table, and two ways to compile.

Compiled functions work in arrays that Python hands them. As they allocate nothing, they need no
reference counts, which would cost as much as the search itself.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from fairseq_plugins.text.compiling import cached_njit


def compiler[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    return cached_njit(nogil=True, _nrt=False, no_cfunc_wrapper=True, **options)


compiled = compiler()
# For compiled callers only. A call would copy every array of a tuple, so these are inlined.
inlined = compiler(forceinline=True, no_cpython_wrapper=True)

Record = Any  # An element of a structured array.
NONE = -1
ENTRY = np.dtype([("priority", "f8"), ("item", "i8")], align=True)
SLOT = np.dtype([("key", "i8"), ("item", "i4"), ("value", "f4")], align=True)

int64: Any = np.int64  # In compiled code it is a plain integer.


def make_slots(items: int) -> np.ndarray:
    """An empty hash table with room for that many."""
    return np.zeros(1 << (2 * items).bit_length(), SLOT)


@inlined
def mix(key: int, value: int) -> int:
    """The hash of a sequence, from that of all but its last value, or 0."""
    mixed = np.uint64(key) + np.uint64(value) + np.uint64(0x632BE59BD9B4E019)
    mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return int64(mixed ^ mixed >> np.uint64(29))


@inlined
def clear(slots: np.ndarray) -> None:
    for index in range(len(slots)):
        slots[index].key = 0


@inlined
def claim(slots: np.ndarray, key: int) -> Record:
    """The slot of a hash. Its item is NONE if the hash is new."""
    key |= 1
    index = key >> 20 & len(slots) - 1
    while slots[index].key != key:
        if slots[index].key:
            index = index + 1 & len(slots) - 1
        else:
            slots[index].key, slots[index].item = key, NONE
    return slots[index]


@inlined
def push(heap: np.ndarray, size: int, priority: float, item: int) -> int:
    """Add to the heap `heap[:size]`, and return its new size."""
    place = size
    while place and heap[place - 1 >> 1].priority < priority:
        heap[place] = heap[place - 1 >> 1]
        place = place - 1 >> 1
    heap[place].priority, heap[place].item = priority, item
    return size + 1


@inlined
def pop(heap: np.ndarray, size: int) -> tuple[int, int]:
    """The item of highest priority, and the heap's new size."""
    item, size, place = heap[0].item, size - 1, 0
    while 2 * place + 1 < size:
        child = 2 * place + 1 + (heap[2 * place + 2].priority > heap[2 * place + 1].priority)
        if heap[child].priority <= heap[size].priority:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = heap[size]
    return item, size
