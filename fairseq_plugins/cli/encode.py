import argparse

from fairseq_plugins.text.lines import print_lines, read_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="checkpoint or its folder")
    parser.add_argument("--target", action="store_true", help="the text is in the target language")
    parser.add_argument("--undo", action="store_true", help="turn pieces back into raw text")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from fairseq_plugins.models.checkpoint import load_codec

    codec = load_codec(args.model)
    pipeline = (codec.target if args.target else codec.source).pipeline
    if args.undo:
        print_lines(pipeline.decode(line.split()) for line in read_lines())
    else:
        print_lines(" ".join(pipeline.encode(line)) for line in read_lines())
