"""How far to trust each system before any tuning: shares that sum to 1."""

from collections.abc import Sequence

import numpy as np

from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.evaluation.metrics import AnyScript, References, make_metric
from fairseq_plugins.text.errors import InputError

BLEU_PER_E_FOLD = 5.0
HALF_BELIEF_SENTENCES = 30  # Scores on so few sentences are half noise.
MIN_SHARE = 1e-4


def trust_as_given(pool: Pool, weights: Sequence[float]) -> np.ndarray:
    if len(weights) != len(pool.systems):
        raise InputError(f"there are {len(weights)} weights for {len(pool.systems)} systems")
    if not (np.isfinite(weights).all() and min(weights) >= 0 and max(weights) > 0):
        raise InputError("system weights must be finite, not negative, and not all zero")
    return _shares(np.array(weights, dtype=float))


def trust_equally(pool: Pool) -> np.ndarray:
    """Equal shares, except that near-duplicates split one between them.

    A system that agrees with no other, where others do agree, has next to none.
    """
    return _shares(~pool.likeness.unrelated / pool.likeness.copies)


def trust_by_score(pool: Pool, references: References) -> np.ndarray:
    bleu = AnyScript(make_metric("bleu"))
    outputs = zip(*pool.lines, strict=True)
    scores = np.array([bleu.corpus_score(lines, references) for lines in outputs])
    belief = len(references) / (len(references) + HALF_BELIEF_SENTENCES)
    return _shares(np.exp(belief * scores / BLEU_PER_E_FOLD) / pool.likeness.copies)


def _shares(weights: np.ndarray) -> np.ndarray:
    shares = np.maximum(weights / weights.max(), MIN_SHARE)
    return shares / shares.sum()
