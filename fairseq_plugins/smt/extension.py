"""Extending a partial translation by one phrase: its new state, and every feature's share."""

import numpy as np

from fairseq_plugins.lm.words import EOS
from fairseq_plugins.smt.bilingual import START
from fairseq_plugins.smt.features import (
    BILINGUAL,
    DELETIONS,
    DISCONTINUOUS,
    DISTANCE,
    DISTORTION,
    LANGUAGE,
    MONOTONE,
    NEXT,
    OPERATIONS,
    ORIENTATIONS,
    REORDERING,
    SWAP,
)
from fairseq_plugins.smt.ngrams import Ngrams, advance
from fairseq_plugins.smt.operations import walk
from fairseq_plugins.smt.scorer import (
    Scorer,
    score_bilingual,
    score_bilingual_word,
    score_symbols,
    score_words,
)
from fairseq_plugins.smt.settings import MAX_LANGUAGE_MODELS, REORDERINGS
from fairseq_plugins.smt.structures import NONE, Record, inlined, int64, mix

_HIERARCHICAL = ORIENTATIONS * REORDERINGS.index("hierarchical")

# A partial translation. Its links are places in the pool of those that the stacks kept.
NODE = np.dtype(
    [
        ("score", "f8"),
        ("future", "f8"),
        ("key", "i8"),  # Nodes of equal key have the same future.
        ("bits", "i8"),  # What is covered, from the first gap on.
        ("history", "i8"),  # Of the bilingual model.
        ("blocks_key", "i8"),
        ("previous", "i4"),
        ("option", "i4"),
        ("rival", "i4"),  # The next best of the same key.
        ("sibling", "i4"),  # The next best of the same coverage and end.
        ("below", "i4"),  # The hierarchical model's stack: the node that has the block under ours.
        ("block_start", "i2"),
        ("block_end", "i2"),
        ("gap", "i2"),  # The first position that is not covered.
        ("start", "i2"),  # Of the last phrase's source.
        ("end", "i2"),
        ("cursor", "i2"),  # Of the operation sequence model.
        ("states", "i4", (MAX_LANGUAGE_MODELS + 1,)),  # Of the automata.
    ],
    align=True,
)


def make_root(ngrams: Ngrams) -> np.ndarray:
    """The empty translation."""
    root = np.zeros(1, NODE)
    for link in ("previous", "option", "rival", "sibling", "below"):
        root[link] = NONE
    root["history"] = START
    root["states"][0, : len(ngrams.automata)] = ngrams.automata["start"]
    return root


@inlined
def cover(node: Record, start: int, end: int) -> tuple[int, int]:
    """The first gap and the bits, once a span is covered too."""
    gap, bits = int64(node.gap), node.bits | (1 << end - start) - 1 << start - node.gap
    while bits & 1:
        gap, bits = gap + 1, bits >> 1
    return gap, bits


@inlined
def extend(scorer: Scorer, pool: np.ndarray, new: Record) -> None:
    """Fill in a node from its `previous` and `option`. The features that depend on the context
    are added to `scorer.features`."""
    old, option, uses = pool[new.previous], scorer.options[new.option], scorer.uses
    gap, bits = cover(old, int64(option.start), int64(option.end))
    new.gap, new.bits, new.start, new.end = gap, bits, option.start, option.end
    is_last = gap == scorer.length
    key = mix(mix(int64(0), bits), gap << 16 | option.end)
    score = (
        old.score + option.score + _add(scorer, int64(DISTORTION), -abs(0.0 + new.start - old.end))
    )

    for model in range(len(scorer.ngrams.lm_words)):
        if uses.language_models >> model & 1:
            log_prob, state = score_words(
                scorer, model, int64(old.states[model]), int64(new.option)
            )
            if is_last:
                log_prob += advance(
                    scorer.ngrams, scorer.ngrams.automata[model], state, int64(EOS)
                )[0]
            score += _add(scorer, LANGUAGE + model, log_prob)
            new.states[model], key = state, mix(key, state)
    if uses.adjacent_reordering or uses.hierarchical:
        key = mix(key, option.reordering_key)
    if uses.adjacent_reordering:
        orientation = _orientation(option, int64(old.start), int64(old.end))
        for first in range(0, _HIERARCHICAL, ORIENTATIONS):
            score += _add_reordering(scorer, old, option, first, orientation, orientation)
    if uses.hierarchical:
        backward = _orientation(option, int64(old.block_start), int64(old.block_end))
        forward = _forward_orientation(old, option)
        score += _add_reordering(scorer, old, option, int64(_HIERARCHICAL), backward, forward)
        _push_block(pool, new)
        key = mix(key, new.blocks_key)
    if uses.operations:
        score += _add_operations(scorer, old, option, new)
        key = mix(key, int64(new.states[len(scorer.ngrams.automata) - 1]) << 16 | new.cursor)
    if uses.bilingual:
        log_prob, new.history = score_bilingual(scorer, old.history, option)
        if is_last:
            log_prob += score_bilingual_word(scorer, new.history, scorer.length, int64(EOS))
        score += _add(scorer, int64(BILINGUAL), log_prob)
        key = mix(key, new.history)
    new.score, new.key = score, 0 if is_last else key


@inlined
def _add(scorer: Scorer, column: int, value: float) -> float:
    scorer.features[column] += value
    return scorer.weights[column] * value


@inlined
def _orientation(option: Record, start: int, end: int) -> int:
    return MONOTONE if option.start == end else SWAP if option.end == start else DISCONTINUOUS


@inlined
def _is_open(node: Record, position: int) -> bool:
    return position >= node.gap and not node.bits >> position - node.gap & 1


@inlined
def _forward_orientation(old: Record, option: Record) -> int:
    """The next block is not known yet, so a phrase counts as adjacent if its block still can be."""
    if option.start >= old.end:
        return MONOTONE if _is_open(old, int64(old.end)) else DISCONTINUOUS
    return SWAP if _is_open(old, old.start - 1) else DISCONTINUOUS


@inlined
def _add_reordering(
    scorer: Scorer, old: Record, option: Record, first: int, backward: int, forward: int
) -> float:
    column = first + backward
    score = _add(scorer, REORDERING + column, 0.0 + option.reordering[column])
    if old.option != NONE:
        column = first + NEXT + forward
        score += _add(
            scorer, REORDERING + column, 0.0 + scorer.options[old.option].reordering[column]
        )
    return score


@inlined
def _push_block(pool: np.ndarray, new: Record) -> None:
    """Shift the last phrase onto the stack, and merge it with adjacent blocks."""
    start, end, below = new.start, new.end, new.previous
    while below != NONE and (pool[below].block_end == start or pool[below].block_start == end):
        start, end = min(start, pool[below].block_start), max(end, pool[below].block_end)
        below = pool[below].below
    new.block_start, new.block_end, new.below = start, end, below
    new.blocks_key = mix(0 if below == NONE else pool[below].blocks_key, int64(start) << 16 | end)


@inlined
def _add_operations(scorer: Scorer, old: Record, option: Record, new: Record) -> float:
    covered, features, weights = scorer.covered, scorer.features, scorer.weights
    right = int64(old.gap)
    while old.bits >> right - old.gap:
        right += 1
    for position in range(max(right, option.end) + 1):
        covered[position] = not _is_open(old, position)
    score = 0.0
    for column in range(DISTANCE, DELETIONS + 1):
        score -= weights[column] * features[column]
    steps = scorer.steps[option.first_step : option.end_step]
    count, new.cursor = walk(steps, covered, int64(old.cursor), right, scorer.symbols, features)
    for column in range(DISTANCE, DELETIONS + 1):
        score += weights[column] * features[column]
    if new.gap == scorer.length:
        scorer.symbols[count] = EOS
        count += 1
    model = len(scorer.ngrams.automata) - 1
    log_prob, new.states[model] = score_symbols(scorer, int64(old.states[model]), count)
    return score + _add(scorer, int64(OPERATIONS), log_prob)
