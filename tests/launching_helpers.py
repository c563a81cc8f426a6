"""Trainings for two workers, in a module that their processes can import."""

import pytest
import torch
from fairseq.models import distributed_fairseq_model
from torch.nn.parallel import DistributedDataParallel

from fairseq_plugins.tasks.language_training import train_language_model
from fairseq_plugins.tasks.training import train
from training_helpers import RELEASED, SMALL

ANALYSED = RELEASED / "analysed"
# Adam would hide a wrong scale of the gradient, and so would clipping.
SENSITIVE = ["--adam-eps", "1", "--lr", "0.3", "--warmup-updates", "0", "--clip-norm", "0"]
# Each has three batches, so that the second worker ends an epoch on a dummy.
CASES = {
    "ours": ("cgru_tiny", "--right-to-left --freeze-embeddings --best-checkpoint-metric chrf"),
    "ours-stopped": ("gated_lstm_tiny", "--sentence-avg --stop-at-score 100"),
    "ours-factored-resumed": ("factored_tiny", "--batch-size 4 --patience 5"),
    "stock-smoothed": ("gcn_tiny", "--batch-size 4 --criterion label_smoothed_cross_entropy"),
    "stock-plain": ("bahdanau_tiny", "--criterion cross_entropy"),
    "language": ("class_lm_tiny", "--right-to-left"),
}


def run_case(name, data, out, *more):
    arch, own = CASES[name]
    flags = [*SMALL, *SENSITIVE, "--max-epoch", "2", *own.split(), *more]
    if name == "language":
        text = data.parent / "train.cs"
        train_language_model([text], text, "cs", out, arch, flags, gpus=0, segmentation="words")
        return
    flags += ["--eval-metrics", ""]
    data = ANALYSED if arch.startswith(("factored", "gcn")) else data
    if name.endswith("resumed"):
        train(data, out, arch, [*flags, "--max-epoch", "1"], gpus=0)
    train(data, out, arch, flags, gpus=0)


def torchrun_variables(rank):
    return {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": 2}


def srun_variables(rank):
    step = {"JOB_ID": 7, "STEP_ID": 0, "STEP_NODELIST": "n[1-2]", "STEP_NUM_TASKS": 2}
    return {f"SLURM_{k}": v for k, v in (step | {"PROCID": rank, "LOCALID": 0}).items()}


def pytorchs_wrapper(module, buffer_size, process_group):
    """That of GPUs, which fairseq cannot build on a CPU. It fails on a parameter that is unused."""
    return DistributedDataParallel(module, process_group=process_group, broadcast_buffers=False)


def run_all_cases(rank, data, folder, port):
    """As one of two workers."""
    stock_start = torch.distributed.init_process_group
    starts = iter(range(100))

    def start_afresh(init_method, **place):
        """Only the first training meets at the port, where a later one could find the last."""
        number = next(starts)
        stock_start(init_method=f"file://{folder}/{number}" if number else init_method, **place)

    torch.distributed.init_process_group = start_afresh
    legacy = distributed_fairseq_model.LegacyDistributedDataParallel
    for name in CASES:
        is_stock = name.startswith("stock")
        variables = srun_variables(rank) if is_stock else torchrun_variables(rank)
        variables |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
        with pytest.MonkeyPatch.context() as patch:
            for variable, value in variables.items():
                patch.setenv(variable, str(value))
            wrapper = legacy if name == "stock-plain" else pytorchs_wrapper
            patch.setattr(distributed_fairseq_model, "LegacyDistributedDataParallel", wrapper)
            run_case(name, data, folder / name)
