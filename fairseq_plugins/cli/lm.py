import argparse
import json
import math
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from fairseq_plugins.cli.actions import Actions
from fairseq_plugins.cli.given import given, refuse_given
from fairseq_plugins.cli.training_options import TRAINING_OPTIONS, add_training_options
from fairseq_plugins.lm.query import LanguageModel, is_neural
from fairseq_plugins.lm.train import train
from fairseq_plugins.lm.words import split_words
from fairseq_plugins.text.files import check_outputs
from fairseq_plugins.text.lines import STDIN, print_lines, read_lines, stdin_has_more

if TYPE_CHECKING:
    from fairseq_plugins.generators.language_scorer import LanguageScorer

_WORDS = "one sentence per line, words separated by spaces"
_TEXT_OPTIONS = ("style", "segmentation", "vocabulary_size", "classes", "morphs")
_SCORER_OPTIONS = ("device", "batch_size")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    for name, declare, run, summary in (
        ("train", _train_options, _train, "estimate a Kneser-Ney model and write it as ARPA"),
        ("train-neural", _neural_options, _train_neural, "train an LSTM model on raw text"),
        ("prepare", _prepare_options, _prepare, "turn raw text into data for fairseq-train"),
        ("score", _query_options, _score, "print each sentence's log10 probability"),
        ("perplexity", _query_options, _perplexity, "print a text's perplexity as JSON"),
        ("classes", _class_options, _classes, "cluster words into classes, as mkcls does"),
    ):
        declare(actions.add(name, run, summary))


def _add_text(parser: argparse.ArgumentParser, form: str = _WORDS) -> None:
    parser.add_argument(
        "text", nargs="*", default=[STDIN], metavar="TEXT", help=f"{form} (default: standard input)"
    )


def _lines(args: argparse.Namespace) -> Iterator[str]:
    return chain.from_iterable(map(read_lines, args.text))


def _train_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--order", type=int, default=3, help="2 to 6 (default: 3)")
    add("--out", required=True, metavar="LM", help="gzipped if named .gz")
    add("--no-lmplz", action="store_true", help="estimate in memory even if it is on PATH")
    add("--right-to-left", action="store_true", help="read sentences backwards")
    _add_text(parser)


def _train(args: argparse.Namespace) -> None:
    check_outputs(args.text, [args.out])
    train(_lines(args), args.out, args.order, not args.no_lmplz, args.right_to_left)


def _prepare_options(parser: argparse.ArgumentParser, out: str = "BIN") -> None:
    add = parser.add_argument
    add("text", nargs="+", metavar="TEXT", help="raw text, one sentence per line")
    add("--valid", metavar="FILE", help="raw text on which to choose the best checkpoint")
    add("--lang", required=True, help="language code")
    add("--out", required=True, metavar=out, help="folder to write")
    add("--like", metavar="LM", help="use this neural model's pipeline, vocabulary and classes")
    add = parser.add_argument_group("text options, without --like").add_argument
    add("--style", help="tokenising and casing, as in `morphmt prepare` (qt21)")
    add("--segmentation", help="bpe, words, morph or another of `morphmt prepare`'s (bpe)")
    add("--vocabulary-size", type=int, metavar="N", help="pieces or words (grows with the text)")
    add("--classes", type=int, metavar="N", help="word classes (grows with the vocabulary)")
    add("--morphs", metavar="FILE", help="Omorfi's segmentation of the words")


def _prepare(args: argparse.Namespace) -> None:
    from fairseq_plugins.tasks.language_preparing import prepare_text

    prepare_text(
        args.text, args.valid, args.lang, args.out, args.like, **given(args, _TEXT_OPTIONS)
    )


def _neural_options(parser: argparse.ArgumentParser) -> None:
    _prepare_options(parser, out="LM")
    add = parser.add_argument
    add("--arch", default="class_lm_small", help="or class_lm_tiny, abumatran_lm (%(default)s)")
    add("--right-to-left", action="store_true", help="read sentences backwards")
    add_training_options(parser)


def _train_neural(args: argparse.Namespace) -> None:
    from fairseq_plugins.tasks.language_training import train_language_model

    flags = args.passed_on + ["--right-to-left"] * args.right_to_left
    chosen = given(args, (*_TEXT_OPTIONS, *TRAINING_OPTIONS))
    train_language_model(
        args.text, args.valid, args.lang, args.out, args.arch, flags, args.like, **chosen
    )


def _query_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="LM", help="an ARPA or binary kenlm file; a checkpoint or its folder")
    _add_text(parser, f"raw text for a neural model, else {_WORDS}")
    add("--device", help="of a neural model: cpu, cuda or cuda:N (a GPU if there is one)")
    add(
        "--batch-size", type=int, metavar="N", help="lines that a neural model reads at once (1024)"
    )


def _load(args: argparse.Namespace) -> LanguageModel | LanguageScorer:
    if not is_neural(args.model):
        refuse_given(args, _SCORER_OPTIONS, "is for a neural model")
        return LanguageModel(args.model)
    from fairseq_plugins.generators.language_scorer import LanguageScorer

    return LanguageScorer(args.model, **given(args, _SCORER_OPTIONS))


def _score(args: argparse.Namespace) -> None:
    model = _load(args)
    if isinstance(model, LanguageModel):
        scores = (model.log10_prob(split_words(line)) for line in _lines(args))
    else:
        scored = model.scores(_lines(args), stdin_has_more if args.text == [STDIN] else None)
        scores = (log_probability / math.log(10) for log_probability, _ in scored)
    print_lines(f"{score:.6f}" for score in scores)


def _perplexity(args: argparse.Namespace) -> None:
    model = _load(args)
    if isinstance(model, LanguageModel):
        result = model.perplexity(map(split_words, _lines(args)))
    else:
        result = model.perplexity(_lines(args))
    print(json.dumps(result._asdict()))


def _class_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Prints each word, a tab, and its class."
    parser.add_argument("--classes", type=int, metavar="N", help="how many (100)")
    parser.add_argument("--sweeps", type=int, metavar="N", help="most passes over the words (30)")
    _add_text(parser)


def _classes(args: argparse.Namespace) -> None:
    from fairseq_plugins.lm.classes import word_classes

    found = word_classes(map(split_words, _lines(args)), **given(args, ("classes", "sweeps")))
    print_lines(f"{word}\t{number}" for word, number in found.items())
