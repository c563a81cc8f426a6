"""Raw text to raw text, from a phrase-based model's folder."""

import heapq
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np

from fairseq_plugins.reranking.nbest import Hypothesis
from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.smt.settings import (
    DESCRIPTION_FILE,
    MAX_SENTENCE_LENGTH,
    SearchOptions,
    check_range,
)
from fairseq_plugins.smt.storage import Model

DEFAULT_MAX_SOURCE_LENGTH = 200
_LINES_AHEAD = 8  # For each thread.

Entries = dict[str, tuple[float, np.ndarray]]  # The score and features of each text, best first.


def is_phrase_based(path: str | Path) -> bool:
    return Path(path, DESCRIPTION_FILE).is_file()


class PhraseBasedSystem:
    """Every method streams, and keeps the order of its input.

    Lines are read ahead, to keep all threads busy. `more_waiting` tells whether another line can
    be read without blocking; when it cannot, the lines read so far are answered first.
    """

    def __init__(
        self,
        model: str | Path | Model,
        config: SearchOptions | None = None,
        weights: str | Path | Weights | None = None,
        max_source_length: int = DEFAULT_MAX_SOURCE_LENGTH,
    ) -> None:
        check_range("source length limit", max_source_length, 1, MAX_SENTENCE_LENGTH)
        model = model if isinstance(model, Model) else Model(model)
        weights = weights if isinstance(weights, Weights) else model.weights(weights)
        from fairseq_plugins.smt.decoder import Decoder  # numba is slow to import.

        self.config, self.max_source_length = config or SearchOptions(), max_source_length
        self.decoder = Decoder(model, weights, self.config)
        self.source, self.target = model.source, model.target

    @property
    def languages(self) -> tuple[str, str]:
        return self.source.lang, self.target.lang

    def translate(
        self, lines: Iterable[str], more_waiting: Callable[[], bool] | None = None
    ) -> Iterator[str]:
        return (next(iter(entries)) for entries in self.entries(lines, more_waiting))

    def search(
        self, lines: Iterable[str], more_waiting: Callable[[], bool] | None = None
    ) -> Iterator[list[Hypothesis]]:
        """The `nbest` best translations of each line, no two of them with the same text."""
        for entries in self.entries(lines, more_waiting):
            rows = np.round([(score, *features) for score, features in entries.values()], 6) + 0.0
            yield [
                Hypothesis(text, dict(zip(self.decoder.names, features, strict=True)), score)
                for text, (score, *features) in zip(entries, rows.tolist(), strict=True)
            ]

    def entries(
        self, lines: Iterable[str], more_waiting: Callable[[], bool] | None = None
    ) -> Iterator[Entries]:
        """As `search`, with the features as arrays in the order of `decoder.names`."""
        if isinstance(lines, str):
            raise TypeError("give a list of lines, not one string")
        pending: deque[list[Future[Entries]]] = deque()
        pool = ThreadPoolExecutor(self.config.threads)
        try:
            for line in lines:
                pending.append([pool.submit(self._decode, *part) for part in self._parts(line)])
                is_waiting = more_waiting is None or more_waiting()
                while len(pending) > is_waiting * _LINES_AHEAD * self.config.threads:
                    yield self._join(pending.popleft())
            yield from map(self._join, pending)
        finally:
            pool.shutdown(cancel_futures=True)

    def _parts(self, line: str) -> list[tuple[str, list[str]]]:
        pieces = self.source.encode(line)
        if len(pieces) <= self.max_source_length:
            return [(line, pieces)]
        parts = self.source.split(line, self.max_source_length)
        return [(part, self.source.encode(part)) for part in parts]

    def _decode(self, line: str, source: list[str]) -> Entries:
        if not source:
            return {"": (0.0, np.zeros(len(self.decoder.names)))}
        entries: Entries = {}
        for pieces, features, score in self.decoder.decode(source):
            entries.setdefault(self.target.decode(pieces, line), (score, features))
            if len(entries) == self.config.nbest:
                break
        return entries

    def _join(self, parts: Sequence[Future[Entries]]) -> Entries:
        """The best translations of several parts in a row."""
        if len(parts) == 1:
            return parts[0].result()
        heads, tails = self._join(parts[: len(parts) // 2]), self._join(parts[len(parts) // 2 :])
        nbest = self.config.nbest
        # The ith head with the jth tail has i * j - 1 pairs above it.
        pairs = (
            (head, tail)
            for rank, head in enumerate(heads, 1)
            for tail in islice(tails, nbest // rank)
        )
        entries: Entries = {}
        for head, tail in heapq.nlargest(nbest, pairs, lambda p: heads[p[0]][0] + tails[p[1]][0]):
            entry = heads[head][0] + tails[tail][0], heads[head][1] + tails[tail][1]
            entries.setdefault(f"{head} {tail}".strip(), entry)
        return entries
