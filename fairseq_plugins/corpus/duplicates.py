"""Telling new texts from those seen before, in eight bytes each."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np


def fingerprint(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little")


class Seen:
    """A set of fingerprints, as sorted arrays of which each is over twice as long as the next."""

    def __init__(self) -> None:
        self._runs: list[np.ndarray] = []

    def add(self, fingerprints: Sequence[int]) -> list[bool]:
        """Tell for each whether it is the first of its kind."""
        new, places = np.unique(np.array(fingerprints, np.uint64), return_index=True)
        for run in self._runs:
            absent = run.take(run.searchsorted(new), mode="clip") != new
            new, places = new[absent], places[absent]
        while self._runs and len(self._runs[-1]) <= 2 * len(new):
            new = np.concatenate([self._runs.pop(), new])
            new.sort()
        if len(new):
            self._runs.append(new)
        is_first = np.zeros(len(fingerprints), bool)
        is_first[places] = True
        return is_first.tolist()
