"""BLEU (Papineni et al. 2002), with sacrebleu's default settings."""

import re
from collections.abc import Sequence

import numpy as np

from fairseq_plugins.evaluation.base import Metric, References, ratio
from fairseq_plugins.evaluation.ngrams import AllPairs, Comparison, Sequences, compare_in_batches

ORDERS = 4
CHARACTERS_PER_TOKEN = 5
_ENTITIES = {"&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
_STOPS_BEFORE_DIGIT = re.compile(r"[.,](?<![.,]{2})[.,]*(?=[0-9])")
# ASCII punctuation but the apostrophe; a hyphen only after a digit; no stop or comma before one.
_SEPARATE = re.compile(r"([!-&(-/:-@\[-`{-~](?<![^0-9]-)(?<![.,](?=[0-9])))")


def tokenize_13a(text: str) -> list[str]:
    """The tokens of mteval-v13a, on which WMT's BLEU is counted."""
    text = text.rstrip().replace("<skipped>", "").replace("-\n", "")
    if "&" in text:
        for entity, character in _ENTITIES.items():
            text = text.replace(entity, character)
    text = _STOPS_BEFORE_DIGIT.sub(_detach_from_digit, f" {text}")
    return " ".join(_SEPARATE.split(text)).split()


def _detach_from_digit(stops: re.Match[str]) -> str:
    # mteval takes stops two characters at a time, so parity decides whether the last comes off.
    after_digit = stops.string[stops.start() - 1] in "0123456789"
    return f"{stops[0]} " if (len(stops[0]) + after_digit) % 2 else stops[0]


class Bleu(Metric):
    """Statistics: hypothesis length, reference length, matches by order, n-grams by order."""

    name = "bleu"
    label = "BLEU"
    signature = "case:mixed|eff:no|tok:13a|smooth:exp"
    width = 2 + 2 * ORDERS

    def _statistics(self, hypotheses: Sequence[str], references: References) -> np.ndarray:
        return compare_in_batches(_count, hypotheses, references, CHARACTERS_PER_TOKEN)

    def score(self, totals: np.ndarray) -> np.ndarray:
        return _bleu(totals, effective_order=False)

    def sentence_scores(self, statistics: np.ndarray) -> np.ndarray:
        return _bleu(statistics, effective_order=True)

    def _pairwise(self, candidates: Sequence[str]) -> np.ndarray:
        return self.sentence_scores(_count(AllPairs(candidates)))


def _count(comparison: Comparison) -> np.ndarray:
    tokens = {text: tokenize_13a(text) for text in set(comparison.sentences)}
    words = Sequences.of_words([tokens[text] for text in comparison.sentences])
    length = words.lengths[comparison.hypotheses][..., None]
    shortest_first = np.sort(words.lengths[comparison.references], axis=-1)
    closest = np.abs(shortest_first - length).argmin(axis=-1, keepdims=True)
    parts = (
        length,
        np.take_along_axis(shortest_first, closest, axis=-1),
        comparison.matches(words, ORDERS),
        words.ngram_totals(ORDERS)[comparison.hypotheses],
    )
    return np.concatenate(parts, axis=-1)


def _bleu(statistics: np.ndarray, effective_order: bool) -> np.ndarray:
    """With `effective_order`, a hypothesis shorter than four words is judged on lower orders."""
    counts = np.ascontiguousarray(np.moveaxis(statistics, -1, 0))
    length, reference_length = counts[:2]
    matches, ngrams = counts[2 : 2 + ORDERS], counts[2 + ORDERS :]
    unmatched = matches <= 0
    if unmatched.any():  # The k-th order without a match gets 1 / 2^k of one.
        matches = np.where(unmatched, np.exp2(-unmatched.cumsum(axis=0)), matches)
    orders = np.count_nonzero(ngrams > 0, axis=0)
    log_precision = np.log(ratio(matches, ngrams, 1.0).prod(axis=0)) / np.maximum(orders, 1)
    log_brevity = np.minimum(0, 1 - ratio(reference_length, length))
    defined = ~unmatched[0] & (effective_order | (orders == ORDERS))
    return 100 * np.exp(log_precision + log_brevity) * defined
