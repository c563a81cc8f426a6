import argparse
from dataclasses import asdict
from pathlib import Path

from fairseq_plugins.cli.given import given
from fairseq_plugins.cli.model_options import add_model_options, add_search_options, load_system
from fairseq_plugins.generators.back_translation import (
    DEFAULT_SHARD_SIZE,
    ReverseSystem,
    back_translate,
)
from fairseq_plugins.smt.system import is_phrase_based
from fairseq_plugins.text.model_files import find_checkpoint

_FILE_OPTIONS = (
    *("models", "rescorer", "unk_dictionary", "weights"),
    *("forms", "chooser", "shortlist", "glossary"),
)
# Every other option counts as a setting, so that a new one cannot be overlooked.
_WITHOUT_EFFECT = (
    *("run", "text", "out", "shard", "shard_size"),
    *("batch_size", "device", "threads", "cuda_graphs"),
)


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
    files: list[Path] = []
    options = given(args, vars(args)) | asdict(system.config) | {"raw": system.reader.raw}
    settings = {name: value for name, value in options.items() if name not in _WITHOUT_EFFECT}
    for name, value in given(args, _FILE_OPTIONS).items():
        paths = value if isinstance(value, list) else [value]
        files += [_what_is_read(Path(path)) for path in paths]
        settings[name] = len(paths)  # Their names do not matter.
    reverse = ReverseSystem(system.translate, system.languages, files, settings, ["raw"])
    back_translate(reverse, args.text, args.out, args.shard_size, args.shard)


def _what_is_read(path: Path) -> Path:
    return path if is_phrase_based(path) else find_checkpoint(path)
