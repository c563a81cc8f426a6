"""What a checkpoint's configuration may hold, so that building its model runs none of it.

fairseq passes some options to `eval`, and opens the files that others name.
"""

import ast
from argparse import Namespace
from collections.abc import Collection, Iterator
from typing import Any

from fairseq.models import ARCH_MODEL_NAME_REGISTRY

from fairseq_plugins.models import architectures, language_model_config
from fairseq_plugins.text.errors import InputError

# Before adding one of fairseq's models, read it for options that belong in the tables below.
STOCK_MODELS = ("bart", "lightconv", "lstm", "transformer", "transformer_align")
STOCK_LANGUAGE_MODELS = ("lightconv_lm", "lstm_lm", "transformer_lm")

# Endings, since the Transformer takes an option with or without `encoder_`, and nested too.
_EVALUATED = (
    "adaptive_input_cutoff",
    "adaptive_softmax_cutoff",
    "character_filters",
    "decoder_attention",
    "xformers_att_config",
)
_OPENED = "embed_path"
# The stored weights replace pretrained embeddings, so those files are not read again.
WITHOUT_FILES = {
    "encoder_embed_path": None,
    "decoder_embed_path": None,
    "decoder_freeze_embed": False,  # The LSTM fails on this without the file.
}


def options_of(section: Any) -> dict[str, Any]:
    """fairseq's older models, tasks and criterions keep their options in a Namespace."""
    options = vars(section) if type(section) is Namespace else section
    return options if type(options) is dict else {}


def check_config(cfg: Any, stock_models: Collection[str] = STOCK_MODELS) -> None:
    """Of the whole configuration as it is stored, before OmegaConf or fairseq sees any of it."""
    for name, value in _values("cfg", cfg):
        if type(value) not in (type(None), bool, int, float, str):
            raise InputError(f"its option {name!r} is not plain data")
        if isinstance(value, str) and "${" in value:
            raise InputError(f"its option {name!r} holds an interpolation, ${{...}}")
    model = options_of(options_of(cfg).get("model"))
    if not is_known(model, stock_models):
        raise InputError(
            "its weights fit no architecture that this morphmt opens: it names "
            f"{architecture_of(model)!r}, and of fairseq's own only these are known to be safe: "
            + ", ".join(stock_models)
        )
    check_model_options(model)


def architecture_of(model: dict[str, Any]) -> str:
    """That which fairseq would build."""
    return str(model.get("_name") or model.get("arch"))


def is_known(model: dict[str, Any], stock_models: Collection[str] = STOCK_MODELS) -> bool:
    name = architecture_of(model)
    # The language model is in fairseq's registry only once a command has needed it.
    if name in (language_model_config.MODEL_NAME, *language_model_config.ARCHITECTURES):
        return True
    return ARCH_MODEL_NAME_REGISTRY.get(name) in (*architectures.MODELS, *stock_models)


def check_model_options(model: dict[str, Any]) -> None:
    rest = {name: value for name, value in model.items() if name not in WITHOUT_FILES}
    for name, value in _values("", rest):
        # The Transformer would cut a name at a line break, and take it for another option.
        if not name.isprintable():
            raise InputError(f"{name!r} is not the name of an option")
        if name.endswith(_EVALUATED) and isinstance(value, str) and not _is_literal(value):
            raise InputError(
                f"fairseq would run the option {name} as Python code; "
                "it may hold only plain values, such as 1000,2000 or True"
            )
        if name.endswith(_OPENED) and value:
            raise InputError(f"fairseq would open the file that the option {name} names")


def _values(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each value that is no container, at any depth, with its dotted name."""
    if type(value) in (dict, Namespace):
        for key, own in options_of(value).items():
            yield from _values(f"{name}.{key}" if name else str(key), own)
    elif type(value) in (list, tuple):
        for own in value:
            yield from _values(name, own)
    else:
        yield name, value


def _is_literal(text: str) -> bool:
    try:
        ast.literal_eval(text or "None")
    except SyntaxError, ValueError, TypeError, MemoryError:
        return False
    return True
