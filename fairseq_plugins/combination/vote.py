"""The default method: splice the inputs into the text that a reference is likeliest to match."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fairseq_plugins.combination.ballots import MAX_ORDERS, Ballot, Tally
from fairseq_plugins.combination.chances import ChanceModel, chances, fit_chances
from fairseq_plugins.combination.guards import count_faults, make_guards
from fairseq_plugins.combination.method import Candidates, Method, NoOptions, Tokens
from fairseq_plugins.combination.splicing import Channel, climb, measure, spliced
from fairseq_plugins.reranking.weights import model_scores

# For each unit: the expected matches of each order, the length, and its squared deviation.
START_WEIGHTS = {
    "word": (1.5, 5.0, 7.0, 10.0, -4.2, -5.0),
    "character": (0.55, 0.55, 0.55, 0.55, 0.55, 0.55, -0.2, -1.0),
}


class VoteSearch(Method):
    objective = "2*bleu+chrf"
    tuner = "expected"
    tuner_options = {"pull": 10.0}
    rounds = 2
    list_size = 20

    def __init__(
        self,
        sentences: Sequence[Sequence[Tokens]],
        systems: Sequence[str],
        lang: str,
        options: NoOptions,
    ) -> None:
        self._sentences, self._systems = sentences, systems
        self.feature_names = [
            name
            for unit, order in MAX_ORDERS.items()
            for name in (
                *(f"{unit}_matches[{n}]" for n in range(order)),
                f"{unit}_length",
                f"{unit}_deviation",
            )
        ]

    def calibrate(self, trust: np.ndarray, references: Sequence[Sequence[Tokens]] | None) -> Any:
        self._model = ChanceModel.untuned(self._systems, trust)
        if references is not None:
            self._model = fit_chances(self._model, self._sentences, references)
        return self._model.to_json()

    def restore(self, calibration: Any) -> None:
        self._model = ChanceModel.from_json(self._systems, calibration)

    def start_weights(self, trust: np.ndarray) -> np.ndarray:
        return np.hstack(list(START_WEIGHTS.values()))

    def search(self, weights: np.ndarray, size: int) -> Iterator[Candidates]:
        for sentence in self._sentences:
            if any(sentence):
                yield self._search(Ballot(sentence, self._model.trust), weights, size)
            else:
                yield Candidates([()], np.zeros((1, len(weights))))

    def _search(self, ballot: Ballot, weights: np.ndarray, size: int) -> Candidates:
        parts = np.split(weights, [len(START_WEIGHTS["word"])])
        words, characters = (
            make_channel(ballot.tally(unit), self._model.coefficients[unit], part)
            for unit, part in zip(MAX_ORDERS, parts, strict=True)
        )
        translations = ballot.translations()
        guards = make_guards(ballot.vocabulary, translations, ballot.trust)

        def rank(hypotheses: list[np.ndarray]) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
            """The distinct ones, best first; their features; and the rows with fewest faults."""
            distinct = list({tokens.tobytes(): tokens for tokens in hypotheses}.values())
            flat, ends = np.concatenate(distinct), np.cumsum([len(tokens) for tokens in distinct])
            features = np.hstack([measure(words, flat, ends), measure(characters, flat, ends)])
            order = np.argsort(-model_scores(features, weights), kind="stable")
            ranked = [distinct[row] for row in order]
            faults = np.array([count_faults(guards, tokens) for tokens in ranked])
            return ranked, features[order], np.flatnonzero(faults == faults.min())

        # The best input may have a fault that no splice mends, so the best sound one starts too.
        found, _, sound = rank(translations)
        for start in sorted({0, sound[0]}):
            summit, splices, gains = climb(
                words, characters, guards, found[start], ballot.inputs, ballot.ends
            )
            nearest = splices[np.argsort(-gains, kind="stable")[: size - 1]]
            found += [summit, *(spliced(summit, ballot.inputs, splice) for splice in nearest)]
        found, features, sound = rank(found)
        return Candidates(
            [ballot.words(found[row]) for row in sound[:size]], features[sound[:size]]
        )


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
