import argparse
from pathlib import Path

from fairseq_plugins.text.tokenizers import STYLES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("npz", metavar="NPZ", help="weights from Marian or Nematus")
    add("--vocabs", required=True, nargs=2, type=Path, metavar="FILE", help="source and target")
    add("--src", required=True, metavar="LANG", help="code of the source language")
    add("--tgt", required=True, metavar="LANG", help="code of the target language")
    add("--out", required=True, metavar="MODEL", help="folder, or a file named .pt")
    add("--bpe-codes", nargs="+", type=Path, metavar="FILE", help="subword-nmt's: joint, or two")
    add("--truecase", nargs="+", type=Path, metavar="FILE", help="Moses's: the source's, or two")
    add("--style", choices=STYLES, help="tokenising (moses; none with .spm vocabularies)")
    add("--like", metavar="MODEL", help="instead of the last three, use this model's text pipeline")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from fairseq_plugins.models.marian import TextFiles, import_model

    text = TextFiles(args.style, args.bpe_codes or (), args.truecase or (), args.like)
    import_model(args.npz, args.vocabs, (args.src, args.tgt), args.out, text)
