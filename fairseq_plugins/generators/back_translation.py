"""Monolingual text through a reverse model, in shards that survive a kill."""

import logging
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from fairseq_plugins.corpus.workers import blocks_of
from fairseq_plugins.text.digests import hash_content, hash_data
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import replacing, write_lines
from fairseq_plugins.text.lines import check_rereadable, read_lines

logger = logging.getLogger(__name__)

DEFAULT_SHARD_SIZE = 10_000
SHARDS_FOLDER = "back-translated-shards"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class ReverseSystem:
    """Whatever translates, and all that its translations depend on."""

    translate: Callable[[list[str]], Iterable[str]]
    languages: tuple[str, str]  # what it reads and what it writes
    files: Sequence[str | Path]  # files or folders, which count by their content
    settings: Mapping[str, Any]  # as JSON data
    # Those that earlier releases did not record. Their shards are kept, whatever these are.
    new_settings: Collection[str] = ()

    def fingerprints(self) -> list[str]:
        """Its own, and the one that earlier releases gave it."""
        contents = [hash_content(path) for path in self.files]
        earlier = {k: v for k, v in self.settings.items() if k not in self.new_settings}
        return [
            hash_data([FORMAT_VERSION, self.languages, contents, settings])
            for settings in (self.settings, earlier)
        ]


def back_translate(
    system: ReverseSystem,
    text: str | Path,
    out: str | Path,
    shard_size: int = DEFAULT_SHARD_SIZE,
    shard: int | None = None,
) -> None:
    """Write `text` and its translation to the folder `out`, as `train` files named by language.

    Shards that were finished with the same lines, models and settings are not translated again.
    With `shard`, which counts from 1, only that one is translated, and no pair is written.
    """
    if shard_size < 1:
        raise InputError("the shard size must be at least 1")
    folder = Path(out) / SHARDS_FOLDER
    original, synthetic = (Path(out) / f"train.{lang}" for lang in system.languages)
    _check_paths(text, folder, [original, synthetic])
    # Reading everything once finds faults before the slow part starts.
    count = math.ceil(sum(1 for _ in read_lines(text)) / shard_size)
    if not count:
        raise InputError(f"{text}: the file is empty")
    if shard is not None and not 1 <= shard <= count:
        raise InputError(f"there is no shard {shard}: {text} has shards 1 to {count}")
    folder.mkdir(parents=True, exist_ok=True)
    fingerprints = system.fingerprints()

    def shards() -> Iterator[tuple[int, list[str], Path]]:
        for number, lines in enumerate(blocks_of(read_lines(text), shard_size), 1):
            if shard in (None, number):
                own, earlier = (
                    folder / f"{number:05}.{hash_data([fingerprint, lines])}.txt"
                    for fingerprint in fingerprints
                )
                yield number, lines, earlier if _is_finished(earlier, lines) else own

    for number, lines, path in shards():
        finished = _is_finished(path, lines)
        logger.info("shard %d of %d: %s", number, count, "kept" if finished else "translating")
        if not finished:
            _translate_shard(system, lines, path)
        if number == shard:
            return
    with replacing(original) as original_draft, replacing(synthetic) as synthetic_draft:
        write_lines(original_draft, read_lines(text))
        # Looking each shard up by its lines again fails if the text has changed meanwhile.
        write_lines(synthetic_draft, chain.from_iterable(read_lines(p) for _, _, p in shards()))
        original.unlink(missing_ok=True)  # A kill must not leave one old file beside one new.
    logger.info("wrote %s and %s", synthetic, original)


def _is_finished(path: Path, lines: Sequence[str]) -> bool:
    return path.exists() and sum(1 for _ in read_lines(path)) == len(lines)


def _check_paths(text: str | Path, folder: Path, pair: Sequence[Path]) -> None:
    check_rereadable(text)
    if any(path.exists() and path.samefile(text) for path in pair):
        raise InputError(f"{text} would be replaced by the output; choose another folder")
    out = folder.parent
    if out.exists() and any(out.iterdir()) and not folder.exists():
        raise InputError(f"{out} holds other files than a back-translation; choose a new folder")


def _translate_shard(system: ReverseSystem, lines: list[str], path: Path) -> None:
    translations = list(system.translate(lines))
    written = sum(translation.count("\n") + 1 for translation in translations)
    if written != len(lines):
        raise InputError(f"the system gave {written:,} lines for {len(lines):,}")
    write_lines(path, translations)
    for other in path.parent.glob(f"{path.name.partition('.')[0]}.*.txt"):
        if other != path:
            other.unlink(missing_ok=True)
