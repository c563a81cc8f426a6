"""What the compiled decoder knows of one sentence, and the scores of a phrase's target words."""

from typing import NamedTuple

import numpy as np

from fairseq_plugins.lm.words import UNK
from fairseq_plugins.smt.bilingual import log_probability, remember
from fairseq_plugins.smt.features import DISTORTION, ORIENTATIONS
from fairseq_plugins.smt.ngrams import Ngrams, advance
from fairseq_plugins.smt.settings import MAX_PHRASE_LENGTH, REORDERINGS
from fairseq_plugins.smt.structures import Record, inlined, int64, mix

# One translation of one span of the source.
OPTION = np.dtype(
    [
        ("score", "f8"),  # The weighted `features`.
        ("reordering_key", "i8"),  # Of what the next phrase's reordering score depends on.
        ("start", "i4"),
        ("end", "i4"),
        ("length", "i4"),
        ("worse", "i4"),  # The span's next option.
        ("first_step", "i4"),
        ("end_step", "i4"),
        ("words", "i4", (MAX_PHRASE_LENGTH,)),
        ("reordering", "f4", (ORIENTATIONS * len(REORDERINGS),)),
        ("features", "f4", (DISTORTION,)),
        ("links", "u2", (MAX_PHRASE_LENGTH,)),
        ("affiliates", "u1", (MAX_PHRASE_LENGTH,)),
    ],
    align=True,
)


class Uses(NamedTuple):
    """Which components are switched on."""

    language_models: int  # A bit for each.
    adjacent_reordering: bool  # The word-based model, the phrase-based one, or both.
    hierarchical: bool
    operations: bool
    bilingual: bool


class Scorer(NamedTuple):
    length: int
    uses: Uses
    weights: np.ndarray
    options: np.ndarray
    steps: np.ndarray  # Of the options' operations.
    ngrams: Ngrams
    source_layer: np.ndarray
    target_layer: np.ndarray
    output: np.ndarray
    memo: np.ndarray  # Slots of recent scores. A new one takes the place of the old.
    covered: np.ndarray  # This and the rest are scratch space.
    symbols: np.ndarray
    features: np.ndarray


@inlined
def score_words(scorer: Scorer, model: int, state: int, option: int) -> tuple[float, int]:
    """A language model's log-probability of an option's words, and its state after them."""
    key = mix(int64(0), state << 32 | option << 3 | model) | 1
    memo = scorer.memo[key >> 20 & len(scorer.memo) - 1]
    if memo.key != key:
        phrase, automaton, total = scorer.options[option], scorer.ngrams.automata[model], 0.0
        for place in range(phrase.length):
            word = scorer.ngrams.lm_words[model, phrase.words[place]]
            log_prob, state = advance(scorer.ngrams, automaton, state, int64(word))
            total += log_prob
        memo.key, memo.value, memo.item = key, total, state
    return float(memo.value), int64(memo.item)


@inlined
def score_symbols(scorer: Scorer, state: int, count: int) -> tuple[float, int]:
    """The log-probability of the first operations in `scorer.symbols`, and the state after them."""
    automaton, total = scorer.ngrams.automata[len(scorer.ngrams.automata) - 1], 0.0
    for place in range(count):
        log_prob, state = advance(scorer.ngrams, automaton, state, scorer.symbols[place])
        total += log_prob
    return total, state


@inlined
def score_bilingual_word(scorer: Scorer, history: int, affiliate: int, word: int) -> float:
    key = mix(mix(int64(0), history), affiliate << 32 | word) | 1
    memo = scorer.memo[key >> 20 & len(scorer.memo) - 1]
    if memo.key != key:
        source, output = scorer.source_layer[affiliate], scorer.output[word]
        memo.key, memo.value = key, log_probability(scorer.target_layer, history, source, output)
    return float(memo.value)


@inlined
def score_bilingual(scorer: Scorer, history: int, option: Record) -> tuple[float, int]:
    total = 0.0
    for place in range(option.length):
        word = int64(option.words[place] if option.words[place] < len(scorer.output) else UNK)
        affiliate = int64(option.start) + int64(option.affiliates[place])
        total += score_bilingual_word(scorer, history, affiliate, word)
        history = remember(history, word)
    return total, history
