"""Our verdicts on WMT18's English-Finnish test suite, beside the official ones."""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from fairseq_plugins.evaluation.outputs import Outputs, Text
from fairseq_plugins.morphology.morpheval.scoring import judge, read_names
from fairseq_plugins.morphology.morpheval.suite import Group, read_suite
from fairseq_plugins.text.lines import read_lines

# The rules were developed on these two; the others are held out.
DEVELOPMENT = ("HY-SMT", "uedin")


def read_results(path: Path, suite: list[Group]) -> tuple[Text, np.ndarray]:
    """A system's translations and whether each pair was called correct, in the suite's order."""
    rows = {f"{row[0]}:{row[1]}": row for row in (line.split("\t") for line in read_lines(path))}
    ordered = [rows[group.name] for group in suite]
    name = path.name.partition(".")[0].removesuffix("-en-fi")
    translations = Text(name, [row[column] for row in ordered for column in (3, 5)])
    return translations, np.array([row[2].startswith("Correct") for row in ordered])


def compare(folder: Path, pattern: str = "*") -> tuple[list[str], dict[str, np.ndarray]]:
    """The systems' names, and for each feature the verdicts[ours or official, system, pair]."""
    suite = read_suite(folder / "morpheval-enfi-2018.en")
    paths = sorted(folder.glob(f"results/{pattern}.eval.tsv"))
    systems, official = zip(*(read_results(path, suite) for path in paths), strict=True)
    names = read_names(folder / "ne-lex.txt")
    verdicts = judge(suite, Outputs(systems), "fi", names=names)
    return [system.origin for system in systems], {
        feature: np.stack([ours == 1, np.array(official)[:, verdicts.places[feature]]])
        for feature, ours in verdicts.scores.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds morpheval-en-fi")
    start = time.process_time()
    systems, verdicts = compare(parser.parse_args().data / "morpheval-en-fi")
    seconds = time.process_time() - start
    verdicts["all"] = np.concatenate(list(verdicts.values()), axis=-1)
    held_out = [system not in DEVELOPMENT for system in systems]

    def percent(values: np.ndarray) -> str:
        return f"{100 * values.mean():.1f}"

    print_table(
        ["Agreement in %", *(s + "*" * (s in DEVELOPMENT) for s in systems), "Held out", "All"],
        [
            [feature, *map(percent, [*agree, agree[held_out], agree])]
            for feature, (ours, official) in verdicts.items()
            for agree in [ours == official]
        ],
    )
    print_table(
        ["Accuracy in %", *systems],
        [
            [name, *map(percent, rows)]
            for name, rows in zip(("Ours", "Official"), verdicts["all"], strict=True)
        ],
    )
    print(f"* used to develop the rules. Scoring all systems took {seconds:.0f} s of CPU time.")


if __name__ == "__main__":
    main()
