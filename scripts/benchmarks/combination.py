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
from fairseq_plugins.combination.method import SPLICES
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.reranking.scorers import Scorer
from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_lines

LV_7 = "KIT uedin-nmt limsi-factored-norm LIUM-NMT jhu-pbmt C-3MA PJATK"
# The folder, and a pattern for the names of its systems.
POOLS = {
    "cs24": ("wmt24-en-cs", "Claude-3.5|GPT-4|ONLINE-W|Unbabel-Tower70B|CUNI-MH|Gemini-1.5-Pro"),
    "de24": ("wmt24-en-de", ".*"),
    "zh24": ("wmt24-en-zh", ".*"),
    "cs22": ("wmt22-en-cs", ".*"),
    "lv-7": ("wmt17-en-lv", LV_7.replace(" ", "|")),
    "lv-14": ("wmt17-en-lv", "(?!QT21|usfd).*"),
    "cs-8": ("wmt17-en-cs", "(?!tuning-task).*"),
    "fi-7": ("wmt16-en-fi", ".*"),
    "fi-2": ("wmt16-en-fi", "abumatran.*"),
}
REPORTED = list(POOLS)
# The defaults were chosen on these.
POOLS |= {
    "dev-cs24": ("wmt24-en-cs", "ONLINE-A|CUNI-Doc.*|IOL-Research|CommandR-plus|SCIR-MT|Mistral.*"),
    "dev-de24": ("wmt24-en-de", "Claude-3.5|ONLINE-W|Gemini-1.5-Pro|Unbabel-Tower70B"),
    "dev-zh24": ("wmt24-en-zh", "GPT-4|ONLINE-B|Gemini-1.5-Pro|Claude-3.5"),
    "dev-cs22": ("wmt22-en-cs", "Online-[WAG]|CUNI-Transformer|JDExploreAcademy"),
    "dev-lv": ("wmt17-en-lv", "tilde-nc-smt|tilde-c-.*|online-.|LIUM-FNMT|HY-HNMT"),
}
SHORT = 10  # words of the source
FAULTS = ("doubled", "unbalanced", "lost numbers", "repeated numbers")


class Setting(NamedTuple):
    method: str
    tuned: bool = True
    options: dict = {}
    quotes: str | None = None
    objective: str | None = None
    add_combination: bool = False
    source: bool = False


SETTINGS = {
    "vote": Setting("vote"),
    "vote-source": Setting("vote", source=True),
    **{
        f"vote-{rule}": Setting("vote", options={"splice": rule})
        for rule in SPLICES
        if rule != "clause"
    },
    "vote-plain-quotes": Setting("vote", quotes='""'),
    "vote-untuned": Setting("vote", tuned=False),
    "confusion": Setting("confusion"),
    "memt": Setting("memt"),
    "memt-chrf1": Setting("memt", objective="chrf1"),
    **{
        f"consensus-{metric}": Setting("consensus", tuned=False, options={"metric": metric})
        for metric in ("bleu", "chrf", "beer")
    },
    "consensus-tuned": Setting("consensus"),
    "consensus+vote": Setting("consensus", tuned=False, add_combination=True),
}


class Task:
    """One pool's files. Documents are numbered as they appear; odd and even are the folds."""

    def __init__(self, data: Path, name: str, size: int | None = None) -> None:
        """With `size`, only so many lines, evenly spread."""
        folder, pattern = data / POOLS[name][0], POOLS[name][1]
        self.lang = folder.name[-2:]
        paths = sorted((folder / "systems").glob(f"*.{self.lang}"))
        count = sum(1 for _ in read_lines(folder / "source.en"))
        kept = np.linspace(0, count - 1, min(size or count, count)).round().astype(int).tolist()

        def read(path: Path) -> list[str]:
            lines = list(read_lines(path))
            return [lines[index] for index in kept]

        self.outputs = {p.stem: read(p) for p in paths if re.fullmatch(pattern, p.stem)}
        self.source, self.reference = (
            read(folder / "source.en"),
            read(folder / f"reference.{self.lang}"),
        )
        numbers: dict[str, int] = {}
        documents = (line.split("\t")[0] for line in read(folder / "docs.tsv"))
        parities = np.array([numbers.setdefault(name, len(numbers)) % 2 for name in documents])
        self.folds = [np.flatnonzero(parities == parity).tolist() for parity in (0, 1)]
        self.short = [i for i, line in enumerate(self.source) if len(line.split()) <= SHORT]
        self._tuned: dict[str, Weights] = {}

    def pool(self, fold: Sequence[int], source: bool = False) -> Pool:
        rows = [[lines[index] for lines in self.outputs.values()] for index in fold]
        sources = [self.source[index] for index in fold] if source else None
        return Pool(rows, list(self.outputs), self.lang, sources)

    def weights(self, fold: int, setting: Setting, scorers: Sequence[Scorer] = ()) -> Weights:
        key = repr((fold, setting._replace(quotes=None), len(scorers)))
        if key not in self._tuned:
            self._tuned[key] = tune_combination(
                self.pool(self.folds[fold], setting.source),
                [[self.reference[index]] for index in self.folds[fold]],
                setting.method,
                setting.options,
                objective=setting.objective,
                scorers=scorers,
            )
        return self._tuned[key]

    def combine(self, setting: Setting, scorers: Sequence[Scorer] = ()) -> list[str]:
        joined = {}
        for tuning, decoding in ((0, 1), (1, 0)):
            pool = self.pool(self.folds[decoding], setting.source)
            if setting.add_combination:
                pool = with_combination(pool, self.weights(tuning, SETTINGS["vote"]))
            weights = self.weights(tuning, setting, scorers) if setting.tuned else None
            combiner = Combiner.make(
                pool, weights, setting.method, setting.options, setting.quotes, scorers=scorers
            )
            joined.update(zip(self.folds[decoding], combiner.translations(), strict=True))
        return [joined[index] for index in range(len(self.reference))]

    def scores(self, lines: Sequence[str]) -> np.ndarray:
        """BLEU and chrF2, of all lines and of the short ones. Chinese BLEU is on characters."""
        scores = []
        for part in (range(len(lines)), self.short):
            texts = [lines[i] for i in part], [[self.reference[i] for i in part]]
            tokenize = "char" if self.lang == "zh" else "13a"
            bleu = sacrebleu.corpus_bleu(*texts, tokenize=tokenize, force=True)
            scores += bleu.score, sacrebleu.corpus_chrf(*texts).score
        return np.array(scores)

    def best_single_scores(self) -> np.ndarray:
        """For each of `scores`, that of the system that is best by it."""
        return np.max([self.scores(lines) for lines in self.outputs.values()], axis=0)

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
    parser.add_argument("--pools", nargs="+", choices=POOLS, default=REPORTED)
    parser.add_argument("--methods", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--out", type=Path, help="keep the outputs here, as POOL.METHOD.txt")
    parser.add_argument("--lines", type=int, help="use only so many, evenly spread")
    args = parser.parse_args()

    def rows():
        for name in args.pools:
            task = Task(args.data, name, args.lines)
            best = task.best_single_scores()
            faults = np.mean([task.faults(lines) for lines in task.outputs.values()], axis=0)
            yield [name, "inputs", *(f"{score:.2f}" for score in best), *faults.round().astype(int)]
            for method in args.methods:
                lines = task.combine(SETTINGS[method])
                if args.out:
                    write_lines(args.out / f"{name}.{method}.txt", lines)
                gains = (f"{gain:+.2f}" for gain in task.scores(lines) - best)
                yield [name, method, *gains, *task.faults(lines)]

    print("Inputs: the best single system by each metric, and the mean count of faulty lines.\n")
    labels = "BLEU", "chrF2", "BLEU, short lines", "chrF2, short lines"
    print_table(["pool", "method", *labels, *FAULTS], rows())


if __name__ == "__main__":
    main()
