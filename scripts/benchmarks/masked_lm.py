"""A masked language model's speed in each precision, beside plain calls of transformers."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import combinations, islice
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

from benchmarks.common import print_table
from fairseq_plugins.generators.scorers.huggingface.masked import STRIDE
from fairseq_plugins.generators.scorers.huggingface.pretrained import quietly
from fairseq_plugins.generators.scorers.registry import load_scorer
from fairseq_plugins.text.lines import read_parallel

CHARACTERS = range(80, 140)  # About 30 pieces of Czech.


def plain_scorer(name: str) -> Callable:
    """One sentence's six passes make a batch."""
    with quietly():
        tokenizer = AutoTokenizer.from_pretrained(name)
        model = AutoModelForMaskedLM.from_pretrained(name, use_kernels=False)

    @torch.inference_mode()
    def score(text: str) -> tuple[float, int]:
        tokens = torch.tensor(tokenizer(text)["input_ids"])
        places = torch.arange(1, len(tokens) - 1)
        rows, passes = tokens.repeat(STRIDE, 1), (places - 1) % STRIDE
        rows[passes, places] = tokenizer.mask_token_id
        log_probs = model(rows).logits[passes, places].log_softmax(1)
        return float(log_probs[places - 1, tokens[places]].sum()), len(places)

    return lambda _, lists: [list(map(score, texts)) for texts in lists]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="+", type=Path, help="translations of the same text")
    parser.add_argument("--model", default="FacebookAI/xlm-roberta-base")
    parser.add_argument("--lines", type=int, default=10)
    parser.add_argument("--methods", nargs="+", default=["plain", "fp32", "int16", "int8"])
    args = parser.parse_args()
    lines = (list(dict.fromkeys(texts)) for texts in read_parallel(*args.systems))
    lists = list(islice((own for own in lines if len(own[0]) in CHARACTERS), args.lines))
    ours = partial(load_scorer, f"hf:{args.model}", device="cpu")
    rows, exact = [], None
    for method in args.methods:
        scorer = plain_scorer(args.model) if method == "plain" else ours(precision=method)
        scorer([], [["Pes."]])
        start, busy = time.perf_counter(), time.process_time()
        scores = scorer([], lists)
        seconds, busy = time.perf_counter() - start, time.process_time() - busy
        pieces = sum(count for own in scores for _, count in own)
        means = [np.array([total / count for total, count in own]) for own in scores]
        exact = exact or means
        alike = [
            (own[i] > own[j]) == (other[i] > other[j])
            for own, other in zip(means, exact, strict=True)
            for i, j in combinations(range(len(own)), 2)
        ]
        errors = abs(np.concatenate(means) - np.concatenate(exact))
        speeds = [f"{pieces / own:.0f}" for own in (seconds, busy)]
        differences = f"{errors.mean():.4f} / {errors.max():.4f}"
        rows.append([method, pieces, *speeds, differences, f"{sum(alike)} of {len(alike)}"])
    heads = ["Method", "Pieces", "Pieces/s", "Per busy core", "Error a piece, mean / most"]
    print_table([*heads, "Pairs ranked alike"], rows)


if __name__ == "__main__":
    main()
