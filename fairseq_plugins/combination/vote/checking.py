"""Letting scorers choose between a safe combination and other versions of its sentences.

As in QE-fusion (Vernikos and Popescu-Belis 2024), a span is replaced only if a model approves.
Here the votes propose the spans, so that few have to be scored.
"""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from fairseq_plugins.combination.vote.line_search import LineSearch
from fairseq_plugins.combination.vote.seams import (
    AFTER,
    CLAUSE,
    DONOR_AFTER,
    DONOR_FIRST,
    FIRST,
    SENTENCE,
    START,
    STOP,
    WORD,
    find_blocks,
    forms_of_address,
    spliced,
)
from fairseq_plugins.reranking.scorers import Score
from fairseq_plugins.reranking.tuning_set import Candidates
from fairseq_plugins.reranking.weights import model_scores

# By whether a scorer gives probabilities: its untuned weight, and how far a sentence that was
# spliced by words may fall behind the safe one, in nats a token or in cosine.
START_WEIGHT = {True: 0.5, False: 100.0}
MAX_LOSS = {True: 0.05, False: 0.01}


class Change(NamedTuple):
    donor: np.ndarray
    splice: np.ndarray
    hypothesis: np.ndarray  # The safe one, with this change alone.


class Revision:
    """A line's safe combination, and the changes to it that the scorers are asked about.

    Under the rule for words these are its sentences as spliced by words; else, the inputs' own.
    """

    def __init__(self, search: LineSearch, rule: int) -> None:
        self._search, self._is_bold = search, rule == WORD
        self._safe = safe = search.best(min(rule, CLAUSE), 1)[0][0]
        faults, changes = search.faults(safe), {}
        for donor in search.climb(WORD, safe) if self._is_bold else search.translations:
            for splice in find_blocks(search.inputs, min(rule, SENTENCE), safe, donor):
                changed = spliced(safe, donor, splice)
                if search.faults(changed) <= faults and self._address(changed) == self._address(
                    safe
                ):
                    changes[search.text(changed)] = Change(donor, splice, changed)
        self._changes = list(changes.values())
        self._gains: list[np.ndarray] = []
        self._passed = np.ones(len(changes), bool)

    def texts(self, whole_lines: bool) -> list[str]:
        """For each change, the text before it and after it."""
        spans: list[np.ndarray] = []
        for donor, splice, changed in self._changes:
            if whole_lines:
                spans += self._safe, changed
            else:
                spans.append(self._sentences(self._safe, splice[FIRST], splice[AFTER]))
                spans.append(self._sentences(donor, splice[DONOR_FIRST], splice[DONOR_AFTER]))
        return [self._search.text(span).strip() for span in spans]

    def add_scores(self, scores: Sequence[Score], is_probability: bool) -> None:
        """Take what one scorer gave to `texts`. Its feature is a change's gain at equal length."""
        totals, lengths = np.reshape(scores, (-1, 2, 2)).T
        gains = totals[1] / lengths[1] - totals[0] / lengths[0]
        self._gains.append(gains * lengths.mean(axis=0))
        if self._is_bold:
            self._passed &= gains >= -MAX_LOSS[is_probability]

    def best(self, weights: np.ndarray, size: int) -> Candidates:
        changes = list(compress(self._changes, self._passed))
        hypotheses = [self._safe, *(change.hypothesis for change in changes)]
        judged = np.vstack([np.zeros(len(self._gains)), np.transpose(self._gains)[self._passed]])
        features = np.hstack([self._search.features(hypotheses), judged])
        best, chosen = self._together(changes, model_scores(features[1:] - features[0], weights))
        if len(chosen) > 1:
            hypotheses.append(best)
            row = np.hstack([self._search.features([best])[0], judged[1:][chosen].sum(axis=0)])
            features = np.vstack([features, row])
        order = np.argsort(-model_scores(features, weights), kind="stable")[:size]
        return Candidates([self._search.text(hypotheses[row]) for row in order], features[order])

    def _together(
        self, changes: Sequence[Change], gains: np.ndarray
    ) -> tuple[np.ndarray, list[int]]:
        """The line with the best changes that keep clear of each other, and which those are."""
        best, chosen = self._safe, list[int]()
        for row in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)].tolist():
            first, after = changes[row].splice[[FIRST, AFTER]]
            taken = (changes[other].splice for other in chosen)
            if all(first > other[AFTER] or after < other[FIRST] for other in taken):
                trial = self._safe
                for other in sorted([*chosen, row], key=lambda own: -changes[own].splice[FIRST]):
                    trial = spliced(trial, changes[other].donor, changes[other].splice)
                if self._search.faults(trial) <= self._search.faults(self._safe):
                    best, chosen = trial, [*chosen, row]
        return best, chosen

    def _address(self, hypothesis: np.ndarray) -> int:
        """A scorer that reads one sentence cannot see that it says `you` unlike the others."""
        inputs = self._search.inputs
        return forms_of_address(inputs, inputs.tokens[hypothesis]) if self._is_bold else 0

    def _sentences(self, hypothesis: np.ndarray, first: int, after: int) -> np.ndarray:
        """A block with those of its seams that belong to it: a first word, or a last stop."""
        roles = self._search.inputs.roles
        has_start, has_stop = roles[hypothesis[first - 1]] & START, roles[hypothesis[after]] & STOP
        return hypothesis[first - bool(has_start) : after + bool(has_stop)]
