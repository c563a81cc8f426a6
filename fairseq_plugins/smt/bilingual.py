"""The bilingual neural language model (Devlin et al. 2014), as the decoder queries it.

A target word is predicted from the four before it, and from the nine source words around its
affiliate. The output is self-normalised, so a query is a few additions and one dot product.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fairseq_plugins.lm.words import BOS, EOS, UNK
from fairseq_plugins.smt.storage import Model, save_array
from fairseq_plugins.smt.structures import NONE, compiled, compiler, inlined

HISTORY = 4
WINDOW = 9
_BITS = 16  # A history is one number, with the latest word in the lowest bits.
_MASK = (1 << _BITS) - 1
START = sum(BOS << _BITS * age for age in range(HISTORY))
NO_HISTORY = sum(UNK << _BITS * age for age in range(HISTORY))


class Network(NamedTuple):
    """Ids go by falling frequency, so the network knows the first words of each vocabulary."""

    source_embeddings: np.ndarray  # [words, embedding]
    source_weights: np.ndarray  # [window * embedding, hidden]
    target_layer: np.ndarray  # [words, history, hidden], each word's share of the hidden layer
    output: np.ndarray  # [words, hidden + 1], the bias last

    @classmethod
    def open(cls, model: Model) -> Network:
        if "bilingual" in model.components:
            return cls(*map(model.array, cls._fields))
        # Compiled code needs the same types.
        return cls(*(np.frombuffer(b"", "f4").reshape([0] * axes) for axes in (2, 2, 3, 2)))

    def save(self, folder: Path) -> None:
        for name, array in self._asdict().items():
            save_array(folder, name, array)

    def source_layer(self, source: np.ndarray) -> np.ndarray:
        """The source's share of the hidden layer, for each affiliate including the end."""
        windows = source_windows(source, len(self.source_embeddings))
        inputs = self.source_embeddings[windows].reshape(len(windows), -1)
        # Not by BLAS, whose threads would fight with the decoder's.
        return np.einsum("pi,ih->ph", inputs, self.source_weights)


def known(words: np.ndarray, size: int) -> np.ndarray:
    return np.where(words < size, words, UNK)


def source_windows(source: np.ndarray, size: int) -> np.ndarray:
    reach = WINDOW // 2
    padded = np.concatenate([[BOS] * reach, known(source, size), [EOS] * (reach + 1)])
    return sliding_window_view(padded, WINDOW)


@compiled
def affiliate(links: np.ndarray, rows: int, columns: int, out: np.ndarray) -> None:
    """The middle source word of each target word, or else that of its nearest aligned neighbour."""
    for row in range(rows):
        out[row] = NONE
        for trial in range(2 * rows):
            other = row + (trial + 1) // 2 * (1 if trial % 2 else -1)
            if out[row] == NONE and 0 <= other < rows:
                count = 0
                for column in range(columns):
                    count += links[other, column]
                passed = 0
                for column in range(columns):
                    passed += links[other, column]
                    if count and 2 * passed >= count:
                        out[row] = column
                        break
            if out[row] != NONE:
                break
        out[row] = max(out[row], 0)


@inlined
def remember(history: int, word: int) -> int:
    return history << _BITS | word


@compiler(forceinline=False, fastmath={"reassoc", "contract"})
def log_probability(
    target_layer: np.ndarray, history: int, source: np.ndarray, output: np.ndarray
) -> float:
    """Of the word that has the weights `output`, given the source's share of the hidden layer."""
    latest, second = target_layer[history & _MASK, 0], target_layer[history >> _BITS & _MASK, 1]
    third = target_layer[history >> 2 * _BITS & _MASK, 2]
    fourth = target_layer[history >> 3 * _BITS & _MASK, 3]
    total = output[len(source)]
    for unit in range(len(source)):
        hidden = source[unit] + latest[unit] + second[unit] + third[unit] + fourth[unit]
        total += output[unit] * (hidden if hidden > 0 else np.float32(0))
    return total
