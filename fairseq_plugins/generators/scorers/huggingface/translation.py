"""An encoder-decoder model's log-probability of a translation."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from torch import Tensor
from transformers import AutoModelForSeq2SeqLM

from fairseq_plugins.generators.scorers.huggingface.halving import halve_pair
from fairseq_plugins.generators.scorers.huggingface.languages import set_languages
from fairseq_plugins.generators.scorers.huggingface.network import Network, inputs_of, padded
from fairseq_plugins.generators.scorers.huggingface.prediction import (
    SKIPPED,
    log_probabilities,
    predict_only_labels,
)
from fairseq_plugins.generators.scorers.huggingface.pretrained import Pretrained
from fairseq_plugins.generators.scorers.huggingface.tokens import Tokens
from fairseq_plugins.reranking.scorers import Lists, Score, Scorer, summed
from fairseq_plugins.text.errors import blaming

Pair = tuple[list[int], list[int]]


class Seq2SeqScorer(Scorer):
    """The end token is scored. A language's code is given, and is not."""

    needs_source = True

    def __init__(self, pretrained: Pretrained, source_lang: str, lang: str | None, **options: Any):
        tokenizer = pretrained.tokenizer()
        prompt = set_languages(tokenizer, pretrained.config, source_lang, lang)
        limit, self._languages = pretrained.length_limit(tokenizer), (source_lang, lang)
        self._source = Tokens(tokenizer, limit, prompt=prompt)
        self._target = Tokens(tokenizer, limit, is_target=True)
        self._network = Network(pretrained, AutoModelForSeq2SeqLM, **options)
        for model in self._network.replicas:
            predict_only_labels(model)

    def score(self, sources: Sequence[str], lists: Lists, first: int) -> Iterable[Score]:
        lines = []
        for number, (source, texts) in enumerate(zip(sources, lists, strict=True), first):
            with blaming(f"line {number}"):
                lines += [list(self._parts(source, text)) for text in texts]
        pairs = [pair for line in lines for pair in line]
        scores = self._network.map(self._predict, pairs, lambda pair: max(map(len, pair)) + 2)
        return summed(scores, map(len, lines))

    def _parts(self, source: str, text: str) -> Iterator[Pair]:
        [read], [written] = self._source.encode([source]), self._target.encode([text])
        if len(read) <= self._source.room and len(written) <= self._target.room:
            yield read, written
        else:
            for half in halve_pair((source, text), self._languages):
                yield from self._parts(*half)

    def _predict(self, model: Any, pairs: list[Pair]) -> list[Score]:
        before, end = self._target.before, self._target.after[:1]
        targets = [self._target.framed(target) for _, target in pairs]
        totals = log_probabilities(
            model,
            [[SKIPPED] * len(before) + target + end for _, target in pairs],
            decoder_input_ids=_shifted(model, targets)[:, : -len(self._target.after[1:]) or None],
            use_cache=False,
            **inputs_of([self._source.framed(source) for source, _ in pairs], model),
        )
        return [(total, len(own + end)) for total, (_, own) in zip(totals, pairs, strict=True)]


def _shifted(model: Any, targets: list[list[int]]) -> Tensor:
    """What the decoder reads. mBART has its own way, and M2M-100 tells none."""
    if shift := getattr(model, "prepare_decoder_input_ids_from_labels", None):
        return shift(labels=padded(targets, model))
    return padded([[model.config.decoder_start_token_id, *own[:-1]] for own in targets], model)
