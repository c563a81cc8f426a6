"""The few places where the plugin reaches inside fairseq."""

import argparse
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from itertools import product
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils, distributed_utils
from fairseq.dataclass import utils as config_utils
from fairseq.file_io import PathManager
from fairseq.trainer import Trainer

from fairseq_plugins.models.stored_config import WITHOUT_FILES
from fairseq_plugins.tasks.checkpoint_checks import choose_check
from fairseq_plugins.text.files import replacing

_stock_copy = PathManager.copy
_stock_save = checkpoint_utils.torch_persistent_save
_stock_load = checkpoint_utils.load_checkpoint
_stock_load_models = checkpoint_utils.load_model_ensemble_and_task
_stock_clip = Trainer.clip_grad_norm


def install() -> None:
    _allow_namespaces()
    # fairseq writes one checkpoint atomically, then plainly copies it over the best and the last.
    PathManager.copy = staticmethod(_copy_atomically)
    # After a failed write it appends another try to the same file, and may take that for good.
    checkpoint_utils.torch_persistent_save = _save_atomically
    checkpoint_utils.load_checkpoint = _load_through_task
    # It builds whatever a checkpoint names, and evaluates some of the stored options.
    checkpoint_utils.load_model_ensemble_and_task = _load_checked_models
    # It sends a checkpoint to the other workers in a form that torch.load now refuses.
    distributed_utils._broadcast_object_slow = _broadcast_object
    # Under `fairseq-train --cpu` it moves the gradient's norm to a GPU, if there is one, and fails.
    Trainer.clip_grad_norm = _clip_on_own_device


def _allow_namespaces() -> None:
    """fairseq stores options in them, and torch.load refuses them unless they are allowed."""
    torch.serialization.add_safe_globals([argparse.Namespace])


def _copy_atomically(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
    if not (overwrite and PathManager.supports_rename(dst_path)):
        return _stock_copy(src_path, dst_path, overwrite)
    with replacing(dst_path) as draft:
        shutil.copyfile(src_path, draft)
    return True


def _save_atomically(state: Any, filename: str, async_write: bool = False) -> None:
    if async_write or not PathManager.supports_rename(filename):
        return _stock_save(state, filename, async_write)
    with replacing(filename) as draft, draft.open("wb") as stream:
        try:
            return torch.save(state, stream)
        except RuntimeError as error:  # How PyTorch reports a full disk.
            raise error.__context__ or error from None


def _load_through_task(options: Any, trainer: Any, **iteration: Any) -> Any:
    def load() -> Any:
        _allow_namespaces()  # Our own reading of a checkpoint withdraws that when it ends.
        state, batches = _stock_load(options, trainer, **iteration)
        own = (state or {}).get(type(trainer.task).__name__)
        if own and not options.reset_dataloader:
            trainer.task.set_checkpoint_dict(own)
        return state, batches

    return trainer.task.resume(trainer, load) if hasattr(trainer.task, "resume") else load()


def _load_checked_models(
    filenames: Sequence[str],
    arg_overrides: dict[str, Any] | None = None,
    task: Any = None,
    strict: bool = True,
    suffix: str = "",
    num_shards: int = 1,
    state: Any = None,
) -> Any:
    if state is None and (check := choose_check(task, arg_overrides or {})):
        for name, shard in product(filenames, range(num_shards)):
            # fairseq may read another file than the one named, such as a shard beside it.
            own = checkpoint_utils.get_maybe_sharded_checkpoint_filename(
                name, suffix, shard, num_shards
            )
            check(Path(PathManager.get_local_path(own)))
        arg_overrides = WITHOUT_FILES | (arg_overrides or {})
    _allow_namespaces()
    return _stock_load_models(filenames, arg_overrides, task, strict, suffix, num_shards, state)


def _broadcast_object(sent: Any, src_rank: int, group: Any, dist_device: torch.device) -> Any:
    parcel = [sent]
    torch.distributed.broadcast_object_list(parcel, src_rank, group, dist_device)
    return parcel[0]


@contextmanager
def hiding_gpus(hide: bool) -> Iterator[None]:
    """Despite --cpu, fairseq uses a GPU if there is one: to seed, load batches and meet workers."""
    is_available = torch.cuda.is_available
    if hide:
        torch.cuda.is_available = lambda: False
    try:
        yield
    finally:
        torch.cuda.is_available = is_available


def _clip_on_own_device(trainer: Trainer, clip_norm: float) -> torch.Tensor:
    with hiding_gpus(not trainer.cuda):
        return _stock_clip(trainer, clip_norm)


def make_config(args: argparse.Namespace) -> Any:
    """fairseq has Hydra parse each of some 300 options, which takes a second. Skip the defaults."""
    all_overrides = config_utils._override_attr

    def changes(node: str, config_class: type, args: argparse.Namespace) -> list[str]:
        defaults = set(all_overrides(node, config_class, argparse.Namespace()))
        return [own for own in all_overrides(node, config_class, args) if own not in defaults]

    config_utils._override_attr = changes
    try:
        return config_utils.convert_namespace_to_omegaconf(args)
    finally:
        config_utils._override_attr = all_overrides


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


def reaches_goal(cfg: Any, score: float | None) -> bool:
    goal = getattr(cfg.task, "stop_at_score", 0)
    sign = 1 if cfg.checkpoint.maximize_best_checkpoint_metric else -1
    return bool(goal and score is not None and sign * (score - goal) >= 0)


def allow_stopping_at_score() -> None:
    """fairseq stops early only for lack of patience; make it obey the task's `stop_at_score`."""
    stock = _early_stopping()
    if stock is None or stock.__code__.co_filename == __file__:
        return

    @wraps(stock)
    def should_stop_early(cfg: Any, score: float | None) -> bool:
        return stock(cfg, score) or reaches_goal(cfg, score)

    _training_command().should_stop_early = should_stop_early


def skip_training(cfg: Any) -> None:
    """fairseq-train reads this limit once it has loaded the checkpoint."""
    cfg.optimization.max_epoch = -1


def best_score() -> float | None:
    return getattr(checkpoint_utils.save_checkpoint, "best", None)


def patience_state() -> dict[str, float]:
    stopper = _early_stopping()
    if not hasattr(stopper, "best"):
        return {}
    return {"best": float(stopper.best), "num_runs": stopper.num_runs}


def restore_patience(state: dict[str, float]) -> None:
    # fairseq restores its best score unless told to reset; patience follows that choice.
    if best_score() is not None and (stopper := _early_stopping()):
        vars(stopper).update(state)


def forget_earlier_training() -> None:
    """fairseq keeps best scores and workers on its functions, where a new training finds them."""
    vars(checkpoint_utils.save_checkpoint).clear()
    vars(distributed_utils.get_global_group).clear()
    vars(_early_stopping()).clear()
