"""A translation as tokens that join to its own text again, with its sentences marked."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

import regex

from fairseq_plugins.combination.method import Tokens
from fairseq_plugins.combination.quotes import MARKS
from fairseq_plugins.text.documents.sentences import SentenceSplitter
from fairseq_plugins.text.documents.spans import Kind, Span, find_spans, masked
from fairseq_plugins.text.languages import Conventions, conventions_of
from fairseq_plugins.text.scripts import UNSPACED, blanked

_LETTERS = rf"[[\p{{L}}\p{{N}}\p{{M}}\u00ad\u200c\u200d]--[{UNSPACED}]]++"
_SPACE = r"[\s\u200b\ufeff]*+"
_PIECE = regex.compile(
    rf"""{_SPACE} (?:
        \d{{1,3}} (?:[ \xa0\u202f]\d{{3}}){{1,5}} (?:[,.]\d++)? (?![\w-])
      | (?: (?<=\s) - (?=\p{{L}}) )?
        {_LETTERS} (?: (?: [-‐‑'’.&:/] | (?<=\d)[,–](?=\d) ) {_LETTERS} )*+ (?: -(?=[\s,]) )?
      | \.{{2,}}+ | …++ | -{{2,}}+ | —++ | '' | \X
    )""",
    regex.VERBOSE | regex.VERSION1,
)
_LEADING_SPACE = regex.compile(rf"^{_SPACE}")
_PLAIN = str.maketrans("„“”\xa0\u202f", '"""  ')
# Without any of these, whatever `find_spans` finds is one token anyway.
_SYNTAX = re.compile(r"[^\w .,!?–—-]|_|--")
_STOP = regex.compile(r"[\p{STerm}…]")
_INNER_STOP = regex.compile(r"[\p{STerm}…]..")


class Translation(NamedTuple):
    """`pieces` are the tokens as written, each after its spaces, and then the spaces at the end."""

    pieces: list[str]
    tokens: Tokens  # As they are compared: without spaces, and with plain quotation marks.
    stops: list[int]  # The tokens that end a sentence before another begins.
    starts: list[int]  # The first token of each later sentence.
    pairs: list[tuple[int, int]]  # The tokens that open and close brackets, tags and emphasis.


def read_translations(lines: Sequence[str], lang: str) -> list[Translation]:
    """The translations of one line."""
    words = set(" ".join(lines).split())
    splitter = SentenceSplitter(_conventions(lang), lambda word: word.lower() in words)
    read = {line: _read(line, splitter) for line in set(lines)}
    return [read[line] for line in lines]


def tokens_of(line: str) -> Tokens:
    return tuple(map(token_of, split_pieces(line, _spans(line))[:-1]))


@cache
def _conventions(lang: str) -> Conventions:
    # A missed sentence end only costs a chance to splice, so a number's stop may be an ordinal's.
    return replace(conventions_of(lang), ordinals_have_stops=True)


def _read(line: str, splitter: SentenceSplitter) -> Translation:
    spans = _spans(line)
    pieces = split_pieces(line, spans)
    tokens = tuple(map(token_of, pieces[:-1]))
    ends = list(accumulate(map(len, pieces)))
    stops, starts = [], []
    for end in splitter.ends(masked(line, spans)) if _INNER_STOP.search(line) else ():
        last = stop = bisect_left(ends, end - line[end - 1].isspace())
        if last + 1 < len(tokens):
            while stop > max(last - 2, 0) and not _STOP.match(tokens[stop]):
                stop -= 1  # A quotation mark or a bracket may follow the stop.
            if _STOP.match(tokens[stop]):
                stops.append(stop)
                starts.append(last + 1)
    pairs = [
        (bisect_left(ends, span.end), bisect_left(ends, span.partner.end))
        for span in spans
        if span.partner and span.kind is Kind.OPENING and line[span.start] not in MARKS
    ]
    return Translation(pieces, tokens, stops, starts, pairs)


def _spans(line: str) -> list[Span]:
    return find_spans(blanked(line)) if _SYNTAX.search(line) else []


def split_pieces(line: str, spans: list[Span]) -> list[str]:
    """An address, a tag or a piece of code is one token, so that no splice ends inside it."""
    pieces: list[str] = []
    position = 0
    for span in spans:
        if span.end - span.start > 1 and span.kind is not Kind.NUMBER:
            before = _PIECE.findall(line, position, span.start)
            pieces += *before, line[position + sum(map(len, before)) : span.end]
            position = span.end
    last = _PIECE.findall(line, position)
    return [*pieces, *last, line[position + sum(map(len, last)) :]]


@lru_cache(maxsize=1 << 17)
def token_of(piece: str) -> str:
    token = unicodedata.normalize("NFC", _LEADING_SPACE.sub("", piece))
    return '"' if token == "''" else token.translate(_PLAIN)
