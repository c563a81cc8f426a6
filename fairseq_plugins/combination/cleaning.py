"""Undoing what a system's preprocessing has left throughout its file.

One line never shows that: `&lt;` may be HTML, and ` .` may be code. So files are judged whole,
and against the other systems' files.
"""

import html.entities
import re
import unicodedata
from collections.abc import Callable, Sequence

from fairseq_plugins.text.tokenizers import make_tokenizer
from fairseq_plugins.text.truecasers import FirstWordTruecaser, starts_in_lower_case

Column = Sequence[str]  # One system's lines.

ENOUGH_LINES = 10  # They show a file's habit without another file to compare it with.
CASER = FirstWordTruecaser(())  # Restoring a capital needs no lexicon.

_ENTITY = re.compile(r"&(?:amp;)*(?:\w{2,8}|#\d{1,7}|#x[\da-fA-F]{1,6});")
_SPLIT_ENTITY = re.compile(r"& ?(quot|apos|amp|lt|gt|# ?\d{2,4}) ;")
_ESCAPE = re.compile(r"& ?(?:quot|apos|amp|lt|gt|# ?\d{2,4}) ?;")
_QUOTE_ESCAPE = re.compile(r"& ?(?:quot|apos|# ?3[49])")
_MOSES_JOINER = re.compile(r" @([-,./])@ ")
_SPLIT_POSSESSIVE = re.compile(r"(?<=\w) (?=['’]s\b)")
_STRAY_SPACE = re.compile(r' [.,](?:[\s"“”)]|$)| "(?: |$)')
_SPACING_MARK = re.compile(" [￭␣⍽] ")  # As `morphmt tokenize` writes them.
_LAST_STOP = re.compile(r"(?<!\.)\.[\s\"“”)]*$")


def cleaned(columns: Sequence[Column], lang: str, source: Column | None) -> list[Column]:
    """Only files that are padded, decomposed, escaped or tokenised throughout change, and not if
    all agree."""
    if all(column == columns[0] for column in columns):
        return list(columns)
    agreed = [len(set(row)) == 1 for row in zip(*columns, strict=True)]
    columns = _composed([_unpadded(column, agreed) for column in columns])
    is_escaped = [_is_escaped(column, columns, source) for column in columns]
    unescaped = [own for own, escaped in zip(columns, is_escaped, strict=True) if not escaped]
    witnesses = [source] if source else unescaped
    columns = [
        [unescape(line, [own[i] for own in witnesses]) for i, line in enumerate(column)]
        if escaped
        else column
        for column, escaped in zip(columns, is_escaped, strict=True)
    ]
    return [
        [detokenized(row[system], row, lang) for row in zip(*columns, strict=True)]
        if _is_tokenized(column, columns)
        else column
        for system, column in enumerate(columns)
    ]


def unescape(line: str, witnesses: Sequence[str] = ()) -> str:
    """Resolve entities, except those that the source or another translation has too."""

    def resolve(entity: re.Match[str]) -> str:
        name = re.sub("^&(amp;)*(?=.)", "", entity[0])
        if any(f"&{name}" in witness for witness in witnesses):
            return f"&{name}"
        # `html.unescape` would also read the start of an unknown name, as in `&notes;`.
        known = name.startswith("#") or name in html.entities.html5
        return re.sub("[\r\n]", " ", html.unescape(f"&{name}")) if known else entity[0]

    if "&" not in line:
        return line
    return _ENTITY.sub(resolve, _SPLIT_ENTITY.sub(lambda entity: entity[0].replace(" ", ""), line))


def detokenized(line: str, row: Sequence[str], lang: str) -> str:
    """The line with its tokens joined, and a capital if most translations in `row` have one."""
    if _SPACING_MARK.search(line):
        return make_tokenizer(lang).detokenize(line.split())
    line = _SPLIT_POSSESSIVE.sub("", _MOSES_JOINER.sub(r"\1", line))
    if not _STRAY_SPACE.search(line):
        return line
    tokenizer = make_tokenizer(lang, marks=False)
    return tokenizer.detokenize(CASER.recase(tokenizer.tokenize(line), mostly_capitalized(row)))


def mostly_capitalized(lines: Sequence[str]) -> bool:
    return 2 * sum(map(starts_in_lower_case, lines)) <= sum(map(bool, lines))


def _unpadded(column: Column, agreed: Sequence[bool]) -> Column:
    lines = list(filter(None, column))
    if len(lines) < 2 or not all(line[-1] in " \t" for line in lines):
        return column
    return [
        line if stays else line.rstrip(" \t") for line, stays in zip(column, agreed, strict=True)
    ]


def _composed(columns: Sequence[Column]) -> list[Column]:
    """Accents are composed in a file that never composes one, if another file does."""
    composes = [not all(unicodedata.is_normalized("NFD", line) for line in own) for own in columns]
    if not any(composes):
        return list(columns)
    return [
        column if is_composed else [unicodedata.normalize("NFC", line) for line in column]
        for column, is_composed in zip(columns, composes, strict=True)
    ]


def _is_escaped(column: Column, columns: Sequence[Column], source: Column | None) -> bool:
    """It is tokenised, or has more lines with entities of its own than with a bare `"`."""
    escaped = [i for i, line in enumerate(column) if "&" in line and _ESCAPE.search(line)]
    if escaped and _is_tokenized(column, columns):
        return True
    witnesses = [source] if source else [own for own in columns if own is not column]
    unmatched = 0
    for i in escaped:
        # Two systems may both escape a quotation mark, but `&lt;` in both is the text's own.
        lacking = [own[i] and "&" not in own[i] for own in witnesses]
        unmatched += (
            any(lacking)
            if _QUOTE_ESCAPE.search(column[i])
            else not any(_ESCAPE.search(own[i]) for own in witnesses)
        )
    return unmatched > sum('"' in line for line in column)


def _is_tokenized(column: Column, columns: Sequence[Column]) -> bool:
    def has_habit(applies: Callable[[str], object], shows: Callable[[str], bool]) -> bool:
        relevant = [i for i, line in enumerate(column) if applies(line)]
        shown = [i for i in relevant if shows(column[i])]
        if len(shown) >= ENOUGH_LINES:
            return 4 * len(shown) > len(relevant)
        alone = (any(applies(own[i]) and not shows(own[i]) for own in columns) for i in shown)
        return 2 * sum(alone) > len(relevant)

    def has_stray_stop(line: str) -> bool:
        return line.rstrip(' "“”)').endswith(" .")

    return has_habit(lambda line: _LAST_STOP.search(line[-9:]), has_stray_stop) or has_habit(
        lambda line: '"' in line, lambda line: ' " ' in f" {line} "
    )
