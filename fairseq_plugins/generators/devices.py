"""Choosing devices, and sharing batches out among them and among a CPU's cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from queue import SimpleQueue

import torch
from torch import nn

from fairseq_plugins.text.errors import InputError


def choose_devices(names: str | None) -> list[str]:
    """`names` are separated by commas. `all` is every GPU, and None the first; or else the CPU."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if names == "all":
        return gpus or ["cpu"]
    known = ["cuda", *gpus, "cpu"] if gpus else ["cpu"]
    chosen = known[:1] if names is None else [name.strip() for name in str(names).split(",")]
    for name in chosen:
        if name not in known:
            raise InputError(f"there is no device {name!r}; choose from {', '.join(known)}, or all")
    return chosen


def on_devices[Model: nn.Module](model: Model, devices: Sequence[str]) -> list[Model]:
    """The model itself on the first device, and a copy on each of the others."""
    copies = [deepcopy(model).to(device) for device in devices[1:]]
    return [model.to(devices[0]), *copies]


def map_over[Worker, Job, Result](
    workers: Sequence[Worker], work: Callable[[Worker, Job], Result], jobs: Sequence[Job]
) -> list[Result]:
    """Give each job to whichever worker is free. Results are in the order of the jobs."""
    workers = workers[: len(jobs)]
    if len(workers) <= 1:
        return [work(workers[0], job) for job in jobs]
    free: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        free.put(worker)

    def run(job: Job) -> Result:
        worker = free.get()
        try:
            return work(worker, job)
        finally:
            free.put(worker)

    threads = torch.get_num_threads()
    share = max(1, threads // len(workers))
    try:
        with ThreadPoolExecutor(len(workers), "", torch.set_num_threads, (share,)) as pool:
            return list(pool.map(run, jobs))
    finally:
        torch.set_num_threads(threads)
