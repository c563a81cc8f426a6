"""A back-off n-gram model in memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairseq_plugins.lm.words import UNK, escape

LOG_ZERO = -99.0  # ARPA's stand-in for log10(0).


@dataclass(frozen=True, eq=False)
class NgramModel:
    """The n-grams are the rows of parallel arrays, shorter before longer.

    Row 0 is the empty n-gram and row `1 + id` is the unigram of that word.
    """

    words: list[str]  # Escaped, in order of id, starting with the three symbols.
    bounds: list[int]  # The n-grams of order n are rows bounds[n - 1] to bounds[n].
    word: np.ndarray  # The id of the last word.
    context: np.ndarray  # The row of all but the last word.
    suffix: np.ndarray  # The row of the longest shorter n-gram that this one ends with.
    log_prob: np.ndarray  # Base 10.
    backoff: np.ndarray

    @property
    def order(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def ids(self, words: Iterable[str]) -> np.ndarray:
        return np.array([self.vocabulary.get(escape(word), UNK) for word in words], dtype=np.int32)
