import argparse

from fairseq_plugins.corpus.toy import DEFAULT_TRAIN_SIZE, write_toy_corpus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help="folder to write into")
    parser.add_argument(
        "--size",
        type=int,
        default=DEFAULT_TRAIN_SIZE,
        metavar="N",
        help="training pairs, and lines of mono.cs (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="(default: %(default)s)")
    parser.set_defaults(run=lambda args: write_toy_corpus(args.out, args.size, args.seed))
