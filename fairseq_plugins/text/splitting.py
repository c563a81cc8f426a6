"""Cutting an over-long line into parts that a model can translate."""

from collections.abc import Callable

import regex

_FULL_STOP = r"(?<!\b\p{Lu}\p{Ll}{0,2})\."  # Not that of `Mr.` or of an initial.
_CLOSING_MARKS = r"[\p{Pi}\p{Pf}\p{Pe}\"']{0,3}"
# Best first. Each is searched from the right, and the cut comes where its match ends.
_BOUNDARIES = [
    regex.compile(pattern, regex.REVERSE)
    for pattern in (
        rf"(?:{_FULL_STOP}|[!?…]){_CLOSING_MARKS}\s(?![\p{{Ll}}\d])|[。！？]",
        rf"(?:{_FULL_STOP}|[!?…,;:–—]){_CLOSING_MARKS}\s|[，；、]",
        r"\s",
        r".(?!\p{M})",
    )
]
_MAX_CHARACTERS_PER_PIECE = 12


def split_line(line: str, max_pieces: int, count_pieces: Callable[[str], int]) -> list[str]:
    """Only a single character may still have more than `max_pieces` pieces."""
    if max_pieces < 1:
        raise ValueError(f"max_pieces must be positive, not {max_pieces}")
    total = count_pieces(line)
    if total <= max_pieces:
        return [line]
    line = " ".join(line.split())
    # Each cut looks at twice the text that fits on average, and never at the whole rest.
    first_reach = max_pieces * min(2 * len(line) // total + 1, _MAX_CHARACTERS_PER_PIECE)
    parts, start = [], 0
    while start < len(line):
        reach = first_reach
        while True:
            end = _best_cut(line, start, reach)
            part = line[start:end].rstrip()
            count = count_pieces(part)
            if count <= max_pieces or len(part) == 1:
                break
            reach = max(1, len(part) * max_pieces // count)
        parts.append(part)
        start = end + line.startswith(" ", end)
    return parts


def _best_cut(line: str, start: int, reach: int) -> int:
    """The end of a part that has at most `reach` characters, and perhaps a space after them."""
    limit = start + reach
    if limit >= len(line):
        return len(line)
    # One character more is in view, so that patterns can look at what follows a cut.
    limit += line[limit] == " "
    for boundary in _BOUNDARIES:
        for match in boundary.finditer(line, start, limit + 1):
            if match.end() <= limit:
                return match.end()
    return limit
