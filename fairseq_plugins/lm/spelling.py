"""What an unknown word costs, beyond the probability that some unknown word comes."""

import math
from collections.abc import Sequence

import numpy as np

_BOUNDARY = b"\xff"  # In no UTF-8 text.
_SMOOTHING = 0.01


class SpellingModel:
    """A bigram model of the bytes of the known words.

    The probabilities of all strings sum to at most 1, and none gets more than an equal share
    among as many words as are known, so that not even a short unknown word is cheap.
    """

    def __init__(self, words: Sequence[str]):
        counts = np.full((256, 256), _SMOOTHING)
        np.add.at(counts, _bigrams(words), 1)
        self._log_probs = np.log(counts / counts.sum(1, keepdims=True))
        self._ceiling = -math.log(len(words) + 1)

    def log_probability(self, word: str) -> float:
        return min(float(self._log_probs[_bigrams([word])].sum()), self._ceiling)


def _bigrams(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    text = np.frombuffer(_BOUNDARY.join([b"", *map(str.encode, words), b""]), np.uint8)
    return text[:-1], text[1:]
