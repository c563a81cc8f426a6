"""The default method: splice the inputs into the text that a reference is likeliest to match."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fairseq_plugins.combination.method import SPLICES, Fit, Method
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.combination.vote.ballots import MAX_ORDERS
from fairseq_plugins.combination.vote.chances import ChanceModel, fit_chances
from fairseq_plugins.combination.vote.checking import WEIGHT_PER_COSINE, WEIGHT_PER_NAT, Revision
from fairseq_plugins.combination.vote.line_search import LineSearch
from fairseq_plugins.combination.vote.tokens import Translation, read_translations, tokens_of
from fairseq_plugins.corpus.workers import blocks_of, map_in_order
from fairseq_plugins.evaluation.metrics import References
from fairseq_plugins.reranking.scorers import Scorer
from fairseq_plugins.reranking.tuning import Tuned
from fairseq_plugins.reranking.tuning_set import Candidates
from fairseq_plugins.text.errors import check_choice

logger = logging.getLogger(__name__)

# For each unit: the expected matches of each order, the length, and its squared deviation.
START_WEIGHTS = {
    "word": (1.5, 5.0, 7.0, 10.0, -4.2, -5.0),
    "character": (0.55, 0.55, 0.55, 0.55, 0.55, 0.55, -0.2, -1.0),
}
FEATURES = [
    name
    for unit, order in MAX_ORDERS.items()
    for name in (
        *(f"{unit}_matches[{n}]" for n in range(order)),
        f"{unit}_length",
        f"{unit}_deviation",
    )
] + ["leader_matches"]
LEANS = (0.3, 1.0)  # The weights of `leader_matches` that tuning tries.
MIN_SCALE = 0.1  # Of the votes, beside the scorers.
FIRST_LINES = 8
BLOCK_LINES = 64  # What a worker searches, or the scorers read, at a time.


@dataclass(frozen=True)
class VoteOptions:
    # None is by clauses, or by words if a language or translation model checks them.
    splice: str | None = None


class VoteSearch(Method):
    objective = "2*bleu+chrf"
    tuner = "expected"
    tuner_options = {"pull": 10.0}
    rounds = 2
    list_size = 20
    Options = VoteOptions
    takes_scorers = True
    optional_features = ("leader_matches",)

    def __init__(self, pool: Pool, options: VoteOptions, scorers: Sequence[Scorer] = ()) -> None:
        knows_grammar = any(scorer.is_probability for scorer in scorers)
        splice = options.splice or ("word" if knows_grammar else "clause")
        check_choice("splice", splice, SPLICES)
        self._pool, self._rule, self._scorers = pool, SPLICES.index(splice), scorers
        self._kept: list[list[Translation]] = []  # Tuning searches each line several times.
        self.feature_names = [*FEATURES, *(scorer.name for scorer in scorers)]

    def calibrate(self, trust: np.ndarray, references: References | None) -> Any:
        leader = int((trust * self._pool.likeness.copies).argmax())
        self._model = ChanceModel.untuned(self._pool.systems, trust, leader)
        if references is not None:
            self._kept = list(map(self._translations, range(len(references))))
            tokens = [list(map(tokens_of, own)) for own in references]
            self._model = fit_chances(self._model, self._kept, tokens)
        return self._model.to_json()

    def restore(self, calibration: Any) -> None:
        self._model = ChanceModel.from_json(self._pool.systems, calibration)

    def start_weights(self, trust: np.ndarray) -> np.ndarray:
        scorers = [
            WEIGHT_PER_NAT if own.is_probability else WEIGHT_PER_COSINE for own in self._scorers
        ]
        return np.hstack([*START_WEIGHTS.values(), 0.0, scorers])

    def search(self, weights: np.ndarray, size: int) -> Iterator[Candidates]:
        if self._scorers:
            for block in blocks_of(range(len(self._pool.lines)), BLOCK_LINES):
                yield from self._decide(block, self._revise(block, weights), weights, size)
        else:
            yield from self._unchecked(weights, size)

    def tune(self, fit: Fit, start: np.ndarray) -> Tuned:
        """The votes first and alone, so that the scorers need to read each line only once."""
        votes = self._tune_votes(fit, start[: len(FEATURES)])
        if not self._scorers:
            return votes
        lists = [
            found
            for block in blocks_of(range(len(self._pool.lines)), BLOCK_LINES)
            for found in self._revise(block, votes.weights)
        ]

        def with_scorers(own: np.ndarray) -> Iterator[Candidates]:
            weights = np.hstack([own[0] * votes.weights, own[1:]])
            for texts, features, _ in self._decide(
                range(len(lists)), lists, weights, self.list_size
            ):
                voted, judged = np.hsplit(features, [len(FEATURES)])
                yield Candidates(texts, np.column_stack([voted @ votes.weights, judged]))

        tuned = fit(with_scorers, np.hstack([1, start[len(FEATURES) :]]), 1)
        scale = max(tuned.weights[0], MIN_SCALE)
        return tuned._replace(weights=np.hstack([votes.weights, tuned.weights[1:] / scale]))

    def _tune_votes(self, fit: Fit, start: np.ndarray) -> Tuned:
        """Leaning on the best system pays only where it is far ahead, so it comes last."""

        def without_lean(weights: np.ndarray) -> Iterator[Candidates]:
            for texts, features, _ in self._unchecked(np.append(weights, 0), self.list_size):
                yield Candidates(texts, features[:, :-1])

        best = fit(without_lean, start[:-1], self.rounds)
        best = best._replace(weights=np.append(best.weights, 0))
        for lean in LEANS:
            logger.info("trying the weight %s for leader_matches", lean)
            leaning = fit(partial(self._unchecked, size=1), np.append(best.weights[:-1], lean), 0)
            if leaning.gain <= best.gain:
                break
            best = leaning
        return best

    def _translations(self, index: int) -> list[Translation]:
        if self._kept:
            return self._kept[index]
        return read_translations(self._pool.votes(index), self._pool.lang)

    def _line_search(self, index: int, weights: np.ndarray) -> LineSearch | None:
        """None for a line without text."""
        translations, pool = self._translations(index), self._pool
        if not any(own.tokens for own in translations):
            return None
        own_weights = weights[: len(FEATURES)]
        return LineSearch(translations, pool.copies(index), pool.lang, self._model, own_weights)

    def _blank(self, index: int, weights: np.ndarray) -> Candidates:
        return Candidates([min(self._pool.votes(index))], np.zeros((1, len(weights))))

    def _unchecked(self, weights: np.ndarray, size: int) -> Iterator[Candidates]:
        def best(index: int) -> Candidates:
            if not (search := self._line_search(index, weights)):
                return self._blank(index, weights)
            hypotheses, features = search.best(self._rule, size)
            return Candidates(list(map(search.text, hypotheses)), features)

        # A few come before the workers are forked, so that those find the machine code loaded.
        lines = range(len(self._pool.lines))
        yield from map(best, lines[:FIRST_LINES])
        blocks = blocks_of(lines[FIRST_LINES:], BLOCK_LINES)
        for lists in map_in_order(lambda block: list(map(best, block)), blocks):
            yield from lists

    def _revise(self, block: Sequence[int], weights: np.ndarray) -> list[Revision | None]:
        searches = (self._line_search(index, weights) for index in block)
        revisions = [Revision(search, self._rule) if search else None for search in searches]
        sources = [self._pool.source[index] for index in block] if self._pool.source else []
        for scorer in self._scorers:
            texts = [own.texts(with_source=scorer.needs_source) if own else [] for own in revisions]
            for revision, scores in zip(
                revisions, scorer(sources, texts, block[0] + 1), strict=True
            ):
                if revision:
                    revision.add_scores(scores)
        return revisions

    def _decide(
        self,
        block: Sequence[int],
        revisions: Sequence[Revision | None],
        weights: np.ndarray,
        size: int,
    ) -> Iterator[Candidates]:
        for index, revision in zip(block, revisions, strict=True):
            yield revision.best(weights, size) if revision else self._blank(index, weights)
