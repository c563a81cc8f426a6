import argparse

from fairseq_plugins.cli.corpus_options import add_output_options
from fairseq_plugins.corpus.mixing import mix
from fairseq_plugins.text.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--add",
        nargs="+",
        action="append",
        required=True,
        metavar=("COPIES", "FILE"),
        help="how often to take a corpus, and its one or two files; give this for each corpus",
    )
    add_output_options(parser)
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the shuffle (0)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    try:
        corpora = [(float(copies), paths) for copies, *paths in args.add]
    except ValueError:
        raise InputError("--add starts with the number of copies: --add 2 a.en a.cs") from None
    mix(corpora, args.out, args.seed, args.dropped)
