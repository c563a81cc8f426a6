"""From a stretch of a line and its spans to the segment that a model reads."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from fairseq_plugins.text.documents.segments import (
    WORD,
    Constraint,
    Copy,
    Mark,
    Phrase,
    Segment,
    Term,
    forms_of_stand_in,
)
from fairseq_plugins.text.documents.spans import Kind, Span
from fairseq_plugins.text.languages import conventions_of
from fairseq_plugins.text.pipeline import Pipeline

# A model that has never seen a placeholder still builds its sentence around a name or an amount.
STAND_INS = ("John", "Tom", "Joe", "Max", "Dan", "Bob", "Jim", "Ben", "Tim", "Jack", "Fred", "Paul")
NUMBER_STAND_INS = ("5", "6", "8", "10", "15", "50", "500")

_AMOUNT = regex.compile(
    r"%(?:\d+\$)?\d*(?:\.\d+)?l*[dfiu]|[^\p{L}]*(?i:n|num\w*|\w*count|total|amount)\b.*"
)
_UNNAMED = regex.compile(r"\{\d*\}")
_NOUN_ENDS = regex.compile(r"\s\w++(?:[^\w\s]|$| (?:are|were|have)\b)")
# Parts of a word, which the model reads in their plain spelling: `it&apos;s` and `dog(s)`.
_APOSTROPHE = regex.compile(r"(?<=\p{L})(?:&(?:apos|rsquo|#0?39|#x27|#8217);|\\')(?=\p{L})")
_OPTIONAL_ENDING = regex.compile(r"(?<=\p{L})\((\p{L}++)\)")
_TAGGED_ON = regex.compile(r"#|\w+://")
_POSITIONAL = regex.compile(r"\{\}|%[^(\d$%]|%[\d.]+[a-z]")
# A span's neighbours in a masked sentence; empty where punctuation or its end comes first.
_WORD_BEFORE = regex.compile(r"(?P<word>[\w\x01]*+)[\s\x02-\x04]*+", regex.REVERSE)
_WORD_AFTER = regex.compile(r"[\s\x02-\x04]*+(?P<word>[\w\x01]{0,40}+)")
_PLAIN = regex.compile(r"(?:[\w,.-]++ ?)*+")  # which needs no mending
_NEAR = 200
_SPACE_BEFORE_PUNCTUATION = ".,;:!?…"
QUOTES_AND_BRACKETS = frozenset('"“”„«»()[]')
_DASHES = str.maketrans("–−", "--")
_APOSTROPHES = {"’": "'", "‘": "'"}

TermMatch = tuple[int, int, Term]


class Stretch(NamedTuple):
    """Part of a line. `cased` is the masked text from `start`, in ordinary case."""

    line: str
    start: int
    cased: str
    spans: Sequence[Span]
    capitals: Sequence[tuple[int, int]]  # in the line, like the terms
    terms: Sequence[TermMatch]
    skipped_terms: Sequence[str] = ()


class SegmentBuilder:
    """`seen` are the characters that the model knows."""

    def __init__(self, source: Pipeline, seen: Container[str], target: Pipeline) -> None:
        own = conventions_of(source.lang)
        self.seen, self._target = seen, target
        self._function_words = {*own.function_words.split(), *own.auxiliaries.split()}
        self._determiners, self._plural = own.determiners.split(), regex.compile(own.plural)
        # Where they are not known, any word may be one.
        number_words = [*own.number_words.split(), *own.large_numbers.split()] or [r"\p{L}"]
        self._number_word = regex.compile("|".join(number_words))
        self._lost_articles = (
            own.articles.split() if conventions_of(target.lang).no_articles else []
        )
        self._phrase_of = cache(self._make_phrase)

    def _make_phrase(self, stand_in: str) -> Phrase:
        conventions = conventions_of(self._target.lang)
        forms = forms_of_stand_in(stand_in, conventions)
        if stand_in.isdigit() and conventions.ordinals_have_stops:
            forms.append(f"{stand_in}.")
        return Phrase({tuple(self._target.pieces_of([form])): 0.0 for form in forms})

    def build(
        self, stretch: Stretch, hide_numbers: bool = False, given: Mapping[str, str] | None = None
    ) -> Segment:
        """With `hide_numbers`, numbers too get stand-ins, which the translation must then have.

        `given` are the only stand-ins to use, by the text that they stand for.
        """
        line, start = stretch.line, stretch.start
        # Of `dog/cat`, each term must be a word of its own.
        joints = {a[1] for a, b in pairwise(stretch.terms) if a[1] + 1 == b[0]}
        text = _Text(self.seen, joints)
        letters, amounts = (
            (own for own in pool if own not in stretch.cased)
            for pool in (STAND_INS, NUMBER_STAND_INS)
        )
        copied: list[tuple[Span, str]] = []
        numbers: list[Span] = []
        hidden: list[Span] = []
        position = start
        for span in stretch.spans:
            text.add(stretch.cased[position - start : span.start - start], position)
            written, position = line[span.start : span.end], span.end
            is_copied = span.kind is Kind.WORD or (span.kind is Kind.NUMBER and hide_numbers)
            is_amount = span.kind is Kind.NUMBER or self._is_amount(stretch, span)
            stand_in = given.get(written, "") if given and is_copied else ""
            if given is None and is_copied and self._leaves_a_hole(stretch, span, is_amount):
                stand_in = next(amounts if is_amount else letters, "")
            if stand_in:
                text.add_stand_in(stand_in, span.start, keeps_suffix=span.kind is Kind.NUMBER)
                copied.append((span, stand_in))
            elif span.kind is Kind.NUMBER and not hide_numbers:
                text.add(self._readable(written), span.start)
                text.skip(is_between_words=False)
                numbers.append(span)
            elif span.kind is Kind.MARK and _APOSTROPHE.match(line, span.start):
                text.add("'", span.start)
            elif span.kind is Kind.MARK and (ending := _OPTIONAL_ENDING.match(line, span.start)):
                text.add(ending[1], span.start + 1)
            elif self._is_punctuation(stretch, span):
                text.add(written, span.start)
            else:
                text.skip(is_between_words=not span.partner)
                hidden.append(span)
        text.add(stretch.cased[position - start :], position)
        words = text.words()

        copies = [
            Copy(own, words(span.start, span.end), stand_in, bool(_POSITIONAL.search(own)))
            for span, stand_in in copied
            for own in [line[span.start : span.end]]
        ]
        copies.sort(key=lambda copy: not copy.keeps_order)
        constraints = [
            Constraint(
                copy.words, (self._phrase_of(copy.stand_in),), copy.keeps_order and index > 0
            )
            for index, copy in enumerate(copies)
        ]
        constraints += [
            Constraint(words(*at), own.phrases, False, own.name, own.mend)
            for *at, own in stretch.terms
        ]
        capitals = [words(*run) for run in stretch.capitals]
        in_capitals = bool(capitals) and not regex.search(r"\p{Ll}", _unmasked(stretch))
        read = "".join(text.characters)
        lowered = [word.lower() for word in WORD.findall(read)]
        after_articles = {at for at, word in enumerate(lowered, 1) if word in self._lost_articles}
        return Segment(
            read,
            start,
            start + len(stretch.cased),
            origins=text.origins,
            copies=copies,
            numbers=[Copy(line[s.start : s.end], words(s.start, s.end)) for s in numbers],
            marks=_nested(line, hidden, words),
            capitals=() if in_capitals else capitals,
            determiners=[at for at, word in enumerate(lowered) if word in self._determiners],
            number_words=[at for at, word in enumerate(lowered) if self._number_word.match(word)],
            in_capitals=in_capitals,
            skipped_terms=stretch.skipped_terms,
            constraints=[
                own._replace(has_article=own.words.start in after_articles) for own in constraints
            ],
        )

    def _is_amount(self, stretch: Stretch, span: Span) -> bool:
        """By its name, or for `{0}` by its noun. In `{0} likes this`, that is a verb."""
        written, last = stretch.line[span.start : span.end], span.end - stretch.start
        if not _UNNAMED.fullmatch(written):
            return bool(_AMOUNT.fullmatch(written))
        is_noun = span.start > stretch.start or _NOUN_ENDS.match(stretch.cased, last)
        return bool(
            is_noun and self._plural.fullmatch(_WORD_AFTER.match(stretch.cased, last)["word"])
        )

    def _leaves_a_hole(self, stretch: Stretch, span: Span, is_amount: bool) -> bool:
        """Whether the sentence needs a stand-in. If it reads well without, none is safer."""
        if not self._function_words:
            return True
        first, last = span.start - stretch.start, span.end - stretch.start
        before = _WORD_BEFORE.match(stretch.cased, max(first - _NEAR, 0), first)["word"].lower()
        after = _WORD_AFTER.match(stretch.cased, last)["word"].lower()
        has_suffix = stretch.cased[last : last + 1].isalpha()
        if is_amount and (has_suffix or self._plural.fullmatch(after)):
            return True
        if after in self._determiners:
            return False
        if before in self._determiners:
            return not after or after in self._function_words
        is_last = not after and not _TAGGED_ON.match(stretch.line, span.start)
        return not before or is_last or not self._function_words.isdisjoint((before, after))

    def _readable(self, number: str) -> str:
        """At its own length, without the signs that the model has never seen."""
        plain = number.translate(_DASHES)
        return "".join(own if own in self.seen or own.isdigit() else " " for own in plain)

    def _is_punctuation(self, stretch: Stretch, span: Span) -> bool:
        """The model translates a pair of brackets or quotation marks that it knows."""
        if not span.partner or not 0 <= span.partner.start - stretch.start < len(stretch.cased):
            return False
        texts = (stretch.line[own.start : own.end] for own in (span, span.partner))
        return all(text in QUOTES_AND_BRACKETS and text in self.seen for text in texts)


def _unmasked(stretch: Stretch) -> str:
    """The text between the spans, as it was written."""
    written = stretch.line[stretch.start : stretch.start + len(stretch.cased)]
    return "".join(own for own, mask in zip(written, stretch.cased, strict=True) if mask > " ")


class _Text:
    """The model's text as it grows, and each character's place in the line."""

    def __init__(self, seen: Container[str], spaced: Container[int]) -> None:
        """The characters at the `spaced` places get a space after them."""
        self.characters: list[str] = []
        self.origins: list[int] = []
        self._seen, self._spaced = seen, spaced
        self._skipped = self._needs_space = False

    def add(self, text: str, origin: int) -> None:
        if not (self.characters or self._skipped or self._spaced) and _PLAIN.fullmatch(text):
            self.characters, self.origins = list(text), list(range(origin, origin + len(text)))
            return
        for place, character in enumerate(text, origin):
            if character not in self._seen:
                character = _APOSTROPHES.get(character, character)
            self._add(character, place)
            if place in self._spaced:
                self._add(" ", place)

    def add_stand_in(self, stand_in: str, origin: int, keeps_suffix: bool) -> None:
        self._needs_space = True
        for character in stand_in:
            self._add(character, origin)
        self._needs_space = not keeps_suffix

    def skip(self, is_between_words: bool) -> None:
        self._skipped = True
        self._needs_space |= is_between_words

    def _add(self, character: str, origin: int) -> None:
        last = self.characters[-1] if self.characters else " "
        if character.isspace() and last.isspace():
            return
        if self._skipped and last == " " and character in _SPACE_BEFORE_PUNCTUATION:
            del self.characters[-1:], self.origins[-1:]
        elif self._needs_space and character.isalnum() and (last.isalnum() or last in ".,;:!?"):
            self.characters.append(" ")
            self.origins.append(origin)
        self.characters.append(character)
        self.origins.append(origin)
        self._skipped &= character.isspace()
        self._needs_space = False

    def words(self) -> Callable[[int, int], range]:
        """From a stretch of the line to the numbers of the words that it touches."""
        while self.characters and self.characters[-1].isspace():
            del self.characters[-1], self.origins[-1]
        matches = list(WORD.finditer("".join(self.characters)))
        starts = [self.origins[match.start()] for match in matches]
        ends = [self.origins[match.end() - 1] + 1 for match in matches]
        return lambda start, end: range(bisect_right(ends, start), bisect_left(starts, end))


def _nested(line: str, hidden: Sequence[Span], words: Callable[[int, int], range]) -> list[Mark]:
    """Each pair holds the marks within it."""
    levels: list[list[Mark]] = [[]]
    among = set(hidden)
    for is_pair, group in groupby(hidden, lambda span: span.partner in among):
        for run in ([span] for span in group) if is_pair else _runs(line, group):
            start, end, partner = run[0].start, run[-1].end, run[0].partner
            follows_punctuation = line[max(start - 2, 0) : start].rstrip().endswith(tuple(".,;:!?"))
            if not (is_pair and partner):
                gap = words(start, start).stop
                sides = line[start - 1 : start], line[end : end + 1]
                before, after = (" " if own.isspace() else own for own in sides)
                mark = Mark(range(gap, gap), line[start:end], None, [], before, after)
                mark.is_word = any(span.kind in (Kind.WORD, Kind.NUMBER) for span in run)
                mark.is_wall = any(span.kind in (Kind.OPENING, Kind.CLOSING) for span in run)
                mark.follows_punctuation = follows_punctuation
                levels[-1].append(mark)
            elif start < partner.start:
                levels[-1].append(Mark(words(end, partner.start), line[start:end], "", before=" "))
                levels.append(levels[-1][-1].inside)
            else:
                levels.pop()
                levels[-1][-1].closing = line[start:end]
                levels[-1][-1].follows_punctuation = follows_punctuation
    return levels[0]


def _runs(line: str, spans: Iterable[Span]) -> list[list[Span]]:
    """Single marks in a row stay together."""
    runs: list[list[Span]] = []
    for span in spans:
        if runs and not line[runs[-1][-1].end : span.start].strip():
            runs[-1].append(span)
        else:
            runs.append([span])
    return runs
