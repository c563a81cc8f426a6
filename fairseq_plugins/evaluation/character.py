"""CharacTER (Wang et al. 2016): word shifts, then character edits, per hypothesis character."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

import numpy as np
from rapidfuzz.distance import Levenshtein, Prefix

from fairseq_plugins.evaluation.base import MeanMetric


class CharacTer(MeanMetric):
    name = "character"
    label = "CharacTER"
    signature = "case:mixed|tok:none|max:100"
    higher_is_better = False
    max_words = 500

    def _pair_scores(self, hypotheses: list[str], references: list[str]) -> np.ndarray:
        return 100 * np.fromiter(map(_edit_rate, hypotheses, references), float)


def _edit_rate(hypothesis: str, reference: str) -> float:
    words, reference_words = hypothesis.split(), reference.split()
    if not words:
        return 1.0
    # One character for each word, in the words' own order, which is what breaks ties.
    vocabulary = sorted({*words, *reference_words})
    codes = {word: chr(number) for number, word in enumerate(vocabulary)}
    original, goal = ("".join([codes[word] for word in side]) for side in (words, reference_words))
    shifted = _shift_towards(original, goal)
    shift_cost = sum(
        fmean([len(vocabulary[ord(code)]) for code in phrase])
        for phrase in _moved_phrases(original, shifted)
    )
    text = " ".join([vocabulary[ord(code)] for code in shifted])
    edits = Levenshtein.distance(text, " ".join(reference_words))
    return min(1.0, (edits + shift_cost) / len(text))


def _shift_towards(words: str, goal: str) -> str:
    """Make the shift that most reduces the word edit distance, until none does."""
    places = defaultdict(list)
    for place, word in enumerate(goal):
        places[word].append(place)
    distance = Levenshtein.distance(words, goal)
    while distance:
        shifts = _shifts(words, goal, places)
        nearness, best = max(
            ((-Levenshtein.distance(each, goal, score_cutoff=distance), each) for each in shifts),
            default=(-distance, words),
        )
        if -nearness >= distance:
            break
        words, distance = best, -nearness
    return words


def _shifts(words: str, goal: str, places: dict[str, list[int]]) -> Iterator[str]:
    """The results of moving each longest common phrase to where the goal has it."""
    for start, word in enumerate(words):
        for place in places.get(word, ()):
            if place != start:
                end = start + Prefix.similarity(words[start:], goal[place:])
                rest = words[:start] + words[end:]
                yield rest[:place] + words[start:end] + rest[place:]


def _moved_phrases(original: str, shifted: str) -> Iterator[str]:
    """The phrases of the original that are found further right after shifting."""
    start = 0
    while start < len(original):
        place = shifted.find(original[start], start)
        length = 1
        if place > start:
            length = Prefix.similarity(original[start:], shifted[place:])
            yield original[start : start + length]
        start += length
