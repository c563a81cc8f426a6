"""How well metrics agree with human scores."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path

import numpy as np

from fairseq_plugins.evaluation.base import ratio
from fairseq_plugins.evaluation.correlation import kendall, pearson
from fairseq_plugins.evaluation.measurement import Measurement
from fairseq_plugins.evaluation.outputs import Outputs
from fairseq_plugins.evaluation.sentence_scores import COMET_SEGMENT, COMET_SUMMARY
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import display_name, read_cells

logger = logging.getLogger(__name__)

MIN_POINTS = 3  # Any two points lie on a line.

Table = list[tuple[int, list[str]]]  # Each row after its line's number.


@dataclass(frozen=True)
class Correlation:
    """Positive means agreement, also for error rates. None where it is undefined."""

    system_pearson: float | None
    sentence_pearson: float | None
    sentence_kendall: float | None
    systems: int
    sentences: int  # judged translations, over all systems


def read_human_scores(path: str | Path, outputs: Outputs) -> np.ndarray:
    return read_line_scores(path, outputs.names, outputs.sentence_count)


def read_line_scores(
    path: str | Path, systems: Sequence[str], count: int, files: Sequence[str | Path] = ()
) -> np.ndarray:
    """[systems, count] mean scores, NaN where there is none.

    The file's tab-separated columns include `system`, `segment` or `line` (from 1), and `z` or
    `score`. Or else it is what `comet-score` has printed for the systems' `files`.
    """
    file_name, table = display_name(path), list(read_cells(path))
    if table and COMET_SEGMENT.fullmatch("\t".join(table[0][1])):
        table = _comet_table(table, dict(zip(files, systems, strict=False)))
    header = [cell.lower() for _, cells in table[:1] for cell in cells]
    wanted = (
        "system",
        "line" if "line" in header and "segment" not in header else "segment",
        "z" if "z" in header else "score",
    )
    if not set(wanted) <= set(header):
        raise InputError(
            f"{file_name}, line 1: expected tab-separated column names, "
            "among them system, segment, and z or score"
        )
    columns = [header.index(name) for name in wanted]
    sums, counts = np.zeros((2, len(systems), count))
    names, judged_names = np.array(systems), set()
    for number, row in table[1:]:
        try:
            name, segment, score = row[columns[0]], int(row[columns[1]]), float(row[columns[2]])
            valid = 1 <= segment <= count and math.isfinite(score)
        except IndexError, ValueError:
            valid = False
        if not valid:
            raise InputError(
                f"{file_name}, line {number}: expected a segment from 1 to "
                f"{count} and a score such as 0.85, found {'\t'.join(row)[:60]!r}"
            )
        judged_names.add(name)
        sums[names == name, segment - 1] += score
        counts[names == name, segment - 1] += 1
    if unjudged := [name for name in systems if name not in judged_names]:
        message = f"{file_name} has no scores for {', '.join(unjudged)}"
        if not counts.any():
            raise InputError(f"{message}; its systems are {', '.join(sorted(judged_names))}")
        logger.warning("warning: %s", message)
    return ratio(sums, counts, np.nan)


def _comet_table(table: Table, system_of: Mapping[str | Path, str]) -> Table:
    """COMET names a system by its path as typed, and counts segments from 0."""

    @cache
    def system_named(file: str) -> str:
        """The one whose path ends most alike, since COMET may have run in another folder."""
        ends = {system: _shared_end(file, own) for own, system in system_of.items()}
        best = [system for system, size in ends.items() if size == max(ends.values()) > 0]
        return best[0] if len(best) == 1 else file

    rows = [(0, ["system", "segment", "score"])]
    for number, cells in table:
        if segment := COMET_SEGMENT.fullmatch(line := "\t".join(cells)):
            system = system_named(segment["file"])
            rows.append((number, [system, str(int(segment["number"]) + 1), segment["score"]]))
        elif not COMET_SUMMARY.fullmatch(line):
            rows.append((number, []))
    return rows


def _shared_end(first: str | Path, second: str | Path) -> int:
    pairs = zip(Path(first).parts[::-1], Path(second).parts[::-1], strict=False)
    return sum(takewhile(bool, (a == b for a, b in pairs)))


def correlate(measurement: Measurement, human: np.ndarray) -> Correlation:
    """A system's human score is the mean over its judged sentences; its metric score covers all."""
    judged = ~np.isnan(human)
    systems = judged.any(axis=1)
    by_system = measurement.scores[systems], np.nanmean(human[systems], axis=1)
    by_sentence = measurement.sentence_scores[judged], human[judged]

    def coefficient(test: Callable, ours: np.ndarray, theirs: np.ndarray) -> float | None:
        defined = len(ours) >= MIN_POINTS and np.ptp(ours) and np.ptp(theirs)
        return measurement.sign * test(ours, theirs) if defined else None

    return Correlation(
        coefficient(pearson, *by_system),
        coefficient(pearson, *by_sentence),
        coefficient(kendall, *by_sentence),
        int(systems.sum()),
        int(judged.sum()),
    )
