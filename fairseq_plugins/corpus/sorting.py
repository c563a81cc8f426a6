"""Putting more rows in order than memory holds."""

import heapq
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO

from fairseq_plugins.corpus.rows import Row

RUN_BYTES = 128 << 20
_OVERHEAD = 50  # What Python spends on a record besides its bytes.


def sort_rows(keyed_rows: Iterable[tuple[int, Row]]) -> Iterator[Row]:
    """Yield rows by rising key, a number below 2**64. Sorted runs wait in temporary files."""
    with ExitStack() as files:
        runs: list[IO[bytes]] = []
        records, size = [], 0
        for key, row in keyed_rows:
            # No line holds a NUL, and keys of equal width sort as text.
            records.append("\0".join((f"{key:016x}", *row, "\n")).encode())
            size += len(records[-1]) + _OVERHEAD
            if size >= RUN_BYTES:
                records.sort()
                runs.append(files.enter_context(tempfile.TemporaryFile()))
                runs[-1].writelines(records)
                runs[-1].seek(0)
                records, size = [], 0
        records.sort()
        for record in heapq.merge(*runs, records):
            yield tuple(record.decode().split("\0")[1:-1])
