"""A blind reading of combined lines: a sheet for the reader, and then what the labels mean.

The reader lists the items that have a grammatical error, one on each line: its number, a tab and
the error. Given those labels, this prints each such combined line beside its inputs, so that
the reader can tell whether an input has the same error.
"""

import argparse
import random
import re
from pathlib import Path

from benchmarks.combination import POOLS, Task
from fairseq_plugins.combination.quotes import MARKS
from fairseq_plugins.text.lines import read_cells, read_lines


def plain(line: str) -> str:
    return re.sub(rf"[\s{MARKS}]", "", line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds the pools")
    parser.add_argument("--pool", choices=POOLS, required=True)
    parser.add_argument("--lines", type=int, help="as it was given to the benchmark `combination`")
    parser.add_argument("--output", type=Path, required=True, help="as `combination --out` kept it")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--labels", type=Path)
    args = parser.parse_args()

    task, rng = Task(args.data, args.pool, args.lines), random.Random(args.seed)
    rows, output = task.pool(range(len(task.source))).lines, list(read_lines(args.output))
    new = [i for i, line in enumerate(output) if plain(line) not in map(plain, rows[i])]
    sample = rng.sample(new, min(100, len(new)))
    others = rng.sample(sorted({*range(1, len(rows))} - {*sample}), 50)
    items = [(i, output[i]) for i in sample]
    items += [(None, rng.choice([line for line in rows[i] if line])) for i in others]
    rng.shuffle(items)
    if not args.labels:
        print(*(f"{number}\t{line}" for number, (_, line) in enumerate(items, 1)), sep="\n")
        return
    errors = {int(cells[0]): " ".join(cells[1:]) for _, cells in read_cells(args.labels)}
    flagged = [number for number in errors if items[number - 1][0] is not None]
    print(f"{len(new)} of {len(output)} lines equal no input. Errors were found in {len(flagged)}")
    print(f"of the {len(sample)} that were read, and in {len(errors) - len(flagged)} of 50 inputs.")
    for number in flagged:
        index, line = items[number - 1]
        print(f"\n{number}, line {index + 1}: {errors[number]}\n  combined: {line}")
        for system, text in zip(task.outputs, rows[index], strict=True):
            print(f"  {system}: {text}")


if __name__ == "__main__":
    main()
