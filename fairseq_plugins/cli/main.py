"""Entry point. Command `a-b` is the module `cli/a_b.py`, imported only when it is run.

Its `add_arguments(parser)` declares the options and sets the default `run`, a function of them.
"""

import argparse
import io
import logging
import signal
import sys
from importlib import import_module
from importlib.metadata import version

from fairseq_plugins.text.errors import InputError

COMMANDS = {
    "prepare": "turn raw parallel text into training data",
    "train": "train a model: fairseq-train with good defaults",
    "translate": "translate raw text with a model or an ensemble",
    "likelihood": "give a model's log-probability of given translations",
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
    parser.add_argument("--version", action="version", version=version("morphmt"))
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == command:
            import_module(f"{__package__}.{name.replace('-', '_')}").add_arguments(subparser)
    return parser


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("fairseq_plugins").setLevel(logging.INFO)
    try:
        parser = build_parser(sys.argv[1] if len(sys.argv) > 1 else None)
        args, unknown = parser.parse_known_args()
        if "passed_on" in args:
            args.passed_on = unknown
        elif unknown:
            parser.error(f"unrecognized arguments: {' '.join(unknown)}")
        args.run(args)
    except InputError as error:
        sys.exit(f"morphmt: {error}")
    except OSError as error:
        sys.exit(f"morphmt: {error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
