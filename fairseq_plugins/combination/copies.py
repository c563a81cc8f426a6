"""What must be copied from the source: addresses, handles, placeholders, code, tags, emoji."""

from collections import Counter
from collections.abc import Sequence

import regex

from fairseq_plugins.text.documents.spans import Kind, find_spans, masked
from fairseq_plugins.text.scripts import blanked

# A name such as `COVID-19` has none of these, and may be inflected.
_SYNTAX = regex.compile(r"[@#/\\{%<$`_=\[].|.\(|\.[a-z]|\p{Emoji_Presentation}")
_WORD = regex.compile(r"\p{L}++")


def copies_in(line: str) -> list[str]:
    if not _SYNTAX.search(line):
        return []
    spans = (span for span in find_spans(blanked(line)) if span.kind is not Kind.NUMBER)
    texts = (line[span.start : span.end] for span in spans)
    return [text for text in texts if _SYNTAX.search(text)]


def is_echo(line: str, source: str) -> bool:
    """Whether it has the source's own words."""
    return _WORD.findall(line.casefold()) == _WORD.findall(source.casefold())


def required_copies(source: str, translations: Sequence[str]) -> list[str]:
    """Those that some system has kept while it translated the rest, if there is a rest."""
    if not (copies := copies_in(source)):
        return []
    has_rest = len(_WORD.findall(masked(source, find_spans(source)))) > 1
    translated = (line for line in set(translations) if not (has_rest and is_echo(line, source)))
    kept = Counter[str]()
    for line in translated:
        kept |= Counter(copies_in(line))
    return list((Counter(copies) & kept).elements())


def usual_copies(translations: Sequence[str]) -> list[str]:
    """Without the source, those that most translations have."""
    lines = list(filter(None, translations))
    if len(set(lines)) == 1 or 2 * sum(bool(_SYNTAX.search(line)) for line in lines) <= len(lines):
        return []
    writers = Counter(text for line in lines for text in set(copies_in(line)))
    return sorted(text for text, count in writers.items() if 2 * count > len(lines))
