"""An n-gram model as a scorer."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import islice
from pathlib import Path

import regex

from fairseq_plugins.lm.query import LanguageModel
from fairseq_plugins.lm.words import split_words
from fairseq_plugins.morphology.stored_pipelines import load_pipeline
from fairseq_plugins.reranking.scorers import Lists, Score, Scorer, texts_of
from fairseq_plugins.text.segmentation import load_segmentation
from fairseq_plugins.text.tokenizers import make_tokenizer

logger = logging.getLogger(__name__)

_WITH_PUNCTUATION = regex.compile(r"(?<!\S)\p{L}{2,}+[,.!?](?!\S)")
_PROBED_WORDS = 100


class NgramScorer(Scorer):
    """Text is encoded as the target of `like`, or else tokenised for `lang` and then segmented."""

    def __init__(
        self,
        model: str | Path,
        lang: str | None = None,
        segmentation: str | Path | None = None,
        like: str | Path | None = None,
    ):
        self._steps: list[Callable[[str], list[str]]] = []
        if like:
            self._steps.append(load_pipeline(like, "target").encode)
        elif lang:
            self._steps.append(make_tokenizer(lang).tokenize)
        if segmentation:
            self._steps.append(load_segmentation(segmentation).encode)
        self._path, self._model = model, LanguageModel(model)
        self._may_need_tokens = not self._steps

    def score(self, sources: Sequence[str], lists: Lists, first: int) -> Iterable[Score]:
        texts = texts_of(lists)
        if self._may_need_tokens:
            self._warn_if_untokenised(texts)
        return map(self._score, texts)

    def _score(self, text: str) -> Score:
        words = split_words(reduce(lambda line, step: " ".join(step(line)), self._steps, text))
        return self._model.log10_prob(words) * math.log(10), len(words) + 1

    def _warn_if_untokenised(self, texts: Iterable[str]) -> None:
        found = (word for text in texts for word in _WITH_PUNCTUATION.findall(text))
        words = list(islice(found, _PROBED_WORDS))
        self._may_need_tokens = not words
        lost = [w for w in words if not self._knows(w) and self._knows(w[:-1], w[-1])]
        if len(lost) > sum(map(self._knows, words)):
            logger.warning(
                "%s knows %r and %r but not %r, so it learnt from tokenised text; give --lang",
                *(self._path, lost[0][:-1], lost[0][-1], lost[0]),
            )

    def _knows(self, *words: str) -> bool:
        return not self._model.perplexity([words]).unknown
