"""The n-best list, in which every decoder, scorer and tuner meets, and its text formats.

    moses       0 ||| text ||| LM0= -41.2 TM0= -3 -5 ||| -12.7 ||| 0-0 1-1
    moses-old   0 ||| text ||| lm: -41.2 tm: -3 -5 ||| -12.7 ||| 0-0 1-1
    marian      0 ||| text ||| 0-0 1-1 ||| F0= -41.2 F1= -3 ||| -12.7

The alignment is optional. A label with several values names the features `TM0[0]`, `TM0[1]`, ...

Spaces and tabs around the text are padding, unless a tab and a space follow the sentence's number:
then all but one space on either side is the text's own. Other programs ignore that tab.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from fairseq_plugins.text.errors import InputError, check_choice, check_distinct
from fairseq_plugins.text.lines import STDIN, display_name, read_lines

FORMATS = ("moses", "moses-old", "marian")
MAX_LIST_SIZE = 100_000

_PADDING = " \t"
_VERBATIM = "\t"  # after the number of an entry whose text starts or ends like padding

# Neighbouring bars get a backslash between them, so that any tool can split a line at "|||".
_BAR_BEFORE_BAR = re.compile(r"\|(?=\\*\|)")
_ESCAPED_BAR = re.compile(r"\|\\(?=\\*\|)")
_UNSAFE_IN_NAME = re.compile(r"[\s|%\0]")
_INDEXED_NAME = re.compile(r"(.+)\[\d+\]")
_SENTENCE = re.compile(r"\s*\d{1,18}\s*", re.ASCII)
_NUMBER = re.compile(r"\s*[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf|nan)\s*", re.ASCII | re.I)
_MARIAN_EXTRA = re.compile(r"\s*(WordScores=.*|\d+-\d[\d\s-]*|[\d.e-]+,[\d\s,.e-]*)?")


class Hypothesis(NamedTuple):
    """One translation. A feature that it lacks counts as zero."""

    text: str
    features: Mapping[str, float]
    score: float = 0.0
    alignment: str = ""  # Kept as written, usually source-target pairs: "0-0 1-2".


def check_list_size(size: int) -> None:
    if not 1 <= size <= MAX_LIST_SIZE:
        raise InputError(f"an n-best list has from 1 to {MAX_LIST_SIZE:,} entries, not {size:,}")


def format_entry(sentence: int, hypothesis: Hypothesis, style: str = "moses") -> str:
    """The line for one hypothesis of a sentence. Sentences are numbered from 0."""
    check_choice("n-best format", style, FORMATS)
    looks_padded = hypothesis.text != hypothesis.text.strip(_PADDING)
    fields = [
        str(sentence) + _VERBATIM * looks_padded,
        _BAR_BEFORE_BAR.sub(r"|\\", hypothesis.text),
        format_features(hypothesis.features, ":" if style == "moses-old" else "="),
        _format_number(hypothesis.score),
    ]
    if hypothesis.alignment:
        # Before the features, what Marian does not write would be read back as part of the text.
        extras = hypothesis.alignment.split("|||")
        is_marians = style == "marian" and all(map(_MARIAN_EXTRA.fullmatch, extras))
        fields.insert(2 if is_marians else 4, hypothesis.alignment)
    return " ||| ".join(fields)


def format_features(features: Mapping[str, float], mark: str = "=") -> str:
    pairs = zip(_labels(tuple(features), mark), features.values(), strict=True)
    return " ".join(label + _format_number(value) for label, value in pairs)


def format_nbest(lists: Iterable[Sequence[Hypothesis]], style: str = "moses") -> Iterator[str]:
    """Stream the lines of one list per sentence. An empty list gets an empty translation."""
    for sentence, hypotheses in enumerate(lists):
        for hypothesis in hypotheses or [Hypothesis("", {})]:
            yield format_entry(sentence, hypothesis, style)


def read_nbest(path: str | Path = STDIN) -> Iterator[list[Hypothesis]]:
    """Stream one list per sentence from a file in any of the formats."""
    return parse_nbest(read_lines(path), display_name(path))


def parse_nbest(lines: Iterable[str], name: str = "n-best list") -> Iterator[list[Hypothesis]]:
    """Group entries by sentence. Numbers must rise from 0 without gaps, or lines would shift."""
    hypotheses: list[Hypothesis] = []
    current = 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            sentence, hypothesis = parse_entry(line)
        except InputError as error:
            raise InputError(f"{name}, line {number}: {error}") from None
        if hypotheses and sentence == current + 1:
            yield hypotheses
            hypotheses, current = [], sentence
        elif sentence != current:
            expected = f"{current} or {current + 1}" if hypotheses else "0"
            raise InputError(
                f"{name}, line {number}: sentence {sentence} where {expected} was expected; "
                "every sentence needs an entry, numbered from 0 and in order"
            )
        elif len(hypotheses) == MAX_LIST_SIZE:
            raise InputError(
                f"{name}, line {number}: more than {MAX_LIST_SIZE:,} entries for one sentence"
            )
        hypotheses.append(hypothesis)
    if hypotheses:
        yield hypotheses


def parse_entry(line: str) -> tuple[int, Hypothesis]:
    """Read from both ends, since other programs leave "|||" unescaped in the text."""
    sentence, *fields = line.split("|||")
    extras: list[str] = []
    while fields and not _NUMBER.fullmatch(fields[-1]):
        extras.append(fields.pop())
    if len(fields) < 3 or not _SENTENCE.fullmatch(sentence):
        raise InputError("not an n-best entry: expected NUMBER ||| TEXT ||| FEATURES ||| SCORE")
    score = float(fields.pop())
    features = _parse_features(fields.pop())
    while len(fields) > 1 and _MARIAN_EXTRA.fullmatch(fields[-1]):
        extras.append(fields.pop())
    text = _ESCAPED_BAR.sub("|", "|||".join(fields))
    if sentence.endswith(f"{_VERBATIM} "):
        text = text.removeprefix(" ").removesuffix(" ")
    else:
        text = text.strip(_PADDING)
    alignment = " ||| ".join(extra.strip() for extra in reversed(extras))
    return int(sentence), Hypothesis(text, features, score, alignment)


def _parse_features(field: str) -> dict[str, float]:
    layout: list[str] = []
    values = []
    for token in field.split():
        if token[-1] in "=:":
            layout.append(token)
            continue
        if "=" in token:  # Marian writes F0=-1.2 when there is one model.
            label, _, token = token.rpartition("=")
            layout.append(f"{label}=")
        try:
            values.append(float(token))
        except ValueError:
            raise InputError(f"{token[:40]!r} is neither a number nor a label like 'lm='") from None
        layout.append("")
    features = dict(zip(_names(tuple(layout)), values, strict=True))
    if not math.isfinite(sum(values)):
        name = max(features, key=lambda name: (math.isnan(features[name]), abs(features[name])))
        raise InputError(f"feature {name} is {features[name]}; values must be finite")
    return features


@lru_cache(maxsize=256)
def _names(layout: tuple[str, ...]) -> tuple[str, ...]:
    """Name each value in a sequence of labels and values, where "" stands for a value."""
    if layout and not layout[0]:
        raise InputError("feature values need a label before them, as in 'lm= -4.2'")
    starts = [position for position, label in enumerate(layout) if label]
    names = []
    for start, end in zip(starts, [*starts[1:], len(layout)], strict=False):
        label, count = unquote(layout[start][:-1]), end - start - 1
        if count == 0:
            raise InputError(f"feature {label} has no value")
        names += [label] if count == 1 else [f"{label}[{index}]" for index in range(count)]
    check_distinct("feature", names)
    return tuple(names)


@lru_cache(maxsize=256)
def _labels(names: tuple[str, ...], mark: str) -> tuple[str, ...]:
    """What to write before each value: nothing if it continues `tm[0]`, `tm[1]`, ..."""
    labels: list[str] = []
    while (start := len(labels)) < len(names):
        label, count = names[start], 1
        if indexed := _INDEXED_NAME.fullmatch(label):
            run = 0
            while start + run < len(names) and names[start + run] == f"{indexed[1]}[{run}]":
                run += 1
            if run > 1:
                label, count = indexed[1], run
        label = _UNSAFE_IN_NAME.sub(lambda unsafe: quote(unsafe[0]), label)
        labels += [f"{label}{mark} ", *[""] * (count - 1)]
    return tuple(labels)


def _format_number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
