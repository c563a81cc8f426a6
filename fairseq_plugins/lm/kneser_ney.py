"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), as lmplz does it."""

from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from fairseq_plugins.lm.model import LOG_ZERO, NgramModel
from fairseq_plugins.lm.settings import FALLBACK_DISCOUNTS, check_order, warn_of_fallback
from fairseq_plugins.lm.words import BOS, EOS, SYMBOLS, escape
from fairseq_plugins.text.errors import InputError

MAX_TOKENS = 300_000_000  # Rows are numbered in 32 bits.


class _Ngrams(NamedTuple):
    """The n-grams of one order. `context` and `suffix` index those of the order below."""

    word: np.ndarray
    context: np.ndarray
    suffix: np.ndarray
    seen: np.ndarray  # The raw count.


class _Numbering(dict[str, int]):
    """Word ids in order of appearance. Each distinct word is escaped only once."""

    def __init__(self) -> None:
        self.vocabulary = {symbol: number for number, symbol in enumerate(SYMBOLS)}

    def __missing__(self, word: str) -> int:
        self[word] = number = self.vocabulary.setdefault(escape(word), len(self.vocabulary))
        return number


def estimate(sentences: Iterable[Sequence[str]], order: int = 3) -> NgramModel:
    """Estimate a model from sentences of words, warning if they are too few for the discounts."""
    check_order(order)
    vocabulary, text = _number_words(sentences)
    orders = _count(text, len(vocabulary), order)
    adjusted = _adjusted_counts(orders)
    discounts = [_discounts(tally) for tally in _tallies(orders, adjusted)]
    warn_of_fallback([n for n, found in enumerate(discounts, 1) if found is None])

    probabilities, backoffs = [], []
    lower = np.array([1 / (len(vocabulary) - 1)])  # <s> is never predicted.
    for ngrams, counts, discount in zip(orders, adjusted, discounts, strict=True):
        amounts = np.array([0, *(discount or FALLBACK_DISCOUNTS)])
        lower, backoff = _interpolate(ngrams.context, ngrams.suffix, counts, amounts, lower)
        probabilities.append(_log10(lower))
        backoffs.append(_log10(backoff))
    probabilities[0][BOS] = 0

    bounds = np.cumsum([1, *(len(ngrams.word) for ngrams in orders)]).tolist()
    shifted = list(zip(orders, [0, *bounds], strict=False))
    root = np.zeros(1, np.int32)
    return NgramModel(
        vocabulary,
        bounds,
        word=np.concatenate([root, *(ngrams.word for ngrams in orders)]),
        context=np.concatenate([root, *(ngrams.context + shift for ngrams, shift in shifted)]),
        suffix=np.concatenate([root, *(ngrams.suffix + shift for ngrams, shift in shifted)]),
        log_prob=np.concatenate([np.zeros(1, np.float32), *probabilities]),
        backoff=np.concatenate([*backoffs, np.zeros_like(probabilities[-1])]),
    )


def _number_words(sentences: Iterable[Sequence[str]]) -> tuple[dict[str, int], np.ndarray]:
    numbering = _Numbering()
    number = numbering.__getitem__
    text = array("i")
    for sentence in sentences:
        text.fromlist([BOS, *map(number, sentence), EOS])
        if len(text) > MAX_TOKENS:
            raise InputError(f"more than {MAX_TOKENS:,} words; put lmplz on PATH for such a text")
    if not text:
        raise InputError("there is no text to train a language model on")
    return numbering.vocabulary, np.frombuffer(text, np.int32)


def _count(text: np.ndarray, vocabulary_size: int, order: int) -> list[_Ngrams]:
    empty = np.zeros(vocabulary_size, np.int32)
    counts = np.bincount(text, minlength=vocabulary_size).astype(np.int32)
    orders = [_Ngrams(np.arange(vocabulary_size, dtype=np.int32), empty, empty, counts)]
    ending_at, places = text, np.arange(len(text), dtype=np.int32)
    found = text
    for _ in range(order - 1):
        places, found, ending_at, *ngrams = _extend(
            text, places, found, ending_at, orders[-1].seen, vocabulary_size
        )
        orders.append(_Ngrams(*ngrams))
    return orders


@njit(cache=True)
def _extend(
    text: np.ndarray,
    places: np.ndarray,
    found: np.ndarray,
    ending_at: np.ndarray,
    counts: np.ndarray,
    vocabulary_size: int,
) -> tuple[np.ndarray, ...]:
    """Count the n-grams of the next order in linear time, without hashing.

    N-gram `found[i]` ends at `places[i]` of the text; `ending_at` is the same map by place.
    Visiting all places of one n-gram together, a table by word tells new extensions from old.
    """
    cursor = np.cumsum(counts) - counts
    grouped = np.empty_like(places)
    for index, ngram in enumerate(found):
        grouped[cursor[ngram]] = places[index]
        cursor[ngram] += 1
    word, context, suffix = np.empty_like(places), np.empty_like(places), np.empty_like(places)
    count, new_found = np.zeros_like(places), np.empty_like(places)
    new_ending_at = np.empty_like(text)
    latest_with_word = np.full(vocabulary_size, -1, np.int32)
    size = kept = start = 0
    for ngram, end in enumerate(cursor):
        first_extension = size
        for index in range(start, end):
            if text[grouped[index]] == EOS:
                break
            place = grouped[index] + 1
            if latest_with_word[text[place]] < first_extension:
                latest_with_word[text[place]] = size
                word[size], context[size], suffix[size] = text[place], ngram, ending_at[place]
                size += 1
            extension = latest_with_word[text[place]]
            count[extension] += 1
            grouped[kept], new_found[kept], new_ending_at[place] = place, extension, extension
            kept += 1
        start = end
    ngrams = word[:size], context[:size], suffix[:size], count[:size]
    return (grouped[:kept], new_found[:kept], new_ending_at) + ngrams


def _adjusted_counts(orders: list[_Ngrams]) -> list[np.ndarray]:
    """The number of distinct words before an n-gram; its raw count where none can be seen."""
    adjusted = []
    for ngrams, longer in zip(orders, orders[1:], strict=False):
        preceded = np.bincount(longer.suffix, minlength=len(ngrams.word)).astype(np.int32)
        adjusted.append(np.where(preceded > 0, preceded, ngrams.seen))
    adjusted[0][BOS] = 0
    return [*adjusted, orders[-1].seen]


def _tallies(orders: list[_Ngrams], adjusted: list[np.ndarray]) -> list[np.ndarray]:
    """Per order, how many n-grams have each adjusted count up to 4."""
    tallies = [np.bincount(np.minimum(counts, 5), minlength=6) for counts in adjusted]
    # lmplz tallies the last n-gram of each lower order, in its own sorting, by its raw count.
    # On a small text that moves the discounts, so do the same to get the same model.
    last, first_words = 0, orders[0].word
    for n, (ngrams, counts) in enumerate(zip(orders[:-1], adjusted, strict=False)):
        if n:
            first_words = first_words[ngrams.context]
        rows = np.flatnonzero(ngrams.suffix == last)
        if not len(rows):
            break
        last = rows[first_words[rows].argmax()]
        tallies[n][min(counts[last], 5)] -= 1
        tallies[n][min(ngrams.seen[last], 5)] += 1
    return tallies


def _discounts(tally: np.ndarray) -> list[float] | None:
    """For counts of 1, 2 and more, or None if the tally admits none."""
    if not tally[1:4].all():
        return None
    # In lmplz's precision, so that a discount on the edge falls on the same side.
    having, count = tally.astype(np.float32), np.arange(1, 4, dtype=np.float32)
    y = having[1] / np.float32(tally[1] + 2 * tally[2])
    discounts = count - (count + 1) * y * having[2:5] / having[1:4]
    return discounts.tolist() if (discounts >= 0).all() else None


@njit(cache=True, error_model="numpy")
def _interpolate(
    context: np.ndarray,
    suffix: np.ndarray,
    counts: np.ndarray,
    discounts: np.ndarray,
    lower: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities of one order, and the back-off weights of the order below."""
    probabilities, backoffs = np.empty(len(context)), np.ones(len(lower))
    start = 0
    while start < len(context):
        end, total, freed = start, 0.0, 0.0
        while end < len(context) and context[end] == context[start]:
            total += counts[end]
            freed += discounts[min(counts[end], 3)]
            end += 1
        backoffs[context[start]] = freed / total
        for row in range(start, end):
            kept = counts[row] - discounts[min(counts[row], 3)]
            probabilities[row] = (kept + freed * lower[suffix[row]]) / total
        start = end
    return probabilities, backoffs


def _log10(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.clip(np.log10(values, dtype=np.float32), LOG_ZERO, 0)
