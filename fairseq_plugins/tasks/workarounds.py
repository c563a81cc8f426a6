"""The few places where the plugin reaches inside fairseq."""

import argparse
import shutil
import sys
from functools import wraps
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq.file_io import PathManager

_stock_copy = PathManager.copy


def install() -> None:
    # fairseq stores options in Namespaces, which torch.load refuses unless they are allowed.
    torch.serialization.add_safe_globals([argparse.Namespace])
    # fairseq writes one checkpoint atomically, then plainly copies it over the best and the last.
    PathManager.copy = staticmethod(_copy_atomically)


def _copy_atomically(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
    if not (overwrite and PathManager.supports_rename(dst_path)):
        return _stock_copy(src_path, dst_path, overwrite)
    # A fixed name, so that the next save clears away what a kill left behind.
    Path(shutil.copyfile(src_path, f"{dst_path}.tmp")).replace(dst_path)
    return True


def take_over_unk_replacement(parser: argparse.ArgumentParser) -> None:
    """fairseq's own --replace-unk crashes, so make it another name for --unk-dictionary."""
    parser.add_argument_group(conflict_handler="resolve").add_argument(
        "--replace-unk",
        dest="unk_dictionary",
        nargs="?",
        const="",
        default=argparse.SUPPRESS,
        help="as --unk-dictionary; unknown words are replaced without it too",
    )


def _training_command() -> Any:
    """fairseq-train's module, if this process is training."""
    modules = (sys.modules.get(name) for name in ("__main__", "fairseq_cli.train"))
    return next((module for module in modules if hasattr(module, "should_stop_early")), None)


def _early_stopping() -> Any:
    """The function whose attributes hold the patience counter."""
    return getattr(_training_command(), "should_stop_early", None)


def allow_stopping_at_score() -> None:
    """fairseq stops early only for lack of patience; make it obey the task's `stop_at_score`."""
    stock = _early_stopping()
    if stock is None or stock.__code__.co_filename == __file__:
        return

    @wraps(stock)
    def should_stop_early(cfg: Any, score: float | None) -> bool:
        goal = getattr(cfg.task, "stop_at_score", 0)
        sign = 1 if cfg.checkpoint.maximize_best_checkpoint_metric else -1
        return stock(cfg, score) or bool(goal and score is not None and sign * (score - goal) >= 0)

    _training_command().should_stop_early = should_stop_early


def patience_state() -> dict[str, float]:
    stopper = _early_stopping()
    if not hasattr(stopper, "best"):
        return {}
    return {"best": float(stopper.best), "num_runs": stopper.num_runs}


def restore_patience(state: dict[str, float]) -> None:
    # fairseq restores its best score unless told to reset; patience follows that choice.
    if hasattr(checkpoint_utils.save_checkpoint, "best") and (stopper := _early_stopping()):
        vars(stopper).update(state)


def forget_earlier_training() -> None:
    """fairseq keeps best scores on its functions, where a second training would find them."""
    vars(checkpoint_utils.save_checkpoint).clear()
    vars(_early_stopping()).clear()
