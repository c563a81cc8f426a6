"""The default method: splice the inputs into the text that a reference is likeliest to match."""

from collections.abc import Iterator, Sequence
from typing import Any

import numba
import numpy as np

from fairseq_plugins.combination.ballots import MAX_ORDERS, Ballot, Tally, evidence_names
from fairseq_plugins.combination.chances import chances, fit_coefficients, untuned_coefficients
from fairseq_plugins.combination.guards import count_faults, make_guards
from fairseq_plugins.combination.method import Candidates, Method, NoOptions, Tokens
from fairseq_plugins.combination.ngram_votes import NgramVotes, filled_slots
from fairseq_plugins.combination.splicing import FAULT_COST, Channel, climb, spell, spliced

STARTS = 3
KNOBS = np.array([1, 4])
START_WEIGHTS = {
    "word": {
        "expected": (1, 2, 3.4, 5.7),
        "attested": (0, 0.1, 0, 0),
        "length": -1.0,
        "deviation": -1,
    },
    "character": {"expected": (0.3,) * 6, "attested": (0,) * 6, "length": -0.25, "deviation": -0.3},
}


class VoteSearch(Method):
    objective = "bleu+chrf"
    tuner = "expected"
    rounds = 3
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
                *(f"expected_{unit}_{n + 1}grams" for n in range(order)),
                *(f"attested_{unit}_{n + 1}grams" for n in range(order)),
                f"{unit}s",
                f"{unit}_deviation",
            )
        ]

    def calibrate(self, trust: np.ndarray, references: Sequence[Sequence[Tokens]] | None) -> Any:
        models = {unit: untuned_coefficients(unit, self._systems) for unit in MAX_ORDERS}
        filled = [index for index, sentence in enumerate(self._sentences) if any(sentence)]
        if references and filled:
            ballots = [Ballot(self._sentences[index], trust) for index in filled]
            references = [references[index] for index in filled]
            models = {u: fit_coefficients(u, self._systems, ballots, references) for u in models}
        return {
            "trust": dict(zip(self._systems, trust.tolist(), strict=True)),
            **{
                unit: dict(
                    zip(evidence_names(unit, self._systems), model.T.round(4).tolist(), strict=True)
                )
                for unit, model in models.items()
            },
        }

    def start_weights(self, trust: np.ndarray) -> np.ndarray:
        return np.hstack([w for unit in START_WEIGHTS.values() for w in unit.values()])

    def search(self, weights: np.ndarray, size: int) -> Iterator[Candidates]:
        trust = np.array([self.calibration["trust"][system] for system in self._systems])
        models = {
            unit: np.array(
                [self.calibration[unit][n] for n in evidence_names(unit, self._systems)]
            ).T
            for unit in MAX_ORDERS
        }
        for sentence in self._sentences:
            if any(sentence):
                yield _search(Ballot(sentence, trust), models, weights, size)
            else:
                yield Candidates([()], np.zeros((1, len(weights))))


def _search(
    ballot: Ballot, models: dict[str, np.ndarray], weights: np.ndarray, size: int
) -> Candidates:
    tallies = [ballot.tally(unit) for unit in MAX_ORDERS]
    likelihoods = [chances(t, m) for t, m in zip(tallies, models.values(), strict=True)]
    shares = np.split(weights, [2 * MAX_ORDERS["word"] + 2])
    words, characters = map(_channel, tallies, likelihoods, shares)
    translations = ballot.translations()
    guards = make_guards(ballot.vocabulary, translations, ballot.trust)

    def describe(hypotheses):
        flat, ends = np.concatenate(hypotheses), np.cumsum([len(h) for h in hypotheses])
        return np.hstack(
            [
                _features(t.table, t.orders, p, c, flat, ends)
                for t, p, c in zip(tallies, likelihoods, (words, characters))
            ]
        )

    distinct = list({t.tobytes(): t for t in translations}.values())
    ranking = np.argsort(-describe(distinct) @ weights, kind="stable")
    summits = [
        climb(words, characters, guards, distinct[i], ballot.inputs, ballot.ends, KNOBS)
        for i in ranking[:STARTS]
    ]
    found = [s[0] for s in summits]
    if size > 1:
        found += distinct
        for tokens, splices, gains in {s[0].tobytes(): s for s in summits}.values():
            found += [spliced(tokens, ballot.inputs, splices[i]) for i in np.argsort(-gains)[:size]]
    found = list({t.tobytes(): t for t in found}.values())
    faults = np.array([count_faults(guards, t) for t in found])
    found = [t for t, f in zip(found, faults == faults.min()) if f]
    features = describe(found)
    ranking = np.argsort(-features @ weights, kind="stable")[:size]
    return Candidates(
        [tuple(map(ballot.vocabulary.__getitem__, found[i][1:-1].tolist())) for i in ranking],
        features[ranking],
    )


def _channel(tally: Tally, chance: np.ndarray, weights: np.ndarray) -> Channel:
    expected, attested = weights[:-2].reshape(2, -1)
    values = expected[tally.orders] * chance + attested[tally.orders]
    return Channel(
        tally.table.buckets,
        tally.table.grams,
        len(expected),
        values,
        tally.spellings,
        tally.spelling_starts,
        weights[-2],
        tally.usual_length,
        weights[-1] / tally.usual_length,
    )


@numba.njit(cache=True, nogil=True)
def _features(
    table: NgramVotes,
    orders: np.ndarray,
    chance: np.ndarray,
    channel: Channel,
    tokens: np.ndarray,
    ends: np.ndarray,
) -> np.ndarray:
    features = np.zeros((len(ends), 2 * channel.max_order + 2))
    start = 0
    for row, end in enumerate(ends):
        symbols = spell(channel.spellings, channel.spelling_starts, tokens[start:end])[0]
        for slot in filled_slots(table, channel.max_order, symbols):
            features[row, orders[slot]] += chance[slot]
            features[row, channel.max_order + orders[slot]] += 1
        features[row, -2] = len(symbols)
        features[row, -1] = (len(symbols) - channel.usual_length) ** 2 / channel.usual_length
        start = end
    return features
