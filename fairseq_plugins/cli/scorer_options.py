"""Options of the commands that take scorers."""

import argparse
from collections.abc import Iterator, Sequence

from fairseq_plugins.cli.given import given, refuse_given
from fairseq_plugins.reranking.scorers import Scorer
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines

SCORER_HELP = "an n-gram model, one of our models, or hf:NAME_OR_FOLDER"
SCORER_OPTIONS = ("device", "precision", "source_lang")


def add_scorer_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("neural scorers").add_argument
    add("--device", help="cpu, cuda, several as in cuda:0,cuda:1, or all (a GPU if there is one)")
    add("--precision", choices=("fp32", "bf16", "int8"), help="of the scorers' matrices")
    add_source_lang_option(parser)


def add_source_lang_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--source-lang", metavar="LANG", help="for a Hugging Face translation model (en)"
    )


def load_scorers(args: argparse.Namespace, specs: Sequence[str], lang: str | None) -> list[Scorer]:
    """An option goes to the scorers that can use it, and is refused if none can."""
    if not specs:
        refuse_given(args, SCORER_OPTIONS, "needs --scorer")
        return []
    from fairseq_plugins.generators.scorers import registry

    options = given(args, SCORER_OPTIONS)
    registry.check_options(specs, options)
    return registry.load_scorers(specs, lang=lang, **options)


def sources_for(scorer: Scorer, args: argparse.Namespace, spec: str) -> Iterator[str] | None:
    """The lines of `--source`, which must be given if and only if the scorer reads them."""
    if not scorer.needs_source:
        refuse_given(args, ["source"], f"does not apply to the language model {spec}")
        return None
    if not args.source:
        raise InputError(f"{spec} compares a translation with its source, so it needs --source")
    return read_lines(args.source)
