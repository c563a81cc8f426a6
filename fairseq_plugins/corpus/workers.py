"""Running a function over a stream on every core, in order and in bounded memory."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import Any

BLOCK_SIZE = 2000
MAX_WORKERS = 8  # The process that reads and writes cannot feed more.

_work: Callable[[Any], Any]


def count_cores() -> int:
    """Those that this process may use: a cluster job gets only some of its host's."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def blocks_of[Item](
    items: Iterable[Item], size: int = BLOCK_SIZE, more_waiting: Callable[[], bool] | None = None
) -> Iterator[list[Item]]:
    """A block ends early where `more_waiting` says that the next item would have to be awaited."""
    block = []
    for item in items:
        block.append(item)
        if len(block) == size or (more_waiting and not more_waiting()):
            yield block
            block = []
    if block:
        yield block


def map_blocks[Item, Result](
    function: Callable[[list[Item]], Iterable[Result]], items: Iterable[Item]
) -> Iterator[Result]:
    """Join the results of `function` on successive blocks of the items."""
    return chain.from_iterable(map_in_order(function, blocks_of(items)))


def map_in_order[Item, Result](
    function: Callable[[Item], Result], jobs: Iterable[Item]
) -> Iterator[Result]:
    """Like `map`. The workers are forked, so they share the models that `function` holds."""
    remaining = iter(jobs)
    first = list(islice(remaining, min(count_cores(), MAX_WORKERS)))
    if len(first) < 2:
        yield from map(function, chain(first, remaining))
        return
    forking = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(len(first), forking, _start, (function,)) as pool:
        pending: deque[Future[Result]] = deque()
        try:
            for job in chain(first, remaining):
                pending.append(pool.submit(_run, job))
                if len(pending) > len(first) + 1:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)
        except BrokenExecutor:
            raise ChildProcessError("a worker was killed, perhaps for lack of memory") from None


def _start(function: Callable[[Any], Any]) -> None:
    global _work
    _work = function
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed would otherwise leave its workers waiting for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(job: Any) -> Any:
    return _work(job)
