"""Options of the commands that read or print n-best lists."""

import argparse
from collections.abc import Iterable, Sequence

from fairseq_plugins.reranking.nbest import FORMATS, Hypothesis, check_list_size, format_nbest
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import STDIN, print_lines


def add_lists(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "lists", nargs="?", default=STDIN, metavar="NBEST", help="default: standard input"
    )


def add_references(parser: argparse._ActionsContainer, required: bool = True) -> None:
    parser.add_argument(
        "--ref", nargs="+", action="extend", required=required, help="one or more reference files"
    )


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, help="of printed lists (default: moses)")


def add_nbest(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nbest", type=int, metavar="N", help="print the N best, with features")
    add_format(parser)


def check_nbest(args: argparse.Namespace) -> None:
    if args.nbest is not None:
        check_list_size(args.nbest)
    elif args.format:
        raise InputError("--format needs --nbest")


def print_lists(args: argparse.Namespace, lists: Iterable[Sequence[Hypothesis]]) -> None:
    print_lines(format_nbest(lists, args.format or "moses"))


def print_best(args: argparse.Namespace, lists: Iterable[Sequence[Hypothesis]]) -> None:
    """Each list's first text or, with `--nbest`, its first entries."""
    if args.nbest:
        print_lists(args, (hypotheses[: args.nbest] for hypotheses in lists))
    else:
        print_lines(hypotheses[0].text for hypotheses in lists)
