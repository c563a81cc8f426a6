"""Running search and scoring on any number of sentences, in batches of similar length."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

import torch
from torch import Tensor

from fairseq_plugins.generators.beam_search import Path, SearchConfig, beam_search
from fairseq_plugins.generators.scorer import score_targets
from fairseq_plugins.generators.steppers import Ensemble
from fairseq_plugins.models.codec import pad_sequences

DEFAULT_BATCH_SIZE = 64
MAX_ROW_POSITIONS = 16_000  # hypotheses times source length, which bounds attention's memory

Tokens = Sequence[int]
Source = Sequence[Tokens]  # one sentence, as each member of the ensemble reads it
Result = TypeVar("Result")


def search_all(
    ensemble: Ensemble,
    sources: Sequence[Source],
    config: SearchConfig,
    batch_size: int = DEFAULT_BATCH_SIZE,
) -> list[list[Path]]:
    def search(batch: list[int]) -> list[list[Path]]:
        return beam_search(ensemble, _pad(sources, batch), config)

    sizes = [len(source[0]) * config.width for source in sources]
    return _in_batches(search, sizes, batch_size, ensemble.device)


def score_all(
    ensemble: Ensemble,
    sources: Sequence[Source],
    targets: Sequence[Tokens],
    attention: bool = False,
    batch_size: int = DEFAULT_BATCH_SIZE,
) -> list[Path]:
    def score(batch: list[int]) -> list[Path]:
        padded_targets = pad_sequences([targets[index] for index in batch])
        return score_targets(ensemble, _pad(sources, batch), padded_targets, attention)

    return _in_batches(score, [len(source[0]) for source in sources], batch_size, ensemble.device)


def _pad(sources: Sequence[Source], batch: list[int]) -> list[Tensor]:
    by_member = zip(*(sources[index] for index in batch), strict=True)
    return [pad_sequences(sentences) for sentences in by_member]


def _in_batches(
    work: Callable[[list[int]], list[Result]],
    sizes: list[int],
    batch_size: int,
    device: torch.device,
) -> list[Result]:
    """Apply `work` to batches of indices, and return its results in the order of `sizes`."""
    batches = list(_batches(sizes, batch_size))
    outputs = _map_over_cores(work, batches) if device.type == "cpu" else map(work, batches)
    results = dict(zip(chain(*batches), chain(*outputs), strict=True))
    return [results[index] for index in range(len(sizes))]


def _map_over_cores(work: Callable[[list[int]], Result], batches: list[list[int]]) -> list[Result]:
    """Give each core its own batches: a step's operations are too small to share well."""
    threads = torch.get_num_threads()
    workers = min(threads, len(batches))
    if workers <= 1:
        return list(map(work, batches))
    try:
        with ThreadPoolExecutor(workers, "", torch.set_num_threads, (threads // workers,)) as pool:
            return list(pool.map(work, batches))
    finally:
        torch.set_num_threads(threads)


def _batches(sizes: list[int], batch_size: int) -> Iterator[list[int]]:
    order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        fitting = max(1, min(batch_size, MAX_ROW_POSITIONS // sizes[order[start]]))
        yield order[start : start + fitting]
        start += fitting
