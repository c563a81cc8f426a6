import argparse
import json
from collections.abc import Iterator
from itertools import chain

from fairseq_plugins.lm.query import LanguageModel
from fairseq_plugins.lm.train import train
from fairseq_plugins.lm.words import split_words
from fairseq_plugins.text.lines import STDIN, print_lines, read_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    for name, run, summary in (
        ("train", _train, "estimate a Kneser-Ney model and write it as ARPA"),
        ("score", _score, "print each sentence's log10 probability"),
        ("perplexity", _perplexity, "print a text's perplexity as JSON"),
    ):
        action = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        action.set_defaults(run=run)
        if run is _train:
            action.add_argument("--order", type=int, default=3, help="2 to 6 (default: 3)")
            action.add_argument("--out", required=True, metavar="LM", help="gzipped if named .gz")
            action.add_argument(
                "--no-lmplz", action="store_true", help="estimate in memory even if it is on PATH"
            )
        else:
            action.add_argument("model", metavar="LM", help="an ARPA or binary kenlm file")
        action.add_argument(
            "text",
            nargs="*",
            default=[STDIN],
            metavar="TEXT",
            help="one sentence per line, words separated by spaces (default: standard input)",
        )


def _lines(args: argparse.Namespace) -> Iterator[str]:
    return chain.from_iterable(map(read_lines, args.text))


def _train(args: argparse.Namespace) -> None:
    train(_lines(args), args.out, args.order, use_lmplz=not args.no_lmplz)


def _score(args: argparse.Namespace) -> None:
    model = LanguageModel(args.model)
    print_lines(f"{model.log10_prob(words):.6f}" for words in map(split_words, _lines(args)))


def _perplexity(args: argparse.Namespace) -> None:
    print(
        json.dumps(LanguageModel(args.model).perplexity(map(split_words, _lines(args)))._asdict())
    )
