"""Scoring sentences with an ARPA or binary kenlm model."""

import codecs
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_plugins.lm.settings import KENLM_BINARY, RIGHT_TO_LEFT, start_of
from fairseq_plugins.lm.words import EOS, UNK, escaped_line, split_words
from fairseq_plugins.text.errors import InputError


class Perplexity(NamedTuple):
    perplexity: float
    perplexity_of_known: float  # Leaving out the predictions of unknown words.
    tokens: int  # With one end of sentence per line.
    unknown: int

    @classmethod
    def of(cls, predictions: Iterable[tuple[float, bool]]) -> Perplexity:
        """Given each token's log10 probability, and whether the token is unknown."""
        log_probs, counts = [0.0, 0.0], [0, 0]
        for log_prob, is_unknown in predictions:
            log_probs[is_unknown] += log_prob
            counts[is_unknown] += 1
        if not (tokens := sum(counts)):
            raise InputError("there is no text to measure perplexity on")
        means = -sum(log_probs) / tokens, -log_probs[0] / counts[0]
        overall, of_known = (10 ** min(mean, sys.float_info.max_10_exp) for mean in means)
        return cls(overall, of_known, tokens, counts[1])


def is_neural(model: str | Path) -> bool:
    """Whether this is a folder or starts as a checkpoint does, and so is no n-gram model."""
    return Path(model).is_dir() or start_of(model).startswith(b"PK\x03\x04")


def _open_with_kenlm(path: str | Path) -> Any:
    import kenlm

    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    try:
        return kenlm.Model(os.fsencode(path), config)
    except (OSError, UnicodeDecodeError, MemoryError) as error:
        reason = re.sub(r".* threw \w+( because `.*?')?\.", "", str(error.__cause__ or error))
        if start_of(path).startswith(codecs.BOM_UTF8):
            reason = "kenlm cannot read its byte-order mark; save the file without one"
        raise InputError(
            f"{path}: not a language model, or a damaged one ({' '.join(reason.split())[:200]})"
        ) from None


class _CompiledModel:
    """Answers as a `kenlm.Model` does, where that library is missing: pip cannot build it."""

    def __init__(self, path: str | Path) -> None:
        from fairseq_plugins.lm import arpa, table  # numba is slow to import.

        if start_of(path).startswith(KENLM_BINARY):
            raise InputError(f"{path}: a binary model needs kenlm; run scripts/install-kenlm")
        model = arpa.read_arpa(path, either_direction=True)
        self._ids, self._table = model.vocabulary, table.compile_table(model)
        self._step = table.step

    def score(self, line: str) -> float:
        return sum(log_prob for log_prob, _, _ in self.full_scores(line))

    def full_scores(self, line: str) -> Iterator[tuple[float, None, bool]]:
        state = self._table.start
        for word in [*(self._ids.get(own, UNK) for own in split_words(line)), EOS]:
            log_prob, state = self._step(self._table, state, word)
            yield log_prob, None, word == UNK


class LanguageModel:
    def __init__(self, path: str | Path) -> None:
        Path(path).stat()  # For the usual message if it is missing.
        self._model = _open_with_kenlm(path) if find_spec("kenlm") else _CompiledModel(path)
        self.right_to_left = start_of(path).startswith(RIGHT_TO_LEFT.encode())

    def log10_prob(self, words: Sequence[str]) -> float:
        """Of a whole sentence, including its end. Words are in reading order, for any model."""
        return self._model.score(self._line(words))

    def perplexity(self, sentences: Iterable[Sequence[str]]) -> Perplexity:
        return Perplexity.of(
            (log_prob, is_unknown)
            for words in sentences
            for log_prob, _, is_unknown in self._model.full_scores(self._line(words))
        )

    def _line(self, words: Sequence[str]) -> str:
        return escaped_line(words[::-1] if self.right_to_left else words)
