import argparse
from dataclasses import fields

from fairseq_plugins.cli.model_options import given
from fairseq_plugins.text.pipeline import SEGMENTATIONS
from fairseq_plugins.text.tokenizers import DEFAULT_STYLE, STYLES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", required=True, metavar="DIR", help="holds train, valid and test, as train.en")
    add("--src", required=True, metavar="LANG", help="code of the source language")
    add("--tgt", required=True, metavar="LANG", help="code of the target language")
    add("--out", required=True, metavar="BIN", help="folder to write")
    add("--like", metavar="MODEL", help="use this model's text pipeline and vocabularies")
    add("--max-length", type=int, metavar="N", help="drop longer training pairs (200 tokens)")
    add = parser.add_argument_group("text options, without --like").add_argument
    add("--style", choices=STYLES, help=f"tokenising and casing ({DEFAULT_STYLE})")
    add("--segmentation", choices=SEGMENTATIONS, help="none: the text is already segmented (bpe)")
    add("--vocabulary-size", type=int, metavar="N", help="for each side (grows with the corpus)")
    add("--joint", action="store_true", default=None, help="one vocabulary for both sides")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from fairseq_plugins.tasks.preparing import TextOptions, prepare

    chosen = given(args, (option.name for option in fields(TextOptions)))
    options = TextOptions(**chosen) if chosen else None
    prepare(args.data, args.src, args.tgt, args.out, options, **given(args, ("like", "max_length")))
