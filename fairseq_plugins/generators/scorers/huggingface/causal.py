"""A causal language model's log-probability."""

from collections.abc import Iterable, Sequence
from typing import Any

from transformers import AutoModelForCausalLM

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


class CausalScorer(Scorer):
    """A line is a whole text: it follows the start token, and the end token is scored too."""

    def __init__(self, pretrained: Pretrained, **options: Any):
        tokenizer = pretrained.tokenizer()
        self._end, start = tokenizer.eos_token_id, tokenizer.bos_token_id
        if self._end is None:
            raise InputError("its tokeniser has no end token")
        self._tokens = Tokens(tokenizer, pretrained.length_limit(tokenizer) - 1)
        self._start = self._tokens.before or [self._end if start is None else start]
        self._network = Network(pretrained, AutoModelForCausalLM, **options)
        for model in self._network.replicas:
            predict_only_labels(model)

    def score(self, sources: Sequence[str], lists: Lists, first: int) -> Iterable[Score]:
        lines = self._tokens.parts(texts_of(lists))
        for line in lines:
            line[-1].append(self._end)
        parts = [part for line in lines for part in line]
        totals = self._network.map(self._predict, parts, len)
        return summed(zip(totals, map(len, parts), strict=True), map(len, lines))

    def _predict(self, model: Any, parts: list[list[int]]) -> list[float]:
        rows = [[*self._start, *part[:-1]] for part in parts]
        labels = [[SKIPPED] * (len(self._start) - 1) + part for part in parts]
        return log_probabilities(model, labels, use_cache=False, **inputs_of(rows, model))
