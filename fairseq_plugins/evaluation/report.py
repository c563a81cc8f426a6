"""One self-contained HTML page that compares systems."""

import math
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path

import jinja2
import numpy as np

from fairseq_plugins.evaluation.buckets import by_frequency, by_length
from fairseq_plugins.evaluation.contrasts import ContrastScores
from fairseq_plugins.evaluation.differences import most_different
from fairseq_plugins.evaluation.measurement import Measurement
from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.evaluation.outputs import Outputs
from fairseq_plugins.evaluation.results import Results, correlation_results
from fairseq_plugins.evaluation.significance import (
    DEFAULT_SAMPLES,
    DEFAULT_SEED,
    SIGNIFICANCE_LEVEL,
    paired_bootstrap,
)
from fairseq_plugins.evaluation.similarity import SIMILARITY_METRICS, similarity
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import display_name, read_lines

DEFAULT_TITLE = "Translation report"
DEFAULT_EXAMPLES = 20
AXIS_STEPS = 5


def write_report(
    path: str | Path,
    outputs: Outputs,
    measurements: Sequence[Measurement],
    *,
    title: str = DEFAULT_TITLE,
    examples: int = DEFAULT_EXAMPLES,
    corpus: Iterable[str] | None = None,
    human: np.ndarray | None = None,
    contrasts: ContrastScores | None = None,
    tables: Sequence[tuple[str, Results]] = (),
    samples: int = DEFAULT_SAMPLES,
    seed: int = DEFAULT_SEED,
) -> None:
    """The first system is the baseline; the first measurement ranks systems and picks examples.

    Word frequencies are counted in `corpus`, by default in the reference. `tables` are shown as
    they are, each under its title.
    """
    if examples < 0:
        raise InputError(f"cannot show {examples} examples")
    main = measurements[0]
    compared = [make_metric(name) for name in SIMILARITY_METRICS if len(outputs.systems) > 1]
    page = page_template(__package__, "report.html").render(
        title=title,
        outputs=outputs,
        names=outputs.names,
        main=main,
        ranking=np.argsort(-main.sign * main.scores, kind="stable").tolist(),
        measurements=measurements,
        bootstraps=paired_bootstrap(measurements, samples, seed),
        level=SIGNIFICANCE_LEVEL,
        samples=samples,
        frequencies=by_frequency(outputs, corpus),
        counted_in="the reference" if corpus is None else "the training text",
        lengths=[by_length(outputs, each) for each in measurements],
        similarities=[(metric, similarity(outputs, metric)) for metric in compared],
        correlations=None if human is None else correlation_results(measurements, human),
        contrasts=contrasts,
        tables=tables,
        examples=most_different(outputs, main, examples),
    )
    write_lines(path, [page])


def page_template(package: str, name: str) -> jinja2.Template:
    """From the package's folder `page`. It escapes all text, and may use the report's files."""
    loaders = [jinja2.PackageLoader(each, "page") for each in (package, __package__)]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(zip=zip, shares=_shares, ticks=_ticks)
    return environment.get_template(name)


def read_table(path: str | Path) -> Results:
    """Tab-separated rows, the header first. What follows an empty line is notes."""
    table: list[list[str]] = []
    lines = read_lines(path)
    for number, line in enumerate(takewhile(str.strip, lines), 1):
        table.append(line.split("\t"))
        if len(table[-1]) != len(table[0]):
            raise InputError(
                f"{display_name(path)}, line {number}: {len(table[-1])} tab-separated cells, "
                f"but the header has {len(table[0])}"
            )
    if not table:
        raise InputError(f"{display_name(path)}, line 1: a table starts with its header")
    return Results([], table, list(filter(str.strip, lines)))


def _shares(values: np.ndarray) -> np.ndarray:
    """Where each value lies between the least (0) and the greatest (1); in the middle if equal."""
    low, high = np.nanmin(values), np.nanmax(values)
    return (values - low) / (high - low) if high > low else np.full(values.shape, 0.5)


def _ticks(values: np.ndarray) -> list[float]:
    """Round numbers for an axis that covers the values."""
    low, high = float(values.min()), float(values.max())
    rough_step = (high - low if high - low > 1e-6 else 1) / AXIS_STEPS
    power = 10 ** math.floor(math.log10(rough_step))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough_step)
    first = math.floor(low / step)
    return [index * step for index in range(first, max(math.ceil(high / step), first + 1) + 1)]
