"""Writing results so that a half-written one never takes a good one's place."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path of the same name, which is moved to `path` if the block succeeds."""
    path = Path(path)
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path  # A device or a pipe, such as /dev/stdout, cannot be replaced.
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{path.name}.", dir=path.parent))
    try:
        draft = scratch / path.name
        yield draft
        if draft.is_dir() and path.is_dir():
            path.rename(scratch / f"{path.name}.old")
        draft.replace(path)
    finally:
        shutil.rmtree(scratch)


def write_lines(path: str | Path, lines: Iterable[str]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(f"{line}\n" for line in lines)
