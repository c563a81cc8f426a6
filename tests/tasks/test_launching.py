"""Several workers, over gloo on the loopback address."""

import os
import socket
import sys
from argparse import Namespace
from functools import partial

import pytest
import torch
from fairseq_cli import train as fairseq_train

from fairseq_plugins import USER_DIR
from fairseq_plugins.tasks.launching import Place, choose_devices, launcher_place
from fairseq_plugins.tasks.training import train
from fairseq_plugins.text.errors import InputError
from launching_helpers import CASES, run_all_cases, run_case, srun_variables
from training_helpers import SMALL, forked_for_training, last, updates


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def trained_by_two(copy_data, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("two"), free_port()
    workers = (partial(run_all_cases, rank, copy_data, folder, port) for rank in (0, 1))
    assert forked_for_training(*workers) == [0, 0]
    return folder


@pytest.fixture
def untouchable_gpu(monkeypatch):
    def refuse():
        raise AssertionError("the GPU was used")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "_lazy_init", refuse)


def assert_same_training(first, second):
    assert updates(first) == updates(second)
    first, second = last(first), last(second)
    torch.testing.assert_close(first["model"], second["model"], atol=1e-5, rtol=1e-4)
    scores = (float(own["extra_state"]["val_loss"]) for own in (first, second))
    assert next(scores) == pytest.approx(next(scores), abs=0.002)


@pytest.mark.parametrize("name", CASES)
def test_two_workers_learn_what_one_does_on_both_batches(name, trained_by_two, copy_data, tmp_path):
    run_case(name, copy_data, tmp_path, "--update-freq", "2")
    assert updates(tmp_path) == (2 if name == "ours-stopped" else 4)
    assert_same_training(trained_by_two / name, tmp_path)


def test_spawned_workers_find_the_plugin(trained_by_two, copy_data, tmp_path):
    run_case("ours", copy_data, tmp_path, "--distributed-world-size", "2")
    assert_same_training(trained_by_two / "ours", tmp_path)


def test_a_worker_that_fairseq_train_spawns_finds_the_plugin(copy_data, tmp_path, monkeypatch):
    flags = "--task morph_translation --arch cgru_tiny --optimizer fused_adamw --max-update 1"
    flags += " --criterion morph_cross_entropy --num-workers 0 --cpu --distributed-backend gloo"
    paths = ["--user-dir", USER_DIR, "--save-dir", tmp_path, copy_data]
    meeting = ["--distributed-init-method", f"file://{tmp_path}/meeting"]
    monkeypatch.setattr(sys, "argv", ["train", *map(str, paths), *SMALL, *flags.split(), *meeting])
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)  # It spawns one for each.
    monkeypatch.setattr(fairseq_train, "Trainer", None)  # So this process cannot train.
    fairseq_train.cli_main()
    assert updates(tmp_path) == 1


@pytest.mark.usefixtures("untouchable_gpu")
def test_a_workers_refusal_reaches_the_user(copy_data, tmp_path, monkeypatch):
    quick_spawn = partial(torch.multiprocessing.start_processes, start_method="fork")
    monkeypatch.setattr(torch.multiprocessing, "spawn", quick_spawn)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    (tmp_path / "checkpoint_last.pt").write_bytes(b"PK")
    with pytest.raises(InputError, match="checkpoint_last.pt: damaged"):
        train(copy_data, tmp_path, "cgru_tiny", ["--distributed-world-size", "2"], gpus=0)


def test_training_on_the_cpu_leaves_a_gpu_alone(copy_data, tmp_path, untouchable_gpu):
    train(copy_data, tmp_path, "cgru_tiny", [*SMALL, "--max-update", "2"], gpus=0)
    assert updates(tmp_path) == 2
    assert torch.cuda.is_available()


def test_sruns_tasks_meet_at_the_first_host_of_their_step(tmp_path, monkeypatch):
    (tmp_path / "scontrol").write_text('#!/bin/sh\n[ "$3" = "n[1-2]" ] && echo n1 && echo n2\n')
    (tmp_path / "scontrol").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    for variable, value in srun_variables(1).items():
        monkeypatch.setenv(variable, str(value))
    assert launcher_place() == Place(1, 2, 0, "tcp://n1:10707")
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "1")
    assert launcher_place() is None


@pytest.mark.parametrize(
    ("gpus", "cpu", "size", "expected"),
    [
        (None, False, None, (4, "nccl")),
        (2, False, None, (2, "nccl")),
        (0, False, None, (1, "gloo")),
        (None, True, None, (1, "gloo")),
        (0, False, 3, (3, "gloo")),
        (5, False, None, "--gpus 5, but PyTorch finds 4"),
        (-1, False, None, "at least 0"),
        (2, True, None, "neither --cpu"),
        (2, False, 3, "nor --distributed-world-size"),
    ],
)
def test_workers_on_a_host_with_four_gpus(monkeypatch, gpus, cpu, size, expected):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    args = Namespace(cpu=cpu, distributed_world_size=size, distributed_backend="nccl")
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            choose_devices(args, gpus)
    else:
        choose_devices(args, gpus)
        assert (args.distributed_world_size, args.distributed_backend) == expected
        assert args.cpu == (expected[1] == "gloo")
