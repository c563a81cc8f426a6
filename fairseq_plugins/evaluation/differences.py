"""The sentences on which systems differ most, and how each differs from the reference."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, Prefix

from fairseq_plugins.evaluation.measurement import Measurement
from fairseq_plugins.evaluation.outputs import Outputs

MIN_STEM = 3
MIN_STEM_SHARE = 0.6
MAX_MARKED_WORDS = 2000  # Longer lines are not sentences; they are left out of the examples.
_TOKEN = re.compile(r"(\w+|\S)")


class Span(NamedTuple):
    text: str
    kind: Literal["same", "moved", "ending", "other"]


@dataclass(frozen=True)
class Translation:
    system: int
    score: float
    spans: list[Span]


@dataclass(frozen=True)
class Example:
    index: int
    translations: list[Translation]  # the best first


def most_different(outputs: Outputs, measurement: Measurement, count: int) -> list[Example]:
    """The sentences with the widest gap between their best and worst score.

    A lone system is compared with its own best sentence. The gap is weighted by the square root of
    the sentence's length, since the scores of short sentences swing widely by chance.
    """
    quality = measurement.sign * measurement.sentence_scores
    best = quality.max(axis=0) if len(quality) > 1 else quality.max()
    reference = outputs.references[0].lines
    gaps = (best - quality.min(axis=0)) * np.sqrt([len(line.split()) for line in reference])
    examples: list[Example] = []
    for index in np.argsort(-gaps, kind="stable").tolist():
        if len(examples) >= count or not gaps[index]:
            break
        lines = [system.lines[index] for system in outputs.systems]
        if max(len(_TOKEN.findall(line)) for line in (*lines, reference[index])) > MAX_MARKED_WORDS:
            continue
        translations = [
            Translation(
                system,
                measurement.sentence_scores[system, index],
                mark_differences(lines[system], reference[index]),
            )
            for system in np.argsort(-quality[:, index], kind="stable").tolist()
        ]
        examples.append(Example(index, translations))
    return examples


def mark_differences(hypothesis: str, reference: str) -> list[Span]:
    """The hypothesis in pieces, each with how it stands to the reference.

    A word is in its place, or `moved`, or has only another `ending`, or is an `other` word.
    """
    pieces = _TOKEN.split(hypothesis)
    words, spaces, wanted = pieces[1::2], pieces[0::2], _TOKEN.findall(reference)
    edits = Indel.editops(words, wanted)
    unmatched = {edit.src_pos for edit in edits if edit.tag == "delete"}
    missing = Counter(wanted[edit.dest_pos] for edit in edits if edit.tag == "insert")
    moved = set()
    for position in sorted(unmatched):
        if missing[words[position]]:
            missing[words[position]] -= 1
            moved.add(position)
    spans = [Span(spaces[0], "same")]
    for position, (word, space) in enumerate(zip(words, spaces[1:], strict=True)):
        if position in moved:
            spans.append(Span(word, "moved"))
        elif position in unmatched:
            spans += _mark_word(word, +missing)
        else:
            spans.append(Span(word, "same"))
        spans.append(Span(space, "same"))
    return [span for span in spans if span.text]


def _mark_word(word: str, missing: Counter[str]) -> list[Span]:
    stem = max((Prefix.similarity(word, other) for other in missing), default=0)
    if stem < max(MIN_STEM, MIN_STEM_SHARE * len(word)):
        return [Span(word, "other")]
    stem = min(stem, len(word) - 1)  # If only an ending is lacking, the last letter shows it.
    return [Span(word[:stem], "same"), Span(word[stem:], "ending")]
