"""BPE from the codes of subword-nmt, with which published Nematus and Marian models come."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines
from fairseq_plugins.text.segmenters import Segmenter

_CONTINUED = "@@"
_WORD_END = "</w>"
# Merging is quadratic in the length of a word, so longer ones are merged in stretches.
_STRETCH = 200


class SubwordNmtSegmenter(Segmenter):
    """`@@` ends a piece that the next one continues."""

    kind = "subword-nmt"

    def __init__(self, merges: Iterable[str], version: str, vocabulary: Iterable[str] = ()) -> None:
        """Merges that give a piece outside `vocabulary` are undone, unless that is empty."""
        self._merges = list(dict.fromkeys(merges))
        self._version = version
        self._vocabulary = frozenset(vocabulary)
        self._ranks = {tuple(merge.split(" ")): rank for rank, merge in enumerate(self._merges)}
        self._halves = {"".join(pair): pair for pair in reversed(self._ranks)}
        self._segment_word = lru_cache(maxsize=100_000)(self._segment_new_word)

    @classmethod
    def read(cls, path: str | Path, vocabulary: Iterable[str] = ()) -> SubwordNmtSegmenter:
        version, merges = "0.1", []
        for number, line in enumerate(read_lines(path), 1):
            line = line.strip(" ")
            if number == 1 and line in ("#version: 0.1", "#version: 0.2"):
                version = line.removeprefix("#version: ")
            elif line.count(" ") == 1 and not (number == 1 and line.startswith("#version:")):
                merges.append(line)
            elif line:
                raise InputError(
                    f"{path}, line {number}: not subword-nmt codes of version 0.1 or 0.2, "
                    "which have two symbols on each line"
                )
        if not merges:
            raise InputError(f"{path}: holds no BPE codes")
        return cls(merges, version, vocabulary)

    def segment(self, tokens: Sequence[str]) -> list[str]:
        return [piece for token in tokens for piece in self._segment_word(token)]

    def join(self, pieces: Sequence[str]) -> list[str]:
        return f"{' '.join(pieces)} ".replace(f"{_CONTINUED} ", "").split()

    def as_piece(self, token: str) -> str:
        # With a space, since a final `@@` in the text has to be cut in two.
        return f"{token[:-1]}{_CONTINUED} {token[-1]}" if token.endswith(_CONTINUED) else token

    def leaves_token_open(self, piece: str) -> bool:
        return piece.endswith(_CONTINUED)

    def to_state(self) -> dict[str, Any]:
        return {
            "merges": self._merges,
            "version": self._version,
            "vocabulary": sorted(self._vocabulary),
        }

    def _segment_new_word(self, word: str) -> list[str]:
        symbols = (
            [*word, _WORD_END] if self._version == "0.1" else [*word[:-1], word[-1] + _WORD_END]
        )
        *inner, last = (
            symbol
            for start in range(0, len(symbols), _STRETCH)
            for symbol in self._merge(symbols[start : start + _STRETCH])
        )
        last = last.removesuffix(_WORD_END) or inner.pop()
        if self._vocabulary:
            inner = [part for piece in inner for part in self._known_parts(piece, final=False)]
            *more, last = filter(None, self._known_parts(last, final=True))
            inner += more
        if last.endswith(_CONTINUED):
            # The text itself ends in `@@`: cut that in two, lest it be read as the marker.
            inner, last = [*inner, last[:-1]], last[-1]
        return [*(piece + _CONTINUED for piece in inner), last]

    def _merge(self, symbols: list[str]) -> list[str]:
        while pairs := [pair for pair in pairwise(symbols) if pair in self._ranks]:
            left, right = min(pairs, key=self._ranks.__getitem__)
            merged: list[str] = []
            for symbol in symbols:
                if symbol == right and merged and merged[-1] == left:
                    merged[-1] += symbol
                else:
                    merged.append(symbol)
            symbols = merged
        return symbols

    def _known_parts(self, piece: str, final: bool) -> Iterator[str]:
        halves = self._halves.get(piece + _WORD_END if final else piece)
        if halves is None or (piece if final else piece + _CONTINUED) in self._vocabulary:
            yield piece
        else:
            left, right = halves
            yield from self._known_parts(left, final=False)
            yield from self._known_parts(right.removesuffix(_WORD_END) if final else right, final)
