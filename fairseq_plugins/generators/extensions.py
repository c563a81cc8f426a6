"""Finding the best extensions of a beam's hypotheses."""

import numpy as np
from torch import Tensor

from fairseq_plugins.models.vocabulary import UNK
from fairseq_plugins.text.compiling import cached_njit

Scores = np.ndarray | Tensor  # [rows, columns]; on a CPU NumPy is quicker to call
_BLOCK = 128  # columns, of which few blocks have a candidate


def penalise_unknown(log_probs: Scores, penalty: float) -> None:
    if penalty:
        log_probs[:, UNK] -= penalty  # type: ignore[assignment]


def choose_extensions(
    log_probs: Scores, totals: np.ndarray, sentences: np.ndarray, free_places: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fill each sentence's free places with its best extensions: rows, columns, log-probs."""
    if isinstance(log_probs, np.ndarray):
        rows, columns = best_extensions(log_probs, totals, sentences, free_places)
        return rows, columns, log_probs[rows, columns]
    # Only each row's best leave a GPU.
    best_columns, best = best_of_rows(log_probs, int(free_places.max()))
    rows, ranks, values = choose_extensions(best, totals, sentences, free_places)
    return rows, best_columns[rows, ranks], values


def best_of_rows(log_probs: Scores, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and the values [rows, count], best first; -inf where a row has too few."""
    if not isinstance(log_probs, np.ndarray):
        best = log_probs.float().topk(min(count, log_probs.size(1)))
        return best.indices.cpu().numpy(), best.values.cpu().numpy()
    size = len(log_probs)
    rows, found = best_extensions(log_probs, np.zeros(size), np.arange(size), np.full(size, count))
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    columns, values = np.zeros((size, count), np.int64), np.full((size, count), -np.inf, np.float32)
    columns[rows, ranks], values[rows, ranks] = found, log_probs[rows, found]
    return columns, values


@cached_njit(nogil=True)
def best_extensions(
    log_probs: np.ndarray, totals: np.ndarray, sentences: np.ndarray, free_places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Their rows and columns, by sentence and best first. Rows must be in order of sentence."""
    room = free_places.sum()
    rows, columns, scores = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    start = end = 0
    for row in range(len(log_probs)):
        if sentences[row] != sentences[row - 1]:
            start = end
        full, total = start + free_places[sentences[row]], totals[row]
        bar = scores[end - 1] if end == full else -np.inf
        for first in range(0, log_probs.shape[1], _BLOCK):
            block = log_probs[row, first : first + _BLOCK]
            if not _count_above(block, bar - total):
                continue
            for offset in range(len(block)):
                score = total + block[offset]
                if score > bar:
                    end = min(end + 1, full)
                    place = end - 1
                    while place > start and scores[place - 1] < score:
                        rows[place], columns[place] = rows[place - 1], columns[place - 1]
                        scores[place], place = scores[place - 1], place - 1
                    rows[place], columns[place], scores[place] = row, first + offset, score
                    bar = scores[end - 1] if end == full else -np.inf
    return rows[:end], columns[:end]


@cached_njit(inline="always")
def _count_above(values: np.ndarray, bar: float) -> int:
    """Rounding may add to the count. Without a branch, the loop takes many values at once."""
    least, count = np.float32(bar), np.int32(0)
    for index in range(len(values)):
        count += np.int32(values[index] >= least)
    return int(count)
