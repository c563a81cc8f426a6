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
    FIRST,
    LINE,
    SENTENCE,
    START,
    WORD,
    find_blocks,
    forms_of_address,
    spliced,
)
from fairseq_plugins.reranking.scorers import Score
from fairseq_plugins.reranking.tuning_set import Candidates
from fairseq_plugins.reranking.weights import model_scores

# A scorer's weight until it is tuned.
WEIGHT_PER_NAT, WEIGHT_PER_COSINE = 0.3, 100.0


class Change(NamedTuple):
    donor: np.ndarray
    splice: np.ndarray
    hypothesis: np.ndarray  # The safe one, with this change alone.


class Revision:
    """A line's safe combination, and the changes to it that the scorers are asked about.

    Under the rule for words these are the splices that the votes favour, and none may lower a
    scorer's score per token. Under the other rules they are the inputs' own sentences or lines.
    """

    def __init__(self, search: LineSearch, rule: int) -> None:
        rule = LINE if search.is_too_long else rule
        self._search, self._is_bold = search, rule == WORD
        self._safe = safe = search.best(min(rule, CLAUSE), 1)[0][0]
        changes: dict[str, Change] = {}
        donors = search.climb(WORD, safe) if self._is_bold else search.translations
        unit = SENTENCE if rule == CLAUSE else rule
        for donor in donors:
            for splice in find_blocks(search.inputs, unit, safe, donor):
                changed = spliced(safe, donor, splice)
                changes.setdefault(search.text(changed), Change(donor, splice, changed))
        self._changes = [own for own in changes.values() if self._is_sound(own.hypothesis)]
        self._gains: list[np.ndarray] = []
        self._passed = np.ones(len(self._changes), bool)

    def texts(self, with_source: bool) -> list[str]:
        """For each change, the sentences that it touches, without it and with it.

        A scorer that reads the source gets the whole line.
        """
        spans: list[np.ndarray] = []
        roles = self._search.inputs.roles[self._safe]
        starts = [] if with_source else np.flatnonzero(roles & START).tolist()
        for _, splice, changed in self._changes:
            start = max((own for own in starts if own <= splice[FIRST]), default=0)
            later = (own for own in starts if own >= max(splice[AFTER], start + 1))
            rest = len(self._safe) - min(later, default=len(self._safe))
            spans += (own[start : len(own) - rest] for own in (self._safe, changed))
        return [self._search.text(span).strip() for span in spans]

    def add_scores(self, scores: Sequence[Score]) -> None:
        """Take what one scorer gave to `texts`. Its feature is a change's gain at equal length."""
        totals, lengths = np.reshape(scores, (-1, 2, 2)).T
        gains = totals[1] / lengths[1] - totals[0] / lengths[0]
        self._gains.append(gains * lengths.mean(axis=0))
        if self._is_bold:
            self._passed &= gains >= 0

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
                if self._is_sound(trial):
                    best, chosen = trial, [*chosen, row]
        return best, chosen

    def _is_sound(self, hypothesis: np.ndarray) -> bool:
        """A scorer that reads one sentence cannot see that it says `you` unlike the others."""
        inputs = self._search.inputs
        new, old = (
            forms_of_address(inputs, inputs.tokens[own]) for own in (hypothesis, self._safe)
        )
        faults = self._search.faults
        return faults(hypothesis) <= faults(self._safe) and (new == old or not self._is_bold)
