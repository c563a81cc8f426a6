"""One of our LSTM language models as a scorer."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fairseq_plugins.generators.language_scorer import LanguageScorer
from fairseq_plugins.reranking.scorers import Lists, Score, Scorer, summed, texts_of
from fairseq_plugins.text.documents.reader import Reader


class LstmScorer(Scorer):
    """A line's score is the sum over its sentences, unless `raw`."""

    def __init__(self, model: str | Path, raw: bool = False, **options: Any):
        self._model = LanguageScorer(model, **options)
        codec = self._model.codec
        self._reader = Reader(codec.pipeline, codec.dictionary.indices, raw=raw)

    def score(self, sources: Sequence[str], lists: Lists, first: int) -> Iterable[Score]:
        lines = [self._reader.read(text).segments for text in texts_of(lists)]
        scores = self._model.scores(segment.text for own in lines for segment in own)
        return summed(scores, map(len, lines))
