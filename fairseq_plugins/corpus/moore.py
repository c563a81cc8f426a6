"""Moore's sentence aligner (2002): by lengths first, then by the words of the likely pairs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import parent_process
from typing import NamedTuple

import numpy as np

from fairseq_plugins.corpus.beads import (
    ONE_ONE,
    ONE_TWO,
    PAIRED_KINDS,
    STEPS,
    TWO_ONE,
    Band,
    bead_posteriors,
)
from fairseq_plugins.corpus.length_model import length_evidence
from fairseq_plugins.corpus.lexical_model import Text, number_texts, train_lexicon, word_evidence
from fairseq_plugins.text.errors import InputError

PRIORS = np.array([0.93, 0.02, 0.02, 0.01, 0.01, 0.01])
PRIOR_BEADS = 50  # The priors adapt to the text, as if they came from so many beads.
PRIOR_ITERATIONS = 3
FIRST_MARGIN = 16
MAX_NODES = 50_000_000  # Of about 50 bytes each.
PLAUSIBLE = 1e-5
SECOND_MARGIN = 2
ROUNDS = 2  # Each trains Model 1 on the pairs that the last one found.


class Bead(NamedTuple):
    source: range  # Of line indices.
    target: range
    probability: float


def find_beads(source: Sequence[str], target: Sequence[str], widen: bool = True) -> list[Bead]:
    """The 1-1, 2-1 and 1-2 beads that are likelier than not, in order. No two of them overlap.

    Without `widen`, no sentence is paired with one far from its own place.
    """
    if not source or not target:
        return []
    texts = number_texts(source, target)
    lengths = np.diff(texts[0].starts), np.diff(texts[1].starts)
    band, posteriors = _align_by_length(*lengths, widen)
    narrow = Band.around(*_plausible_columns(band, posteriors), SECOND_MARGIN, len(target))
    by_length, priors = length_evidence(narrow, *lengths), PRIORS
    for _ in range(ROUNDS):
        pairs = band.nodes(np.flatnonzero(posteriors[:, ONE_ONE] > 0.5))
        band, evidence = narrow, by_length + _by_words(narrow, texts, pairs)
        for _ in range(PRIOR_ITERATIONS):
            posteriors = bead_posteriors(band, evidence, np.log(priors))
            counts = posteriors.sum(axis=0, dtype=float) + PRIOR_BEADS * PRIORS
            priors = counts / counts.sum()
    nodes, kinds = np.nonzero(posteriors[:, :PAIRED_KINDS] > 0.5)
    fields = (*band.nodes(nodes), *STEPS[kinds].T, posteriors[nodes, kinds])
    return [
        Bead(range(i - sources, i), range(j - targets, j), probability)
        for i, j, sources, targets, probability in zip(*(f.tolist() for f in fields), strict=True)
    ]


def _align_by_length(
    source_lengths: np.ndarray, target_lengths: np.ndarray, widen: bool
) -> tuple[Band, np.ndarray]:
    """Search a band around the diagonal, twice as wide each time that paths reach its edge."""
    sources, targets = len(source_lengths), len(target_lengths)
    diagonal, margin = np.arange(sources + 1) * targets // sources, FIRST_MARGIN
    while True:
        band = Band.around(diagonal, diagonal, margin, targets)
        if band.size > MAX_NODES:
            raise InputError(
                f"cannot search {sources:,} lines for counterparts up to {margin:,} lines away; "
                "align the texts in parts, such as documents or chapters"
            )
        evidence = length_evidence(band, source_lengths, target_lengths)
        posteriors = bead_posteriors(band, evidence, np.log(PRIORS))
        first, last = _plausible_columns(band, posteriors)
        at_edge = (first == band.low) & (first > 0) | (last == band.high - 1) & (last < targets)
        if not (widen and at_edge[first <= last].any()):
            return band, posteriors
        margin *= 2


def _plausible_columns(band: Band, posteriors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's first and last; the first is the greater where the likely paths skip a row."""
    rows, columns = band.nodes(np.flatnonzero(posteriors.sum(axis=1) > PLAUSIBLE))
    first, last = np.full_like(band.low, band.high[-1]), np.zeros_like(band.low)
    first[0] = 0
    np.minimum.at(first, rows, columns)
    np.maximum.at(last, rows, columns)
    return first, last


def _by_words(band: Band, texts: Sequence[Text], pairs: Sequence[np.ndarray]) -> np.ndarray:
    """The mean evidence of Model 1 in both directions, trained on the beads ending at `pairs`."""

    def one_way(band: Band, given: int, explained: int) -> np.ndarray:
        partners = np.full(len(band.low) - 1, -1)
        partners[pairs[given] - 1] = pairs[explained] - 1
        lexicon = train_lexicon(texts[given], texts[explained], partners)
        return word_evidence(band, texts[given], texts[explained], lexicon)

    transposed = band.transposed()
    # Where this is one of several processes, the other cores are busy already.
    with ThreadPoolExecutor(1 if parent_process() else 2) as threads:
        forward, reverse = threads.map(one_way, (band, transposed), (0, 1), (1, 0))
    rows, columns = band.nodes(np.arange(band.size))
    return (forward + reverse[transposed.base[columns] + rows][:, [ONE_ONE, ONE_TWO, TWO_ONE]]) / 2
