"""Running search and scoring on any number of sentences, in batches of similar length.

Whichever way a model writes, the tokens that go in and come out here are in reading order.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

import torch

from fairseq_plugins.generators.beam_search import Path, SearchConfig, beam_search, turned
from fairseq_plugins.generators.scorer import Tokens, score_targets
from fairseq_plugins.generators.steppers import Ensemble, Source
from fairseq_plugins.text.errors import InputError

DEFAULT_BATCH_SIZE = 64
MAX_ROW_POSITIONS = 16_000  # hypotheses times source length, which bounds attention's memory
MAX_TREE_TARGETS = 500  # A longer list is scored as several trees, to bound the softmax's memory.
_LEAST_POSITIONS = 8  # For the same reason, shorter sources count as this long.

Result = TypeVar("Result")


def choose_device(device: str | None) -> str:
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    devices = ["cuda", *gpus, "cpu"] if gpus else ["cpu"]
    if device not in (None, *devices):
        raise InputError(f"there is no device {device}; choose from {', '.join(devices)}")
    return device or devices[0]


def windows(
    items: Iterable[Result], size: int, more_waiting: Callable[[], bool] | None = None
) -> Iterator[list[Result]]:
    """Read ahead by `size` items, or by as many as come without waiting."""
    window = []
    for item in items:
        window.append(item)
        if len(window) == size or (more_waiting and not more_waiting()):
            yield window
            window = []
    if window:
        yield window


def search_all(
    ensemble: Ensemble,
    sources: Sequence[Source],
    config: SearchConfig,
    batch_size: int = DEFAULT_BATCH_SIZE,
) -> list[list[Path]]:
    def search(batch: list[int]) -> list[list[Path]]:
        return _in_reading_order(beam_search(ensemble, _take(sources, batch), config), ensemble)

    sizes = [_size(source, config.width) for source in sources]
    return _in_batches(search, sizes, batch_size, ensemble.device)


def score_all(
    ensemble: Ensemble,
    sources: Sequence[Source],
    target_lists: Sequence[Sequence[Tokens]],
    attention: bool = False,
    batch_size: int = DEFAULT_BATCH_SIZE,
    floors: Sequence[Sequence[float]] | None = None,
) -> list[list[Path]]:
    """A path for each target of each source. `floors` are those of `score_targets`."""
    if ensemble.right_to_left:
        target_lists = [list(map(turned, targets)) for targets in target_lists]
    trees = [
        (owner, slice(start, start + MAX_TREE_TARGETS))
        for owner, targets in enumerate(target_lists)
        for start in range(0, len(targets), MAX_TREE_TARGETS)
    ]

    def score(batch: list[int]) -> list[list[Path]]:
        own = _take(trees, batch)
        paths = score_targets(
            ensemble,
            [sources[owner] for owner, _ in own],
            [target_lists[owner][part] for owner, part in own],
            floors and [floors[owner][part] for owner, part in own],
            attention,
        )
        return _in_reading_order(paths, ensemble)

    sizes = [_size(sources[owner], len(target_lists[owner][part])) for owner, part in trees]
    scored = _in_batches(score, sizes, batch_size, ensemble.device)
    lists: list[list[Path]] = [[] for _ in sources]
    for (owner, _), paths in zip(trees, scored, strict=True):
        lists[owner] += paths
    return lists


def _in_reading_order(lists: list[list[Path]], ensemble: Ensemble) -> list[list[Path]]:
    if not ensemble.right_to_left:
        return lists
    return [[path.turned() for path in paths] for paths in lists]


def _take(items: Sequence[Result], indices: list[int]) -> list[Result]:
    return [items[index] for index in indices]


def _size(source: Source, rows: int) -> int:
    return rows * max(len(source[0].tokens), _LEAST_POSITIONS if rows > 10 else 1)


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
