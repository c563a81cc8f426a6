"""Cutting a source and its translation, which are too long for a model, at matching places."""

from collections.abc import Sequence

import regex

from fairseq_plugins.text.documents.sentences import SentenceSplitter
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.languages import Conventions, conventions_of

_SPACE = regex.compile(r"\s")
_REACH = 0.25  # A cut is at most this share of a text away from where it is wanted.


def halve_pair(pair: Sequence[str], languages: Sequence[str | None]) -> list[tuple[str, str]]:
    """The source is cut near its middle, and the translation at about the same share of it."""
    source, target = (text.strip() for text in pair)
    if max(map(len, pair)) < 2:
        raise InputError("one character has more tokens than the model reads")
    cut = _cut(source, 0.5, languages[0])
    other = _cut(target, cut / len(source) if cut else 0.5, languages[1])
    return [
        (source[:cut].strip(), target[:other].strip()),
        (source[cut:].strip(), target[other:].strip()),
    ]


def _cut(text: str, share: float, lang: str | None) -> int:
    """At the end of a sentence, or else at a space, or else anywhere."""
    wanted, reach = share * len(text), _REACH * len(text)
    splitter = SentenceSplitter(conventions_of(lang) if lang else Conventions(), lambda _: False)
    for places in (splitter.ends(text), (space.start() for space in _SPACE.finditer(text))):
        if near := [at for at in places if abs(at - wanted) <= reach and 0 < at < len(text)]:
            return min(near, key=lambda at: abs(at - wanted))
    return min(max(round(wanted), 1), max(len(text) - 1, 0))
