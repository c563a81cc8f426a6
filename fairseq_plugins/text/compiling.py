"""Compiling with numba, such that a later command starts on the machine code at once."""

import fcntl
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# Importing fairseq can set the root logger to DEBUG, at which compiling prints 100,000 lines.
if not logging.getLogger("numba").level:
    logging.getLogger("numba").setLevel(logging.WARNING)


class _QuickCache(FunctionCache):
    """numba's own first imports all of its compiler, and SciPy: half a second that loading does
    not need. Compiling imports them itself. Only code that hashes strings would miss them."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def _save_overload(self, sig: Any, data: Any) -> None:
        """Processes that save two signatures at once would give both the same file."""
        self._impl.locator.ensure_cache_path()
        with Path(self.cache_path, "numba.lock").open("wb") as lock:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(lock, fcntl.LOCK_EX)
            super()._save_overload(sig, data)


def cached_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """As `numba.njit(cache=True, **options)`."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        dispatcher = njit(**options)(function)
        dispatcher._cache = _QuickCache(function)
        return dispatcher

    return compile_lazily
