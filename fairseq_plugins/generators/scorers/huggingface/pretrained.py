"""A model's files, from a folder or the Hub. No code that comes with them is run."""

import json
import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import transformers
from transformers.utils import cached_file
from transformers.utils import logging as library_logging

from fairseq_plugins.text.errors import InputError

_LOGGERS = ("transformers", "huggingface_hub", "httpx", "httpx2", "httpcore", "httpcore2")
_USUAL_LIMIT = 512
_HIGHEST_LIMIT = 1024  # A longer text's probabilities would take gigabytes.


class Pretrained:
    def __init__(self, name: str):
        self.name = str(Path(name).expanduser()) if name.startswith("~") else name
        if Path(self.name).is_file() or not name:
            raise InputError("give a model's name or its folder")
        if Path(self.name).is_dir() and not self.file("config.json"):
            raise InputError("this folder holds no config.json")
        with explained("its configuration"):
            try:
                stored, _ = transformers.PreTrainedConfig.get_config_dict(self.name)
            except OSError:
                if Path(self.name).is_dir():
                    raise
                raise InputError(
                    "there is no such folder, and no such model could be fetched from the Hub; "
                    "check the name, the connection and, for a gated model, `hf auth login`"
                ) from None
            if stored.get("model_type") not in transformers.CONFIG_MAPPING:
                raise InputError(
                    f"transformers {transformers.__version__} knows no model of type "
                    f"{stored.get('model_type')!r}, and a model's own code is never run"
                )
            if stored.get("quantization_config"):  # Those fetch their arithmetic as code.
                raise InputError("this model is quantised; give the original, with --precision")
            self.config = transformers.AutoConfig.from_pretrained(
                self.name, trust_remote_code=False
            )

    def file(self, name: str) -> Path | None:
        try:
            found = cached_file(self.name, name)
        except OSError:
            return None
        return Path(found) if found else None

    def json(self, name: str) -> Any:
        """None if there is no such file."""
        path = self.file(name)
        return path and json.loads(path.read_bytes())

    def tokenizer(self) -> Any:
        with explained("its tokeniser"):
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.name, trust_remote_code=False
            )
        # Without its files, the library makes one that knows no word.
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise InputError("the files of its tokeniser are missing")
        return tokenizer

    def model(self, auto_class: Any, dtype: torch.dtype) -> Any:
        # Or else the library asks the Hub to convert an old model, in the user's name.
        with explained("its weights"), patch.dict(os.environ, DISABLE_SAFETENSORS_CONVERSION="1"):
            model, report = auto_class.from_pretrained(
                self.name,
                config=self.config,
                dtype=dtype,
                output_loading_info=True,
                trust_remote_code=False,
                weights_only=True,
                # By default, or if the configuration says so, these fetch kernels from the Hub.
                use_kernels=False,
                attn_implementation=None,
                experts_implementation=None,
            )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise InputError(f"its weights lack {missing[0]}, so its scores would be random")
        return model.eval().requires_grad_(False)

    def length_limit(self, tokenizer: Any) -> int:
        """The most tokens that the model reads, with the special ones."""
        positions = getattr(self.config, "max_position_embeddings", None) or 0
        if 0 < tokenizer.model_max_length <= (positions or _HIGHEST_LIMIT) - 2:
            return min(tokenizer.model_max_length, _HIGHEST_LIMIT)
        # RoBERTa and its like leave two positions unused.
        return min(positions - 2 if positions > 2 else _USUAL_LIMIT, _HIGHEST_LIMIT)


@contextmanager
def quietly() -> Iterator[None]:
    """Without the libraries' progress bars and advice. Their settings come back afterwards."""
    loggers = [logging.getLogger(name) for name in _LOGGERS]
    levels, had_bars = [own.level for own in loggers], library_logging.is_progress_bar_enabled()
    with warnings.catch_warnings(action="ignore"):
        library_logging.disable_progress_bar()
        for logger in loggers:
            logger.setLevel(logging.CRITICAL)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
            if had_bars:
                library_logging.enable_progress_bar()


@contextmanager
def explained(part: str) -> Iterator[None]:
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:  # Which one depends on where the damage lies.
        reason = " ".join(str(error).split()).partition(". ")[0][:300] or type(error).__name__
        raise InputError(f"cannot read {part} ({reason})") from error
