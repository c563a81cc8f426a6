import argparse
import sys
import warnings
from contextlib import redirect_stdout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Any other flag goes to fairseq-train. Run the same command again to resume."
    parser.add_argument("data", metavar="BIN", help="folder from `morphmt prepare`")
    parser.add_argument("--arch", default="cgru_small", help="architecture (%(default)s)")
    parser.add_argument("--out", required=True, metavar="MODEL", help="folder for the checkpoints")
    parser.set_defaults(run=run, passed_on=[])


def run(args: argparse.Namespace) -> None:
    from fairseq_plugins.tasks.training import train

    # What fairseq's dependencies have deprecated is nothing that a user can act on.
    warnings.filterwarnings("ignore", module=r"(fairseq|hydra|torch\.utils\.data)")
    with redirect_stdout(sys.stderr):
        train(args.data, args.out, args.arch, args.passed_on)
