"""Options of the commands that run a model. Those that are not given keep the library's default."""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from fairseq_plugins.text.errors import InputError

if TYPE_CHECKING:
    from fairseq_plugins.generators.translator import Translator


def given(args: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    values = {name: getattr(args, name, None) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def refuse_given(args: argparse.Namespace, names: Iterable[str], reason: str) -> None:
    for name in given(args, names):
        raise InputError(f"--{name.replace('_', '-')} {reason}")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL", help="checkpoint or its folder; several: an ensemble")
    add("--batch-size", type=int, metavar="N", help="most sentences in a batch (64)")
    add("--precision", choices=("fp32", "bf16", "int8"), help="of the decoder's matrices (fp32)")
    add("--device", help="cpu, cuda or cuda:N (a GPU if there is one)")
    add(
        "--ensemble-mean",
        choices=("probability", "log-probability"),
        help="what an ensemble averages (probability)",
    )


def add_analyses_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--analyses",
        metavar="FILE",
        help="the source's CoNLL-U or .factors file, for a model that reads parses or factors",
    )


def with_analyses(
    lines: Iterator[str], args: argparse.Namespace, translator: "Translator"
) -> Iterator[str]:
    from fairseq_plugins.morphology.analysed_lines import analysed_lines

    if not translator.reads_analyses:
        refuse_given(args, ["analyses"], "is for a model that reads parses or source factors")
    return analysed_lines(lines, args.analyses) if args.analyses else lines


def load_translator(args: argparse.Namespace) -> "Translator":
    from fairseq_plugins.corpus.dictionary import read_dictionary
    from fairseq_plugins.generators import nk_best
    from fairseq_plugins.generators.beam_search import SearchConfig
    from fairseq_plugins.generators.translator import Translator
    from fairseq_plugins.generators.unknown_words import UnknownWords

    search = given(args, (option.name for option in fields(SearchConfig)))
    names = ("batch_size", "precision", "device", "max_source_length", "ensemble_mean")
    options = given(args, names)
    replacing = {n.removeprefix("unk_"): v for n, v in given(args, _UNK_OPTIONS).items()}
    if "dictionary" in replacing:
        replacing["dictionary"] = read_dictionary(args.unk_dictionary)
    options["unknown_words"] = UnknownWords(**replacing)
    rescorers = getattr(args, "rescorer", None) or []
    if rescorers:
        search = {"beam": nk_best.DEFAULT_BEAM} | search
    else:
        refuse_given(args, ["rescorer_weight"], "needs --rescorer")
    if rescorers or given(args, ["inflections"]):
        options |= given(args, ("inflections", "rescorer_weight"))
        return nk_best.NkBestTranslator(args.models, rescorers, SearchConfig(**search), **options)
    return Translator(args.models, SearchConfig(**search), **options)


_UNK_OPTIONS = ("unk_method", "unk_dictionary")
