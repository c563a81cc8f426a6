"""A line and a given translation of it, as the pairs of sentences that a model can score."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from fairseq_plugins.text.documents.reader import Document, Reader
from fairseq_plugins.text.documents.segments import Segment


class SentencePairer:
    """Both sides are read as documents, so a translation counts as the model would write it."""

    def __init__(self, source: Reader, target: Reader) -> None:
        self._source = replace(source, max_length=None, find_terms=None)
        self._target = target

    def pairs(self, line: str, translations: Sequence[str]) -> Iterator[list[tuple[Segment, str]]]:
        source = self._source.read(line)
        for translation in translations:
            if self._source.raw:
                yield [(source.segments[0], translation)]
                continue
            target = self._target.read(translation, like=source)
            if len(source.segments) == len(target.segments):
                texts = (segment.text for segment in target.segments)
                yield list(zip(source.segments, texts, strict=True))
            else:
                groups = _grouped(source, target), _grouped(target, source)
                yield [(own, other.text) for own, other in zip(*groups, strict=True)]


def _grouped(document: Document, other: Document) -> list[Segment]:
    """Its segments, joined until the other has no fewer, with cuts about where that has them."""
    segments, wanted = document.segments, len(other.segments)
    if len(segments) <= wanted:
        return segments
    own, cuts = _ends(segments), [0]
    for number, end in enumerate(_ends(other.segments)[:-1], 1):
        nearest = int(abs(own - end).argmin()) + 1
        cuts.append(min(max(nearest, cuts[-1] + 1), len(segments) - wanted + number))
    return [_joined(segments[start:end]) for start, end in pairwise([*cuts, len(segments)])]


def _ends(segments: Sequence[Segment]) -> np.ndarray:
    ends = np.array(list(accumulate(len(segment.text) + 1 for segment in segments)))
    return ends / ends[-1]


def _joined(segments: Sequence[Segment]) -> Segment:
    origins = [
        own.origin(min(position, len(own.text) - 1))
        for own in segments
        for position in range(len(own.text) + 1)
    ]
    return Segment(" ".join(own.text for own in segments), origins=origins)
