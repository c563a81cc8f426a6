"""A checkpoint is the whole model: weights, architecture, vocabularies and text pipelines."""

import argparse
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from textwrap import shorten
from typing import Any, NamedTuple

import torch
from fairseq import models
from fairseq.models import BaseFairseqModel
from omegaconf import OmegaConf

from fairseq_plugins.models.codec import Codec
from fairseq_plugins.models.direction import set_direction
from fairseq_plugins.models.stored_config import (
    STOCK_MODELS,
    WITHOUT_FILES,
    check_config,
    options_of,
)
from fairseq_plugins.text.errors import InputError, blaming
from fairseq_plugins.text.files import replacing
from fairseq_plugins.text.model_files import (
    TASK_NAME,
    build_codec,
    find_checkpoint,
    foreign,
    read_codec,
)

_LONGEST_REASON = 200
# What fairseq and PyTorch raise over options and weights that are missing or of the wrong kind.
_MISFITS = (AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)


class LoadedModel(NamedTuple):
    path: Path
    model: BaseFairseqModel
    codec: Codec


def load_codec(model: str | Path) -> Codec:
    return read_codec(find_checkpoint(model), Codec.from_state)


def load_model(model: str | Path) -> LoadedModel:
    path = find_checkpoint(model)
    checkpoint = read_checkpoint(path)
    codec = build_codec(path, checkpoint["task_state"], Codec.from_state)
    cfg = checkpoint["cfg"]["model"]
    options = options_of(cfg)
    options |= {name: value for name, value in WITHOUT_FILES.items() if name in options}
    with fitting_weights(path):
        if isinstance(cfg, dict):
            cfg = OmegaConf.create(cfg)
        network = models.build_model(cfg, codec)
        codec.stamp(network)
        set_direction(network)
        network.load_state_dict(checkpoint["model"], model_cfg=cfg)
    return LoadedModel(path, network.eval().requires_grad_(False), codec)


@contextmanager
def fitting_weights(path: Path) -> Iterator[None]:
    """Around building a checkpoint's model and loading its weights."""
    try:
        with blaming(path):
            yield
    except InputError:
        raise
    except _MISFITS as error:
        raise InputError(
            f"{path}: its weights fit no architecture that this morphmt knows "
            f"({shorten(str(error), _LONGEST_REASON)})"
        ) from error


def save_model(path: str | Path, model: BaseFairseqModel, codec: Codec) -> None:
    """Write a conditional GRU that fairseq did not train, in the form that its commands load."""
    codec.stamp(model)
    checkpoint = {
        "args": None,
        "cfg": {"model": asdict(model.cfg) | {"_name": "cgru"}, "task": {"_name": TASK_NAME}},
        "model": model.state_dict(),
        "task_state": {"codec": codec.to_state()},
        "optimizer_history": [
            {"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": 0}
        ],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    write_checkpoint(path, checkpoint)


def write_checkpoint(path: str | Path, checkpoint: dict[str, Any]) -> None:
    # Given a path, PyTorch would hide that a disk is full.
    with replacing(path) as draft, draft.open("wb") as stream:
        torch.save(checkpoint, stream)


def read_checkpoint(path: Path, stock_models: Collection[str] = STOCK_MODELS) -> dict[str, Any]:
    """Of a translation model or a language model. One that could run code is refused."""
    path.open("rb").close()  # So that a missing or forbidden file is reported as such.
    try:
        # fairseq's older architectures and optimisers store their options in a Namespace.
        with torch.serialization.safe_globals([argparse.Namespace]):
            checkpoint = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except MemoryError:
        raise
    except Exception as error:  # Which one depends on where the damage lies.
        raise foreign(path) from error
    if not (type(checkpoint) is dict and {"model", "cfg", "task_state"} <= checkpoint.keys()):
        raise foreign(path)
    # fairseq prefers `args` to `cfg`, though it has not written any since before morphmt.
    if checkpoint.get("args") is not None or type(checkpoint["cfg"]) is not dict:
        raise InputError(f"{path}: its options are in fairseq's old form, which is not opened")
    try:
        with blaming(path):
            check_config(checkpoint["cfg"], stock_models)
    except RecursionError as error:  # A pickle may hold a list that holds itself.
        raise foreign(path) from error
    return checkpoint
