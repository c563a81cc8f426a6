"""The LSTM language model: its perplexity beside Kneser-Ney's, and its softmax beside others."""

import argparse
import logging
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from benchmarks.common import best_seconds, print_table
from fairseq_plugins.generators.language_scorer import LanguageScorer
from fairseq_plugins.lm.classes import exchange
from fairseq_plugins.lm.query import LanguageModel
from fairseq_plugins.lm.train import train
from fairseq_plugins.models.language_model_output import ClassSoftmax
from fairseq_plugins.tasks.language_training import train_language_model
from fairseq_plugins.text.lines import read_lines
from fairseq_plugins.text.tokenizers import make_tokenizer

WORDS, CLASSES, FEATURES, BATCH_TOKENS = 50_000, 1000, 200, 1300


def perplexity_rows(corpus: Path, models: list[Path], scratch: Path) -> list[list[object]]:
    valid = list(read_lines(corpus / "valid.cs"))
    scorers = [LanguageScorer(model) for model in models]
    results = {
        f"LSTM, {'right to left' if s.right_to_left else 'left to right'}": s.perplexity(valid)
        for s in scorers
    }
    encode = scorers[0].codec.pipeline.encode
    text = [" ".join(encode(line)) for line in read_lines(corpus / "train.cs")]
    for order in (3, 5):
        train(text, scratch / "lm.arpa", order)
        model = LanguageModel(scratch / "lm.arpa")
        results[f"Kneser-Ney, order {order}"] = model.perplexity(map(encode, valid))
    return [[name, f"{r.perplexity:.1f}", r.tokens, r.unknown] for name, r in results.items()]


def ranked_text(path: Path) -> np.ndarray:
    """The end of a sentence is 0, an unknown word 1, and the rest go by falling frequency."""
    sentences = list(map(make_tokenizer("cs").tokenize, read_lines(path)))
    common = Counter(chain(*sentences)).most_common(WORDS)
    ids = {word: rank for rank, (word, _) in enumerate(common, 2)}
    return np.array([n for words in sentences for n in (*(ids.get(w, 1) for w in words), 0)])


def softmax_rows(text: np.ndarray, class_of: np.ndarray) -> list[list[str]]:
    ranks = torch.from_numpy(text[:BATCH_TOKENS])
    by_class = torch.from_numpy(class_of.argsort(kind="stable").argsort())[ranks]
    features = torch.randn(BATCH_TOKENS, FEATURES, requires_grad=True)
    full = nn.Linear(FEATURES, len(class_of))
    factored = ClassSoftmax(FEATURES, np.bincount(class_of).tolist(), first=0)
    adaptive = nn.AdaptiveLogSoftmaxWithLoss(FEATURES, len(class_of), [2000, 10_000])
    losses = {
        "class-factored": lambda: -factored(features, full.weight, by_class).mean(),
        "PyTorch's adaptive": lambda: adaptive(features, ranks).loss,
        "full": lambda: F.cross_entropy(full(features), ranks),
    }

    def with_gradients(loss):
        nn.ModuleList([full, factored, adaptive]).zero_grad()
        loss().backward()

    return [
        [
            name,
            f"{1000 * best_seconds(torch.no_grad()(loss)):.0f} ms",
            f"{1000 * best_seconds(partial(with_gradients, loss)):.0f} ms",
        ]
        for name, loss in losses.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds multi30k-en-cs, wmt-news")
    parser.add_argument("--only", choices=("perplexity", "speed"))
    parser.add_argument("--models", type=Path, nargs="+", help="trained ones, to skip training")
    args = parser.parse_args()
    logging.basicConfig(force=True)  # Importing fairseq has switched on every debug message.
    if args.only != "speed":
        corpus = args.data / "multi30k-en-cs"
        with tempfile.TemporaryDirectory() as scratch:
            models = args.models or [Path(scratch, name) for name in ("forward", "backward")]
            for model, flags in zip(
                models, [] if args.models else [[], ["--right-to-left"]], strict=False
            ):
                train_language_model(
                    [corpus / "train.cs"], corpus / "valid.cs", "cs", model, flags=flags
                )
            rows = perplexity_rows(corpus, models, Path(scratch))
        print_table(["model", "perplexity", "tokens", "unknown"], rows)
    if args.only != "perplexity":
        text = ranked_text(args.data / "wmt-news" / "en-cs.cs")
        exchange(np.array([1, 2, 0]), 3, 1)  # So that compiling is not timed.
        start = time.perf_counter()
        class_of = exchange(text, 2 + WORDS, CLASSES, reserved=2)
        print(f"clustering {len(text):,} tokens: {time.perf_counter() - start:.0f} s\n")
        print_table(["softmax", "scoring", "with gradients"], softmax_rows(text, class_of))


if __name__ == "__main__":
    main()
