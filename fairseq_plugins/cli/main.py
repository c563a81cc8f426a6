"""Entry point. Command `a-b` is the module `cli/a_b.py`, imported only when it is run.

Its `add_arguments(parser)` declares the options and sets the default `run`, a function of them.
"""

import argparse
import atexit
import gc
import io
import logging
import multiprocessing
import sys
from collections.abc import Sequence
from importlib import import_module

from fairseq_plugins import __version__
from fairseq_plugins.cli.endings import run_to_end
from fairseq_plugins.cli.fairseq_start import skip_unused_parts

skip_unused_parts()  # Here, since spawned workers import this module but do not run it.

COMMANDS = {
    "prepare": "turn raw parallel text into training data",
    "train": "train a model: fairseq-train with good defaults",
    "translate": "translate raw text with a model or an ensemble",
    "likelihood": "give a model's log-probability of given translations",
    "shortlist": "learn the table of a lexical shortlist, for faster translation",
    "average": "average the weights of checkpoints",
    "plot": "draw attention, or a metric against the beam size",
    "back-translate": "make training pairs from monolingual text, in resumable shards",
    "rescore": "add a model's score to n-best lists",
    "encode": "show the source as a model reads it",
    "export": "write a model in the format of Marian and Nematus",
    "import": "make a checkpoint from a Marian or Nematus model",
    "tokenize": "split text into tokens",
    "detokenize": "join tokens into text",
    "segment": "learn, apply and undo subword segmentation",
    "tagger": "train and run a UDPipe tagger and parser",
    "clean": "repair a corpus and drop its faulty lines",
    "select": "pick the lines that are most like a domain",
    "align-sentences": "pair the sentences of two texts, or drop misaligned pairs",
    "mix": "repeat and shuffle corpora together",
    "split": "deal the lines of a corpus out into parts",
    "align": "link the words of sentence pairs, and make a dictionary",
    "normalize": "show the clusters and normalised words of a factored model",
    "inflect": "inflect lemmas from a dictionary and by analogy",
    "train-chooser": "train the character-level model that chooses among forms",
    "score": "score translations against references",
    "report": "compare systems on one HTML page",
    "morpheval": "generate a morphology test suite, and score its translations",
    "lm": "train and query n-gram and LSTM language models; cluster words",
    "smt": "train, tune, export and import phrase-based models",
    "rerank": "tune and apply a linear model on n-best lists",
    "combine": "combine the outputs of several systems",
    "toy": "generate a toy English-Czech corpus",
    "user-dir": "print the path to give fairseq as --user-dir",
}


def build_parser(command: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="morphmt",
        description="Translate into morphologically rich languages, and combine systems.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == command:
            import_module(f"{__package__}.{name.replace('-', '_')}").add_arguments(subparser)
    return parser


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """A command that sets the default `passed_on` finds there the flags that it does not know."""
    parser = build_parser(arguments[0] if arguments else None)
    args, unknown = parser.parse_known_args(arguments)
    if "passed_on" in args:
        args.passed_on = unknown
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    return args


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # transformers imports it, and it would report leaks.
        gc.freeze()


def _run() -> None:
    # Searching fairseq's modules for cycles, while they load and at exit, would take a second.
    gc.set_threshold(10_000)
    atexit.register(_skip_last_collection)
    # Under the default, a progress bar's lock starts a process that warns when a signal ends us.
    multiprocessing.set_start_method("fork", force=True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("fairseq_plugins").setLevel(logging.INFO)
    args = parse_arguments(sys.argv[1:])
    args.run(args)


def main() -> None:
    run_to_end(_run)
