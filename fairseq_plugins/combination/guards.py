"""Limits that keep spliced text well formed: faults need the support of most inputs.

A hypothesis is summed up by a profile of counts, and the inputs' profiles bound each count.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex

from fairseq_plugins.text.compiling import cached_njit
from fairseq_plugins.text.scripts import UNSPACED

# Places in a profile. One place for each digit, each stem and each number follows them.
# Digits show a number that is repeated in another spelling, as `2,0` beside `1,7-2,0`.
DOUBLED, LONE_QUOTE, LONE_BRACKETS, NUMBERS, LENGTH, FIRST_DIGIT = range(6)
FIRST_STEM = FIRST_DIGIT + 10
WORD, NUMBER, QUOTE, OPENING, CLOSING, MARK = range(6)
STEM_LETTERS = 5
LOST_COPY = 10  # It outweighs the faults that its digits may seem to be.

_KINDS = (
    {'"': QUOTE} | dict.fromkeys("([«（《「【", OPENING) | dict.fromkeys(")]»）》」】", CLOSING)
)
_MAY_DOUBLE = regex.compile(rf"(?=[{UNSPACED}])\p{{L}}|\p{{Extended_Pictographic}}.*")


class Guards(NamedTuple):
    kinds: np.ndarray  # [vocabulary]
    places: np.ndarray  # [vocabulary] Where in the profile a token is counted.
    digits: np.ndarray  # [vocabulary, 10] How often a token has each digit.
    may_double: np.ndarray  # [vocabulary] As an emoji or a Chinese character may.
    least: np.ndarray  # [profile]
    most: np.ndarray  # [profile]
    copies: np.ndarray  # The tokens that must be copied from the source, as often as they must.


@lru_cache(maxsize=1 << 16)
def classify(token: str) -> tuple[int, str]:
    """A token's kind, and what its variants share: the digits of a number, or a stem."""
    if digits := re.sub(r"\D", "", token):
        return NUMBER, digits
    if any(map(str.isalpha, token)):
        return WORD, token[:STEM_LETTERS].lower()
    return _KINDS.get(token, MARK), token


def make_guards(
    vocabulary: Sequence[str],
    inputs: Sequence[np.ndarray],
    trust: np.ndarray,
    copies: Sequence[int] = (),
) -> Guards:
    labels, stems = zip(*map(classify, vocabulary), strict=True)
    place_of = {stem: place for place, stem in enumerate(dict.fromkeys(stems), FIRST_STEM)}
    kinds, places = np.array(labels), np.array([place_of[stem] for stem in stems])
    size = FIRST_STEM + len(place_of)
    digits = np.zeros((len(kinds), 10), np.int64)
    for token in np.flatnonzero(kinds == NUMBER):
        digits[token] = np.bincount(list(map(int, stems[token])), minlength=10)
    may_double = np.array(
        [
            token == "#" or (token > "\u0e00" and bool(_MAY_DOUBLE.fullmatch(token)))
            for token in vocabulary
        ]
    )
    profiles = np.array(
        [_profile(kinds, places, digits, may_double, size, tokens) for tokens in inputs]
    )

    ascending = np.sort(profiles, axis=0)
    trust_up_to = trust[profiles.argsort(axis=0)].cumsum(axis=0)
    quartile, median = (
        ascending[(trust_up_to < share - 1e-9).sum(axis=0), np.arange(size)]
        for share in (0.25, 0.5)
    )
    least, most = np.zeros_like(median), ascending[-1]
    most[:NUMBERS] = quartile[:NUMBERS]
    # Numbers are lost more often than invented, so half of the systems suffice to keep one.
    kept = np.maximum(median, 2 * (profiles > 0).sum(axis=0) >= len(inputs))
    numbers = places[kinds == NUMBER]
    least[numbers], most[numbers] = kept[numbers], np.maximum(median[numbers], 1)
    least[NUMBERS], least[LENGTH] = median[NUMBERS], profiles[:, LENGTH].min()
    return Guards(kinds, places, digits, may_double, least, most, np.array(copies, np.int64))


@cached_njit(nogil=True)
def _profile(
    kinds: np.ndarray,
    places: np.ndarray,
    digits: np.ndarray,
    may_double: np.ndarray,
    size: int,
    tokens: np.ndarray,
) -> np.ndarray:
    """Profile a hypothesis, leaving out the boundary tokens at its ends."""
    profile = np.zeros(size, np.int64)
    profile[LENGTH], depth = len(tokens) - 2, 0
    for position in range(1, len(tokens) - 1):
        token = tokens[position]
        kind = kinds[token]
        profile[places[token]] += 1
        profile[DOUBLED] += places[token] == places[tokens[position - 1]] and not may_double[token]
        if kind == NUMBER:
            profile[NUMBERS] += 1
            profile[FIRST_DIGIT:FIRST_STEM] += digits[token]
        elif kind == QUOTE:
            profile[LONE_QUOTE] ^= 1
        elif kind == OPENING:
            depth += 1
        elif kind == CLOSING and depth:
            depth -= 1
        elif kind == CLOSING:
            profile[LONE_BRACKETS] += 1
    profile[LONE_BRACKETS] += depth
    return profile


@cached_njit(nogil=True)
def count_faults(guards: Guards, tokens: np.ndarray) -> int:
    faults = 0
    profile = _profile(
        guards.kinds, guards.places, guards.digits, guards.may_double, len(guards.most), tokens
    )
    for place, count in enumerate(profile):
        faults += max(0, guards.least[place] - count, count - guards.most[place])
    for index, copy in enumerate(guards.copies):
        faults += LOST_COPY * ((tokens == copy).sum() < (guards.copies[: index + 1] == copy).sum())
    return faults


@cached_njit(nogil=True)
def count_each_faults(guards: Guards, tokens: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For hypotheses laid end to end."""
    faults, start = np.empty(len(ends), np.int64), 0
    for row, end in enumerate(ends):
        faults[row], start = count_faults(guards, tokens[start:end]), end
    return faults
