"""The speed of consensus selection, beside mbrs."""

import argparse
import json
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.combination import Task
from benchmarks.common import best_seconds, peer_python, print_table, run
from fairseq_plugins.combination.combine import Combiner
from fairseq_plugins.combination.consensus import rank_by_consensus
from fairseq_plugins.evaluation.metrics import make_metric

# One of its dependencies still imports pkg_resources.
MBRS_REQUIREMENTS = "torch==2.13.0", "mbrs==0.1.8", "setuptools<80"
# Prints the seconds for all lists and the chosen texts. Its long start-up is left out.
MBRS = """
import json, os, sys, time
from mbrs.decoders import DecoderAggregateMBR, DecoderMBR
from mbrs.metrics import MetricBLEU, MetricChrF

lists, results = json.load(sys.stdin), {}
bleu = MetricBLEU(MetricBLEU.Config(num_workers=os.cpu_count()))
chrf = MetricChrF(MetricChrF.Config(fastchrf=True))
for name, kind, metric in [
    ("bleu", DecoderMBR, bleu),
    ("chrf", DecoderMBR, chrf),
    ("bleu, approximated by aggregation", DecoderAggregateMBR, bleu),
    ("chrf, approximated by aggregation", DecoderAggregateMBR, chrf),
]:
    decoder = kind(kind.Config(), metric)
    start = time.perf_counter()
    chosen = [decoder.decode(texts, texts).sentence[0] for texts in lists]
    results[name] = time.perf_counter() - start, chosen
print(json.dumps(results))
"""


def time_consensus(task: Task, count: int) -> None:
    found = Combiner.make(task.pool(range(20 * count)), options={"splice": "word"}).nbest(100)
    lists = list(islice((entries for entries in found if len(entries) == 100), count))
    texts = json.dumps([[entry.text for entry in entries] for entries in lists])
    peer = run(peer_python("mbrs", *MBRS_REQUIREMENTS), "-c", MBRS, stdin=texts)

    def choose(name: str) -> list[str]:
        metric = make_metric(name.partition(",")[0])
        return [rank_by_consensus(entries, metric)[0].text for entries in lists]

    rows = []
    for name, (seconds, chosen) in json.loads(peer).items():
        same = sum(ours == theirs for ours, theirs in zip(choose(name), chosen, strict=True))
        ours, theirs = (
            1000 * s / len(lists) for s in (best_seconds(partial(choose, name)), seconds)
        )
        rows.append([name, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}", same])
    beer = 1000 * best_seconds(partial(choose, "beer")) / len(lists)
    header = ["100-best lists by", "ms each", "mbrs, ms", "ratio", f"same choice, of {len(lists)}"]
    print_table(header, [*rows, ["beer", f"{beer:.1f}", "", "", ""]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds wmt17-en-lv")
    parser.add_argument("--lists", type=int, default=10, help="how many (%(default)s)")
    args = parser.parse_args()
    time_consensus(Task(args.data, "lv-14"), args.lists)


if __name__ == "__main__":
    main()
