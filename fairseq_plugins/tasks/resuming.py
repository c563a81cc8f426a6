"""Taking up a training: which checkpoint to load, and whether anything is left to do."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fairseq.trainer import Trainer

from fairseq_plugins.models.checkpoint import read_checkpoint
from fairseq_plugins.tasks import workarounds
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.model_files import find_checkpoint

logger = logging.getLogger(__name__)

# The starts of fairseq's messages that name no file.
_OTHER_SETTINGS = ("Criterion does not match", "Optimizer does not match")


def resume(trainer: Trainer, load: Callable[[], tuple[Any, Any]]) -> tuple[Any, Any]:
    """`load` is fairseq's loading, which gives the checkpoint's extra state and the batches."""
    path = _choose_checkpoint(trainer.cfg.checkpoint, trainer.checkpoint_suffix)
    if path.exists():
        read_checkpoint(path)  # Refuses a damaged or unsafe one by name.
    try:
        state, batches = load()
    except Exception as error:
        # The trainer wraps whatever goes wrong while it loads weights.
        if isinstance(error.__context__, InputError) and not isinstance(error, InputError):
            raise InputError(f"{path}: {error.__context__}") from None
        if str(error).startswith(_OTHER_SETTINGS):
            raise InputError(f"{path}: {error}") from error
        raise
    if reason := _reason_to_stop(trainer, batches.next_epoch_idx):
        if trainer.is_data_parallel_master:
            logger.info("%s is already trained: it has reached %s", path.parent, reason)
        workarounds.skip_training(trainer.cfg)
    return state, batches


def _choose_checkpoint(options: Any, suffix: str) -> Path:
    """The file that fairseq will load, if it exists."""
    if options.restore_file != "checkpoint_last.pt":
        return Path(options.restore_file.replace(".pt", f"{suffix}.pt"))
    last, best = (
        Path(options.save_dir, f"checkpoint_{own}{suffix}.pt") for own in ("last", "best")
    )
    if last.exists():
        return last
    if options.finetune_from_model:
        # fairseq would pass over a folder, and train from random weights.
        options.finetune_from_model = str(find_checkpoint(options.finetune_from_model))
    donor = Path(options.finetune_from_model or last)
    if best.exists() and best.resolve() != donor.resolve():
        options.continue_once = str(best)  # Or a first epoch would be saved over it.
    return Path(options.continue_once or donor)


def _reason_to_stop(trainer: Trainer, epoch: int) -> str | None:
    """fairseq looks at most of its limits only after an update, and then saves."""
    cfg, updates = trainer.cfg, trainer.get_num_updates()
    limits = cfg.optimization
    reached = {
        "--max-epoch": 0 < limits.max_epoch < epoch,
        "--max-update": 0 < limits.max_update <= updates,
        "--stop-time-hours": 0 < limits.stop_time_hours < trainer.cumulative_training_time() / 3600,
        "--patience": 0
        < cfg.checkpoint.patience
        <= workarounds.patience_state().get("num_runs", 0),
        "--stop-at-score": workarounds.reaches_goal(cfg, workarounds.best_score()),
    }
    return next((flag for flag, done in reached.items() if done and updates), None)
