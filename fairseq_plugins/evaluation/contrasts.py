"""The tables of the morphology test suite, as text, as JSON, and for the report."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path
from statistics import fmean

from fairseq_plugins.evaluation.results import Results
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import display_name
from fairseq_plugins.text.stored import check_version, read_json

VERSION = 1


@dataclass(frozen=True)
class Example:
    """One group's sentences; and for each system, its translations and its score."""

    source: list[str]
    translations: list[list[str]]
    scores: list[float]


@dataclass(frozen=True)
class Column:
    name: str
    heading: str
    label: str
    groups: int
    scores: list[float]  # for each system
    example: Example


@dataclass(frozen=True)
class ContrastTable:
    name: str
    title: str
    is_entropy: bool
    columns: list[Column]

    @property
    def unit(self) -> str:
        return "entropy, lower is better" if self.is_entropy else "accuracy in %"

    @property
    def means(self) -> list[float]:
        """For each system. Every column counts the same, however many groups it has."""
        return [*map(fmean, zip(*(column.scores for column in self.columns), strict=True))]

    @property
    def headings(self) -> list[tuple[str, int]]:
        """Each with the number of columns under it."""
        runs = groupby(column.heading for column in self.columns)
        return [(heading, len([*run])) for heading, run in runs]

    def format(self, score: float) -> str:
        return f"{score:.3f}" if self.is_entropy else f"{score:.1f}"


@dataclass(frozen=True)
class ContrastScores:
    lang: str
    systems: list[str]
    tables: list[ContrastTable]
    notes: list[str]

    def lines(self) -> Iterator[str]:
        """Turned on their side, so that a few systems fit a terminal."""
        rows = []
        for table in self.tables:
            blank = [""] * (len(self.systems) + 1)
            rows += [["", *blank], [f"{table.title} ({table.unit})", "groups", *self.systems]]
            for column in table.columns:
                rows.append([column.name, str(column.groups), *map(table.format, column.scores)])
            rows.append(["mean", "", *map(table.format, table.means)])
        return iter(Results([], rows[1:], self.notes).lines())

    def to_json(self) -> str:
        tables = [asdict(table) | {"means": table.means} for table in self.tables]
        record = {"morpheval": VERSION, **asdict(self), "tables": tables}
        return json.dumps(record, indent=2, ensure_ascii=False)

    @classmethod
    def read(cls, path: str | Path) -> ContrastScores:
        name, what = display_name(path), "written by `morphmt morpheval score --json`"
        record = read_json(path, what)
        check_version(name, record.get("morpheval", VERSION), VERSION)
        try:
            tables = [_table(table, len(record["systems"])) for table in record["tables"]]
            return cls(record["lang"], record["systems"], tables, record["notes"])
        except ValueError, KeyError, TypeError:
            raise InputError(f"{name}: damaged, or not {what}") from None


def _table(record: dict, systems: int) -> ContrastTable:
    columns = [Column(**c | {"example": Example(**c["example"])}) for c in record["columns"]]
    if {len([*map(float, column.scores)]) for column in columns} != {systems}:
        raise ValueError
    return ContrastTable(record["name"], record["title"], record["is_entropy"], columns)
