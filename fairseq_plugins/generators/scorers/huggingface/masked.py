"""A masked language model's pseudo-log-likelihood, in six passes."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from transformers import AutoModelForMaskedLM

from fairseq_plugins.generators.scorers.huggingface.network import Network, inputs_of
from fairseq_plugins.generators.scorers.huggingface.prediction import (
    SKIPPED,
    log_probabilities,
    predict_only_labels,
)
from fairseq_plugins.generators.scorers.huggingface.pretrained import Pretrained
from fairseq_plugins.generators.scorers.huggingface.tokens import Tokens
from fairseq_plugins.reranking.scorers import Lists, Score, Scorer, summed, texts_of
from fairseq_plugins.text.errors import InputError

STRIDE = 6
Pass = tuple[list[int], int]  # a text's tokens, and the first of them that is masked


class MaskedScorer(Scorer):
    """Every sixth token is masked at once, and each in its turn."""

    def __init__(self, pretrained: Pretrained, **options: Any):
        tokenizer = pretrained.tokenizer()
        if tokenizer.mask_token_id is None:
            raise InputError("its tokeniser has no mask token")
        self._tokens = Tokens(tokenizer, pretrained.length_limit(tokenizer))
        self._mask = tokenizer.mask_token_id
        # With nothing to predict, an empty text would get 0 and beat every other.
        self._of_empty = -math.log(len(tokenizer))
        self._network = Network(pretrained, AutoModelForMaskedLM, cpu_precision="int16", **options)
        for model in self._network.replicas:
            predict_only_labels(model)

    def score(self, sources: Sequence[str], lists: Lists, first: int) -> Iterable[Score]:
        lines = self._tokens.parts(texts_of(lists))
        parts = [part for line in lines for part in line]
        passes = [(part, start) for part in parts for start in range(min(STRIDE, len(part)))]
        totals = iter(self._network.map(self._predict, passes, lambda own: len(own[0]) + 2))
        scores = (
            (sum(islice(totals, min(STRIDE, len(part)))) if part else self._of_empty, len(part))
            for part in parts
        )
        return summed(scores, map(len, lines))

    def _predict(self, model: Any, passes: list[Pass]) -> list[float]:
        rows, labels = [], []
        for tokens, start in passes:
            row, before = self._tokens.framed(tokens), len(self._tokens.before)
            own = [SKIPPED] * len(row)
            for position in range(before + start, before + len(tokens), STRIDE):
                own[position], row[position] = row[position], self._mask
            rows.append(row)
            labels.append(own)
        return log_probabilities(model, labels, **inputs_of(rows, model))
