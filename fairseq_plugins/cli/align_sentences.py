import argparse

from fairseq_plugins.cli.corpus_options import add_output_options
from fairseq_plugins.corpus.sentence_alignment import (
    DEFAULT_THRESHOLD,
    align_sentences,
    filter_misaligned,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs=2, metavar="FILE", help="a text and its translation, a sentence a line")
    add_output_options(parser)
    add(
        "--threshold",
        type=float,
        default=DEFAULT_THRESHOLD,
        metavar="P",
        help="keep pairs that are likelier than this (%(default)s)",
    )
    add("--one-to-one", action="store_true", help="never join two sentences; --filter never does")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--beads", metavar="FILE", help="write each pair's line numbers and probability")
    add("--filter", action="store_true", help="the lines are paired already: drop wrong pairs")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.filter:
        filter_misaligned(args.files, args.out, args.threshold, args.dropped)
    else:
        align_sentences(
            args.files, args.out, args.threshold, args.one_to_one, args.dropped, args.beads
        )
