"""Scoring sentences with an ARPA or binary kenlm model."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import kenlm

from fairseq_plugins.lm.words import escaped_line
from fairseq_plugins.text.errors import InputError


class Perplexity(NamedTuple):
    perplexity: float
    perplexity_of_known: float  # Leaving out the predictions of unknown words.
    tokens: int  # With one end of sentence per line.
    unknown: int


class LanguageModel:
    def __init__(self, path: str | Path) -> None:
        Path(path).stat()  # For the usual message if it is missing.
        config = kenlm.Config()
        config.show_progress = False
        config.arpa_complain = kenlm.ARPALoadComplain.NONE
        try:
            self._model = kenlm.Model(os.fsencode(path), config)
        except (OSError, UnicodeDecodeError, MemoryError) as error:
            reason = re.sub(r".* threw \w+( because `.*?')?\.", "", str(error.__cause__ or error))
            raise InputError(
                f"{path}: not a language model, or a damaged one ({' '.join(reason.split())[:200]})"
            ) from None

    def log10_prob(self, words: Sequence[str]) -> float:
        """Of a whole sentence, including its end."""
        return self._model.score(escaped_line(words))

    def perplexity(self, sentences: Iterable[Sequence[str]]) -> Perplexity:
        known_log_prob = unknown_log_prob = 0.0
        tokens = unknown = 0
        for words in sentences:
            tokens += len(words) + 1
            for log_prob, _, is_unknown in self._model.full_scores(escaped_line(words)):
                if is_unknown:
                    unknown += 1
                    unknown_log_prob += log_prob
                else:
                    known_log_prob += log_prob
        if not tokens:
            raise InputError("there is no text to measure perplexity on")
        return Perplexity(
            10 ** (-(known_log_prob + unknown_log_prob) / tokens),
            10 ** (-known_log_prob / (tokens - unknown)),
            tokens,
            unknown,
        )
