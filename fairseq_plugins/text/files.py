"""Writing results so that a half-written one never takes a good one's place."""

import errno
import fcntl
import glob
import gzip
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO, cast

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import STDIN, check_stdin_once

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SCRATCH_SUFFIX = ".draft"


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path of the same name, which is moved to `path` if the block succeeds."""
    path = Path(path)
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path  # A device or a pipe, such as /dev/stdout, cannot be replaced.
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with _scratch_folder(path) as scratch:
        draft, old = scratch / path.name, scratch / f"{path.name}.old"
        try:
            yield draft
            if draft.is_dir() and path.is_dir():
                path.rename(old)
            draft.replace(path)
        except OSError as error:
            if error.errno in NO_ROOM and Path(error.filename or draft).is_relative_to(scratch):
                error.filename = str(path)
            raise


@contextmanager
def _scratch_folder(path: Path) -> Iterator[Path]:
    """Beside `path`. It is locked while in use, which tells it from those of killed runs."""
    prefix, lock_name = f".{path.name}.", f"{path.name}.lock"
    for left in path.parent.glob(f"{glob.escape(prefix)}*{_SCRATCH_SUFFIX}"):
        with suppress(OSError), (left / lock_name).open("r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _discard(left, path)
    scratch = Path(tempfile.mkdtemp(_SCRATCH_SUFFIX, prefix, path.parent))
    try:
        with (scratch / f"{lock_name}.new").open("wb") as lock:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(lock, fcntl.LOCK_EX)
                Path(lock.name).rename(scratch / lock_name)
            yield scratch
    finally:
        _discard(scratch, path)


def _discard(scratch: Path, path: Path) -> None:
    old = scratch / f"{path.name}.old"
    if old.exists() and not path.exists():  # Stopped between moving it away and moving the new in.
        old.rename(path)
    shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def writing_bytes(path: str | Path) -> Iterator[BinaryIO]:
    """A stream, gzipped if `path` is named `.gz`, that replaces it if the block succeeds."""
    with replacing(path) as draft, draft.open("wb") as stream:
        if str(path).endswith(".gz"):
            # Without a name or a time, so that equal content gives equal files.
            with gzip.GzipFile("", "wb", 1, stream, mtime=0) as packed:
                yield cast(BinaryIO, packed)
        else:
            yield stream


def write_lines(path: str | Path, lines: Iterable[str]) -> None:
    with writing_bytes(path) as stream, TextIOWrapper(stream, "utf-8", newline="\n") as text:
        text.writelines(f"{line}\n" for line in lines)


def check_outputs(
    inputs: Sequence[str | Path | None], outputs: Iterable[str | Path | None]
) -> None:
    """Refuse, before any work, outputs that cannot be written or would destroy an input, a folder
    or one another."""
    check_stdin_once(*inputs)
    read = {Path(path).resolve() for path in inputs if path and path != STDIN}
    written = set()
    for name in filter(None, outputs):
        path = Path(name).resolve()
        if path.is_dir():
            raise InputError(f"{name} is a folder; name a file to write")
        check_writable(name)
        if path in read or (STDIN in inputs and _is_stdin(path)):
            raise InputError(f"{name} is an input, so it cannot be an output; choose another name")
        if path in written and not path.is_char_device():
            raise InputError(f"{name} is named as two outputs")
        written.add(path)


def check_writable(name: str | Path) -> None:
    """Try what `replacing` will do: make something in the nearest folder that exists."""
    if Path(name).exists() and not (Path(name).is_file() or Path(name).is_dir()):
        return
    try:
        folder = next(parent for parent in Path(name).resolve().parents if parent.exists())
        Path(tempfile.mkdtemp(_SCRATCH_SUFFIX, f".{Path(name).name}.", folder)).rmdir()
    except OSError as error:
        raise InputError(f"{name} cannot be written: {error.strerror}") from None


def _is_stdin(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and os.path.samestat(path.stat(), os.fstat(0))
    return False


def find_file(plain: Path) -> Path:
    """The file, or its gzipped form if that is what exists."""
    packed = plain.with_name(f"{plain.name}.gz")
    if plain.exists() and packed.exists():
        raise InputError(f"both {plain} and {packed} exist; keep one of them")
    return packed if packed.exists() else plain


def check_replaceable(out: Path, own: Collection[str]) -> None:
    """Refuse to replace a file, or a folder that holds any name but those in `own`."""
    if not out.exists():
        return
    if not out.is_dir():
        raise InputError(f"{out} is a file; name a folder to write")
    drafts = out.glob(f".*{_SCRATCH_SUFFIX}")  # Left by a run that was killed.
    if foreign := sorted(e.name for e in {*out.iterdir()} - {*drafts} if e.name not in own):
        raise InputError(f"{out} would be replaced, but it holds {foreign[0]}; choose a new folder")
