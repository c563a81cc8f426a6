"""How far to trust each system before any tuning: shares that sum to 1."""

from collections.abc import Sequence

import numpy as np

from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.evaluation.metrics import References, make_metric
from fairseq_plugins.text.errors import InputError

BLEU_PER_E_FOLD = 5.0
MIN_SHARE = 1e-4
SAMPLE_SIZE = 500


def normalize_trust(weights: Sequence[float] | np.ndarray) -> np.ndarray:
    shares = np.array(weights, dtype=float)
    if not (np.isfinite(shares).all() and shares.min() >= 0 and shares.max() > 0):
        raise InputError("system weights must be finite, not negative, and not all zero")
    shares = np.maximum(shares / shares.max(), MIN_SHARE)
    return shares / shares.sum()


def trust_by_score(pool: Pool, references: References) -> np.ndarray:
    bleu = make_metric("bleu")
    scores = np.array(
        [bleu.corpus_score(lines, references) for lines in zip(*pool.lines, strict=True)]
    )
    return normalize_trust(np.exp(scores / BLEU_PER_E_FOLD))


def untuned_trust(pool: Pool, system_weights: Sequence[float] | None) -> np.ndarray:
    if system_weights is None:
        return normalize_trust(np.ones(len(pool.systems)))
    if len(system_weights) != len(pool.systems):
        raise InputError(f"there are {len(system_weights)} weights for {len(pool.systems)} systems")
    return normalize_trust(system_weights)
