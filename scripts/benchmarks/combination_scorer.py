"""Combination with a scorer that checks word splices, beside the unchecked rules."""

import argparse
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.combination import POOLS, SETTINGS, Task
from benchmarks.common import print_table
from fairseq_plugins.generators.scorers.registry import load_scorer
from fairseq_plugins.reranking.scorers import Lists, Score, Scorer, texts_of
from fairseq_plugins.text.files import write_lines


class Remembering(Scorer):
    """A language model that scores no text twice. Each line is in one fold's tuning set and in
    the other's test set, with mostly the same sentences."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self.name = scorer, scorer.name
        self._known: dict[str, Score] = {}

    def score(self, sources: Sequence[str], lists: Lists, first: int) -> Iterable[Score]:
        new = [text for text in texts_of(lists) if text not in self._known]
        self._known.update(zip(new, self._scorer([], [new])[0], strict=True))
        return map(self._known.__getitem__, texts_of(lists))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds the pools")
    parser.add_argument("--pools", nargs="+", choices=POOLS, default=["cs24", "lv-7"])
    parser.add_argument("--lines", type=int, default=500, help="evenly spread (%(default)s)")
    parser.add_argument(
        "--scorer", default="hf:FacebookAI/xlm-roberta-base", help="a language model"
    )
    parser.add_argument("--out", type=Path, help="keep the outputs here, as POOL.METHOD.LINES.txt")
    args = parser.parse_args()

    def rows():
        for name in args.pools:
            task = Task(args.data, name, args.lines)
            best, scorer = task.best_single_scores(), load_scorer(args.scorer, lang=task.lang)
            for method, scorers in (
                ("vote", []),
                ("vote-word", []),
                ("scorer", [Remembering(scorer)]),
            ):
                start = time.perf_counter()
                lines = task.combine(SETTINGS.get(method, SETTINGS["vote"]), scorers)
                seconds = (time.perf_counter() - start) / len(lines)
                if args.out:
                    write_lines(args.out / f"{name}.{method}.{args.lines}.txt", lines)
                gains = (f"{gain:+.2f}" for gain in (task.scores(lines) - best)[:2])
                yield [name, method, *gains, f"{seconds:.2f}"]

    print_table(["pool", "method", "BLEU", "chrF2", "seconds a line, with tuning"], rows())


if __name__ == "__main__":
    main()
