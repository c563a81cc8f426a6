"""CharacTER (Wang et al. 2016): word shifts, then character edits, per hypothesis character."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np
from rapidfuzz.distance import Levenshtein, Prefix

from fairseq_plugins.evaluation.base import MeanMetric


class CharacTer(MeanMetric):
    """Inside, a sentence is a string with one character for each word."""

    name = "character"
    label = "CharacTER"
    signature = "case:mixed|tok:none|script:current"
    higher_is_better = False
    max_words = 500
    ceiling = 100.0
    charges_unmoved_words = False

    def _pair_scores(self, hypotheses: list[str], references: list[str]) -> np.ndarray:
        rates = np.fromiter(map(self._edit_rate, hypotheses, references, strict=True), float)
        return np.minimum(100 * rates, self.ceiling)

    def _edit_rate(self, hypothesis: str, reference: str) -> float:
        sides = hypothesis.split(), reference.split()
        if not sides[0]:
            return 1.0
        # Sorted, since ties between shifts go to the sentence that sorts last.
        vocabulary = sorted({*sides[0], *sides[1]})
        codes = {word: chr(number) for number, word in enumerate(vocabulary)}
        original, goal = ("".join([codes[word] for word in side]) for side in sides)
        shifted = self._shift_towards(original, goal)
        shift_cost = sum(
            fmean([len(vocabulary[ord(code)]) for code in phrase])
            for phrase in self._moved_phrases(original, shifted)
        )
        text = " ".join([vocabulary[ord(code)] for code in shifted])
        return (Levenshtein.distance(text, " ".join(sides[1])) + shift_cost) / len(text)

    def _shift_towards(self, words: str, goal: str) -> str:
        """Make the shift that most reduces the word edit distance, until none does."""
        distance = Levenshtein.distance(words, goal)
        while True:
            new_distance, shifted = _best_shift(words, goal, distance)
            if new_distance >= distance:
                return words
            distance, words = new_distance, shifted

    def _moved_phrases(self, original: str, shifted: str) -> Iterator[str]:
        """The phrases of the original that are found further right after shifting."""
        start = 0
        while start < len(original):
            place = shifted.find(original[start], start + self.charges_unmoved_words)
            length = 1
            if place > start:
                length = Prefix.similarity(original[start:], shifted[place:])
                yield original[start : start + length]
            start += length


class OldCharacTer(CharacTer):
    """What the authors' early script computed, for comparing with the papers of its time."""

    name = "character_old"
    label = "old CharacTER"
    signature = "case:mixed|tok:none|script:early"
    ceiling = np.inf
    charges_unmoved_words = True

    def _shift_towards(self, words: str, goal: str) -> str:
        """That script also made the last shift it tried, which no longer helps."""
        return _best_shift(super()._shift_towards(words, goal), goal, None)[1]


def _best_shift(words: str, goal: str, cutoff: int | None) -> tuple[int, str]:
    """The least distance to the goal after one shift, exact up to `cutoff`, and that sentence."""
    nearness, best = max(
        (
            (-Levenshtein.distance(shifted, goal, score_cutoff=cutoff), shifted)
            for shifted in _shifts(words, goal)
        ),
        default=(-len(words + goal), words),
    )
    return -nearness, best


def _shifts(words: str, goal: str) -> Iterator[str]:
    """The results of moving each longest common phrase to where the goal has it."""
    for start, word in enumerate(words):
        place = -1
        while (place := goal.find(word, place + 1)) >= 0:
            if place != start:
                end = start + Prefix.similarity(words[start:], goal[place:])
                rest = words[:start] + words[end:]
                yield rest[:place] + words[start:end] + rest[place:]
