import argparse
from itertools import tee

from fairseq_plugins.cli.model_options import (
    add_analyses_option,
    add_model_options,
    load_translator,
    with_analyses,
)
from fairseq_plugins.text.lines import STDIN, print_lines, read_parallel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Prints the natural log-probability, a tab, and the number of tokens."
    add_model_options(parser)
    parser.add_argument("--source", required=True, metavar="FILE", help="raw source text")
    parser.add_argument("--target", default=STDIN, metavar="FILE", help="raw translations (stdin)")
    add_analyses_option(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    translator, pairs = load_translator(args), tee(read_parallel(args.source, args.target))
    sources = with_analyses((source for source, _ in pairs[0]), args, translator)
    scored = translator.score(zip(sources, (target for _, target in pairs[1]), strict=True))
    print_lines(f"{entry.log_probability:.6f}\t{entry.length}" for entry in scored)
