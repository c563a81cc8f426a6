"""The one way in which lines of text are read."""

import gzip
import select
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import zip_longest
from pathlib import Path

from fairseq_plugins.text.errors import InputError

STDIN = "-"
MAX_LINE_BYTES = 1_000_000


def display_name(path: str | Path) -> str:
    return "standard input" if path == STDIN else str(path)


def read_lines(path: str | Path = STDIN) -> Iterator[str]:
    """Stream the lines of a UTF-8 file, gzipped if named `.gz`, without their line ends.

    Only LF ends a line: a CR before it is dropped, and one elsewhere becomes a space.
    """
    name = display_name(path)
    opener = gzip.open if name.endswith(".gz") else open
    with nullcontext(sys.stdin.buffer) if path == STDIN else opener(path, "rb") as stream:
        try:
            for number, raw in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
                yield _decode(raw, name, number)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{name}: damaged gzip file ({error})") from None


def _decode(raw: bytes, name: str, number: int) -> str:
    if len(raw) > MAX_LINE_BYTES:
        raise InputError(
            f"{name}, line {number}: longer than {MAX_LINE_BYTES:,} bytes; "
            "put one sentence on each line and end it with LF"
        )
    try:
        # On every line, since files that were joined with `cat` keep their byte-order marks.
        line = raw.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        line = None
    # UTF-16 without a byte-order mark is valid UTF-8, but for its NULs.
    if line is None or "\0" in line:
        raise InputError(
            f"{name}, line {number}: not UTF-8 text, or it holds NUL bytes; "
            "convert the file to UTF-8, for example with iconv"
        )
    return line.rstrip("\r\n").replace("\r", " ")


def check_rereadable(*paths: str | Path) -> None:
    """Refuse standard input and pipes, which a second reading would find empty."""
    for path in paths:
        if path == STDIN or (Path(path).exists() and not Path(path).is_file()):
            raise InputError(f"{display_name(path)} is read several times, so give a file")


def stdin_has_more() -> bool:
    """Whether standard input can be read without waiting for whoever writes it."""
    return bool(select.select([sys.stdin], [], [], 0)[0])


def read_parallel(*paths: str | Path) -> Iterator[tuple[str, ...]]:
    """Stream files side by side. Unequal line counts are an error that gives every count."""
    rows = zip_longest(*map(read_lines, paths))
    for complete_rows, row in enumerate(rows):
        if None in row:
            counts = [complete_rows + (line is not None) for line in row]
            for later in rows:
                counts = [n + (line is not None) for n, line in zip(counts, later, strict=True)]
            sizes = (f"{display_name(path)} has {n}" for path, n in zip(paths, counts, strict=True))
            raise InputError(f"line counts differ: {', '.join(sizes)}")
        yield row


def print_lines(lines: Iterable[str]) -> None:
    """Write to standard output, flushing each line so that a pipe's reader never waits."""
    for line in lines:
        print(line, flush=True)
