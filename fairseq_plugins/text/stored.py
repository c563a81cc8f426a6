"""Reading the JSON files that morphmt stores."""

import gzip
import json
import sys
import zlib
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import GZIP_MAGIC, STDIN, display_name

_BEFORE_JSON = b" \t\r\n\0\xef\xbb\xbf\xff\xfe"  # White space and byte-order marks.


def read_json(path: str | Path, what: str) -> dict[str, Any]:
    """The object in a file, perhaps gzipped. Anything else is refused as not being `what`."""
    place = display_name(path)
    stream: Any
    with nullcontext(sys.stdin.buffer) if path == STDIN else Path(path).open("rb") as stream:
        try:
            if stream.peek(2).startswith(GZIP_MAGIC):
                stream = gzip.GzipFile(fileobj=stream)
            # A checkpoint or a corpus that is named by mistake is not read to its end.
            if (start := stream.read(4096)).lstrip(_BEFORE_JSON).startswith(b"{"):
                return json.loads(start + stream.read())
        except json.JSONDecodeError as error:
            place += f", line {error.lineno}"
        except ValueError, RecursionError, EOFError, gzip.BadGzipFile, zlib.error:
            pass
    raise InputError(f"{place}: damaged, or not {what}")


def check_version(what: str, found: object, known: int) -> None:
    if found != known:
        raise InputError(f"{what} has version {found!r}, but this morphmt reads version {known}")
