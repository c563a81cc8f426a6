"""Under fairseq's commands, checking models before they are built and files before they load."""

import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from fairseq.tasks import TASK_REGISTRY
from omegaconf import DictConfig, OmegaConf

from fairseq_plugins.models.checkpoint import read_checkpoint
from fairseq_plugins.models.stored_config import (
    STOCK_LANGUAGE_MODELS,
    STOCK_MODELS,
    architecture_of,
    check_model_options,
    is_known,
    options_of,
)
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.model_files import CODEC_FILE

# Of the others, `ctc` evaluates an option, and `composite_loss` builds any criterion.
_CRITERIONS = (
    "adaptive_loss",
    "cross_entropy",
    "label_smoothed_cross_entropy",
    "label_smoothed_cross_entropy_with_alignment",
    "label_smoothed_cross_entropy_with_rdrop",
    "morph_cross_entropy",
    "morph_factored_cross_entropy",
)


def check_model(cfg: Any) -> None:
    """So that no training makes a checkpoint which would then be refused."""
    model = options_of(OmegaConf.to_container(cfg) if isinstance(cfg, DictConfig) else cfg)
    if not is_known(model):
        raise InputError(
            f"morphmt opens no checkpoint of the architecture {architecture_of(model)}, so it "
            f"trains none; of fairseq's own models it takes {', '.join(STOCK_MODELS)}"
        )
    check_model_options(model)


def choose_check(task: Any, overrides: Mapping[str, Any]) -> Callable[[Path], object] | None:
    """For the files that fairseq is about to load; none if the caller works with another task.

    Without a `task`, fairseq builds that which a file names, and `overrides` show who is calling.
    """
    if task is not None:
        return read_checkpoint if _is_ours(type(task)) else None
    # fairseq-validate gives all of its flags, and cannot do without --task.
    if "task" in overrides:
        return _check_for_validation if overrides["task"] in _own_tasks() else None
    # For --lm-path, fairseq-generate gives its data.
    return _check_for_fusion if _is_prepared(str(overrides.get("data"))) else None


def _check_for_validation(path: Path) -> None:
    cfg = read_checkpoint(path)["cfg"]
    _check_name(path, cfg, "task", _own_tasks())
    _check_name(path, cfg, "criterion", _CRITERIONS)


def _check_for_fusion(path: Path) -> None:
    cfg = read_checkpoint(path, STOCK_LANGUAGE_MODELS)["cfg"]
    _check_name(path, cfg, "task", ["language_modeling"])


def _check_name(path: Path, cfg: dict[str, Any], kind: str, known: Collection[str]) -> None:
    options = options_of(cfg.get(kind))
    # Which of the two keys fairseq reads depends on how the options are stored.
    for name in [options[key] for key in ("_name", kind) if key in options] or [None]:
        if name not in known:
            raise InputError(f"{path}: its {kind} is {name!r}, and not one of {', '.join(known)}")


def _is_ours(task_class: type) -> bool:
    return any(base.__module__.startswith(f"{__package__}.") for base in task_class.__mro__)


def _own_tasks() -> list[str]:
    return [name for name, task_class in TASK_REGISTRY.items() if _is_ours(task_class)]


def _is_prepared(data: str) -> bool:
    folders = (data, *data.split(os.pathsep))
    # Unlike Path's test, this one takes a list of shards that is too long for a path.
    return any(os.path.isfile(Path(folder, CODEC_FILE)) for folder in folders)  # noqa: PTH113
