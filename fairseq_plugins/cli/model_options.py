"""Options of the commands that run a model. Those that are not given keep the library's default."""

import argparse
from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairseq_plugins.generators.translator import Translator


def given(args: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    values = {name: getattr(args, name, None) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL", help="checkpoint or its folder; several: an ensemble")
    add("--batch-size", type=int, metavar="N", help="most sentences in a batch (64)")
    add("--precision", choices=("fp32", "bf16", "int8"), help="of the decoder's matrices (fp32)")
    add("--device", help="cpu, cuda or cuda:N (a GPU if there is one)")


def load_translator(args: argparse.Namespace) -> "Translator":
    from fairseq_plugins.generators.beam_search import SearchConfig
    from fairseq_plugins.generators.translator import Translator

    config = SearchConfig(**given(args, (option.name for option in fields(SearchConfig))))
    options = given(args, ("batch_size", "precision", "device", "max_source_length"))
    return Translator(args.models, config, **options)
