"""The one way in which lines of text are read."""

import gzip
import select
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import count, repeat, zip_longest
from pathlib import Path
from unicodedata import normalize

from fairseq_plugins.text.errors import InputError

STDIN = "-"
MAX_LINE_BYTES = 1_000_000
GZIP_MAGIC = b"\x1f\x8b"

_COMPRESSED = (GZIP_MAGIC, b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\x03\x04")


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
            raw_lines = iter(partial(stream.readline, MAX_LINE_BYTES + 1), b"")
            yield from map(decode_line, raw_lines, repeat(name), count(1))
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{name}: damaged gzip file ({error})") from None


def read_cells(path: str | Path) -> Iterator[tuple[int, list[str]]]:
    """The rows of a table between tabs that are not blank, each after its line's number.

    A spreadsheet's quotes, and empty cells at a row's end, are dropped.
    """
    for number, line in enumerate(read_lines(path), 1):
        cells = (cell.strip() for cell in normalize("NFC", line).rstrip().split("\t"))
        row = [unquoted(cell).strip() for cell in cells]
        while row and not row[-1]:
            row.pop()
        if row:
            yield number, row


def unquoted(cell: str) -> str:
    """A quotation mark by itself is text, as it is in a dictionary of tokens."""
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def decode_line(raw: bytes, name: str, number: int) -> str:
    try:
        # On every line, since files that were joined with `cat` keep their byte-order marks.
        line = raw.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        line = "\0"
    # UTF-16 without a byte-order mark is valid UTF-8, but for its NULs.
    if "\0" in line or len(raw) > MAX_LINE_BYTES or (number == 1 and _ends_lines_with_cr(raw)):
        raise InputError(f"{name}, line {number}: {_fault(raw, number)}")
    return line.rstrip("\r\n").replace("\r", " ")


def _ends_lines_with_cr(raw: bytes) -> bool:
    return not raw.endswith(b"\n") and raw.count(b"\r") > 1


def _fault(raw: bytes, number: int) -> str:
    if number == 1 and raw.startswith(_COMPRESSED):
        return "not UTF-8 text but compressed data; unpack it, or give a gzip file named .gz"
    if number == 1 and _ends_lines_with_cr(raw):
        return r"its lines end with CR alone; convert them to LF, for example with tr '\r' '\n'"
    if len(raw) > MAX_LINE_BYTES:
        return f"longer than {MAX_LINE_BYTES:,} bytes; put one sentence on each line"
    return (
        "not UTF-8 text, or it holds NUL bytes; convert the file to UTF-8, for example with iconv"
    )


def check_stdin_once(*paths: str | Path | None) -> None:
    if paths.count(STDIN) > 1:
        raise InputError("only one file can come from standard input")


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
    check_stdin_once(*paths)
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
        sys.stdout.write(f"{line}\n")
        sys.stdout.flush()
