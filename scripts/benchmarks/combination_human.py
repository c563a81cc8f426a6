"""The human scores of the lines that `combine tune --scores` learns to choose, cross-validated."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from fairseq_plugins.combination.combine import Combiner, tune_to_scores
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.evaluation.human import read_line_scores
from fairseq_plugins.generators.scorers.registry import load_scorers
from fairseq_plugins.text.lines import read_cells, read_lines

FOLDS = 10
REFERENCE = "refA"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="such as wmt24-en-cs")
    parser.add_argument("--scorer", action="append", default=[])
    args = parser.parse_args()

    folder, lang = args.data, args.data.name[-2:]
    source = list(read_lines(folder / "source.en"))
    judged = {cells[0] for _, cells in read_cells(folder / "human-esa.tsv")}
    paths = [path for path in sorted((folder / "systems").iterdir()) if path.stem in judged]
    names, outputs = [path.stem for path in paths], [list(read_lines(path)) for path in paths]
    *systems, reference = read_line_scores(
        folder / "human-esa.tsv", [*names, REFERENCE], len(source)
    )
    scores = np.array(systems)
    lines = np.flatnonzero(np.isfinite(scores).all(axis=0))
    documents = np.array([line.split("\t")[0] for line in read_lines(folder / "docs.tsv")])[lines]
    folds = np.unique(documents, return_inverse=True)[1] % FOLDS
    scorers = load_scorers(args.scorer, lang=lang)

    def pool(part: np.ndarray) -> Pool:
        rows = [[own[index] for own in outputs] for index in part]
        return Pool(rows, names, lang, [source[index] for index in part])

    def chosen(part: np.ndarray, combiner: Combiner) -> list[float]:
        """A line that several systems wrote has the mean of their scores."""
        triples = zip(part, combiner.pool.lines, combiner.translations(), strict=True)
        return [scores[[own == line for own in row], index].mean() for index, row, line in triples]

    fitted = np.zeros(len(lines))
    for fold in range(FOLDS):
        tuning, held_out = lines[folds != fold], lines[folds == fold]
        weights = tune_to_scores(pool(tuning), scores[:, tuning], scorers=scorers)
        fitted[folds == fold] = chosen(
            held_out, Combiner.make(pool(held_out), weights, scorers=scorers)
        )
    best = scores[:, lines].mean(axis=1).argmax()
    results = {
        "mean system": scores[:, lines].mean(axis=0),
        "untuned consensus": chosen(lines, Combiner.make(pool(lines), method="consensus")),
        "fitted to scores": fitted,
        f"best system, {names[best]}": scores[best, lines],
        "reference": reference[lines][np.isfinite(reference[lines])],
    }
    print(f"{len(names)} systems, {len(lines)} lines, {FOLDS} folds of documents.\n")
    rows = [
        [name, f"{np.mean(own):.2f}", f"{np.std(own) / len(own) ** 0.5:.2f}"]
        for name, own in results.items()
    ]
    print_table(["lines", "human score", "standard error"], rows)


if __name__ == "__main__":
    main()
