"""Writing quotation marks in one style. Those of code, markup and inches stay as they are."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import regex

from fairseq_plugins.text.documents.layout import text_parts
from fairseq_plugins.text.documents.spans import find_spans
from fairseq_plugins.text.languages import Conventions
from fairseq_plugins.text.scripts import UNSPACED, blanked

MARKS = '"„“”«»'
PLAIN_QUOTES = '""'
STYLES = (PLAIN_QUOTES, "„“", "„”", "“”", "””", "«»", "»«", "»»")
KEEP_QUOTES = "keep"  # In place of a style.
CURLY_PER_PLAIN = 4
SAMPLE_LINES = 2_000

_MARK = re.compile(f"[{MARKS}]")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_CODE_BEFORE = regex.compile(r"(?:[=\\{]\s?|\w\(|\[|\s--?[a-z]++\s)$")


def usual_quotes(lines: Iterable[str]) -> str | None:
    """The style whose opening and closing marks are commonest, if any has both."""
    quoting = list(filter(_MARK.search, lines))
    counts: tuple[Counter[str], ...] = Counter(), Counter()
    for line in quoting[:: len(quoting) // SAMPLE_LINES + 1]:
        for position, closes in _quotation_marks(line):
            counts[closes][line[position]] += 1
    style = max(STYLES, key=lambda pair: counts[0][pair[0]] * counts[1][pair[1]])
    return style if counts[0][style[0]] and counts[1][style[1]] else None


def has_curly(line: str) -> bool:
    return any(mark in line for mark in MARKS[1:])


def find_typographers(rows: Sequence[Sequence[str]]) -> list[int]:
    """The systems that hardly ever write a plain mark in prose."""
    return [
        system
        for system, lines in enumerate(zip(*rows, strict=True))
        if sum(map(has_curly, lines)) > CURLY_PER_PLAIN * sum('"' in line for line in lines)
    ]


def restyled(line: str, quotes: str) -> str:
    if not _MARK.search(line):
        return line
    characters = list(line)
    for position, closes in _quotation_marks(line):
        characters[position] = quotes[closes]
    return "".join(characters)


def _quotation_marks(line: str) -> Iterator[tuple[int, bool]]:
    """The position of each mark of a real quotation, and whether it closes."""
    bounds = [*chain(*text_parts(line, Conventions()))]
    depth, in_code, code_end, outer_is_angled = 0, False, -3, False
    for span in find_spans(blanked(line)):
        at, mark = span.start, line[span.start : span.end]
        if len(mark) > 1 or mark not in MARKS or not bisect_right(bounds, at) % 2:
            continue
        before, after = line[at - 1 : at] or " ", line[at + 1 : at + 2] or " "
        is_next_item = at - code_end <= 2 and line[code_end:at].strip() in (",", ":")
        if mark == '"' and (
            in_code or is_next_item or _CODE_BEFORE.search(line[max(at - 16, 0) : at])
        ):
            in_code, code_end = not in_code, at + 1
            continue
        closes = _closes(mark, before, after, depth > 0)
        is_inches = before.isdigit() and not depth and mark in '"”'
        is_nested_otherwise = depth and (mark in "«»") != outer_is_angled
        if closes is not None and not is_inches and not is_nested_otherwise:
            depth, outer_is_angled = max(depth - 1, 0) if closes else depth + 1, mark in "«»"
            yield at, closes


def _closes(mark: str, before: str, after: str, is_open: bool) -> bool | None:
    """None where its place does not tell, as between two spaces."""
    if _UNSPACED.search(before + after):
        return is_open if mark == '"' else mark in "”»"
    if before.isspace() or after.isspace():
        is_adrift = before.isspace() and (after.isspace() or after in ".,;:!?)")
        return None if is_adrift else after.isspace()
    if after.isalnum() and (before.isalnum() or before in ".!?…"):
        return True if is_open else None
    return not (before in "([>" or (after.isalnum() and not before.isalnum()))
