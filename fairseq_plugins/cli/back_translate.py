import argparse
from dataclasses import asdict
from pathlib import Path

from fairseq_plugins.cli.model_options import (
    add_model_options,
    add_search_options,
    given,
    load_system,
)
from fairseq_plugins.generators.back_translation import (
    DEFAULT_SHARD_SIZE,
    ReverseSystem,
    back_translate,
)

_FILE_OPTIONS = ("unk_dictionary", "weights")
# Every other option counts as a setting, so that a new one cannot be overlooked.
_NOT_SETTINGS = {"run", "text", "out", "shard", "shard_size", "batch_size", "device", "threads"}
_NOT_SETTINGS |= {"models", "rescorer", *_FILE_OPTIONS}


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
    add_search_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    system = load_system(args)
    models = [*args.models, *(args.rescorer or [])]
    files = [*map(_model_file, models), *given(args, _FILE_OPTIONS).values()]
    options = given(args, vars(args)) | asdict(system.config) | {"members": len(args.models)}
    settings = {name: value for name, value in options.items() if name not in _NOT_SETTINGS}
    reverse = ReverseSystem(system.translate, system.languages, files, settings)
    back_translate(reverse, args.text, args.out, args.shard_size, args.shard)


def _model_file(model: str) -> Path:
    from fairseq_plugins.models.checkpoint import find_checkpoint

    return find_checkpoint(model)
