"""Running search and scoring on any number of sentences, in batches of similar length."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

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

    return _in_batches(search, [len(source[0]) * config.width for source in sources], batch_size)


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

    return _in_batches(score, [len(source[0]) for source in sources], batch_size)


def _pad(sources: Sequence[Source], batch: list[int]) -> list[Tensor]:
    by_member = zip(*(sources[index] for index in batch), strict=True)
    return [pad_sequences(sentences) for sentences in by_member]


def _in_batches(
    work: Callable[[list[int]], list[Result]], sizes: list[int], batch_size: int
) -> list[Result]:
    """Apply `work` to batches of indices, and return its results in the order of `sizes`."""
    results: dict[int, Result] = {}
    for batch in _batches(sizes, batch_size):
        results.update(zip(batch, work(batch), strict=True))
    return [results[index] for index in range(len(sizes))]


def _batches(sizes: list[int], batch_size: int) -> Iterator[list[int]]:
    order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        fitting = max(1, min(batch_size, MAX_ROW_POSITIONS // sizes[order[start]]))
        yield order[start : start + fitting]
        start += fitting
