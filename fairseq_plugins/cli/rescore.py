import argparse
from pathlib import Path

from fairseq_plugins.cli.given import given, refuse_given
from fairseq_plugins.cli.model_options import (
    MODEL_OPTIONS,
    add_analyses_option,
    add_model_options,
    load_translator,
    with_analyses,
)
from fairseq_plugins.generators import rescoring
from fairseq_plugins.reranking.nbest import FORMATS, format_nbest, read_nbest
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import print_lines, read_lines

_NGRAM_OPTIONS = ("lang", "segmentation", "like")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Reads n-best lists of raw text from standard input. MODEL is a translation model, a "
        "neural language model or an n-gram model, of either direction."
    )
    add_model_options(parser)
    add = parser.add_argument
    add("--source", metavar="FILE", help="the raw source, for a translation model")
    add_analyses_option(parser)
    add("--name", help="of the new feature (the model's file or folder name)")
    add("--format", choices=FORMATS, default=FORMATS[0], help="of the output (%(default)s)")
    add = parser.add_argument_group("the text that an n-gram model learnt from").add_argument
    add("--lang", help="it came from `morphmt tokenize --lang LANG`")
    add("--segmentation", metavar="SEG", help="it came from `morphmt segment apply SEG`")
    add("--like", metavar="MODEL", help="it came from `morphmt encode MODEL --target`")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    model, sources = args.models[0], None
    kind = rescoring.kind_of(model)
    if kind != "n-gram":
        refuse_given(args, _NGRAM_OPTIONS, f"is for n-gram models; {model} holds its own pipeline")
    if kind == "translation":
        if not args.source:
            raise InputError(f"{model} is a translation model, so it needs --source")
        translator = load_translator(args)
        scorer: rescoring.ListScorer = translator.score_lists
        sources = with_analyses(read_lines(args.source), args, translator)
    else:
        if len(args.models) > 1:
            raise InputError("language models form no ensemble; rescore with one after another")
        usable = ("device", "batch_size", "raw") if kind == "neural" else _NGRAM_OPTIONS
        unusable = {"source", "analyses", "raw", *MODEL_OPTIONS}.difference(usable)
        refuse_given(args, sorted(unusable), f"does not apply to the {kind} language model {model}")
        load = rescoring.neural_scorer if kind == "neural" else rescoring.ngram_scorer
        scorer = load(model, **given(args, usable))
    name = Path(model).resolve().stem if args.name is None else args.name
    print_lines(format_nbest(rescoring.rescore(read_nbest(), scorer, name, sources), args.format))
