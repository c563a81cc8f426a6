"""Finding a neural model's file, and reading its codec without waiting for PyTorch and fairseq."""

import pickle
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from fairseq_plugins.text.errors import InputError, blaming
from fairseq_plugins.text.stored import read_json

TASK_NAME = "morph_translation"
CHECKPOINT_NAMES = ("checkpoint_best.pt", "checkpoint_last.pt")
CODEC_FILE = "codec.json"  # In prepared data.
CODEC_VERSION = 2  # Version 1 is the same, without annotations and factored targets.
_LANGUAGE_CODEC = "language_codec"


def foreign(path: str | Path) -> InputError:
    return InputError(
        f"{path}: damaged, or not a checkpoint of the task {TASK_NAME}; "
        "for a Marian or Nematus model, use `morphmt import`"
    )


def damaged(path: str | Path) -> InputError:
    return InputError(f"{path}: damaged, or of other data; prepare the data again")


def find_checkpoint(model: str | Path) -> Path:
    """The file itself, or a folder's best checkpoint, or else its last."""
    model = Path(model)
    if not model.is_dir():
        return model
    for name in CHECKPOINT_NAMES:
        if (model / name).exists():
            return model / name
    raise InputError(f"{model}: this folder holds no {' or '.join(CHECKPOINT_NAMES)}")


def find_codec_file(path: str | Path) -> Path:
    """That of prepared data, or a model's checkpoint."""
    own = Path(path, CODEC_FILE)
    return own if own.exists() else find_checkpoint(path)


def is_language_model(model: str | Path) -> bool:
    return _LANGUAGE_CODEC in _task_state(find_checkpoint(model))


def read_codec[Built](path: Path, build: Callable[[Mapping[str, Any]], Built]) -> Built:
    """What `build` makes of the codec in a checkpoint, or in the codec file of prepared data."""
    if path.name != CODEC_FILE:
        return build_codec(path, _task_state(path), build)
    state = read_json(path, "a file that `morphmt prepare` wrote")
    return build_codec(path, {"codec": state}, build, damaged)


def build_codec[Built](
    path: Path,
    task_state: Mapping[str, Any],
    build: Callable[[Mapping[str, Any]], Built],
    fault: Callable[[Path], InputError] = foreign,
) -> Built:
    """As `read_codec`, for a file that has been read already."""
    if _LANGUAGE_CODEC in task_state:
        raise InputError(
            f"{path}: this is a language model, which cannot translate; "
            "use it with `morphmt lm score` or `morphmt rescore`"
        )
    try:
        with blaming(path):
            return build(task_state["codec"])
    except InputError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise fault(path) from error


def check_codec_version(state: Mapping[str, Any]) -> None:
    if state["version"] not in range(1, CODEC_VERSION + 1):
        raise InputError(
            f"format version {state['version']} is not known to this morphmt, "
            f"which reads versions up to {CODEC_VERSION}; upgrade morphmt"
        )


def _task_state(path: Path) -> dict[str, Any]:
    with path.open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                [name] = (name for name in archive.namelist() if name.endswith("/data.pkl"))
                with archive.open(name) as pickled:
                    return dict(_PlainData(pickled).load()["task_state"])
        except MemoryError:
            raise
        except Exception as error:  # Which one depends on where the damage lies.
            raise foreign(path) from error


class _PlainData(pickle.Unpickler):
    """Imports and calls nothing: a tensor, like any other object, becomes a `_Skipped`."""

    def find_class(self, module: str, name: str) -> type:
        return _Skipped

    def persistent_load(self, storage: Any) -> None:
        return None


class _Skipped(dict):
    def __init__(self, *_: Any) -> None:
        super().__init__()

    def __setstate__(self, state: Any) -> None:
        pass
