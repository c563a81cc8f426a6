"""The sum of a factored model's two cross-entropies, with each of them in the log."""

import math
from collections.abc import Sequence
from typing import Any

from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import (
    LabelSmoothedCrossEntropyCriterionConfig,
)
from fairseq.logging import metrics
from torch import Tensor

from fairseq_plugins.criterions.smoothed_cross_entropy import SmoothedCrossEntropy
from fairseq_plugins.text.errors import InputError

FACTORED_CRITERION = "morph_factored_cross_entropy"
_FACTOR_LOSSES = ("word_loss", "tag_loss")


@register_criterion(FACTORED_CRITERION, dataclass=LabelSmoothedCrossEntropyCriterionConfig)
class FactoredCrossEntropy(SmoothedCrossEntropy):
    def nll_log(self, nlls: Sequence[Tensor]) -> dict[str, Any]:
        if len(nlls) != len(_FACTOR_LOSSES):
            raise InputError(f"--criterion {FACTORED_CRITERION} needs a factored architecture")
        return super().nll_log(nlls) | dict(zip(_FACTOR_LOSSES, nlls, strict=True))

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        """In bits for each token, so that the two add up to `nll_loss`."""
        super().reduce_metrics(logging_outputs)
        tokens = sum(log.get("ntokens", 0) for log in logging_outputs)
        for name in _FACTOR_LOSSES:
            if losses := [log[name] for log in logging_outputs if name in log]:
                metrics.log_scalar(name, sum(losses) / tokens / math.log(2), tokens, round=3)
