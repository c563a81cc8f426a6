import argparse

from fairseq_plugins.cli.tokenize import add_tokenizer_arguments
from fairseq_plugins.text.lines import print_lines, read_lines
from fairseq_plugins.text.tokenizers import make_tokenizer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_tokenizer_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    tokenizer = make_tokenizer(args.lang, args.style)
    print_lines(tokenizer.detokenize(line.split()) for line in read_lines())
