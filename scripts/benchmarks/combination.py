"""Combination quality on real WMT submissions, by two-fold cross-validation over documents."""

import argparse
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sacrebleu

from benchmarks.common import print_table
from fairseq_plugins.combination.combine import Combiner, tune_combination, with_combination
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_lines

LV_7 = "KIT uedin-nmt limsi-factored-norm LIUM-NMT jhu-pbmt C-3MA PJATK"
# The folder, and a pattern for the names of its systems.
POOLS = {
    "lv-7": ("wmt17-en-lv", LV_7.replace(" ", "|")),
    "lv-14": ("wmt17-en-lv", "(?!QT21|usfd).*"),
    "cs-8": ("wmt17-en-cs", "(?!tuning-task).*"),
    "fi-7": ("wmt16-en-fi", ".*"),
    "fi-2": ("wmt16-en-fi", "abumatran.*"),
}
METRICS = ("chrf1", "ter", "character", "beer")
FAULTS = ("doubled", "unbalanced", "lost numbers", "repeated numbers")


class Setting(NamedTuple):
    method: str
    tuned: bool = True
    options: dict = {}
    quotes: str | None = None
    objective: str | None = None
    add_combination: bool = False


SETTINGS = {
    "vote": Setting("vote"),
    "vote-plain-quotes": Setting("vote", quotes='""'),
    "vote-untuned": Setting("vote", tuned=False),
    "confusion": Setting("confusion"),
    "confusion-untuned": Setting("confusion", tuned=False),
    "memt": Setting("memt"),
    "memt-chrf1": Setting("memt", objective="chrf1"),
    "memt-untuned": Setting("memt", tuned=False),
    **{
        f"consensus-{metric}": Setting("consensus", tuned=False, options={"metric": metric})
        for metric in ("bleu", "chrf", "beer")
    },
    "consensus-tuned": Setting("consensus"),
    "consensus+vote": Setting("consensus", tuned=False, add_combination=True),
}


class Task:
    """One pool's files. Documents are numbered as they appear; odd and even are the folds."""

    def __init__(self, data: Path, name: str) -> None:
        folder, pattern = data / POOLS[name][0], POOLS[name][1]
        self.lang = folder.name[-2:]
        paths = sorted((folder / "systems").glob(f"*.{self.lang}"))
        self.outputs = {p.stem: list(read_lines(p)) for p in paths if re.fullmatch(pattern, p.stem)}
        self.source = list(read_lines(folder / "source.en"))
        self.reference = list(read_lines(folder / f"reference.{self.lang}"))
        numbers: dict[str, int] = {}
        documents = (line.split("\t")[0] for line in read_lines(folder / "docs.tsv"))
        parities = np.array([numbers.setdefault(name, len(numbers)) % 2 for name in documents])
        self.folds = [np.flatnonzero(parities == parity).tolist() for parity in (0, 1)]
        self.pools = [self.pool(fold) for fold in self.folds]
        self._tuned: dict[tuple, Weights] = {}

    def pool(self, fold: Sequence[int]) -> Pool:
        rows = [[lines[index] for lines in self.outputs.values()] for index in fold]
        return Pool(rows, list(self.outputs), self.lang)

    def weights(self, fold: int, method: str, objective: str | None = None) -> Weights:
        key = fold, method, objective
        if key not in self._tuned:
            references = [[self.reference[index]] for index in self.folds[fold]]
            self._tuned[key] = tune_combination(
                self.pools[fold], references, method, objective=objective
            )
        return self._tuned[key]

    def combine(self, setting: Setting) -> list[str]:
        joined = {}
        for tuning, decoding in ((0, 1), (1, 0)):
            pool = self.pools[decoding]
            if setting.add_combination:
                pool = with_combination(pool, self.weights(tuning, "vote"))
            weights = (
                self.weights(tuning, setting.method, setting.objective) if setting.tuned else None
            )
            combiner = Combiner.make(pool, weights, setting.method, setting.options, setting.quotes)
            joined.update(zip(self.folds[decoding], combiner.translations(), strict=True))
        return [joined[index] for index in range(len(self.reference))]

    def scores(self, lines: Sequence[str]) -> list[float]:
        references = [[line] for line in self.reference]
        return [
            sacrebleu.corpus_bleu(lines, [self.reference]).score,
            sacrebleu.corpus_chrf(lines, [self.reference]).score,
            *(make_metric(name).corpus_score(lines, references) for name in METRICS),
        ]

    def best_single_scores(self) -> list[float]:
        """For each metric, the score of the system that is best by it."""
        references = [[line] for line in self.reference]
        return [
            (max if metric.higher_is_better else min)(
                metric.corpus_score(lines, references) for lines in self.outputs.values()
            )
            for metric in map(make_metric, ("bleu", "chrf", *METRICS))
        ]

    def faults(self, lines: Sequence[str]) -> np.ndarray:
        return np.sum([line_faults(*pair) for pair in zip(lines, self.source, strict=True)], axis=0)


def line_faults(line: str, source: str) -> list[bool]:
    """Which of `FAULTS` a line has. Numbers are runs of digits, compared with the source's."""
    line = line.replace("&quot;", '"')
    found, wanted = (Counter(re.findall(r"\d+", text)) for text in (line, source))
    return [
        bool(re.search(r"\b([^\W\d]+) \1\b", line.lower())),
        len(re.findall('["„“”«»]', line)) % 2 == 1
        or any(line.count(left) != line.count(right) for left, right in ("()", "[]")),
        bool(wanted - found),
        any(count > max(wanted[number], 1) for number, count in found.items()),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds wmt17-en-lv and the others")
    parser.add_argument("--pools", nargs="+", choices=POOLS, default=list(POOLS))
    parser.add_argument("--methods", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--out", type=Path, help="keep the outputs here, as POOL.METHOD.txt")
    args = parser.parse_args()

    def rows():
        for name in args.pools:
            task = Task(args.data, name)
            best = task.best_single_scores()
            faults = np.mean([task.faults(lines) for lines in task.outputs.values()], axis=0)
            yield [name, "inputs", *(f"{score:.2f}" for score in best), *faults.round().astype(int)]
            for method in args.methods:
                lines = task.combine(SETTINGS[method])
                if args.out:
                    write_lines(args.out / f"{name}.{method}.txt", lines)
                scores = task.scores(lines)
                gains = (f"{scores[i]:.2f} ({scores[i] - best[i]:+.2f})" for i in (0, 1))
                yield [name, method, *gains, *(f"{s:.2f}" for s in scores[2:]), *task.faults(lines)]

    print("Inputs: the best single system by each metric, and the mean count of faulty lines.\n")
    labels = [make_metric(name).label for name in ("bleu", "chrf", *METRICS)]
    print_table(["pool", "method", *labels, *FAULTS], rows())


if __name__ == "__main__":
    main()
