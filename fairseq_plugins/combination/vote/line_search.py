"""The search for one line's best combination, under given weights."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fairseq_plugins.combination.guards import count_each_faults, count_faults, make_guards
from fairseq_plugins.combination.vote.ballots import MAX_ORDERS, Ballot, Tally
from fairseq_plugins.combination.vote.chances import ChanceModel, chances
from fairseq_plugins.combination.vote.seams import LINE, spliced
from fairseq_plugins.combination.vote.splicing import Channel, climb, measure
from fairseq_plugins.combination.vote.tokens import Translation, token_of
from fairseq_plugins.reranking.weights import model_scores

WORD_FEATURES = MAX_ORDERS["word"] + 2
MAX_TOKENS = 3_000  # Longer lines are chosen whole, since aligning them takes quadratic time.


class Ranked(NamedTuple):
    """Distinct hypotheses, best first."""

    hypotheses: list[np.ndarray]
    features: np.ndarray  # [hypotheses, features]
    sound: np.ndarray  # The rows with fewest faults.


class LineSearch:
    """At least one translation has words. `copies` must be kept, if any translation has them."""

    def __init__(
        self,
        translations: Sequence[Translation],
        copies: Sequence[str],
        lang: str,
        model: ChanceModel,
        weights: np.ndarray,
    ) -> None:
        ballot = Ballot(translations, model.trust)
        self.translations, self.inputs = ballot.translations(), ballot.inputs(lang)
        self.is_too_long = max(map(len, self.translations)) > MAX_TOKENS
        self._weights, self._pieces = weights, ballot.pieces()
        self._majority = ballot.majority()
        word_weights, character_weights = weights[:WORD_FEATURES], weights[WORD_FEATURES:-1]
        tally = ballot.tally("word")
        words = make_channel(tally, model.coefficients["word"], word_weights)
        # How much more the best system's n-grams are worth than their chances say.
        lean = tally.table.votes[:, model.leader] - words.chances
        self._lean = words._replace(chances=lean)
        self._channels = [
            words._replace(values=words.values + weights[-1] * lean),
            make_channel(
                ballot.tally("character"), model.coefficients["character"], character_weights
            ),
        ]
        self._guards = make_guards(
            ballot.vocabulary,
            [ballot.tokens[own] for own in self.translations],
            ballot.trust,
            [ballot.ids[token] for token in map(token_of, copies) if token in ballot.ids],
        )

    def best(self, rule: int, size: int) -> tuple[list[np.ndarray], np.ndarray]:
        """Up to `size` hypotheses, and their features."""
        ranked = self._rank(self.translations)
        if rule != LINE and not self.is_too_long and len(ranked.hypotheses) > 1:
            found = [
                ranked.hypotheses[row] for row in ranked.sound[: None if self._majority else size]
            ]
            # The best input may have a fault that no splice mends, so a sound one starts too.
            for start in sorted({0, ranked.sound[0]}):
                found += self.climb(rule, ranked.hypotheses[start], size)
            ranked = self._rank(found)
        rows = ranked.sound
        if self._majority:
            # Whatever would beat the majority's line does so only by saying more.
            tokens = [self.inputs.tokens[ranked.hypotheses[row]].tobytes() for row in rows]
            rows = rows[tokens.index(self._majority) :] if self._majority in tokens else rows
        rows = rows[:size]
        return [ranked.hypotheses[row] for row in rows], ranked.features[rows]

    def climb(self, rule: int, start: np.ndarray, size: int = 1) -> list[np.ndarray]:
        """The local optimum above `start`, and then its best neighbours."""
        summit, splices, gains = climb(*self._channels, self._guards, self.inputs, rule, start)
        nearest = splices[np.argsort(-gains, kind="stable")[: size - 1]]
        positions = np.arange(len(self.inputs.tokens))
        return [summit, *(spliced(summit, positions, splice) for splice in nearest)]

    def features(self, hypotheses: Sequence[np.ndarray]) -> np.ndarray:
        return self._features(*self._end_to_end(hypotheses))

    def faults(self, hypothesis: np.ndarray) -> int:
        return count_faults(self._guards, self.inputs.tokens[hypothesis])

    def text(self, positions: np.ndarray) -> str:
        return "".join(map(self._pieces.__getitem__, positions.tolist()))

    def _rank(self, hypotheses: Sequence[np.ndarray]) -> Ranked:
        firsts: dict[bytes, np.ndarray] = {}
        for own in hypotheses:
            firsts.setdefault(self.inputs.tokens[own].tobytes(), own)
        distinct = list(firsts.values())
        tokens, ends = self._end_to_end(distinct)
        features = self._features(tokens, ends)
        order = np.argsort(-model_scores(features, self._weights), kind="stable")
        faults = count_each_faults(self._guards, tokens, ends)[order]
        ranked = [distinct[row] for row in order.tolist()]
        return Ranked(ranked, features[order], np.flatnonzero(faults == faults.min()))

    def _end_to_end(self, hypotheses: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        ends = np.array(list(accumulate(map(len, hypotheses))))
        return self.inputs.tokens[np.concatenate(hypotheses)], ends

    def _features(self, tokens: np.ndarray, ends: np.ndarray) -> np.ndarray:
        matches = [measure(channel, tokens, ends) for channel in self._channels]
        lean = measure(self._lean, tokens, ends)[:, :-2].sum(axis=1, keepdims=True)
        return np.concatenate([*matches, lean], axis=1)


def make_channel(tally: Tally, coefficients: np.ndarray, weights: np.ndarray) -> Channel:
    chance = chances(tally, coefficients)
    return Channel(
        table=tally.table,
        max_order=len(coefficients),
        chances=chance,
        values=weights[tally.orders] * chance,
        spellings=tally.spellings,
        spelling_starts=tally.spelling_starts,
        usual_length=tally.usual_length,
        length_weight=weights[-2],
        deviation_weight=weights[-1],
    )
