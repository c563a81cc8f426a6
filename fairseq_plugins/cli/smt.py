import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

from fairseq_plugins.cli.actions import Actions
from fairseq_plugins.cli.given import given, refuse_given
from fairseq_plugins.cli.text_options import add_corpus_options, add_text_options
from fairseq_plugins.smt import settings
from fairseq_plugins.smt.settings import SearchOptions, TrainingOptions
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.tokenizers import STYLES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    for name, declare, run, summary in (
        ("train", _train_options, _train, "train a phrase-based model on raw parallel text"),
        ("tune", _tune_options, _tune, "fit its weights on the validation set"),
        ("export", _export_options, _export, "write it as Moses's text tables and moses.ini"),
        ("import", _import_options, _import, "make a model from a moses.ini with text tables"),
    ):
        declare(actions.add(name, run, summary))


def add_decoder_options(parser: argparse.ArgumentParser, weights: bool = True) -> None:
    add = parser.add_argument_group("phrase-based search").add_argument
    add("--pop-limit", type=int, metavar="N", help="of cube pruning, per stack (twice the beam)")
    add("--distortion-limit", type=int, metavar="N", help="longest jump (as tuned; at first 6)")
    add("--table-limit", type=int, metavar="N", help="translations of each source phrase (20)")
    add("--threads", type=int, metavar="N", help="sentences at a time (one for each core)")
    if weights:
        add("--weights", metavar="FILE", help="from `smt tune --out`, instead of the model's own")


def search_options(args: argparse.Namespace, **defaults: Any) -> SearchOptions:
    return SearchOptions(**defaults | given(args, (field.name for field in fields(SearchOptions))))


def _train_options(parser: argparse.ArgumentParser) -> None:
    add_corpus_options(parser, "the raw text", "MODEL")
    parser.add_argument(
        "--preset",
        choices=settings.PRESETS,
        default=settings.DEFAULT_PRESET,
        help="what the options below start from (%(default)s)",
    )
    text = parser.add_argument_group("text")
    add_text_options(text, "qt21; abumatran: moses", "words", "8000")
    text.add_argument("--max-length", type=int, metavar="N", help="drop longer pairs (80 pieces)")
    add = parser.add_argument_group("phrases").add_argument
    add("--aligner", metavar="NAME", help=f"fast_align, hmm or eflomal ({TrainingOptions.aligner})")
    add(
        "--stem-length",
        type=int,
        metavar="N",
        help=f"align words by their first N letters; 0: whole ({TrainingOptions.stem_length})",
    )
    add("--max-phrase-length", type=int, metavar="N", help="in pieces (7)")
    add("--reordering", nargs="*", choices=settings.REORDERINGS, help="any of them, or none")
    add = parser.add_argument_group("language models").add_argument
    add("--lm-order", type=int, metavar="N", help="of the n-gram models that are estimated (5)")
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "FILE"}
    add("--lm-text", **several, help="raw target text; each file gives one more model")
    add("--lm", **several, help="ready ARPA files over the model's pieces")
    add("--operations", action=argparse.BooleanOptionalAction, help="operation sequence model")
    add("--bilingual", action=argparse.BooleanOptionalAction, help="bilingual neural model")
    add("--bilingual-vocabulary", type=int, metavar="N", help="its words on each side (16000)")
    add("--bilingual-embedding", type=int, metavar="N", help="its embedding size (150)")
    add("--bilingual-hidden", type=int, metavar="N", help="its hidden units (750)")
    add("--bilingual-epochs", type=int, metavar="N", help="its passes over the corpus (10)")


def _train(args: argparse.Namespace) -> None:
    from fairseq_plugins.smt.training import train

    options = settings.preset(args.preset, **given(args, (f.name for f in fields(TrainingOptions))))
    train(args.data, args.src, args.tgt, args.out, options, args.lm_text, args.lm)


def _tune_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("--data", required=True, metavar="DIR", help="holds the raw text, as valid.en")
    add("--out", metavar="WEIGHTS", help="file to write, instead of the model's own weights")
    add("--init", metavar="WEIGHTS", help="where to start (the model's own weights)")
    add("--metric", default="bleu", help="a metric or a sum such as 8*bleu-ter (%(default)s)")
    add("--tuner", default=settings.TUNER, help="mert, mira or expected (%(default)s)")
    add("--rounds", type=int, metavar="N", help=f"most fits ({settings.TUNING_ROUNDS})")
    add("--nbest", type=int, metavar="N", help="size of each round's lists (100)")
    add("--beam", type=int, metavar="N", help=f"hypotheses in a stack ({settings.DEFAULT_BEAM})")
    add("--raw", action="store_true", default=None, help="give the model each line as it is")
    add(
        "--without",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="switch off: word, phrase, hierarchical, operations, bilingual, lm0, lm1, ...",
    )
    add_decoder_options(parser, weights=False)


def _tune(args: argparse.Namespace) -> None:
    from fairseq_plugins.evaluation.metrics import make_metric
    from fairseq_plugins.reranking.tuning import make_tuner
    from fairseq_plugins.smt.tuning import tune

    tune(
        args.model,
        args.data,
        metric=make_metric(args.metric),
        tuner=make_tuner(args.tuner),
        config=search_options(args, **settings.TUNING_SEARCH),
        **given(args, ("out", "init", "rounds", "without", "raw")),
    )


def _export_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("--out", required=True, metavar="DIR", help="folder to write")
    parser.add_argument("--weights", metavar="FILE", help="instead of the model's own")


def _export(args: argparse.Namespace) -> None:
    from fairseq_plugins.smt.moses_export import export_moses

    export_moses(args.model, args.out, args.weights)


def _import_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("ini", metavar="INI", help="a moses.ini; relative paths in it start from its folder")
    add("--out", required=True, metavar="MODEL", help="folder to write")
    add("--src", metavar="LANG", help="code of the source language")
    add("--tgt", metavar="LANG", help="code of the target language")
    add("--style", choices=STYLES, help="tokenising (moses); none: the input comes prepared")
    add("--truecase", nargs=2, type=Path, metavar="FILE", help="Moses's models: source and target")
    add("--like", metavar="MODEL", help="instead of the last four: the model that was exported")


def _import(args: argparse.Namespace) -> None:
    from fairseq_plugins.smt.moses_import import import_moses
    from fairseq_plugins.smt.storage import Model

    if args.like:
        refuse_given(args, ("src", "tgt", "style", "truecase"), "does not go with --like")
        if Path(args.like).resolve() == Path(args.out).resolve():
            raise InputError(f"{args.out} is an input, so it cannot be the output")
        like = Model(args.like)
        pipelines = [like.source, like.target]
    elif args.src and args.tgt:
        pipelines = [
            Pipeline.from_files(lang, args.style or "moses", truecase_model=casing)
            for lang, casing in zip(
                (args.src, args.tgt), args.truecase or (None, None), strict=True
            )
        ]
    else:
        raise InputError("give --src and --tgt, or --like")
    import_moses(args.ini, pipelines, args.out, is_exported=bool(args.like))
