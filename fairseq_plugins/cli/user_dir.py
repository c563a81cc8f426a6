import argparse

from fairseq_plugins import USER_DIR


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=lambda _: print(USER_DIR))
