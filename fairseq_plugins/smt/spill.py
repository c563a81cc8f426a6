"""Records that wait on disk, in parts that each fit into memory."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

PART_SIZE = 1 << 18  # Records. A part this small is also sorted within the processor's cache.
_BITS = 4


class Spill:
    """Records are dealt into files by the highest bits of a hash, and dealt again while too many.

    So those of one hash end in the same part, and the parts come in the order of their hashes.
    """

    def __init__(self, folder: Path, dtype: np.dtype, spent_bits: int = 0) -> None:
        """The records' field `key` is the hash, in 64 unsigned bits."""
        self._folder, self._dtype, self._spent_bits = folder, dtype, spent_bits
        folder.mkdir()

    def add(self, records: np.ndarray) -> None:
        files = (records["key"] << self._spent_bits >> 64 - _BITS).astype(np.uint8)
        order = files.argsort(kind="stable")
        bounds = files[order].searchsorted(np.arange((1 << _BITS) + 1))
        for file, (start, end) in enumerate(pairwise(bounds)):
            if start < end:
                with (self._folder / f"{file:02}").open("ab") as stream:
                    stream.write(records.take(order[start:end]))

    def parts(self) -> Iterator[Iterator[np.ndarray]]:
        """Each part in blocks. It has several only if one hash alone is too frequent."""
        for path in sorted(self._folder.iterdir()):
            is_small = path.stat().st_size <= PART_SIZE * self._dtype.itemsize
            if is_small or self._is_one_key(path):
                yield self._blocks(path)
                path.unlink()
            else:
                finer = Spill(path.with_suffix(".finer"), self._dtype, self._spent_bits + _BITS)
                for block in self._blocks(path):
                    finer.add(block)
                path.unlink()
                yield from finer.parts()

    def _is_one_key(self, path: Path) -> bool:
        key = np.fromfile(path, self._dtype, 1)["key"]
        return all((block["key"] == key).all() for block in self._blocks(path))

    def _blocks(self, path: Path) -> Iterator[np.ndarray]:
        with path.open("rb") as stream:
            while len(block := np.fromfile(stream, self._dtype, PART_SIZE)):
                yield block


def run_starts(sorted_keys: np.ndarray) -> np.ndarray:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.concatenate([[True], sorted_keys[1:] != sorted_keys[:-1]]))
