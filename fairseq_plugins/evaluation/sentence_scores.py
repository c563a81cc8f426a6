"""Reading sentence scores that another program, such as COMET, has computed."""

import math
import re
from pathlib import Path

import numpy as np

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import display_name, read_lines

COMET_SEGMENT = re.compile(r"(?P<file>.*)\tSegment (?P<number>\d+)\tscore: (?P<score>\S+)\s*")
COMET_SUMMARY = re.compile(r"[^\t]*\tscore: \S+\s*")


def read_sentence_scores(path: str | Path, count: int) -> np.ndarray:
    """Read `count` scores: one number a line, or what `comet-score` prints for one system."""
    name = display_name(path)
    scores = []
    for number, line in enumerate(read_lines(path), 1):
        if COMET_SUMMARY.fullmatch(line):
            continue
        segment = COMET_SEGMENT.fullmatch(line)
        try:
            score = float(segment["score"] if segment else line)
        except ValueError:
            score = math.nan
        if not math.isfinite(score):
            raise InputError(
                f"{name}, line {number}: expected one number such as 0.85, found {line[:40]!r}"
            )
        scores.append(score)
    if len(scores) != count:
        raise InputError(f"{name} has {len(scores)} scores for {count} sentences")
    return np.array(scores)
