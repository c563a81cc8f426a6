"""Training and decoding speed on a GPU, beside fairseq's LSTM and its SequenceGenerator.

All models train on the vocabularies of --model, in one process. Loading and warming up are left
out. Decoding is at beam 5; morphmt's times include turning raw text into pieces and back.
"""

import argparse
import json
import logging
import random
import tempfile
from collections.abc import Iterator
from itertools import chain, islice
from logging.handlers import BufferingHandler
from pathlib import Path

import torch

from benchmarks import decoding, random_model
from benchmarks.common import print_table
from benchmarks.race import STOCK_FLAGS
from benchmarks.training import steady_rate
from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.models.checkpoint import LoadedModel, load_model
from fairseq_plugins.tasks.preparing import prepare
from fairseq_plugins.tasks.training import train
from fairseq_plugins.tasks.training_defaults import default_options
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_lines, read_parallel

PARTS = ("training", "decoding")
INTERVALS = 4  # of the updates; the first warms up
# Each of ours, and what makes the stock LSTM of `race` about as wide.
LSTM_SIZES = {
    "cgru_small": "",
    "uedin": "--encoder-embed-dim 512 --encoder-hidden-size 1024 --decoder-embed-dim 512 "
    "--decoder-hidden-size 1024 --decoder-out-embed-dim 512",
}


def prepare_sample(model: LoadedModel, folder: Path, args: argparse.Namespace) -> Path:
    """Enough pairs for all updates to be in one epoch."""
    languages = model.codec.languages
    pairs = list(read_parallel(*(args.data / f"train.{lang}" for lang in languages)))
    size = (args.updates + 1) * max(default_options(arch)["batch_size"] for arch in LSTM_SIZES)
    sample = random.Random(0).sample(pairs, min(size, len(pairs)))
    for lang, *lines in zip(languages, *sample, strict=True):
        write_lines(folder / f"train.{lang}", lines)
        write_lines(folder / f"valid.{lang}", lines[:1])
    prepare(folder, *languages, folder / "bin", like=model.path)
    return folder / "bin"


def training_rate(
    data: Path, arch: str, flags: list[str], precision: str, args: argparse.Namespace
) -> float:
    """Target tokens per second, as fairseq logs them."""
    timing = f"--max-update {args.updates} --log-interval {args.updates // INTERVALS}"
    timing += " --log-format json --disable-validation --no-save"
    logger, log = logging.getLogger("fairseq.logging.progress_bar"), BufferingHandler(10_000)
    logger.handlers, logger.propagate = [log], False
    train(
        data,
        data.with_name("unsaved"),
        arch,
        [*flags, *timing.split()],
        defaults={} if arch == "lstm" else None,
        gpus=int(args.device == "cuda"),
        precision=precision,
    )
    records = (json.loads(record.getMessage()) for record in log.buffer)
    return steady_rate([float(record["wps"]) for record in records if "wps" in record])


def training_rows(data: Path, args: argparse.Namespace) -> Iterator[list[object]]:
    for arch, sizes in LSTM_SIZES.items():
        batch = default_options(arch)["batch_size"]
        flags = [*STOCK_FLAGS, *f"{sizes} --batch-size {batch} --max-tokens 100000".split()]
        stock = training_rate(data, "lstm", flags, "fp32", args)
        yield [f"fairseq's `lstm`, about as wide as `{arch}`", "fp32", batch, f"{stock:,.0f}"]
        for precision in ("fp32", "bf16"):
            rate = training_rate(data, arch, [], precision, args)
            yield [f"`{arch}`", precision, batch, f"{rate:,.0f} ({rate / stock:.2f}×)"]


def decoders(contest: decoding.Contest) -> Iterator[tuple[str, decoding.Result]]:
    yield "fairseq's `SequenceGenerator`", contest.sequence_generator()
    yield "morphmt", contest.morphmt()
    if contest.args.device == "cuda":
        yield "morphmt, `--cuda-graphs`", contest.morphmt(cuda_graphs=True)


def contests(
    model: LoadedModel, folder: Path, args: argparse.Namespace
) -> Iterator[tuple[str, decoding.Contest]]:
    def read(split: str) -> Iterator[str]:
        return read_lines(args.data / f"{split}.{model.codec.languages[0]}")

    lines = list(islice(chain(read("test"), read("valid")), args.lines))
    yield "`cgru_small`", decoding.Contest(model, SearchConfig(), lines, folder, args)
    lines = random_model.equal_sentences(read("train"))[: args.lines]
    random_model.write_random_model("cgru", lines, folder / "random.pt", folder / "lex.s2t")
    large, config = load_model(folder / "random.pt"), decoding.RANDOM_SEARCH
    yield "Paper size, random weights", decoding.Contest(large, config, lines, folder, args, True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, help="folder with train, valid and test")
    add("--model", required=True, help="cgru_small, trained on that data")
    add("--device", choices=["cuda", "cpu"], default="cuda")
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    add("--updates", type=int, default=32, help="of each training; the first quarter warms up")
    add("--lines", type=int, default=1024, help="to translate in batches")
    add("--singles", type=int, default=20, help="lines to translate one at a time")
    add("--repeats", type=int, default=2, help="of each decoding; the best counts")
    args = parser.parse_args()
    if args.updates < INTERVALS:
        parser.error(f"--updates must be at least {INTERVALS}")
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU; give --device cpu")

    logging.basicConfig(level=logging.WARNING, force=True)  # Or fairseq would log among the rows.
    name = torch.cuda.get_device_name() if args.device == "cuda" else "CPU"
    device, model = f"{name}, PyTorch {torch.__version__}", load_model(args.model)
    with tempfile.TemporaryDirectory() as folder:
        if "training" in args.parts:
            header = [f"Training; {device}", "Precision", "Sentences a batch", "Target tokens/s"]
            print_table(header, training_rows(prepare_sample(model, Path(folder), args), args))
        if "decoding" in args.parts:
            for title, contest in contests(model, Path(folder), args):
                header = [f"{title}; sentences/s; {device}", "In batches", "One at a time"]
                rows = decoding.rows(decoders(contest), None)
                print_table([*header, "Same text as the first"], (row[:4] for row in rows))


if __name__ == "__main__":
    main()
