"""Options that the corpus tools share."""

import argparse


def add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        nargs="+",
        default=["-"],
        metavar="FILE",
        help="one for each side, gzipped if named .gz (monolingual text: standard output)",
    )
    parser.add_argument(
        "--dropped", metavar="FILE", help="write each dropped line's number, reason and text"
    )
