import argparse

from fairseq_plugins.text.lines import print_lines, read_lines
from fairseq_plugins.text.pipeline import PipelineConfig
from fairseq_plugins.text.segmentation import (
    METHODS,
    learn_segmentation,
    load_segmentation,
    save_segmentation,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    learner = actions.add_parser("learn", help="learn a segmentation from standard input")
    learner.add_argument("--method", choices=METHODS, default="bpe", help="(default: %(default)s)")
    learner.add_argument("--lang", required=True, help="language code, recorded in the file")
    learner.add_argument("--out", required=True, metavar="SEG", help="file to write")
    learner.add_argument(
        "--size",
        type=int,
        default=PipelineConfig.vocabulary_size,
        metavar="N",
        help="number of pieces (default: %(default)s)",
    )
    learner.set_defaults(run=learn)
    for run, summary in ((apply, "cut text into pieces"), (join, "join pieces into text")):
        action = actions.add_parser(run.__name__, help=summary)
        action.add_argument("segmentation", metavar="SEG", help="file from 'segment learn'")
        action.set_defaults(run=run)


def learn(args: argparse.Namespace) -> None:
    save_segmentation(learn_segmentation(read_lines(), args.lang, args.method, args.size), args.out)


def apply(args: argparse.Namespace) -> None:
    pipeline = load_segmentation(args.segmentation)
    print_lines(" ".join(pipeline.encode(line)) for line in read_lines())


def join(args: argparse.Namespace) -> None:
    pipeline = load_segmentation(args.segmentation)
    print_lines(pipeline.decode(line.split()) for line in read_lines())
