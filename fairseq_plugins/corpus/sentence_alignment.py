"""Pairing the sentences of two texts, and dropping the misaligned pairs of a parallel corpus."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fairseq_plugins.corpus.moore import find_beads
from fairseq_plugins.corpus.rows import Paths, Report, Row, check_sides, read_rows, sifting
from fairseq_plugins.corpus.workers import blocks_of, map_in_order
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import check_outputs

DEFAULT_THRESHOLD = 0.5
PART_SIZE = 25_000  # Enough pairs to learn their own lexicon from.


def align_sentences(
    inputs: Paths,
    outputs: Paths,
    threshold: float = DEFAULT_THRESHOLD,
    one_to_one: bool = False,
    dropped: str | Path | None = None,
    beads_file: str | Path | None = None,
) -> Report:
    """Write pairs from two texts of a sentence a line. Two sentences on one side are joined."""
    _check(inputs, outputs, threshold, [dropped, beads_file])
    texts = [[line for (line,) in read_rows([path], "reading")] for path in inputs]
    # Blank lines part paragraphs, and are no sentences.
    filled = [[index for index, line in enumerate(lines) if line.strip()] for lines in texts]
    source, target = ([texts[side][index] for index in filled[side]] for side in (0, 1))
    beads = find_beads(source, target)
    reasons: list[list[str | None]] = [
        ["no sure counterpart" if line.strip() else "empty" for line in lines] for lines in texts
    ]
    with sifting(outputs, dropped, beads_file) as sieve:
        for *spans, probability in (bead for bead in beads if bead.probability > threshold):
            places = [filled[side][span.start : span.stop] for side, span in enumerate(spans)]
            is_wanted = not one_to_one or len(places[0]) == len(places[1])
            for side, indices in enumerate(places):
                for index in indices:
                    reasons[side][index] = None if is_wanted else "not one to one"
            if is_wanted:
                sieve.keep([_joined(texts[side], places[side]) for side in (0, 1)])
                numbers = (",".join(str(index + 1) for index in indices) for indices in places)
                sieve.note("\t".join([*numbers, f"{probability:.4f}"]))
        for side, name in enumerate(("source", "target")):
            for index, reason in enumerate(reasons[side]):
                if reason:
                    sieve.drop(index + 1, f"{name} line, {reason}", [texts[side][index]])
    return sieve.report


def _joined(lines: Sequence[str], indices: Iterable[int]) -> str:
    return " ".join(lines[index].strip() for index in indices)


def filter_misaligned(
    inputs: Paths,
    outputs: Paths,
    threshold: float = DEFAULT_THRESHOLD,
    dropped: str | Path | None = None,
) -> Report:
    """Keep the pairs of a parallel corpus that the aligner would make itself."""
    _check(inputs, outputs, threshold, [dropped])
    with sifting(outputs, dropped) as sieve:
        parts = map_in_order(_own_probabilities, _parts(read_rows(inputs, "aligning")))
        for number, (row, probability) in enumerate((pair for part in parts for pair in part), 1):
            if probability > threshold:
                sieve.keep(row)
            else:
                sieve.drop(number, "misaligned", row)
    return sieve.report


def _parts(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """The last two are evened out, so that no part is too small to learn from."""
    waiting: list[Row] = []
    for block in blocks_of(rows, PART_SIZE):
        size = (len(waiting) + len(block)) // 2 if waiting else 0
        waiting += block
        if size:
            yield waiting[:size]
            del waiting[:size]
    if waiting:
        yield waiting


def _own_probabilities(rows: list[Row]) -> list[tuple[Row, float]]:
    probabilities = [0.0] * len(rows)
    source, target = zip(*rows, strict=True)
    for bead in find_beads(source, target, widen=False):
        if bead.source == bead.target:
            probabilities[bead.source.start] = bead.probability
    return list(zip(rows, probabilities, strict=True))


def _check(
    inputs: Paths, outputs: Paths, threshold: float, logs: Sequence[str | Path | None]
) -> None:
    if len(inputs) != 2:
        raise InputError(f"sentences are aligned between two files, not {len(inputs)}")
    check_sides(inputs, outputs)
    check_outputs(inputs, [*outputs, *logs])
    if not DEFAULT_THRESHOLD <= threshold < 1:
        raise InputError(f"the threshold must be at least 0.5 and below 1, not {threshold:g}")
