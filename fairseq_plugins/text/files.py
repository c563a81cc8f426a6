"""Writing results so that a half-written one never takes a good one's place."""

import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import STDIN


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


def check_outputs(inputs: Sequence[str | Path], outputs: Iterable[str | Path | None]) -> None:
    """Refuse, before any work, outputs that would destroy an input, a folder or one another."""
    if list(inputs).count(STDIN) > 1:
        raise InputError("only one file can be standard input")
    read = {Path(path).resolve() for path in inputs if path != STDIN}
    written = set()
    for name in filter(None, outputs):
        path = Path(name).resolve()
        if path.is_dir():
            raise InputError(f"{name} is a folder; name a file to write")
        if path in read:
            raise InputError(f"{name} is an input, so it cannot be an output; choose another name")
        if path in written and not path.is_char_device():
            raise InputError(f"{name} is named as two outputs")
        written.add(path)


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
    if foreign := sorted(entry.name for entry in out.iterdir() if entry.name not in own):
        raise InputError(f"{out} would be replaced, but it holds {foreign[0]}; choose a new folder")
