"""Pictures of a sentence's attention, and of a metric against the beam size."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fairseq_plugins.evaluation.metrics import Metric
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import replacing
from fairseq_plugins.text.lines import read_parallel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".svg", ".png", ".pdf")
MAX_PLOTTED_PIECES = 300
_MAX_LABEL_LENGTH = 40
_CELL_INCHES = 0.25
_END = "</s>"
_MARKS_IN_THE_FONT = str.maketrans("￭⍽", "▪␣")  # It lacks two of the tokeniser's spacing marks.
_SCORE_LABEL: dict[str, Any] = {
    "textcoords": "offset points",
    "ha": "center",
    "size": 8,
    "bbox": {"facecolor": "white", "edgecolor": "none", "pad": 0.5},
}
# Text stays text: it is never read as a formula, and can be selected in the file.
_STYLE = {"text.parse_math": False, "svg.fonttype": "none", "pdf.fonttype": 42}


class BeamResult(NamedTuple):
    beam: int
    score: float
    length_ratio: float  # words in the translations over those in the first reference


def check_format(out: str | Path) -> None:
    if Path(out).suffix.lower() not in FORMATS:
        raise InputError(f"{out}: end the picture's name with one of {', '.join(FORMATS)}")


@contextmanager
def _drawing(out: str | Path, width: float, height: float) -> Iterator[Figure]:
    from matplotlib import style  # Half a second, which `--help` need not wait.
    from matplotlib.figure import Figure

    check_format(out)
    with style.context(["default", _STYLE]):
        figure = Figure((width, height), dpi=150)
        yield figure
        with replacing(out) as draft:
            figure.savefig(draft, format=Path(out).suffix[1:], bbox_inches="tight")


def plot_attention(record: Mapping[str, Any], out: str | Path) -> None:
    """Draw `Translation.attention_record()`, which `translate --attention` prints too.

    The parts of a line that was cut lie along the diagonal.
    """
    parts = record["parts"]
    if not parts:
        raise InputError("this model has no attention to plot")
    source, target = (
        [_label(piece) for part in parts for piece in (*part[side], _END)]
        for side in ("source", "target")
    )
    if len(source) == len(parts):
        raise InputError("the sentence is empty")
    if max(len(source), len(target)) > MAX_PLOTTED_PIECES:
        raise InputError(f"cannot plot more than {MAX_PLOTTED_PIECES} pieces a side")
    weights, before = [], 0
    for part in parts:
        after = len(source) - before - len(part["source"]) - 1
        weights += [[0.0] * before + row + [0.0] * after for row in part["attention"]]
        before = len(source) - after

    with _drawing(out, _CELL_INCHES * len(source), _CELL_INCHES * len(target)) as figure:
        axes = figure.add_axes((0, 0, 1, 1))
        cells = axes.imshow(weights, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        axes.xaxis.tick_top()
        axes.set_xticks(range(len(source)), source, rotation=60, ha="left", rotation_mode="anchor")
        axes.set_yticks(range(len(target)), target)
        axes.tick_params(length=0)
        beside = (len(source), -0.5, 0.6, min(len(target), 8))
        figure.colorbar(cells, axes.inset_axes(beside, transform=axes.transData), label="attention")


def _label(piece: str) -> str:
    """Control characters would make an SVG file invalid."""
    shown = "".join(letter if letter.isprintable() else "\ufffd" for letter in piece)
    shown = shown.translate(_MARKS_IN_THE_FONT)
    return shown if len(shown) <= _MAX_LABEL_LENGTH else f"{shown[: _MAX_LABEL_LENGTH - 1]}…"


def score_beams(
    translate: Callable[[list[str], int], Iterable[str]],
    source: str | Path,
    references: Sequence[str | Path],
    metric: Metric,
    beams: Iterable[int],
) -> Iterator[BeamResult]:
    """`translate` is given the source's lines and each beam size in turn, the smallest first."""
    rows = list(read_parallel(source, *references))
    reference_words = sum(len(row[1].split()) for row in rows)
    if not reference_words:
        raise InputError(f"{references[0]}: there is no text in this file")
    for beam in sorted(set(beams)):
        hypotheses = list(translate([row[0] for row in rows], beam))
        score = metric.corpus_score(hypotheses, [row[1:] for row in rows])
        yield BeamResult(beam, score, sum(len(h.split()) for h in hypotheses) / reference_words)


def plot_beams(results: Sequence[BeamResult], metric: Metric, out: str | Path) -> None:
    beams, scores, _ = zip(*results, strict=True)
    with _drawing(out, 5.5, 3.5) as figure:
        axes = figure.add_subplot(xlabel="beam size", ylabel=metric.label, xscale="log")
        axes.plot(beams, scores, marker="o")
        for beam, score in zip(beams, scores, strict=True):
            axes.annotate(f"{score:.2f}", (beam, score), (0, 7), **_SCORE_LABEL)
        axes.set_xticks(beams, map(str, beams))
        axes.minorticks_off()
        axes.margins(0.07, 0.15)
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
