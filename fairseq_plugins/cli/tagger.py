import argparse
import json
import signal

from fairseq_plugins.morphology.tagger import DEFAULT_ITERATIONS, Tagger, accuracy, tag_lines
from fairseq_plugins.text.files import check_outputs
from fairseq_plugins.text.lines import print_lines, read_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    for run_action, summary in (
        (train, "train a UDPipe tagger and parser from a treebank"),
        (run, "analyse raw text, one sentence per line, into CoNLL-U"),
        (score, "print the accuracy on a treebank as JSON"),
    ):
        action = actions.add_parser(
            run_action.__name__, help=summary, description=summary, allow_abbrev=False
        )
        action.set_defaults(run=run_action)
        if run_action is not train:
            action.add_argument("tagger", metavar="TAGGER", help="a UDPipe 1 model")
        if run_action is not run:
            action.add_argument("treebank", metavar="TREEBANK", help="a CoNLL-U file")
        action.add_argument("--lang", required=True, help="language code, for the tokeniser")
        if run_action is not score:
            action.add_argument("--no-parser", action="store_true", help="lemmas and tags only")
        if run_action is train:
            action.add_argument("--out", required=True, metavar="TAGGER", help="file to write")
            action.add_argument(
                "--iterations",
                type=int,
                default=DEFAULT_ITERATIONS,
                metavar="N",
                help="passes over the treebank (default: %(default)s)",
            )
            for part in ("tagger", "parser"):
                action.add_argument(
                    f"--{part}-options",
                    default="",
                    metavar="OPTIONS",
                    help=f"for UDPipe's {part}, as NAME=VALUE;NAME=VALUE",
                )


def train(args: argparse.Namespace) -> None:
    check_outputs([args.treebank], [args.out])
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own waits for UDPipe to finish.
    settings = args.iterations, args.tagger_options, args.parser_options
    Tagger.train(args.treebank, args.lang, not args.no_parser, *settings).save(args.out)


def run(args: argparse.Namespace) -> None:
    print_lines(tag_lines(Tagger.load(args.tagger), read_lines(), args.lang, not args.no_parser))


def score(args: argparse.Namespace) -> None:
    scores = accuracy(Tagger.load(args.tagger), args.treebank, args.lang)
    print(json.dumps({name: round(value, 2) for name, value in scores.items()}))
