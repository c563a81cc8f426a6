"""Writing quotation marks in one style. Those of code, markup and inches stay as they are."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import regex

from fairseq_plugins.text.documents.layout import text_parts
from fairseq_plugins.text.documents.spans import find_spans
from fairseq_plugins.text.languages import Conventions
from fairseq_plugins.text.scripts import UNSPACED, blanked

MARKS = '"„“”«»'
PLAIN_QUOTES = '""'
SAMPLE_LINES = 2_000

_MARK = re.compile(f"[{MARKS}]")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_CODE_BEFORE = regex.compile(r"(?:[=\\]\s?|\w[(\[])$|\{\s?$")


def usual_quotes(lines: Iterable[str]) -> str | None:
    """The commonest opening and closing mark, if there are both."""
    quoting = list(filter(_MARK.search, lines))
    counts: tuple[Counter[str], ...] = Counter(), Counter()
    for line in quoting[:: len(quoting) // SAMPLE_LINES + 1]:
        for position, closes in _quotation_marks(line):
            counts[closes][line[position]] += 1
    return "".join(marks.most_common(1)[0][0] for marks in counts) if all(counts) else None


def restyled(line: str, quotes: str) -> str:
    if not _MARK.search(line):
        return line
    characters = list(line)
    for position, closes in _quotation_marks(line):
        characters[position] = quotes[closes]
    return "".join(characters)


def _quotation_marks(line: str) -> Iterator[tuple[int, bool]]:
    """The position of each mark of a real quotation, and whether it closes."""
    parts = text_parts(line, Conventions())
    depth, in_code = 0, False
    for span in find_spans(blanked(line)):
        at, mark = span.start, line[span.start : span.end]
        if len(mark) > 1 or mark not in MARKS or not any(a <= at < b for a, b in parts):
            continue
        before, after = line[at - 1 : at] or " ", line[at + 1 : at + 2] or " "
        if mark == '"' and (in_code or _CODE_BEFORE.search(line[max(at - 2, 0) : at])):
            in_code = not in_code
            continue
        closes = _closes(mark, before, after, depth > 0)
        is_inches = before.isdigit() and not depth and mark in '"”'
        if closes is not None and not is_inches:
            depth = max(depth - 1, 0) if closes else depth + 1
            yield at, closes


def _closes(mark: str, before: str, after: str, is_open: bool) -> bool | None:
    """None where its place does not tell, as between two spaces."""
    if _UNSPACED.search(before + after) and not (before.isspace() or after.isspace()):
        return is_open if mark == '"' else mark in "”»"
    if before.isspace() or after.isspace():
        return None if before.isspace() and after.isspace() else after.isspace()
    if after.isalnum() and (before.isalnum() or before in ".!?…"):
        return True if is_open else None
    return not (before in "([>" or (after.isalnum() and not before.isalnum()))
