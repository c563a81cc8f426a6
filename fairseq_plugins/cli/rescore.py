import argparse

from fairseq_plugins.cli.given import given, refuse_given
from fairseq_plugins.cli.model_options import (
    MODEL_OPTIONS,
    add_analyses_option,
    add_model_options,
    with_analyses,
)
from fairseq_plugins.cli.scorer_options import SCORER_HELP, add_source_lang_option, sources_for
from fairseq_plugins.generators.rescoring import rescore
from fairseq_plugins.generators.scorers.registry import load_scorer
from fairseq_plugins.reranking.nbest import FORMATS, format_nbest, read_nbest
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import print_lines

_OPTIONS = (*MODEL_OPTIONS, "raw", "lang", "source_lang", "segmentation", "like")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"Reads n-best lists of raw text from standard input. MODEL is {SCORER_HELP}."
    add_model_options(parser)
    add = parser.add_argument
    add("--source", metavar="FILE", help="the raw source, for a translation model or an encoder")
    add("--lang", help="of the translations; an n-gram model's text is tokenised for it")
    add_source_lang_option(parser)
    add_analyses_option(parser)
    add("--name", help="of the new feature (the model's file or folder name)")
    add("--format", choices=FORMATS, default=FORMATS[0], help="of the output (%(default)s)")
    add = parser.add_argument_group("the text that an n-gram model learnt from").add_argument
    add("--segmentation", metavar="SEG", help="it came from `morphmt segment apply SEG`")
    add("--like", metavar="MODEL", help="it came from `morphmt encode MODEL --target`")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.like and args.lang:
        raise InputError("--like takes the whole text pipeline from the model; give no other")
    scorer = load_scorer(args.models, **given(args, _OPTIONS))
    sources = sources_for(scorer, args, args.models[0])
    if sources is None:
        refuse_given(args, ["analyses"], "needs --source")
    else:
        sources = with_analyses(sources, args, scorer)
    name = scorer.name if args.name is None else args.name
    print_lines(format_nbest(rescore(read_nbest(), scorer, name, sources), args.format))
