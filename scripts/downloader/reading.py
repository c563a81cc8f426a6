"""Reading rows of lines straight from fetched files: nothing is unpacked onto the disk."""

import gzip
import lzma
import posixpath
import re
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import IO, Any

from downloader.table import Source, Text
from downloader.transfer import set_aside
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import decode_line

Row = tuple[str, ...]

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".tgz": gzip.open, ".xz": lzma.open}
_DAMAGE = (EOFError, gzip.BadGzipFile, lzma.LZMAError, tarfile.TarError, zlib.error)
# WMT's SGML leaves `&` and `<` bare, so a parser would refuse it or change its text.
_SEGMENT = re.compile(rb"<seg\b[^>]*>(.*?)</seg>", re.IGNORECASE | re.DOTALL)


def read_rows(source: Source, folder: Path) -> Iterator[Row | InputError]:
    """A row has a line for each side. An unreadable row gives its fault in its place."""
    names = list(map(str, source.texts))
    for number, raw_row in enumerate(_side_by_side(source.texts, folder), 1):
        try:
            row = tuple(map(decode_line, raw_row, names, [number] * len(names), strict=True))
            if not source.columns:
                yield row
            elif row[0].strip():  # Blank lines only part the documents of a table.
                yield _columns(row[0], source, number)
        except InputError as fault:
            yield fault


def _columns(line: str, source: Source, number: int) -> Row:
    fields = line.split(source.separator)
    if len(fields) != (width := max(source.columns)):
        raise InputError(f"{source.texts[0]}, line {number}: {len(fields)} columns, not {width}")
    return tuple(fields[column - 1].strip() for column in source.columns)


def _side_by_side(texts: tuple[Text, ...], folder: Path) -> Iterator[tuple[bytes, ...]]:
    rows = zip_longest(*(_raw_lines(text, folder) for text in texts))
    for complete, row in enumerate(rows):
        if None in row:
            more = Counter(
                text
                for later in chain([row], rows)
                for text, line in zip(texts, later, strict=True)
                if line is not None
            )
            sizes = ", ".join(f"{text} has {complete + more[text]}" for text in texts)
            raise InputError(f"line counts differ: {sizes}")
        yield row


def _raw_lines(text: Text, folder: Path) -> Iterator[bytes]:
    """Bytes, so that only LF ends a line: a CR inside one would shift a side against the other."""
    path = folder / text.file.name
    try:
        with _OPENERS.get(path.suffix, open)(path, "rb") as whole:
            stream = _member(whole, text) if text.member else whole
            if str(text).endswith(".sgm"):
                yield from (b" ".join(found.split()) for found in _SEGMENT.findall(stream.read()))
            else:
                yield from stream
    except _DAMAGE as fault:
        raise set_aside(path, fault) from None


def _member(whole: IO[bytes], text: Text) -> IO[bytes]:
    archive = tarfile.TarFile(fileobj=whole)
    members = {posixpath.normpath(member.name): member for member in archive}
    while whole.read(1 << 20):  # The checksum is at the very end.
        pass
    if text.member not in members or not (stream := archive.extractfile(members[text.member])):
        raise InputError(f"{text.file.name} holds no file {text.member}")
    return stream
