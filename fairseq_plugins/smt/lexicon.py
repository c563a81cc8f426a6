"""Lexical weights (Koehn et al. 2003), from the relative frequencies of word links."""

import numpy as np

from fairseq_plugins.lm.words import UNK
from fairseq_plugins.smt.aligned_corpus import Pair
from fairseq_plugins.smt.vocabulary import PAD

_NULL = UNK  # What unaligned words are linked to. No word of a corpus has this id.
_FEWEST_WAITING = 1 << 18


class Lexicon:
    def __init__(self, sizes: tuple[int, int]) -> None:
        """`sizes` are those of the source and target vocabularies."""
        self._sizes = sizes
        self._keys = np.empty(0, np.int64)  # The source word, and below it the target word.
        self._counts: np.ndarray = np.empty(0)
        self._waiting: list[np.ndarray] = []
        self._waiting_links = 0

    def count(self, pair: Pair) -> None:
        rows, columns = pair.links.nonzero()
        source = pair.source.astype(np.int64) << 32
        self._waiting += [
            source[columns] | pair.target[rows],
            source[~pair.links.any(axis=0)] | _NULL,
            _NULL << 32 | pair.target[~pair.links.any(axis=1)],
        ]
        self._waiting_links += len(pair.source) + len(pair.target)
        if self._waiting_links > max(_FEWEST_WAITING, len(self._keys)):
            self._merge()

    def _merge(self) -> None:
        keys = np.concatenate([self._keys, *self._waiting])
        weights = np.append(self._counts, np.ones(len(keys) - len(self._keys)))
        self._keys, places = np.unique(keys, return_inverse=True)
        self._counts = np.bincount(places, weights)
        self._waiting, self._waiting_links = [], 0

    def finish(self) -> None:
        """Turn the counts into w(source | target) and w(target | source)."""
        self._merge()
        sources, targets = np.divmod(self._keys, 1 << 32)
        self._probabilities, self._unaligned = [], []
        for words, given, size in zip(
            (sources, targets), (targets, sources), self._sizes, strict=True
        ):
            probabilities = self._counts / np.bincount(given, self._counts)[given]
            unaligned = np.zeros(size + 1)
            unaligned[words[given == _NULL]] = probabilities[given == _NULL]
            unaligned[PAD] = 1
            self._probabilities.append(probabilities)
            self._unaligned.append(unaligned)

    def weights(self, pairs: np.ndarray) -> list[np.ndarray]:
        """lex(source | target) and lex(target | source) of phrase pairs."""
        phrases = pairs["source"], pairs["target"]
        width = phrases[0].shape[1]
        rows, target = pairs["links"].nonzero()
        linked, source = (
            pairs["links"][rows, target, None] >> np.arange(width, dtype="u2") & 1
        ).nonzero()
        rows, target = rows[linked], target[linked]
        keys = phrases[0][rows, source].astype(np.int64) << 32 | phrases[1][rows, target]
        entries = self._keys.searchsorted(keys)
        weights = []
        for side, positions in enumerate((source, target)):
            cells, words = rows * width + positions, phrases[side]
            links = np.bincount(cells, minlength=words.size).reshape(words.shape)
            sums = np.bincount(cells, self._probabilities[side][entries], words.size)
            means = self._unaligned[side][words]
            np.divide(sums.reshape(words.shape), links, out=means, where=links > 0)
            weights.append(means.prod(axis=1))
        return weights
