"""One of our translation models, or an ensemble, as a scorer."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from fairseq_plugins.generators.translator import Models, Translator
from fairseq_plugins.reranking.scorers import Lists, Score, Scorer


class TranslationScorer(Scorer):
    """The options are those of a `Translator`."""

    needs_source = True

    def __init__(self, models: Models, **options: Any):
        self.translator = Translator(models, **options)
        self.reads_analyses = self.translator.reads_analyses

    def score(self, sources: Sequence[str], lists: Lists, first: int) -> Iterable[Score]:
        return chain.from_iterable(self.translator.score_lists(sources, lists, first))

    def score_reaching(
        self, sources: Sequence[str], lists: Lists, least_scores: Sequence[Sequence[float]]
    ) -> Sequence[Sequence[Score]]:
        return self.translator.score_lists(sources, lists, least_scores=least_scores)
