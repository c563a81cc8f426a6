"""Options of the commands that run a model."""

import argparse
from collections.abc import Iterator
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from fairseq_plugins.cli.given import given, refuse_given
from fairseq_plugins.text.errors import InputError

if TYPE_CHECKING:
    from fairseq_plugins.generators.translator import Translator

MODEL_OPTIONS = ("batch_size", "precision", "device", "ensemble_mean")
FORMS_HELP = "more inflected forms: CoNLL-U, a UniMorph table or a MorphoDiTa dictionary"
_DOCUMENT_OPTIONS = ("raw", "glossary", "forms", "max_source_length")
_SHORTLIST_OPTIONS = ("shortlist_frequent", "shortlist_best")
_UNK_OPTIONS = ("unk_method", "unk_dictionary")
_PHRASE_BASED_OPTIONS = ("pop_limit", "distortion_limit", "table_limit", "threads", "weights")
_NEURAL_OPTIONS = (
    *MODEL_OPTIONS,
    *_UNK_OPTIONS,
    *("cuda_graphs", "shortlist", *_SHORTLIST_OPTIONS),
    *("attention", "analyses", "length_penalty", "min_length", "max_length_ratio"),
    *("rescorer", "rescorer_weight", "inflections", "chooser"),
)


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL", help="checkpoint or its folder; several: an ensemble")
    add("--batch-size", type=int, metavar="N", help="sentences in a batch (to suit the device)")
    add("--raw", action="store_true", default=None, help="give the model each line as it is")
    add("--precision", choices=("fp32", "bf16", "int8"), help="of the decoder's matrices (fp32)")
    add("--device", help="cpu, cuda, several as in cuda:0,cuda:1, or all (a GPU if there is one)")
    add(
        "--ensemble-mean",
        choices=("probability", "log-probability"),
        help="what an ensemble averages (probability)",
    )


def add_search_options(parser: argparse.ArgumentParser) -> None:
    from fairseq_plugins.cli.smt import add_decoder_options

    add = parser.add_argument
    add(
        "--glossary",
        metavar="FILE",
        help="lines of a source term, a tab, and the target's base form",
    )
    add("--beam", type=int, metavar="N", help="beam size (5; phrase-based, 100)")
    add("--length-penalty", type=float, metavar="A", help="rank by log-probability / length^A (1)")
    add("--min-length", type=int, metavar="N", help="fewest tokens for a non-empty source (1)")
    add("--max-length-ratio", type=float, metavar="R", help="at most R * source length + 10 (3)")
    add("--max-source-length", type=int, metavar="N", help="cut longer sentences into parts (200)")
    add = parser.add_argument_group("speed").add_argument
    add("--shortlist", metavar="FILE", help="search few tokens, by `morphmt shortlist`'s table")
    add("--shortlist-frequent", type=int, metavar="N", help="the vocabulary's first N (1000)")
    add("--shortlist-best", type=int, metavar="K", help="and K for each source token (50)")
    add("--cuda-graphs", action="store_true", default=None, help="launch each step as one graph")
    add = parser.add_argument_group("unknown words").add_argument
    add(
        "--unk-method",
        choices=("names", "copy", "dictionary", "lowercase", "none"),
        help="how the source word that replaces one is chosen and translated (names)",
    )
    add("--unk-dictionary", metavar="FILE", help="translations of words, from `morphmt align`")
    add = parser.add_argument_group("rescoring and reinflection").add_argument
    add(
        "--rescorer",
        action="append",
        metavar="MODEL",
        help="any scorer of `morphmt rescore`, for a beam of 30; may repeat",
    )
    add("--rescorer-weight", type=float, metavar="W", help="of all rescorers, from 0 to 1 (0.4)")
    add("--inflections", type=int, metavar="K", help="of each factored translation (10 to rescore)")
    add("--forms", nargs="+", metavar="FILE", help=FORMS_HELP)
    add("--chooser", metavar="FILE", help="choose forms by this neural model, not by frequency")
    add_decoder_options(parser)


def add_analyses_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--analyses",
        metavar="FILE",
        help="the source's CoNLL-U or .factors file, for a model that reads parses or factors",
    )


def with_analyses(lines: Iterator[str], args: argparse.Namespace, system: Any) -> Iterator[str]:
    if not args.analyses:
        return lines
    from fairseq_plugins.morphology.analysed_lines import analysed_lines

    if not system.reads_analyses:
        raise InputError("--analyses is for a model that reads parses or source factors")
    return analysed_lines(lines, args.analyses)


def load_system(args: argparse.Namespace) -> Any:
    """A neural or a phrase-based system: both have `languages`, `translate` and `search`."""
    from fairseq_plugins.cli.smt import search_options
    from fairseq_plugins.smt.system import PhraseBasedSystem, is_phrase_based

    if not any(map(is_phrase_based, args.models)):
        refuse_given(args, _PHRASE_BASED_OPTIONS, "is for a phrase-based model")
        return load_translator(args)
    if len(args.models) > 1:
        raise InputError("a phrase-based model joins no ensemble; see `morphmt combine`")
    refuse_given(args, _NEURAL_OPTIONS, "is for a neural model")
    options = given(args, ("weights", *_DOCUMENT_OPTIONS))
    return PhraseBasedSystem(args.models[0], search_options(args), **options)


def load_translator(args: argparse.Namespace) -> Translator:
    from fairseq_plugins.corpus.dictionary import read_dictionary
    from fairseq_plugins.generators import nk_best
    from fairseq_plugins.generators.beam_search import SearchConfig
    from fairseq_plugins.generators.shortlist import ShortlistOptions
    from fairseq_plugins.generators.translator import Translator
    from fairseq_plugins.generators.unknown_words import UnknownWords

    search = given(args, (option.name for option in fields(SearchConfig)))
    options = given(args, (*MODEL_OPTIONS, *_DOCUMENT_OPTIONS, "cuda_graphs", "chooser"))
    if given(args, ["shortlist"]):
        sizes = given(args, _SHORTLIST_OPTIONS).items()
        named = {name.removeprefix("shortlist_"): size for name, size in sizes}
        options["shortlist"] = ShortlistOptions(args.shortlist, **named)
    else:
        refuse_given(args, _SHORTLIST_OPTIONS, "needs --shortlist")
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
