"""How alike the systems' files are: near-copies, and files of another text."""

import logging
from collections.abc import Hashable, Sequence, Set
from itertools import chain, combinations, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from fairseq_plugins.combination.abstention import Reason, length
from fairseq_plugins.text.scripts import spaced_out

logger = logging.getLogger(__name__)

SAMPLE_SIZE = 400
# Independent systems share about half of their word pairs, which to this power is next to nothing.
DUPLICATE_POWER = 6
UNRELATED = 0.02
UNRELATED_SHARE = 0.15  # Of what the median system has in common with its nearest.
SHIFTED = 0.1  # The pairs that a shifted file shares with another, wherever they stand.
WINDOW = 20  # lines
ENOUGH_LINES = 3  # On fewer, any system may be the odd one out.

_SHIFT_SIGNS = (Reason.UNRELATED, Reason.TOO_LONG, Reason.CUT_OFF)


class Likeness(NamedTuple):
    copies: np.ndarray  # [systems] How often each is in the pool, counting near-copies.
    unrelated: np.ndarray  # [systems] Whether it agrees with no other, while others do agree.
    shifted: np.ndarray  # [systems] Whether that is because its lines are in other places.


def compare_systems(rows: Sequence[Sequence[str]], systems: Sequence[str]) -> Likeness:
    """By the pairs of words that they share. It warns of a file whose lines may be shifted."""
    sample = rows[:: len(rows) // SAMPLE_SIZE + 1]
    columns = [[spaced_out(row[s]).split() for row in sample] for s in range(len(systems))]
    likeness = _overlaps(
        [
            {hash((i, pair)) for i, words in enumerate(column) for pair in pairwise(["", *words])}
            for column in columns
        ]
    )
    nearest = np.sort(likeness)[:, -2]
    unrelated = nearest < max(UNRELATED, UNRELATED_SHARE * np.median(nearest))
    unrelated &= len(rows) >= ENOUGH_LINES
    for system in np.flatnonzero(unrelated).tolist():
        logger.warning(
            "warning: %s has almost nothing in common with the other systems; "
            "is it the same text, with its lines in the same order?",
            systems[system],
        )
    unrelated &= ~unrelated.all()
    shifted = unrelated.copy()
    if unrelated.any():
        anywhere = _overlaps([{*chain(*map(pairwise, column))} for column in columns])
        shifted &= np.sort(anywhere)[:, -2] > SHIFTED
    return Likeness((likeness**DUPLICATE_POWER).sum(axis=1), unrelated, shifted)


def warn_of_shifts(
    rows: Sequence[Sequence[str]],
    abstentions: Sequence[Sequence[Reason | None]],
    systems: Sequence[str],
    source: Sequence[str] | None,
) -> None:
    """Of a file that slips from some line on, and of a source that is a line off."""
    if len(rows) < 2 * WINDOW:
        return
    for system, reasons in zip(systems, zip(*abstentions, strict=True), strict=True):
        is_odd = np.array([reason in _SHIFT_SIGNS for reason in reasons])
        dense = np.flatnonzero(np.convolve(is_odd, np.ones(WINDOW), "valid") >= 0.7 * WINDOW)
        if len(dense) and not is_odd.all():
            first = dense[0] + is_odd[dense[0] :].argmax() + 1
            logger.warning(
                "warning: %s is unlike the others from line %d; is a line missing?", system, first
            )
    if source:
        ours = np.log1p([length(line) for line in source])
        theirs = np.log1p([median(map(length, row)) for row in rows])
        late, level, early = (np.std((np.roll(ours, shift) - theirs)[1:-1]) for shift in (-1, 0, 1))
        if min(late, early) < level / 2:
            logger.warning("warning: the source seems to be a line off from the translations")


def _overlaps(sets: Sequence[Set[Hashable]]) -> np.ndarray:
    overlaps = np.eye(len(sets))
    for (i, a), (j, b) in combinations(enumerate(sets), 2):
        overlaps[i, j] = overlaps[j, i] = (2 * len(a & b) + 1) / (len(a) + len(b) + 1)
    return overlaps
