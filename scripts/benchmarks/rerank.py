"""The tuners: held-out scores with WMT submissions as n-best lists, and time on large lists."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import sacrebleu

from benchmarks.combination import POOLS, Task
from benchmarks.common import best_seconds, print_table
from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.reranking.features import BUILT_IN, add_feature
from fairseq_plugins.reranking.named_tuning import tune_nbest
from fairseq_plugins.reranking.nbest import Hypothesis
from fairseq_plugins.reranking.rerank import oracle, rerank
from fairseq_plugins.reranking.tuning import TUNERS, make_tuner
from fairseq_plugins.reranking.tuning_set import TuningSet
from fairseq_plugins.reranking.weights import Weights


def system_lists(task: Task) -> list[list[Hypothesis]]:
    """Features: which system it is, its chrF against each other system, and two lengths."""
    chrf, lists = make_metric("chrf"), []
    for texts in zip(*task.outputs.values(), strict=True):
        similarity = chrf.pairwise(texts) / 100
        hypotheses = []
        for system, text, row in zip(task.outputs, texts, similarity.tolist(), strict=True):
            features = {f"is:{name}": float(name == system) for name in task.outputs}
            features |= {f"like:{name}": v for name, v in zip(task.outputs, row, strict=True)}
            hypotheses.append(Hypothesis(text, features))
        lists.append(hypotheses)
    for name in ("words", "characters"):
        lists = list(add_feature(lists, name, BUILT_IN[name]))
    return lists


def held_out_row(task: Task, objective: str) -> list[str]:
    """Tune on each fold, starting from its best system, and rerank the other."""
    metric, lists = make_metric(objective), system_lists(task)
    references = [[line] for line in task.reference]
    outputs: dict[str, dict[int, str]] = {name: {} for name in ("start", *TUNERS)}
    for tuning, held_out in (task.folds, task.folds[::-1]):
        wanted = [references[index] for index in tuning]
        best = (max if metric.higher_is_better else min)(
            task.outputs,
            key=lambda name: metric.corpus_score([task.outputs[name][i] for i in tuning], wanted),  # noqa: B023
        )
        start = Weights({name: float(name == f"is:{best}") for name in lists[0][0].features})
        for name, output in outputs.items():
            weights = start
            if name in TUNERS:
                seen = [lists[index] for index in tuning]
                weights = tune_nbest(seen, wanted, metric, make_tuner(name), start)
            ranked = rerank((lists[index] for index in held_out), weights)
            output.update(zip(held_out, (found[0].text for found in ranked), strict=True))
    texts = [[output[index] for index in range(len(lists))] for output in outputs.values()]
    texts.append([choice.text for choice in oracle(lists, references, metric).choices])
    scorers = (sacrebleu.corpus_bleu, sacrebleu.corpus_chrf)
    return [
        " / ".join(f"{score(lines, [task.reference]).score:.2f}" for score in scorers)
        for lines in texts
    ]


def generated_lists(sentences: int, size: int, width: int) -> TuningSet:
    """Correlated count features, which predict BLEU's matches up to noise."""
    random, rows = np.random.default_rng(0), sentences * size
    features = np.round(1.5 * random.normal(size=(rows, width)) + random.normal(size=(rows, 1)))
    quality = features @ random.normal(size=width) / width**0.5 + 2 * random.normal(size=rows)
    length = np.maximum(20 + features[:, :1], 4)
    ngrams = length - np.arange(4)
    matches = np.clip(np.round(quality[:, None] / 2 + [10, 6, 4, 2]), 0, ngrams)
    statistics = np.hstack([length, np.full_like(length, 20), matches, ngrams])
    return TuningSet(features, statistics, [size] * sentences, make_metric("bleu"))


def speed_rows() -> Iterator[list[str]]:
    tuners = [make_tuner("mert", restarts=0), *map(make_tuner, TUNERS)]
    for tuner in tuners:
        tuner.fit(generated_lists(5, 5, 5), np.ones(5))  # Load the compiled code.
    for shape in ((1000, 12, 5), (1000, 100, 15), (1000, 300, 50)):
        lists, start = generated_lists(*shape), np.ones(shape[2]) / shape[2]
        seconds = [best_seconds(partial(tuner.fit, lists, start), repeats=1) for tuner in tuners]
        yield [" × ".join(map(str, shape)), *(f"{value:.2f} s" for value in seconds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--data", type=Path, help="holds wmt17-en-lv and the others")
    mode.add_argument("--speed", action="store_true", help="time the tuners on generated lists")
    parser.add_argument(
        "--pools", nargs="+", choices=POOLS, default=["lv-7", "lv-14", "cs-8", "fi-7"]
    )
    parser.add_argument("--metric", default="bleu", help="what to tune for")
    args = parser.parse_args()
    if args.speed:
        print_table(
            ["sentences × hypotheses × features", "mert, no restarts", *TUNERS], speed_rows()
        )
    else:
        print(f"Held-out BLEU / chrF2, tuned for {args.metric}.\n")
        rows = ([name, *held_out_row(Task(args.data, name), args.metric)] for name in args.pools)
        print_table(["pool", "best system", *TUNERS, "oracle"], rows)


if __name__ == "__main__":
    main()
