import argparse
from dataclasses import asdict

from fairseq_plugins.cli.model_options import add_model_options, given, load_translator
from fairseq_plugins.generators.back_translation import (
    DEFAULT_SHARD_SIZE,
    ReverseSystem,
    back_translate,
)

# Every other option counts as a setting, so that a new one cannot be overlooked.
_WITHOUT_EFFECT = {"run", "models", "text", "out", "shard", "shard_size", "batch_size", "device"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "MODEL translates out of the text's language. Run it again to resume."
    add = parser.add_argument
    add("--text", required=True, metavar="FILE", help="raw monolingual text")
    add("--out", required=True, metavar="DIR", help="folder for the pair, as train.en and train.cs")
    add(
        "--shard-size",
        type=int,
        default=DEFAULT_SHARD_SIZE,
        metavar="N",
        help="lines in a shard (%(default)s)",
    )
    add("--shard", type=int, metavar="K", help="translate only this shard, counting from 1")
    add_model_options(parser)
    add("--beam", type=int, metavar="N", help="beam size (5)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from fairseq_plugins.models.checkpoint import find_checkpoint

    translator = load_translator(args)
    system = ReverseSystem(
        translator.translate,
        translator.languages,
        [find_checkpoint(model) for model in args.models],
        given(args, vars(args).keys() - _WITHOUT_EFFECT) | asdict(translator.config),
    )
    back_translate(system, args.text, args.out, args.shard_size, args.shard)
