"""BEER 2.0 (Stanojević and Sima'an 2014): a linear model of character and word overlap.

The weights are those of the default model of https://github.com/stanojevic/beer, trained by Miloš
Stanojević on WMT's human rankings and published under the Apache License 2.0.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fairseq_plugins.evaluation.base import MeanMetric, ratio
from fairseq_plugins.evaluation.ngrams import AllPairs, Comparison, Sequences, compare_in_batches

CHARACTER_ORDERS = 5
WORD_ORDERS = 4
SKIP_GAPS = (1, 2, 3, 4, 1_000_000)

# For the lesser of precision and recall, the greater, their harmonic and their geometric mean.
OVERLAP_WEIGHTS = {
    "char1": (0.14530, 0.0, 0.08861, 0.08071),
    "char2": (0.19639, 0.06516, 0.14575, 0.13834),
    "char3": (0.22881, 0.11361, 0.18504, 0.17822),
    "char4": (0.21323, 0.10365, 0.17208, 0.16538),
    "char5": (0.18606, 0.08062, 0.14647, 0.14005),
    "char6": (0.15038, 0.04926, 0.11221, 0.10616),
    "ngram1": (0.06807, 0.05381, 0.06355, 0.06228),
    "ngram2": (0.00461, -0.01122, -0.00177, -0.00253),
    "ngram3": (0.00334, -0.01199, -0.00298, -0.00364),
    "ngram4": (0.03380, 0.02031, 0.02815, 0.02761),
    "skip1": (0.03411, 0.00296, 0.02232, 0.02048),
    "skip2": (0.04513, 0.00049, 0.03054, 0.02695),
    "skip3": (0.05116, 0.00133, 0.03523, 0.03106),
    "skip4": (0.05144, -0.00365, 0.03402, 0.02933),
    "skip1000000": (0.08696, 0.03996, 0.07509, 0.06981),
}
CHARACTER_IMBALANCE_WEIGHT = -0.10002 / 2.25
WORD_IMBALANCE_WEIGHT = 0.00363 / (11 / 3)
IMBALANCE_IF_EMPTY = 100_000
INTERCEPT, SLOPE = 8.58046, 20.51272


class Beer(MeanMetric):
    name = "beer"
    label = "BEER"
    signature = "case:mixed|tok:none|model:2.0-default"
    max_words = 1000

    def _pair_scores(self, hypotheses: list[str], references: list[str]) -> np.ndarray:
        return compare_in_batches(_beer, hypotheses, [(text,) for text in references])

    def _pairwise(self, candidates: Sequence[str]) -> np.ndarray:
        return _beer(AllPairs(candidates))


def _beer(comparison: Comparison) -> np.ndarray:
    sentences = [text.split() for text in comparison.sentences]
    texts = [" ".join(words) for words in sentences]
    hypotheses, references = comparison.hypotheses, comparison.references[..., 0]

    def shorter_and_longer(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pair = lengths[hypotheses], lengths[references]
        return np.minimum(*pair), np.maximum(*pair)

    character_counts = shorter_and_longer(np.array([len(text) for text in texts]))
    word_counts = shorter_and_longer(np.array([len(words) for words in sentences]))
    total = CHARACTER_IMBALANCE_WEIGHT * _imbalance(*character_counts)
    total += WORD_IMBALANCE_WEIGHT * _imbalance(*word_counts)
    # The original cuts each character n-gram one short, so its "char1" counts empty strings.
    total += _overlap_score(OVERLAP_WEIGHTS["char1"], character_counts[0], *character_counts)
    for name, matches, sizes in _overlaps(comparison, texts, sentences):
        total += _overlap_score(OVERLAP_WEIGHTS[name], matches, *shorter_and_longer(sizes))
    return np.clip(INTERCEPT + SLOPE * total, 0, 100)


def _overlaps(
    comparison: Comparison, texts: list[str], sentences: list[list[str]]
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """For each kind of item: its name, the matches of each pair, and each sentence's count."""
    characters = Sequences.of_characters([text[:-1] for text in texts])
    matches = comparison.matches(characters, CHARACTER_ORDERS)
    for index, sizes in enumerate(characters.ngram_totals(CHARACTER_ORDERS).T):
        yield f"char{index + 2}", matches[..., index], sizes

    words = Sequences.of_words(sentences)
    matches = comparison.matches(words, WORD_ORDERS)
    for n, sizes in enumerate(words.ngram_totals(WORD_ORDERS).T, 1):
        ends = Sequences.of_words([[(0, *each[:n]), (1, *each[-n:])] for each in sentences])
        yield f"ngram{n}", matches[..., n - 1] + comparison.matches(ends, 1)[..., 0], sizes + 2

    for gap in SKIP_GAPS:
        pairs = words.skip_bigrams(gap)
        yield f"skip{gap}", comparison.matches(pairs, 1)[..., 0], pairs.lengths


def _overlap_score(
    weights: Sequence[float], matches: np.ndarray, shorter: np.ndarray, longer: np.ndarray
) -> np.ndarray:
    lesser, greater = matches / np.maximum(longer, 1), matches / np.maximum(shorter, 1)
    means = 2 * matches / np.maximum(shorter + longer, 1), np.sqrt(lesser * greater)
    return np.tensordot(weights, [lesser, greater, *means], axes=1)


def _imbalance(shorter: np.ndarray, longer: np.ndarray) -> np.ndarray:
    return ratio(longer - shorter, shorter, IMBALANCE_IF_EMPTY)
