"""Which processes train together: those of one host, or those that torchrun or srun started."""

import fcntl
import logging
import multiprocessing
import os
import signal
import subprocess
import tempfile
import threading
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import torch
from fairseq import distributed_utils
from torch.multiprocessing import ProcessExitedException, ProcessRaisedException

from fairseq_plugins.tasks.workarounds import hiding_gpus, make_config
from fairseq_plugins.text.errors import InputError

Work = Callable[[Any], None]  # takes fairseq's configuration; workers import it by its name

_TORCHRUN = {"RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"}
_SLURM_PORTS = range(10_000, 30_000)  # Below those that Linux hands out by itself.


class Place(NamedTuple):
    """Of one worker among all."""

    rank: int
    workers: int
    local_rank: int
    address: str  # where they meet


def launcher_place() -> Place | None:
    """That which torchrun or srun has given this process, if it is one of several."""
    env = os.environ
    if env.keys() >= _TORCHRUN and int(env["WORLD_SIZE"]) > 1:
        return Place(
            int(env["RANK"]), int(env["WORLD_SIZE"]), int(env.get("LOCAL_RANK", 0)), "env://"
        )
    if (tasks := int(env.get("SLURM_STEP_NUM_TASKS", 1))) == 1:
        return None
    listing = ["scontrol", "show", "hostnames", env["SLURM_STEP_NODELIST"]]
    host = env.get("MASTER_ADDR") or subprocess.check_output(listing, text=True).split()[0]
    step = 101 * int(env["SLURM_JOB_ID"]) + int(env["SLURM_STEP_ID"])
    port = env.get("MASTER_PORT") or _SLURM_PORTS[step % len(_SLURM_PORTS)]
    return Place(int(env["SLURM_PROCID"]), tasks, int(env["SLURM_LOCALID"]), f"tcp://{host}:{port}")


@contextmanager
def one_at_a_time(folder: Path) -> Iterator[None]:
    """For the workers of torchrun or srun, which all run the whole command."""
    if not launcher_place():
        yield
        return
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def check_gpus(gpus: int | None) -> None:
    if gpus is None:
        return
    if gpus < 0:
        raise InputError("--gpus must be at least 0")
    if gpus > (found := torch.cuda.device_count()):
        raise InputError(f"--gpus {gpus}, but PyTorch finds {found or 'no GPU'} on this machine")
    if gpus > 1 and launcher_place():
        raise InputError("under torchrun or srun each process takes one GPU; leave out --gpus")


def choose_devices(args: Namespace, gpus: int | None) -> None:
    """Fill in fairseq's options. Its `distributed_world_size` is None unless the user gave it."""
    check_gpus(gpus)
    if gpus and (args.cpu or args.distributed_world_size not in (None, gpus)):
        raise InputError(f"--gpus {gpus} goes with neither --cpu nor --distributed-world-size")
    if gpus is None:
        gpus = 0 if args.cpu else torch.cuda.device_count()
    args.distributed_world_size = args.distributed_world_size or gpus or 1
    args.cpu = not gpus
    if args.cpu:
        args.distributed_backend = "gloo"
        args.ddp_backend = "legacy_ddp"  # fairseq's default wrapper insists on a GPU.


def launch(work: Work, args: Namespace) -> None:
    """fairseq's own launcher needs GPUs, and misses torchrun and srun where a host has only one."""
    with hiding_gpus(args.cpu):
        if args.distributed_init_method or args.distributed_port > 0:
            distributed_utils.call_main(make_config(args), work)
        elif place := launcher_place():
            _work_at(place, work, args)
        elif args.distributed_world_size > 1:
            check_gpus(0 if args.cpu else args.distributed_world_size)
            _spawn(work, args)
        else:
            work(make_config(args))


def _work_at(place: Place, work: Work, args: Namespace) -> None:
    args.distributed_rank, args.distributed_world_size = place.rank, place.workers
    args.distributed_init_method, args.distributed_no_spawn = place.address, True
    # Slurm may show each task only its own GPU.
    device = place.local_rank % max(torch.cuda.device_count(), 1)
    root, level = logging.getLogger(), logging.getLogger().level

    def work_as_quietly_as_before(cfg: Any) -> None:
        root.setLevel(max(level, root.level))
        work(cfg)

    cfg = make_config(args)
    distributed_utils.distributed_main(device, work_as_quietly_as_before, cfg, {})
    torch.distributed.destroy_process_group()


class _Team(NamedTuple):
    """What spawned workers take over from the process that starts them."""

    address: str
    threads: int
    log_level: int
    faults: Connection


def _spawn(work: Work, args: Namespace) -> None:
    workers = args.distributed_world_size
    faults, sender = multiprocessing.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder:
        threads = max(torch.get_num_threads() // workers, 1)
        team = _Team(f"file://{folder}/meeting", threads, logging.getLogger().level, sender)
        # Workers inherit the mask, which leaves Ctrl-C to us. The tracker's start would clear it.
        resource_tracker.ensure_running()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            running = torch.multiprocessing.spawn(_worker, (team, work, args), workers, join=False)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        try:
            while not running.join():
                pass
        except (ProcessExitedException, ProcessRaisedException) as error:
            if faults.poll():
                raise faults.recv() from None
            if isinstance(error, ProcessExitedException):
                raise ChildProcessError(f"training stopped: {error}") from None
            raise
        finally:
            for process in running.processes:
                process.terminate()
                process.join()


def _worker(rank: int, team: _Team, work: Work, args: Namespace) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    torch.set_num_threads(team.threads)
    logging.basicConfig(format="%(message)s", level=team.log_level, force=True)
    try:
        with hiding_gpus(args.cpu):
            _work_at(Place(rank, args.distributed_world_size, rank, team.address), work, args)
    except (InputError, OSError) as error:
        team.faults.send(error)  # PyTorch passes on only the text of a traceback.
        raise


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
