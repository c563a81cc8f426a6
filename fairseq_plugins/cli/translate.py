import argparse
import json

from fairseq_plugins.cli.model_options import (
    add_analyses_option,
    add_model_options,
    load_translator,
    refuse_given,
    with_analyses,
)
from fairseq_plugins.reranking.nbest import format_nbest
from fairseq_plugins.text.lines import print_lines, read_lines, stdin_has_more


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    add = parser.add_argument
    add("--beam", type=int, metavar="N", help="beam size (5)")
    add("--nbest", type=int, metavar="N", help="print the N best of each line in Moses's format")
    add("--attention", action="store_true", help="print JSON lines; with --nbest, add alignments")
    add("--length-penalty", type=float, metavar="A", help="rank by log-probability / length^A (1)")
    add("--min-length", type=int, metavar="N", help="fewest tokens for a non-empty source (1)")
    add("--max-length-ratio", type=float, metavar="R", help="at most R * source length + 10 (3)")
    add("--max-source-length", type=int, metavar="N", help="translate longer lines in parts (200)")
    add_analyses_option(parser)
    add = parser.add_argument_group("unknown words").add_argument
    add(
        "--unk-method",
        choices=("names", "copy", "dictionary", "lowercase", "none"),
        help="how the source word that replaces one is chosen and translated (names)",
    )
    add("--unk-dictionary", metavar="FILE", help="translations of words, from `morphmt align`")
    add = parser.add_argument_group("rescoring and reinflection").add_argument
    add("--rescorer", action="append", metavar="MODEL", help="rescores a beam of 30; may repeat")
    add("--rescorer-weight", type=float, metavar="W", help="of all rescorers, from 0 to 1 (0.5)")
    add("--inflections", type=int, metavar="K", help="of each factored translation (10 to rescore)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if not (args.rescorer or args.nbest):
        refuse_given(args, ["inflections"], "needs --rescorer or --nbest")
    translator = load_translator(args)
    lists = translator.search(with_analyses(read_lines(), args, translator), stdin_has_more)
    if args.nbest:
        print_lines(format_nbest([entry.hypothesis() for entry in best] for best in lists))
    elif args.attention:
        print_lines(json.dumps(best[0].attention_record(), ensure_ascii=False) for best in lists)
    else:
        print_lines(best[0].text for best in lists)
