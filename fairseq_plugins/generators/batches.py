"""Running search and scoring on any number of sentences, in batches of similar length.

Whichever way a model writes, the tokens that go in and come out here are in reading order.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import torch

from fairseq_plugins.generators.beam_search import Demands, Path, SearchConfig, beam_search, turned
from fairseq_plugins.generators.devices import map_over
from fairseq_plugins.generators.scorer import Tokens, score_targets
from fairseq_plugins.generators.steppers import Ensemble, Source


class BatchLimits(NamedTuple):
    sentences: int
    row_positions: float  # hypotheses times source length, which bounds attention's memory


# A CPU is fastest while a step fits its caches; a GPU needs large steps to be kept busy.
DEFAULT_LIMITS = {"cpu": BatchLimits(64, 16_000), "cuda": BatchLimits(512, 128_000)}
MAX_TREE_TARGETS = 500  # A longer list is scored as several trees, to bound the softmax's memory.
_LEAST_POSITIONS = 8  # For the same reason, shorter sources count as this long.
_LEAST_SHARED_BATCH = 16  # Smaller batches would spend their time waiting for the interpreter.
_SHORTLISTED_PER_POSITION = 8  # Their output vectors take as much memory as its keys and values.

Replicas = Ensemble | Sequence[Ensemble]  # several: the same models on several devices


def batch_limits(device: torch.device, batch_size: int | None) -> BatchLimits:
    """A size that the user gives holds, however long the sentences are."""
    return DEFAULT_LIMITS[device.type] if batch_size is None else BatchLimits(batch_size, math.inf)


def search_all(
    replicas: Replicas,
    sources: Sequence[Source],
    config: SearchConfig,
    batch_size: int | None = None,
    demands: Demands | None = None,
) -> list[list[Path]]:
    def search(ensemble: Ensemble, batch: list[int]) -> list[list[Path]]:
        lists = beam_search(ensemble, _take(sources, batch), config, demands and demands.of(batch))
        return _in_reading_order(lists, ensemble)

    workers = _workers(replicas)
    rows = config.width
    if shortlist := workers[0].shortlist:
        rows += shortlist.best // _SHORTLISTED_PER_POSITION
    return _in_batches(workers, search, [_size(source, rows) for source in sources], batch_size)


def score_all(
    replicas: Replicas,
    sources: Sequence[Source],
    target_lists: Sequence[Sequence[Tokens]],
    attention: bool = False,
    batch_size: int | None = None,
    floors: Sequence[Sequence[float]] | None = None,
) -> list[list[Path]]:
    """A path for each target of each source. `floors` are those of `score_targets`."""
    workers = _workers(replicas)
    if workers[0].right_to_left:
        target_lists = [list(map(turned, targets)) for targets in target_lists]
    trees = [
        (owner, slice(start, start + MAX_TREE_TARGETS))
        for owner, targets in enumerate(target_lists)
        for start in range(0, len(targets), MAX_TREE_TARGETS)
    ]

    def score(ensemble: Ensemble, batch: list[int]) -> list[list[Path]]:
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
    scored = _in_batches(workers, score, sizes, batch_size)
    lists: list[list[Path]] = [[] for _ in sources]
    for (owner, _), paths in zip(trees, scored, strict=True):
        lists[owner] += paths
    return lists


def _workers(replicas: Replicas) -> Sequence[Ensemble]:
    """A CPU by itself gives each core its own batches: a step is too small to share well."""
    workers = [replicas] if isinstance(replicas, Ensemble) else list(replicas)
    only_cpu = len(workers) == 1 and workers[0].device.type == "cpu"
    return workers * torch.get_num_threads() if only_cpu else workers


def _in_reading_order(lists: list[list[Path]], ensemble: Ensemble) -> list[list[Path]]:
    if not ensemble.right_to_left:
        return lists
    return [[path.turned() for path in paths] for paths in lists]


def _take[Result](items: Sequence[Result], indices: list[int]) -> list[Result]:
    return [items[index] for index in indices]


def _size(source: Source, rows: int) -> int:
    return rows * max(len(source[0].tokens), _LEAST_POSITIONS if rows > 10 else 1)


def _in_batches[Result](
    workers: Sequence[Ensemble],
    work: Callable[[Ensemble, list[int]], list[Result]],
    sizes: list[int],
    batch_size: int | None,
) -> list[Result]:
    """Apply `work` to batches of indices, and return its results in the order of `sizes`."""
    even_share = max(_LEAST_SHARED_BATCH, -(-len(sizes) // len(workers)))
    sentences, row_positions = batch_limits(workers[0].device, batch_size)
    batches = list(_batches(sizes, BatchLimits(min(sentences, even_share), row_positions)))
    results = dict(zip(chain(*batches), chain(*map_over(workers, work, batches)), strict=True))
    return [results[index] for index in range(len(sizes))]


def _batches(sizes: list[int], limits: BatchLimits) -> Iterator[list[int]]:
    order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        fitting = max(1, int(min(limits.sentences, limits.row_positions / sizes[order[start]])))
        yield order[start : start + fitting]
        start += fitting
