import argparse

from fairseq_plugins.text.lines import print_lines, read_lines
from fairseq_plugins.text.tokenizers import DEFAULT_STYLE, STYLES, make_tokenizer


def add_tokenizer_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lang", required=True, help="language code, such as en, cs, lv or fi")
    parser.add_argument(
        "--style", choices=STYLES, default=DEFAULT_STYLE, help="(default: %(default)s)"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_tokenizer_arguments(parser)
    parser.add_argument(
        "--no-marks",
        dest="marks",
        action="store_false",
        help="leave out the marks with which style qt21 records unusual spacing",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    tokenizer = make_tokenizer(args.lang, args.style, args.marks)
    print_lines(" ".join(tokenizer.tokenize(line)) for line in read_lines())
