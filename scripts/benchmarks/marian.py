"""Marian, run in its own environment, for the benchmarks and for the tests marked `peer`."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from benchmarks.common import peer_python

_PYTHON = os.environ.get("MARIAN_PYTHON", "python3.11")  # It has no build for 3.13 or later.

# Runs under Marian's interpreter. Loading and a first warm pass stay outside the timing.
_TIMED_TRANSLATION = """
import json, sys, time
import pymarian
options, calls, repeats = json.load(sys.stdin)
translator = pymarian.Translator(options)
translator.translate(calls[0][:2])
seconds = []
for _ in range(repeats):
    start = time.perf_counter()
    lines = [line for call in calls for line in translator.translate(call)]
    seconds.append(time.perf_counter() - start)
print(json.dumps([lines, min(seconds)]))
"""


def _python(*arguments: object, stdin: str = "") -> subprocess.CompletedProcess:
    python = peer_python("marian", "pymarian==1.12.42", base=_PYTHON)
    command = [python, *map(str, arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")
    if result.returncode:
        raise RuntimeError(f"Marian failed:\n{result.stderr[-3000:]}")
    return result


def _vocabularies(folder: Path) -> list[object]:
    return ["--vocabs", folder / "source.yml", folder / "target.yml"]


def score(folder: Path, source: Path, target: Path) -> list[float]:
    """Log-probabilities of segmented pairs under the model in `folder`."""
    model = ["--model", folder / "model.npz", *_vocabularies(folder)]
    options = ["--train-sets", source, target, "--cpu-threads", 1, "--workspace", 256]
    return list(map(float, _python("-m", "pymarian", "score", *model, *options).stdout.split()))


def train(folder: Path, source: Path, target: Path, options: str) -> list[float]:
    """Train in `folder`, which holds the vocabularies; return each logged tokens per second."""
    model = [
        "--model",
        folder / "model.npz",
        *_vocabularies(folder),
        "--train-sets",
        source,
        target,
    ]
    log = _python("-m", "pymarian", "train", *model, "--no-reload", *options.split()).stderr
    return list(map(float, re.findall(r"([\d.]+) words/s", log)))


def translate(
    folder: Path, calls: Sequence[Sequence[str]], options: str, repeats: int = 1
) -> tuple[list[str], float]:
    """Translate each list of segmented lines in one call; return all lines and the best time."""
    model = shlex.join(map(str, ["--models", folder / "model.npz", *_vocabularies(folder)]))
    request = json.dumps([f"{model} --quiet --normalize 1 {options}", calls, repeats])
    lines, seconds = json.loads(_python("-c", _TIMED_TRANSLATION, stdin=request).stdout)
    return lines, seconds
