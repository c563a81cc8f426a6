"""Cutting a line into the sentences that a model translates, and putting it together again."""

import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate, pairwise

import regex

from fairseq_plugins.text.documents.building import (
    QUOTES_AND_BRACKETS,
    SegmentBuilder,
    Stretch,
    TermMatch,
)
from fairseq_plugins.text.documents.casing import Casing
from fairseq_plugins.text.documents.layout import text_parts
from fairseq_plugins.text.documents.segments import Segment
from fairseq_plugins.text.documents.sentences import SentenceSplitter
from fairseq_plugins.text.documents.spans import Kind, Span, find_spans, masked, unseen_pattern
from fairseq_plugins.text.languages import conventions_of
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.spacing import interleave
from fairseq_plugins.text.splitting import split_line

# These work on a masked sentence, where \x01 to \x05 stand for the kinds of spans.
_LEAD = regex.compile(
    r"(?:[\s\x02-\x05,;:–—-](?!(?<=-)\d)|(?:\x01++[\s\x02-\x05,:]*+)++(?=\p{Lu}(?!\p{Lu}))"
    r"|[.…]++(?!\d))*+"
)
_TRAIL = regex.compile(
    r"(?:[\s\x02-\x05:]|(?<=[\x02\x04])[,;]|(?<=[.!?…:\x02][\s\x03-\x05]*+)\s\x01[\s\x01-\x05]*+)*+",
    regex.REVERSE,
)
_LETTER = regex.compile(r"\p{L}")
_NO_LETTER = regex.compile(r"[^\p{L} ]")
_BETWEEN_COPIES = regex.compile(r"[ ,:/-]{0,2}")


@dataclass
class Document:
    """A line. One without words has one empty segment, so that every line has a translation."""

    line: str
    segments: list[Segment]
    stretches: dict[int, Stretch] = field(default_factory=dict)  # of the segments, by their start

    @property
    def is_one_segment(self) -> bool:
        """Whether the model reads the whole line, so that there is nothing to join."""
        return self.segments[0].text == self.line

    def join(self, translations: Sequence[str]) -> str:
        if self.segments[0].is_raw:
            return " ".join(filter(None, translations))
        bounds = [0, *(at for own in self.segments for at in (own.start, own.end)), len(self.line)]
        gaps = [self.line[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True)]
        return interleave(gaps, [*translations, ""])


@dataclass
class Reader:
    """Reads lines for a model that has this pipeline and vocabulary of pieces.

    A sentence of over `max_length` pieces is cut into parts of `part_length`, as `count_pieces`
    counts them. A `raw` reader does nothing else, but for cutting such a line at its sentences.
    """

    pipeline: Pipeline
    vocabulary: Collection[str]
    target: Pipeline | None = None
    raw: bool = False
    max_length: int | None = None
    part_length: int | None = None
    count_pieces: Callable[[str], int] | None = None
    find_terms: Callable[[str, list[tuple[int, int]], list[str]], Iterable[TermMatch]] | None = None

    def __post_init__(self) -> None:
        self.raw |= self.pipeline.takes_prepared_text
        self.conventions = conventions_of(self.pipeline.lang)
        self._casing = Casing(self.pipeline, self.vocabulary)
        self._splitter = SentenceSplitter(self.conventions, self._casing.is_ordinary)

    def read(self, line: str, like: Document | None = None) -> Document:
        """A translation is read `like` its source: only what both have is hidden, and alike."""
        if self.raw:
            return Document(line, [Segment(text, is_raw=True) for text in self._raw_parts(line)])
        if self._plain.fullmatch(line) and not self.find_terms and not self._is_long(line):
            return Document(line, [Segment(line, 0, len(line))])
        document = Document(_composed(line), [])
        self._add_sentences(document, like)
        if document.segments:
            return document
        return Document("" if line.isspace() else line, [Segment("")])

    def with_hidden_numbers(self, document: Document, segment: Segment) -> Segment:
        """For a second try, whose search may not lose them."""
        return self._builder.build(document.stretches[segment.start], hide_numbers=True)

    @cached_property
    def _seen(self) -> frozenset[str]:
        seen = set("".join(self.vocabulary))
        # The model never reads a capital that the truecaser lowers, or a sign that Moses escapes.
        seen.update(own for character in list(seen) for own in character.swapcase())
        if self.pipeline.style == "moses":
            seen.update("\"'“”„«»[]&–—…")
        return frozenset(seen)

    @cached_property
    def _unseen(self) -> regex.Pattern:
        return unseen_pattern(self._seen)

    @cached_property
    def _plain(self) -> regex.Pattern:
        """Most lines of a corpus have nothing for this layer to do."""
        letters = "".join(filter(str.isalpha, self._seen))
        lower = f"[{''.join(filter(str.islower, letters)) or ' '}]"
        return regex.compile(rf"[{letters} ](?<! ){lower}*+(?:(?:,? |-){lower}++)*+\.")

    @cached_property
    def _builder(self) -> SegmentBuilder:
        return SegmentBuilder(self.pipeline, self._seen, self.target or self.pipeline)

    def _count(self, text: str) -> int:
        return self.count_pieces(text) if self.count_pieces else len(self.pipeline.encode(text))

    def _is_long(self, text: str) -> bool:
        limit = self.max_length
        if limit is None:
            return False
        # Counting takes time. Only a sign can make many pieces, with its escape and spacing marks.
        most = 2 * len(text.encode()) + 8 * len(_NO_LETTER.findall(text))
        return most > limit and self._count(text) > limit

    def _cut(self, text: str) -> list[str]:
        return split_line(text, self.part_length or self.max_length or 1, self._count)

    def _raw_parts(self, line: str) -> list[str]:
        if not self._is_long(line):
            return [line]
        bounds = pairwise([0, *self._splitter.ends(line), len(line)])
        sentences = filter(None, (line[start:end].strip() for start, end in bounds))
        return [part for sentence in sentences for part in self._cut(sentence)]

    def _add_sentences(self, document: Document, like: Document | None) -> None:
        line, parts = document.line, text_parts(document.line, self.conventions)
        only_text = [" "] * len(line)
        for start, end in parts:
            only_text[start:end] = line[start:end]
        spans = find_spans("".join(only_text), self._unseen)
        stand_ins, reads_case = None, True
        if like:
            spans = list(_shared(spans, line, like.line))
            stand_ins = {copy.text: copy.stand_in for own in like.segments for copy in own.copies}
            reads_case = any(own.capitals or own.in_capitals for own in like.segments)
        spans = _joined(line, spans)
        mask = masked(line, spans)
        starts = [span.start for span in spans]

        def spans_in(start: int, end: int) -> list[Span]:
            return spans[bisect_left(starts, start) : bisect_left(starts, end)]

        def add(start: int, end: int, may_be_long: bool = True) -> None:
            start, end = _core(mask, start, end, spans_in)
            if not _LETTER.search(mask, start, end):
                return
            text = mask[start:end]
            cased = self._casing.read(text) if reads_case else (text, [])
            stretch = self._stretch(line, start, *cased, spans_in(start, end))
            segment = self._builder.build(stretch, given=stand_ins)
            if may_be_long and self._is_long(segment.text):
                cuts = {start, *_origins_of_cuts(segment, self._cut(segment.text), stretch), end}
                for part in pairwise(sorted(cuts)):
                    add(*part, may_be_long=False)
            else:
                document.segments.append(segment)
                document.stretches[start] = stretch

        for start, end in parts:
            for sentence in pairwise([start, *self._splitter.ends(mask, start, end), end]):
                add(*sentence)

    def _stretch(
        self, line: str, start: int, cased: str, runs: list[tuple[int, int]], spans: list[Span]
    ) -> Stretch:
        capitals = [(start + first, start + last) for first, last in runs]
        if not self.find_terms:
            return Stretch(line, start, cased, spans, capitals, ())
        # A term may hold a code or a foreign word, but is not found within one.
        visible = list(cased)
        for span in spans:
            is_word = span.kind in (Kind.WORD, Kind.NUMBER)
            text = line[span.start : span.end] if is_word else " " * (span.end - span.start)
            visible[span.start - start : span.end - start] = text
        inside = {at for span in spans for at in range(span.start + 1, span.end)}
        text, skipped = "".join(visible), list[str]()
        found = ((start + a, start + b, t) for a, b, t in self.find_terms(text, runs, skipped))
        terms = [match for match in found if inside.isdisjoint(match[:2])]
        in_terms = {at for first, last, _ in terms for at in range(first, last)}
        kept = [s for s in spans if s.start not in in_terms or visible[s.start - start] == " "]
        return Stretch(line, start, text, kept, capitals, terms, skipped)


def _composed(line: str) -> str:
    """With accents composed, except in addresses and code, where that would be a change."""
    if unicodedata.is_normalized("NFC", line):
        return line
    spans = (span for span in find_spans(line) if span.kind is not Kind.MARK)
    bounds = [0, *(at for span in spans for at in (span.start, span.end)), len(line)]
    parts = [line[start:end] for start, end in pairwise(bounds)]
    parts[::2] = (unicodedata.normalize("NFC", part) for part in parts[::2])
    return "".join(parts)


def _shared(spans: Iterable[Span], line: str, source: str) -> Iterator[Span]:
    """What a translation has added is left in view, so that it counts against its score."""
    used: Counter[str] = Counter()
    count_in_source = cache(source.count)
    for span in spans:
        text = line[span.start : span.end]
        used[text] += 1
        is_free = span.kind is Kind.NUMBER or text in QUOTES_AND_BRACKETS
        if is_free or used[text] <= count_in_source(text):
            yield span


def _joined(line: str, spans: list[Span]) -> list[Span]:
    """Copied words in a row become one, as in `Нью-Йорк`, `@anna @ben` and `{first} {last}`."""
    joined: list[Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        if (
            last
            and last.kind is span.kind is Kind.WORD
            and _BETWEEN_COPIES.fullmatch(line, last.end, span.start)
        ):
            last.end = span.end
        else:
            joined.append(span)
    return joined


def _core(
    mask: str, start: int, end: int, spans_in: Callable[[int, int], list[Span]]
) -> tuple[int, int]:
    """A sentence without what stands around it, unless that is half of a pair within it."""
    first = _LEAD.match(mask, start, end).end()
    last = _TRAIL.match(mask, first, end).start()
    partners = [span.partner for span in spans_in(first, last) if span.partner]
    around = [span for span in partners if start <= span.start < end]
    return min([first, *(s.start for s in around)]), max([last, *(s.end for s in around)])


def _origins_of_cuts(segment: Segment, parts: Sequence[str], stretch: Stretch) -> Iterator[int]:
    """Where in the line the later parts of the segment's text start."""
    visible = [at for at, character in enumerate(segment.text) if not character.isspace()]
    inside = {at: span.start for span in stretch.spans for at in range(span.start, span.end)}
    for length in accumulate(len("".join(part.split())) for part in parts[:-1]):
        origin = segment.origin(visible[length])
        yield inside.get(origin, origin)
