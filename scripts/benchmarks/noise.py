"""Planting noise of known kinds in a parallel corpus."""

import bisect
import random
from collections.abc import Sequence
from typing import NamedTuple

import ftfy.bad_codecs  # noqa: F401  (It registers the sloppy code pages.)

CLEAN, LANGUAGE, SHIFTED, DUPLICATE, ENCODING, UNRELATED = KINDS = (
    "clean",
    "wrong language",
    "shifted",
    "duplicate",
    "broken encoding",
    "unrelated",
)
CODE_PAGES = {"cs": "windows-1250", "lv": "windows-1257", "fi": "windows-1252"}
STRETCH = 150  # Pairs. Each gets one shifted run and a few of every other kind.
OF_EACH_KIND = 5


class Planted(NamedTuple):
    kind: str
    pair: tuple[str, str]
    original: tuple[str, str]


def plant_noise(
    pairs: Sequence[tuple[str, str]], lang: str, foreign: Sequence[str], seed: int
) -> list[Planted]:
    """`foreign` holds lines in neither language. About a sixth of the result is noise."""
    generator, foreign = random.Random(seed), sorted(foreign, key=len)
    rows = [Planted(CLEAN, pair, pair) for pair in pairs]
    copies = {}
    for start in range(0, len(rows) - STRETCH + 1, STRETCH):
        length = generator.randint(3, 12)
        first = start + generator.randrange(STRETCH - length)
        run, shift = range(first, first + length), generator.choice([-2, -1, -1, 1, 1, 2])
        for index in run:
            target = pairs[run[(index - first + shift) % length]][1]
            rows[index] = Planted(SHIFTED, (pairs[index][0], target), pairs[index])
        free = [index for index in range(start, start + STRETCH) if index not in run]
        generator.shuffle(free)
        for kind in (LANGUAGE, ENCODING, UNRELATED) * OF_EACH_KIND:
            index = free.pop()
            source, target = pairs[index]
            if kind == LANGUAGE:
                noisy = _in_wrong_language(source, target, foreign, generator)
            elif kind == ENCODING:
                noisy = source, generator.choice(_misreadings(target, CODE_PAGES[lang]))
            else:
                noisy = source, generator.choice(pairs)[1]
            if noisy != pairs[index]:
                rows[index] = Planted(kind, noisy, pairs[index])
        for index in free[:OF_EACH_KIND]:
            place = generator.randrange(index, len(rows))
            copies.setdefault(place, []).append(Planted(DUPLICATE, pairs[index], pairs[index]))
    return [planted for index, row in enumerate(rows) for planted in (row, *copies.get(index, []))]


def _in_wrong_language(
    source: str, target: str, foreign: Sequence[str], generator: random.Random
) -> tuple[str, str]:
    """A foreign line is as long as the one that it replaces, so that lengths give nothing away."""

    def like(line: str) -> str:
        place = bisect.bisect(foreign, len(line), key=len)
        return generator.choice(foreign[max(place - 20, 0) : place + 20])

    return generator.choice(
        [(source, like(target)), (like(source), target), (source, source), (target, source)]
    )


def _misreadings(line: str, code_page: str) -> list[str]:
    legacy = line.encode(code_page, "replace")
    misread = [
        line.encode().decode("sloppy-windows-1252"),
        line.encode().decode("latin-1"),
        line.encode().decode(f"sloppy-{code_page}"),
        legacy.decode(errors="replace"),
        legacy.decode("sloppy-windows-1252"),
        line.encode("ascii", "replace").decode(),
    ]
    return [text for text in misread if text != line] or [line]
