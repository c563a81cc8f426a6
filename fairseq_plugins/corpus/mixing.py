"""Joining corpora, each repeated a number of times, in shuffled order."""

import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

from fairseq_plugins.corpus.rows import Paths, Report, Row, Sieve, check_sides, read_rows, sifting
from fairseq_plugins.corpus.sorting import sort_rows
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import check_outputs
from fairseq_plugins.text.lines import display_name

MAX_COPIES = 10_000


def mix(
    corpora: Sequence[tuple[float, Paths]],
    outputs: Paths,
    seed: int = 0,
    dropped: str | Path | None = None,
) -> Report:
    """Shuffle together corpora that are given as (copies, files).

    A fraction of a copy takes evenly spaced lines: 0.5 takes every second one.
    """
    for copies, paths in corpora:
        check_sides(paths, outputs)
        if not 0 < copies <= MAX_COPIES:
            raise InputError(f"copies must be above 0 and at most {MAX_COPIES:,}, not {copies:g}")
    check_outputs([path for _, paths in corpora for path in paths], [*outputs, dropped])
    generator = random.Random(seed)
    with sifting(outputs, dropped) as sieve:
        rows = (row for copies, paths in corpora for row in _repeated(paths, copies, sieve))
        for row in sort_rows((generator.getrandbits(64), row) for row in rows):
            sieve.keep(row)
    return sieve.report


def _repeated(paths: Paths, copies: float, sieve: Sieve) -> Iterator[Row]:
    name = display_name(paths[0])
    numerator, denominator = Fraction(str(copies)).as_integer_ratio()
    for number, row in enumerate(read_rows(paths, name), 1):
        count = number * numerator // denominator - (number - 1) * numerator // denominator
        if not count:
            sieve.drop(number, f"not in the {copies:g} taken of {name}", row)
        yield from [row] * count
