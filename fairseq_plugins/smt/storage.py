"""The model folder: a description in JSON, weights, and NumPy arrays that are memory-mapped."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.smt.features import initial_weights
from fairseq_plugins.smt.settings import DEFAULT_DISTORTION_LIMIT, DESCRIPTION_FILE
from fairseq_plugins.text.errors import InputError, blaming
from fairseq_plugins.text.files import check_replaceable, replacing, write_lines
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.stored import check_version, read_json

FORMAT = "morphmt phrase-based model"
VERSION = 1
WEIGHTS_FILE = "weights.json"
DISTORTION_SETTING = "distortion_limit"  # In `Weights.settings`.


class Model:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        path = self.folder / DESCRIPTION_FILE
        if not path.is_file():
            raise InputError(f"{folder}: not a folder that `morphmt smt train` wrote")
        content = read_json(path, f"a {FORMAT}")
        with blaming(path):
            try:
                check_version("the model", content["version"], VERSION)
                self.source, self.target = map(Pipeline.from_state, content["pipelines"])
                self.source_words, self.target_words = content["words"]
                self.components: list[str] = content["components"]
                self.shapes: dict[str, list[int]] = content["shapes"]
            except InputError:
                raise
            except ValueError, LookupError, TypeError:
                raise InputError(f"damaged, or not a {FORMAT}") from None

    @cached_property
    def source_ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.source_words)}

    @cached_property
    def target_ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.target_words)}

    def array(self, name: str) -> np.ndarray:
        path = self.folder / f"{name}.npy"
        try:
            array = np.asarray(npy.open_memmap(path, "r"))
        except ValueError:
            raise InputError(f"{path}: damaged or cut short") from None
        if list(array.shape) != self.shapes.get(name):
            raise InputError(f"{path}: belongs to another model")
        return array

    def files(self) -> list[Path]:
        """All but the weights."""
        names = DESCRIPTION_FILE, *(f"{name}.npy" for name in self.shapes)
        return [self.folder / name for name in names]

    def weights(self, path: str | Path | None = None) -> Weights:
        return Weights.load(path or self.folder / WEIGHTS_FILE)


@contextmanager
def appending(path: Path) -> Iterator[Callable[[np.ndarray], None]]:
    """Write an array block by block. NumPy's header leaves room for the first axis to grow."""
    header: dict[str, Any] = {}

    def append(block: np.ndarray) -> None:
        if not header:
            header.update(npy.header_data_from_array_1_0(block[:0].copy()))
            npy.write_array_header_1_0(stream, header)
        header["shape"] = (header["shape"][0] + len(block), *block.shape[1:])
        stream.write(np.ascontiguousarray(block).data)

    with path.open("wb") as stream:
        yield append
        stream.seek(0)
        npy.write_array_header_1_0(stream, header)


def save_array(folder: Path, name: str, array: np.ndarray) -> None:
    """Not by `np.save`, which can overlook a full disk."""
    with appending(folder / f"{name}.npy") as append:
        append(array)


@contextmanager
def new_model(out: str | Path) -> Iterator[tuple[Path, Path]]:
    """Yield the folder to fill, and one for scratch files. Only a model is ever replaced."""
    out, own = Path(out), []
    if (out / DESCRIPTION_FILE).exists():
        own = [WEIGHTS_FILE, *(path.name for path in Model(out).files())]
    check_replaceable(out, own)
    with replacing(out) as draft:
        scratch = draft.with_name(f"{draft.name}.scratch")  # On the same disk, and deleted with it.
        draft.mkdir()
        scratch.mkdir()
        yield draft, scratch


def describe(
    folder: Path,
    pipelines: Sequence[Pipeline],
    words: Sequence[Sequence[str]],
    components: Sequence[str],
    weights: Weights | None = None,
) -> None:
    """Complete a model whose arrays are written."""
    shapes = {path.stem: npy.open_memmap(path, "r").shape for path in sorted(folder.glob("*.npy"))}
    content = {
        "format": FORMAT,
        "version": VERSION,
        "components": components,
        "shapes": shapes,
        "pipelines": [pipeline.to_state() for pipeline in pipelines],
        "words": words,
    }
    write_lines(folder / DESCRIPTION_FILE, [json.dumps(content, ensure_ascii=False)])
    settings = {DISTORTION_SETTING: DEFAULT_DISTORTION_LIMIT}
    (weights or Weights(initial_weights(components), settings=settings)).save(folder / WEIGHTS_FILE)
