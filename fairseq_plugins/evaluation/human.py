"""How well metrics agree with human scores."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairseq_plugins.evaluation.base import ratio
from fairseq_plugins.evaluation.correlation import kendall, pearson
from fairseq_plugins.evaluation.measurement import Measurement
from fairseq_plugins.evaluation.outputs import Outputs
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import display_name, read_lines

logger = logging.getLogger(__name__)

MIN_POINTS = 3  # Any two points lie on a line.


@dataclass(frozen=True)
class Correlation:
    """Positive means agreement, also for error rates. None where it is undefined."""

    system_pearson: float | None
    sentence_pearson: float | None
    sentence_kendall: float | None
    systems: int
    sentences: int  # judged translations, over all systems


def read_human_scores(path: str | Path, outputs: Outputs) -> np.ndarray:
    """[systems, sentences] mean scores, NaN where there is none.

    The file's tab-separated columns include `system`, `segment` (from 1), and `z` or `score`.
    """
    file_name = display_name(path)
    rows = ([cell.strip() for cell in line.split("\t")] for line in read_lines(path))
    header = [cell.lower() for cell in next(rows, [])]
    wanted = ("system", "segment", "z" if "z" in header else "score")
    if not set(wanted) <= set(header):
        raise InputError(
            f"{file_name}, line 1: expected tab-separated column names, "
            "among them system, segment, and z or score"
        )
    columns = [header.index(name) for name in wanted]
    sums, counts = np.zeros((2, len(outputs.systems), outputs.sentence_count))
    names, judged_names = np.array(outputs.names), set()
    for number, row in enumerate(rows, 2):
        if not any(row):
            continue
        try:
            name, segment, score = row[columns[0]], int(row[columns[1]]), float(row[columns[2]])
            valid = 1 <= segment <= outputs.sentence_count and math.isfinite(score)
        except IndexError, ValueError:
            valid = False
        if not valid:
            raise InputError(
                f"{file_name}, line {number}: expected a segment from 1 to "
                f"{outputs.sentence_count} and a score such as 0.85"
            )
        judged_names.add(name)
        sums[names == name, segment - 1] += score
        counts[names == name, segment - 1] += 1
    if unjudged := [name for name in outputs.names if name not in judged_names]:
        message = f"{file_name} has no scores for {', '.join(unjudged)}"
        if not counts.any():
            raise InputError(f"{message}; its systems are {', '.join(sorted(judged_names))}")
        logger.warning("warning: %s", message)
    return ratio(sums, counts, np.nan)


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
