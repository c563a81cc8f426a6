"""Hill climbing on one sentence, by replacing spans of a hypothesis with spans of the inputs.

A splice lies between two tokens that its input has too, so every pair of neighbours is one that a
system wrote, with the spaces that it wrote between them.
"""

from typing import NamedTuple

import numpy as np

from fairseq_plugins.combination.guards import Guards, count_faults
from fairseq_plugins.combination.vote.ngram_votes import (
    FIRST_SLOT,
    ORDER,
    SLOTS,
    SUFFIX,
    NgramVotes,
    advance,
    filled_slots,
)
from fairseq_plugins.combination.vote.seams import (
    AFTER,
    DONOR_AFTER,
    DONOR_FIRST,
    FIRST,
    Inputs,
    propose,
    spliced,
)
from fairseq_plugins.text.compiling import cached_njit

FAULT_COST = 1e6
MIN_GAIN = 1e-7


class Channel(NamedTuple):
    """The worth of a hypothesis when it is read as words, or as characters."""

    table: NgramVotes
    max_order: int
    chances: np.ndarray  # [slots]
    values: np.ndarray  # [slots] The chances, times the weight of their order.
    spellings: np.ndarray  # The symbols of every token in the vocabulary, one after another.
    spelling_starts: np.ndarray  # [vocabulary + 1]
    usual_length: float
    length_weight: float
    deviation_weight: float


@cached_njit(nogil=True)
def spell(spellings: np.ndarray, starts: np.ndarray, tokens: np.ndarray) -> tuple:
    """The symbols of a sequence of tokens, and where each token's start."""
    offsets = np.zeros(len(tokens) + 1, np.int64)
    for position, token in enumerate(tokens):
        offsets[position + 1] = offsets[position] + starts[token + 1] - starts[token]
    symbols = np.empty(offsets[-1], np.int32)
    for position, token in enumerate(tokens):
        for step in range(starts[token + 1] - starts[token]):
            symbols[offsets[position] + step] = spellings[starts[token] + step]
    return symbols, offsets


@cached_njit(nogil=True)
def measure(channel: Channel, tokens: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For hypotheses laid end to end: expected matches by order, length and squared deviation."""
    table = channel.table
    features = np.zeros((len(ends), channel.max_order + 2))
    start = 0
    for row, end in enumerate(ends):
        symbols = spell(channel.spellings, channel.spelling_starts, tokens[start:end])[0]
        for slot in filled_slots(table, channel.max_order, symbols):
            features[row, table.grams[table.slot_grams[slot], ORDER] - 1] += channel.chances[slot]
        features[row, -2] = len(symbols)
        features[row, -1] = (len(symbols) - channel.usual_length) ** 2 / channel.usual_length
        start = end
    return features


@cached_njit(nogil=True)
def _tally(
    grams: np.ndarray, values: np.ndarray, used: np.ndarray, gram: int, change: int
) -> float:
    """Count in (+1) or out (-1) an n-gram and its suffixes, and return the change in worth."""
    worth = 0.0
    while gram:
        occurrence = used[gram] + min(change, 0)
        used[gram] += change
        if occurrence < grams[gram, SLOTS]:
            worth += values[grams[gram, FIRST_SLOT] + occurrence]
        gram = grams[gram, SUFFIX]
    return worth * change


@cached_njit(nogil=True)
def _add_gains(
    channel: Channel, tokens: np.ndarray, inputs: np.ndarray, splices: np.ndarray, gains: np.ndarray
) -> None:
    """Add what each splice, made alone, would gain in this channel."""
    buckets, grams, values, order = (
        channel.table.buckets,
        channel.table.grams,
        channel.values,
        channel.max_order,
    )
    symbols, offsets = spell(channel.spellings, channel.spelling_starts, tokens)
    donor, donor_offsets = spell(channel.spellings, channel.spelling_starts, inputs)
    used = np.zeros(len(grams), np.int32)
    states = np.zeros(len(symbols) + 1, np.int32)
    for position, symbol in enumerate(symbols):
        states[position + 1] = advance(buckets, grams, order, states[position], symbol)
        _tally(grams, values, used, states[position + 1], 1)
    added = np.empty(len(donor) + order, np.int32)
    excess = len(symbols) - channel.usual_length

    for index in range(len(splices)):
        start, stop = offsets[splices[index, FIRST]], offsets[splices[index, AFTER]]
        first = donor_offsets[splices[index, DONOR_FIRST]]
        size = donor_offsets[splices[index, DONOR_AFTER]] - first
        # Two versions of a clause mostly begin and end alike, and there nothing changes.
        while size and start < stop and symbols[start] == donor[first]:
            start, first, size = start + 1, first + 1, size - 1
        while size and start < stop and symbols[stop - 1] == donor[first + size - 1]:
            stop, size = stop - 1, size - 1
        reach = min(order - 1, len(symbols) - stop)  # The n-grams that end this far on change too.
        growth = size - (stop - start)
        deviation = growth * (2 * excess + growth) / channel.usual_length
        gain = channel.length_weight * growth + channel.deviation_weight * deviation
        for position in range(start, stop + reach):
            gain += _tally(grams, values, used, states[position + 1], -1)
        state = states[start]
        for step in range(size + reach):
            symbol = donor[first + step] if step < size else symbols[stop + step - size]
            added[step] = state = advance(buckets, grams, order, state, symbol)
            gain += _tally(grams, values, used, state, 1)
        gains[index] += gain
        for step in range(size + reach):
            _tally(grams, values, used, added[step], -1)
        for position in range(start, stop + reach):
            _tally(grams, values, used, states[position + 1], 1)


@cached_njit(nogil=True)
def _gains(
    words: Channel,
    characters: Channel,
    guards: Guards,
    inputs: Inputs,
    hypothesis: np.ndarray,
    splices: np.ndarray,
) -> np.ndarray:
    """What each splice would gain. Any that could be chosen also pays for the faults it adds."""
    gains, tokens = np.zeros(len(splices)), inputs.tokens[hypothesis]
    if not len(splices):
        return gains
    _add_gains(words, tokens, inputs.tokens, splices, gains)
    _add_gains(characters, tokens, inputs.tokens, splices, gains)
    faults, positions = count_faults(guards, tokens), np.arange(len(inputs.tokens))
    for index in range(len(splices)):
        if faults or gains[index] > MIN_GAIN:
            changed = inputs.tokens[spliced(hypothesis, positions, splices[index])]
            gains[index] += FAULT_COST * (faults - count_faults(guards, changed))
    return gains


@cached_njit(nogil=True)
def climb(
    words: Channel,
    characters: Channel,
    guards: Guards,
    inputs: Inputs,
    rule: int,
    hypothesis: np.ndarray,
) -> tuple:
    """Splice until nothing gains. Returns the summit, the splices open to it, and their gains."""
    positions = np.arange(len(inputs.tokens))
    while True:
        splices = propose(inputs, rule, hypothesis)
        gains = _gains(words, characters, guards, inputs, hypothesis, splices)
        moved = False
        # One costly round of proposals pays for all the splices that keep clear of each other.
        while len(gains):
            best = gains.argmax()
            if gains[best] <= MIN_GAIN:
                break
            start, stop = splices[best, FIRST], splices[best, AFTER]
            growth = splices[best, DONOR_AFTER] - splices[best, DONOR_FIRST] - (stop - start)
            hypothesis, moved = spliced(hypothesis, positions, splices[best]), True
            size = 0
            for index in range(len(splices)):
                behind = splices[index, FIRST] > stop
                if gains[index] > MIN_GAIN and (behind or splices[index, AFTER] < start):
                    for column in range(4):
                        shift = growth if behind and column <= AFTER else 0
                        splices[size, column] = splices[index, column] + shift
                    size += 1
            splices = splices[:size]
            gains = _gains(words, characters, guards, inputs, hypothesis, splices)
        if not moved:
            return hypothesis, splices, gains
