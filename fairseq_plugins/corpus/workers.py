"""Running a function over a stream on every core, in order and in bounded memory."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK_SIZE = 2000
MAX_WORKERS = 8  # The process that reads and writes cannot feed more.

_work: Callable[[Any], Any]


def blocks_of(items: Iterable[Item], size: int = BLOCK_SIZE) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


def map_blocks(
    function: Callable[[list[Item]], Iterable[Result]], items: Iterable[Item]
) -> Iterator[Result]:
    """Join the results of `function` on successive blocks of the items."""
    return chain.from_iterable(map_in_order(function, blocks_of(items)))


def map_in_order(function: Callable[[Item], Result], jobs: Iterable[Item]) -> Iterator[Result]:
    """Like `map`. The workers are forked, so they share the models that `function` holds."""
    remaining = iter(jobs)
    first = list(islice(remaining, min(os.cpu_count() or 1, MAX_WORKERS)))
    if len(first) < 2:
        yield from map(function, chain(first, remaining))
        return
    forking = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(len(first), forking, _start, (function,)) as pool:
        pending: deque[Future[Result]] = deque()
        for job in chain(first, remaining):
            pending.append(pool.submit(_run, job))
            if len(pending) > len(first) + 1:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _start(function: Callable[[Any], Any]) -> None:
    global _work
    _work = function
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that a closed pipe kills would otherwise leave its workers waiting for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(job: Any) -> Any:
    return _work(job)
