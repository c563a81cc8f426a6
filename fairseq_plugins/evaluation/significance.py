"""The paired bootstrap (Koehn 2004), with sacrebleu's p-value."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairseq_plugins.evaluation.measurement import Measurement
from fairseq_plugins.text.errors import InputError

logger = logging.getLogger(__name__)

DEFAULT_SAMPLES = 1000
DEFAULT_SEED = 12345  # sacrebleu's, so that both draw the same samples
MAX_SAMPLES = 100_000
SIGNIFICANCE_LEVEL = 0.05
FEW_SENTENCES = 30
DRAWS_AT_ONCE = 1 << 20
TIE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Bootstrap:
    scores: np.ndarray  # [systems]
    resampled: np.ndarray  # [systems, samples]

    def intervals(self) -> np.ndarray:
        """[systems, 2] the ends of each score's 95% confidence interval."""
        samples = self.resampled.shape[1]
        tail = samples // 40
        return np.sort(self.resampled, axis=1)[:, [tail, samples - 1 - tail]]

    def p_values(self, baseline: int = 0) -> np.ndarray:
        """For each system, how often chance alone puts it so far from the baseline.

        Ties count as at least as extreme, so that identical systems get 1.
        """
        observed = np.abs(self.scores - self.scores[baseline])
        differences = np.abs(self.resampled - self.resampled[baseline])
        by_chance = differences - differences.mean(axis=1, keepdims=True)
        extreme = np.count_nonzero(by_chance >= observed[:, None] - TIE_TOLERANCE, axis=1)
        return (extreme + 1) / (self.resampled.shape[1] + 1)


def paired_bootstrap(
    measurements: Sequence[Measurement], samples: int = DEFAULT_SAMPLES, seed: int = DEFAULT_SEED
) -> list[Bootstrap]:
    """Score every system by every metric on the same resamplings of the test set."""
    if not 1 <= samples <= MAX_SAMPLES or seed < 0:
        raise InputError(f"give from 1 to {MAX_SAMPLES:,} samples, and a seed of 0 or more")
    sentences = measurements[0].statistics.shape[1]
    if sentences < FEW_SENTENCES:
        logger.warning("warning: p-values from only %d sentences mean little", sentences)
    random = np.random.default_rng(seed)
    block = max(1, DRAWS_AT_ONCE // sentences)
    blocks = []
    for start in range(0, samples, block):
        draws = random.integers(sentences, size=(min(block, samples - start), sentences))
        times_drawn = np.array([np.bincount(row, minlength=sentences) for row in draws], float)
        blocks.append([each.score(times_drawn @ each.statistics) for each in measurements])
    resampled = np.concatenate(blocks, axis=-1)
    return [
        Bootstrap(each.scores, rows) for each, rows in zip(measurements, resampled, strict=True)
    ]
