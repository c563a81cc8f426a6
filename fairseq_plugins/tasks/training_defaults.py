"""The options of fairseq-train that suit each translation architecture."""

from typing import Any

from fairseq.models import ARCH_MODEL_NAME_REGISTRY

from fairseq_plugins.criterions.factored_cross_entropy import FACTORED_CRITERION

# Language models have these too.
BASIC_OPTIONS = {
    "optimizer": "fused_adamw",
    "lr_scheduler": "linear_decay",
    "clip_norm": 1.0,
    "no_epoch_checkpoints": True,
    "num_workers": 0,
    "required_batch_size_multiple": 1,
    "ignore_unused_valid_subsets": True,  # fairseq's look for them fails on a path with a colon.
}
_COMMON = BASIC_OPTIONS | {
    "criterion": "morph_cross_entropy",
    "label_smoothing": 0.1,
    # While the rate falls to zero, the last epochs differ by less than dev BLEU's noise.
    "best_checkpoint_metric": "loss",
    "eval_metrics": "bleu",
    "log_interval": 20,
    "copy_examples": "on",
}
_TINY = {"lr": [0.01], "warmup_updates": 30, "max_epoch": 6, "batch_size": 32}
_SMALL = {
    "lr": [0.004],
    "warmup_updates": 100,
    "weight_decay": 0.1,
    "max_epoch": 10,
    "batch_size": 64,
}
_LARGE = {
    "lr": [0.0005],
    "warmup_updates": 1000,
    "max_epoch": 20,
    "batch_size": 80,
    "save_interval_updates": 10_000,
    "keep_interval_updates": 1,
}
# The papers train at a constant rate, without smoothing, until the dev score stops improving.
_PAPER = _LARGE | {
    "lr": [0.0001],
    "lr_scheduler": "fixed",
    "warmup_updates": 0,
    "adam_betas": "(0.9, 0.999)",
    "label_smoothing": 0.0,
    "max_epoch": 0,
    "patience": 10,
    "best_checkpoint_metric": "bleu",
    "copy_examples": "off",
}
_LIMSI = _PAPER | {"lr": [0.0004], "patience": 30, "save_interval_updates": 20_000}
# GroundHog clips the gradient of the mean loss of a sentence.
_ADADELTA = {"optimizer": "adadelta", "lr": [1.0], "adadelta_rho": 0.95, "sentence_avg": True}
_PAPERS = {
    "abumatran": _PAPER | _ADADELTA,
    "cuni": _PAPER | {"batch_size": 10},
    "kit": _PAPER | {"lr": [0.0004]},
    "limsi": _LIMSI,
    "limsi_factored": _LIMSI,
    "uedin": _PAPER,
    "uva": _PAPER | {"lr": [0.001]},
}


def default_options(arch: str) -> dict[str, Any]:
    by_size = {"tiny": _TINY, "small": _SMALL}.get(arch.rpartition("_")[2], _LARGE)
    defaults = _COMMON | _PAPERS.get(arch, by_size)
    if ARCH_MODEL_NAME_REGISTRY.get(arch) == "factored":
        defaults["criterion"] = FACTORED_CRITERION
    return defaults
