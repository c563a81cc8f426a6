"""The n-grams of one sentence's translations, of words or of characters, and who votes for each.

The k-th occurrence of an n-gram is a *slot* of its own, voted for by the systems that have the
n-gram k times. Giving each slot a value and summing over a hypothesis clips as BLEU and chrF do.
"""

from typing import NamedTuple

import numpy as np

from fairseq_plugins.text.compiling import cached_njit

# Columns of `NgramVotes.grams`. Row 0 is the empty n-gram.
ORDER, PREFIX, SUFFIX, LAST_SYMBOL, FIRST_SLOT, SLOTS = range(6)


class NgramVotes(NamedTuple):
    """An automaton whose state is the longest n-gram of any system that ends at this point."""

    buckets: np.ndarray  # Open-addressing hash table of rows of `grams`, by prefix and last symbol.
    grams: np.ndarray
    slot_grams: np.ndarray  # [slots] The row of `grams` that each slot is an occurrence of.
    votes: np.ndarray  # [slots, systems] 1 or 0.


@cached_njit(nogil=True)
def _bucket(buckets: np.ndarray, grams: np.ndarray, prefix: int, symbol: int) -> int:
    mask = len(buckets) - 1
    bucket = ((prefix * 0x9E3779B1 + symbol * 0x85EBCA77) >> 11) & mask
    while True:
        gram = buckets[bucket]
        if gram == 0 or (grams[gram, PREFIX] == prefix and grams[gram, LAST_SYMBOL] == symbol):
            return bucket
        bucket = (bucket + 1) & mask


@cached_njit(nogil=True)
def advance(buckets: np.ndarray, grams: np.ndarray, max_order: int, state: int, symbol: int) -> int:
    if grams[state, ORDER] == max_order:
        state = grams[state, SUFFIX]
    while True:
        longer = buckets[_bucket(buckets, grams, state, symbol)]
        if longer or not state:
            return longer
        state = grams[state, SUFFIX]


@cached_njit(nogil=True)
def count_votes(symbols: np.ndarray, ends: np.ndarray, max_order: int) -> NgramVotes:
    """Collect the n-grams of `symbols`, in which system s's part stops at `ends[s]`."""
    most = len(symbols) * max_order + 1
    capacity = 4
    while capacity < 2 * most:
        capacity *= 2
    buckets = np.zeros(capacity, np.int32)
    grams = np.zeros((most, 6), np.int32)
    counts = np.zeros((most, len(ends)), np.int32)
    size, start = 1, 0
    for system, end in enumerate(ends):
        ending_here = np.zeros(max_order + 1, np.int32)
        for position in range(start, end):
            symbol, prefix, suffix = symbols[position], 0, 0
            for order in range(1, min(max_order, position - start + 1) + 1):
                bucket = _bucket(buckets, grams, prefix, symbol)
                if not buckets[bucket]:
                    buckets[bucket] = size
                    grams[size, ORDER], grams[size, LAST_SYMBOL] = order, symbol
                    grams[size, PREFIX], grams[size, SUFFIX] = prefix, suffix
                    size += 1
                gram = buckets[bucket]
                counts[gram, system] += 1
                grams[gram, SLOTS] = max(grams[gram, SLOTS], counts[gram, system])
                prefix, suffix = ending_here[order], gram
                ending_here[order] = gram
        start = end

    slots = 0
    for gram in range(size):
        grams[gram, FIRST_SLOT] = slots
        slots += grams[gram, SLOTS]
    slot_grams = np.empty(slots, np.int32)
    votes = np.empty((slots, len(ends)), np.float32)
    for gram in range(size):
        for occurrence in range(grams[gram, SLOTS]):
            slot = grams[gram, FIRST_SLOT] + occurrence
            slot_grams[slot] = gram
            for system in range(len(ends)):
                votes[slot, system] = counts[gram, system] > occurrence
    return NgramVotes(buckets, grams[:size], slot_grams, votes)


@cached_njit(nogil=True)
def filled_slots(table: NgramVotes, max_order: int, symbols: np.ndarray) -> np.ndarray:
    """The slots that a sequence of symbols fills."""
    buckets, grams = table.buckets, table.grams
    used = np.zeros(len(grams), np.int32)
    filled = np.empty(len(symbols) * max_order, np.int32)
    size = state = 0
    for symbol in symbols:
        gram = state = advance(buckets, grams, max_order, state, symbol)
        while gram:
            if used[gram] < grams[gram, SLOTS]:
                filled[size] = grams[gram, FIRST_SLOT] + used[gram]
                used[gram] += 1
                size += 1
            gram = grams[gram, SUFFIX]
    return filled[:size]
