"""Tiny prepared data, and training in processes that are cheap to start."""

import errno
import multiprocessing
import os
import resource
import signal
import sys
from itertools import count
from multiprocessing import forkserver
from pathlib import Path

import pytest
import torch

from fairseq_plugins.tasks.preparing import TextOptions, prepare
from fairseq_plugins.text.files import write_lines
from neural_helpers import random_lines

# What the first release wrote from twelve toy sentences. `unfinished` is one epoch on `plain`.
RELEASED = Path(__file__).parent / "tasks" / "released"
SMALL = ["--embed-dim", "8", "--hidden-dim", "8", "--batch-size", "16"]
LENGTHS = [1 + index % 5 for index in range(43)]


def copy_task(folder, words="a b c d e f g h", train_lengths=LENGTHS):
    for split, lengths in (("train", train_lengths), ("valid", LENGTHS)):
        for lang in ("en", "cs"):
            write_lines(folder / f"{split}.{lang}", random_lines(lengths, words, seed=split))
    prepare(folder, "en", "cs", folder / "bin", TextOptions("none", "none"))
    return folder / "bin"


def last(folder):
    return torch.load(folder / "checkpoint_last.pt")


def updates(folder):
    return last(folder)["optimizer_history"][-1]["num_updates"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def forked(*jobs):
    """Run each in a copy of this process, all at once, and give their exit codes."""
    return _exit_codes("fork", jobs)


def forked_for_training(*jobs):
    """The same in copies of a process that sees no GPU, so the jobs must be picklable.

    Where there is a GPU, autograd refuses to run in a copy of a process that has used it.
    """
    forkserver.set_forkserver_preload(["fairseq_plugins.tasks.training", "pytest"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        forkserver.ensure_running()
    return _exit_codes("forkserver", jobs)


def _run(job):
    torch.set_num_threads(1)  # OpenMP's threads do not survive a fork.
    job()


def _exit_codes(method, jobs):
    children = [multiprocessing.get_context(method).Process(target=_run, args=[j]) for j in jobs]
    try:
        for child in children:
            child.start()
        for child in children:
            child.join(300)
    finally:
        for child in children:
            child.kill()
    return [child.exitcode for child in children]


def doomed(step, folder, job):
    """Kill this process just before `job`'s `step`th opening or moving of a file in `folder`."""
    steps = count(1)

    def watch(event, details):
        is_step = event in ("open", "os.rename") and str(details[0]).startswith(str(folder))
        if is_step and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    job()


def starved(room, named, job):
    """Leave this process `room` bytes for each file; `job` must fail and name the file."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    with pytest.raises(OSError) as caught:
        job()
    assert caught.value.errno == errno.EFBIG and named in caught.value.filename
