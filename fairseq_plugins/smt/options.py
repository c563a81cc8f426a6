"""Ranking each span's translations without their context, and the future score of each span."""

from typing import NamedTuple

import numpy as np

from fairseq_plugins.lm.words import UNK
from fairseq_plugins.smt.bilingual import NO_HISTORY, affiliate
from fairseq_plugins.smt.features import (
    BILINGUAL,
    LANGUAGE,
    NEXT,
    OPERATIONS,
    ORIENTATIONS,
    PHRASES,
    TRANSLATION,
    UNKNOWN,
    UNKNOWN_PENALTY,
    WORDS,
)
from fairseq_plugins.smt.operations import TARGET_ONLY, plan
from fairseq_plugins.smt.phrase_table import PhraseTable
from fairseq_plugins.smt.scorer import Scorer, score_bilingual, score_symbols, score_words
from fairseq_plugins.smt.settings import MAX_PHRASE_LENGTH
from fairseq_plugins.smt.structures import (
    ENTRY,
    NONE,
    Record,
    compiled,
    inlined,
    int64,
    mix,
    pop,
    push,
)
from fairseq_plugins.smt.vocabulary import PAD

# By [start, end]. The options are linked from `best` to `worst`.
SPAN = np.dtype([("future", "f8"), ("best", "i4"), ("worst", "i4"), ("size", "i8")], align=True)


class Planning(NamedTuple):
    """What only the ranking needs."""

    source: np.ndarray
    source_counts: np.ndarray
    operation_symbols: np.ndarray
    heap: np.ndarray
    links: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(
        cls, source: np.ndarray, source_counts: np.ndarray, symbols: np.ndarray, options: int
    ) -> Planning:
        links = np.empty((MAX_PHRASE_LENGTH, MAX_PHRASE_LENGTH), bool)
        groups = np.empty(2 * MAX_PHRASE_LENGTH, np.int64)
        return cls(source, source_counts, symbols, np.empty(options, ENTRY), links, groups)


@compiled
def gather(
    table: PhraseTable,
    found: np.ndarray,
    copies: np.ndarray,
    reordering_columns: np.ndarray,
    options: np.ndarray,
) -> int:
    """Fill zeroed options from the pairs `found`, and return their number. A word without pairs
    of its own is copied. `reordering_columns` has the table's column for each of ours, or NONE."""
    size = 0
    for start in range(len(found)):
        if found[start, 0, 0] == found[start, 0, 1]:
            option, size = options[size], size + 1
            option.start, option.end, option.length = start, start + 1, 1
            option.words[0], option.links[0] = copies[start], 1
            option.features[WORDS], option.features[PHRASES] = -1, 1
            option.features[UNKNOWN] = UNKNOWN_PENALTY
        for extra in range(found.shape[1]):
            for row in range(found[start, extra, 0], found[start, extra, 1]):
                option, size = options[size], size + 1
                option.start, option.end = start, start + extra + 1
                for place in range(found.shape[1]):
                    option.words[place] = table.targets[row, place]
                    option.links[place] = table.links[row, place]
                    option.length += table.targets[row, place] != PAD
                for column in range(table.scores.shape[1]):
                    option.features[TRANSLATION + column] = table.scores[row, column]
                option.features[WORDS], option.features[PHRASES] = -option.length, 1
                for column in range(len(reordering_columns)):
                    if reordering_columns[column] != NONE:
                        option.reordering[column] = table.reordering[
                            row, reordering_columns[column]
                        ]
    return size


@compiled
def rank_options(scorer: Scorer, planning: Planning, limit: int, spans: np.ndarray) -> None:
    """Complete the options, and fill in the spans, which start as zeros."""
    size = steps = int64(0)
    for index in range(len(scorer.options)):
        option = scorer.options[index]
        option.first_step = option.end_step = steps
        size = push(planning.heap, size, _estimate(scorer, planning, index), index)
        steps = option.end_step
    while size:
        estimate = planning.heap[0].priority
        index, size = pop(planning.heap, size)
        option = scorer.options[index]
        span = spans[option.start, option.end]
        if span.size < limit:
            if span.size:
                scorer.options[span.worst].worse = index
            else:
                span.best, span.future = index, estimate
            span.worst, option.worse = index, NONE
            span.size += 1
            option.reordering_key = _reordering_key(option)
    # From the right, so that `future` is still the best option's score for the first phrase.
    for start in range(scorer.length - 1, -1, -1):
        for end in range(scorer.length, start, -1):
            best = spans[start, end].future if spans[start, end].size else -np.inf
            for middle in range(start + 1, min(end, start + MAX_PHRASE_LENGTH + 1)):
                if spans[start, middle].size:
                    best = max(best, spans[start, middle].future + spans[middle, end].future)
            spans[start, end].future = best


@inlined
def _estimate(scorer: Scorer, planning: Planning, index: int) -> float:
    option, weights, uses = scorer.options[index], scorer.weights, scorer.uses
    for column in range(len(option.features)):
        option.score += weights[column] * option.features[column]
    estimate = option.score
    for model in range(len(scorer.ngrams.lm_words)):
        if uses.language_models >> model & 1:
            estimate += weights[LANGUAGE + model] * score_words(scorer, model, int64(0), index)[0]
    rows, columns = int64(option.length), int64(option.end - option.start)
    if uses.operations or uses.bilingual:
        for row in range(rows):
            for column in range(columns):
                planning.links[row, column] = option.links[row] >> column & 1
    if uses.operations:
        count = _plan_operations(scorer, planning, option)
        estimate += weights[OPERATIONS] * score_symbols(scorer, int64(0), count)[0]
    if uses.bilingual:
        affiliate(planning.links, rows, columns, planning.groups)
        for row in range(rows):
            option.affiliates[row] = planning.groups[row]
        estimate += weights[BILINGUAL] * score_bilingual(scorer, int64(NO_HISTORY), option)[0]
    return estimate


@inlined
def _plan_operations(scorer: Scorer, planning: Planning, option: Record) -> int:
    """Keep the steps with the ids of their symbols, which also go into `scorer.symbols`."""
    source, target = planning.source[option.start : option.end], option.words[: option.length]
    steps, symbols = scorer.steps[option.first_step :], planning.operation_symbols
    count = plan(source, target, planning.links, planning.source_counts, planning.groups, steps)
    option.end_step = option.first_step + count
    for index in range(count):
        step = steps[index]
        place = min(np.searchsorted(symbols, step.symbol), len(symbols) - 1)
        scorer.symbols[index] = step.symbol = place if symbols[place] == step.symbol else UNK
        if step.kind != TARGET_ONLY:
            step.place += option.start
    return count


@inlined
def _reordering_key(option: Record) -> int:
    key = mix(int64(0), int64(option.start))
    for column in range(len(option.reordering)):
        if column % ORIENTATIONS >= NEXT:
            key = mix(key, int64(option.reordering[column] * 2.0**40))
    return key
