import argparse

from fairseq_plugins.cli.model_options import add_model_options, load_translator
from fairseq_plugins.text.lines import STDIN, print_lines, read_parallel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Prints the natural log-probability, a tab, and the number of tokens."
    add_model_options(parser)
    parser.add_argument("--source", required=True, metavar="FILE", help="raw source text")
    parser.add_argument("--target", default=STDIN, metavar="FILE", help="raw translations (stdin)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    scored = load_translator(args).score(read_parallel(args.source, args.target))
    print_lines(f"{entry.log_probability:.6f}\t{entry.length}" for entry in scored)
