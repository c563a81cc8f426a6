"""What `morphmt score` tells: each analysis as data for JSON, and as a table."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from fairseq_plugins.evaluation.human import correlate
from fairseq_plugins.evaluation.measurement import Measurement
from fairseq_plugins.evaluation.metrics import Metric
from fairseq_plugins.evaluation.outputs import Outputs
from fairseq_plugins.evaluation.significance import SIGNIFICANCE_LEVEL, Bootstrap
from fairseq_plugins.evaluation.similarity import similarity


@dataclass(frozen=True)
class Results:
    records: list[dict[str, Any]]
    table: list[list[str]]  # the header, then the rows
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        """The table with its first column to the left and the others to the right; the notes."""
        widths = [max(map(len, column)) for column in zip(*self.table, strict=True)]
        rows = [
            "  ".join(
                [name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)]
            ).rstrip()
            for name, *cells in self.table
        ]
        return [*rows, "", *self.notes] if self.notes else rows

    def tab_separated(self) -> list[str]:
        rows = ["\t".join(cell.strip().replace("\t", " ") for cell in row) for row in self.table]
        return [*rows, "", *self.notes] if self.notes else rows


def corpus_results(
    outputs: Outputs, measurements: Sequence[Measurement], bootstraps: Sequence[Bootstrap] = ()
) -> Results:
    """Each system's scores; with `bootstraps`, also intervals and p against the first system."""
    columns: dict[str, dict[str, Any]] = {"scores": {}}
    table = [["system", *(system.origin for system in outputs.systems)]]
    for index, each in enumerate(measurements):
        columns["scores"][each.name] = _rounded(each.scores, each.decimals)
        table.append([each.label, *map(each.format, each.scores)])
        if bootstraps:
            intervals, p_values = bootstraps[index].intervals(), bootstraps[index].p_values()
            columns.setdefault("p", {})[each.name] = p_values.tolist()
            columns.setdefault("interval", {})[each.name] = _rounded(intervals, each.decimals)
            table.append(["95%", *(f"[{', '.join(map(each.format, ends))}]" for ends in intervals)])
            marked = (f"{p:.3f}{'*' if p <= SIGNIFICANCE_LEVEL else ' '}" for p in p_values[1:])
            table.append(["p ", "", *marked])
    notes = [f"{each.label}: {each.signature}" for each in measurements]
    if bootstraps:
        notes.insert(0, f"* differs from the first system at p <= {SIGNIFICANCE_LEVEL}")
    signatures = {each.name: each.signature for each in measurements}
    records = [record | {"signatures": signatures} for record in _by_system(outputs, columns)]
    return Results(records, [list(row) for row in zip(*table, strict=True)], notes)


def sentence_results(outputs: Outputs, measurements: Sequence[Measurement]) -> Results:
    scores = {each.name: _rounded(each.sentence_scores, each.decimals) for each in measurements}
    table = [["system", "line", *(each.label for each in measurements)]]
    for row, system in enumerate(outputs.systems):
        for line in range(outputs.sentence_count):
            cells = (each.format(each.sentence_scores[row, line]) for each in measurements)
            table.append([system.origin, str(line + 1), *cells])
    return Results(_by_system(outputs, {"sentences": scores}), table)


def similarity_results(outputs: Outputs, metrics: Sequence[Metric]) -> Results:
    matrices = {metric.name: similarity(outputs, metric) for metric in metrics}
    numbers = [str(number) for number in range(1, len(outputs.systems) + 1)]
    table = []
    for metric in metrics:
        table += [[""] * (len(numbers) + 1), [metric.label, *numbers]]
        for number, name, row in zip(numbers, outputs.names, matrices[metric.name], strict=True):
            table.append([f"{number} {name}", *("-" if np.isnan(x) else f"{x:.2f}" for x in row)])
    columns = {"similarity": {name: _rounded(matrix, 2) for name, matrix in matrices.items()}}
    return Results(_by_system(outputs, columns), table[1:])


def correlation_results(measurements: Sequence[Measurement], human: np.ndarray) -> Results:
    correlations = [correlate(each, human) for each in measurements]
    records = []
    table = [["metric", "system Pearson", "sentence Pearson", "sentence Kendall"]]
    for each, found in zip(measurements, correlations, strict=True):
        records.append({"metric": each.name, **asdict(found)})
        values = found.system_pearson, found.sentence_pearson, found.sentence_kendall
        table.append([each.label, *("-" if value is None else f"{value:.3f}" for value in values)])
    note = (
        f"Over {correlations[0].systems} systems and {correlations[0].sentences:,} judged "
        "translations. Positive means agreement, also for error rates."
    )
    return Results(records, table, [note])


def _by_system(outputs: Outputs, columns: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """From `columns[key][metric][system]` to one record for each system."""
    return [
        {"system": system.origin}
        | {
            key: {metric: values[row] for metric, values in by_metric.items()}
            for key, by_metric in columns.items()
        }
        for row, system in enumerate(outputs.systems)
    ]


def _rounded(values: np.ndarray, decimals: int) -> Any:
    """Nested lists, rounded as the tables are, with None for NaN."""
    if np.ndim(values):
        return [_rounded(value, decimals) for value in values]
    return None if np.isnan(values) else round(float(values), decimals)
