"""Estimating the operation sequence model."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairseq_plugins.lm.kneser_ney import estimate_escaped
from fairseq_plugins.lm.model import NgramModel
from fairseq_plugins.lm.words import SYMBOLS
from fairseq_plugins.smt.aligned_corpus import AlignedCorpus
from fairseq_plugins.smt.features import COLUMNS
from fairseq_plugins.smt.operations import FIXED_SYMBOLS, MOST_SYMBOLS_PER_STEP, STEP, plan, walk
from fairseq_plugins.smt.settings import MAX_SENTENCE_LENGTH

ORDER = 5


def operation_sequences(corpus: AlignedCorpus) -> Iterator[list[int]]:
    words = 2 * MAX_SENTENCE_LENGTH
    groups, steps = np.empty(words, np.int64), np.empty(words, STEP)
    symbols, features = np.empty(MOST_SYMBOLS_PER_STEP * words, np.int64), np.zeros(COLUMNS)
    for pair in corpus.pairs("operations"):
        size = plan(*pair, corpus.counts[0], groups, steps)
        size, _ = walk(steps[:size], np.zeros(len(pair.source) + 1, bool), 0, 0, symbols, features)
        yield symbols[:size].tolist()


def estimate_operations(corpus: AlignedCorpus) -> tuple[NgramModel, np.ndarray]:
    """The model, and the sorted symbols. A symbol's place among them is its id in the model."""
    lines = (" ".join(map(str, symbols)) for symbols in operation_sequences(corpus))
    model = estimate_escaped(lines, ORDER)
    seen = np.array([*range(len(SYMBOLS)), *map(int, model.words[len(SYMBOLS) :])])
    symbols = np.union1d(np.arange(FIXED_SYMBOLS), seen)
    return replace(model, word=symbols.searchsorted(seen).astype(np.int32)[model.word]), symbols
