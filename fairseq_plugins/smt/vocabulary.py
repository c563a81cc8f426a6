"""Numbering the words of one language."""

from collections.abc import Iterable

import numpy as np

from fairseq_plugins.lm.words import SYMBOLS

PAD = -1  # Fills the rest of a phrase's row.


class Vocabulary(dict[str, int]):
    """Gives a new word the next id. The first three are a language model's symbols."""

    def __init__(self) -> None:
        super().__init__(zip(SYMBOLS, range(len(SYMBOLS)), strict=True))

    def __missing__(self, word: str) -> int:
        self[word] = len(self)
        return self[word]

    def ids(self, words: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.__getitem__, words), np.int32)
