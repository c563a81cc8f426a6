"""A confusion network as a self-contained SVG picture."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

PAGE_WIDTH = 1200
MARGIN = 24
LINE_HEIGHT = 20
LANE_HEIGHT = 46
BEND_WIDTH = 18
# Advances of a monospaced font, the only kind whose widths are known without having it.
LETTER_WIDTH, SMALL_LETTER_WIDTH = 8.5, 6.1

_STYLE = (
    "text{font:14px monospace;fill:#222}"
    "path{fill:none;stroke:#999}"
    "g text{text-anchor:middle}"
    ".voters{font-size:10px;fill:#555}"
    ".empty{font-style:italic;fill:#777}"
    ".chosen path{stroke:#0b5cad;stroke-width:2.5}"
    ".chosen .word{font-weight:bold;fill:#0b5cad}"
)
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


class Arc(NamedTuple):
    word: str | None  # None is ε.
    voters: list[int]
    chosen: bool


def draw_network(slots: Sequence[Sequence[Arc]], systems: Sequence[str], skeleton: int) -> str:
    """Slots run from left to right and wrap like text. The chosen arcs form each row's top line."""
    key = ", ".join(f"{number}:\xa0{name}" for number, name in enumerate(systems, 1))
    heading = [
        f"Skeleton: {systems[skeleton]}. The chosen path is bold; under each word are its voters.",
        *textwrap.wrap(key, int((PAGE_WIDTH - 2 * MARGIN) / LETTER_WIDTH)),
    ]
    shapes = [
        f'<text x="{MARGIN}" y="{MARGIN + row * LINE_HEIGHT}">{_text(line)}</text>'
        for row, line in enumerate(heading)
    ]
    x, y, lanes = MARGIN, 2 * MARGIN + len(heading) * LINE_HEIGHT, 0
    right = MARGIN + max(map(_width, heading))
    for slot in slots:
        width = 2 * BEND_WIDTH + max(map(_label_width, slot))
        if x > MARGIN and x + width > PAGE_WIDTH - MARGIN:
            x, y, lanes = MARGIN, y + lanes * LANE_HEIGHT + MARGIN, 0
        ranked = sorted(slot, key=lambda arc: (arc.chosen, len(arc.voters)), reverse=True)
        shapes += [_arc(arc, x, y, width, lane * LANE_HEIGHT) for lane, arc in enumerate(ranked)]
        shapes += [f'<circle cx="{end}" cy="{y}" r="4"/>' for end in (x, x + width)]
        x, lanes = x + width, max(lanes, len(slot))
        right = max(right, x)
    width, height = right + MARGIN, y + lanes * LANE_HEIGHT
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}">',
            f"<title>Confusion network</title><style>{_STYLE}</style>",
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>",
        ]
    )


def _arc(arc: Arc, x: int, y: int, width: int, drop: int) -> str:
    bend, middle = BEND_WIDTH, x + width // 2
    return (
        f'<g class="{"chosen" if arc.chosen else "other"}">'
        f'<path d="M{x} {y}q0 {drop} {bend} {drop}h{width - 2 * bend}q{bend} 0 {bend} {-drop}"/>'
        f'<text class="{"word" if arc.word else "empty"}" x="{middle}" y="{y + drop - 6}">'
        f"{_text(arc.word or 'ε')}</text>"
        f'<text class="voters" x="{middle}" y="{y + drop + 13}">{_voters(arc)}</text></g>'
    )


def _voters(arc: Arc) -> str:
    """System numbers from 1, with runs shortened: "1-4 7"."""
    voters = set(arc.voters)
    starts = [system + 1 for system in arc.voters if system - 1 not in voters]
    ends = [system + 1 for system in arc.voters if system + 1 not in voters]
    return " ".join(f"{a}-{b}" if a < b else f"{a}" for a, b in zip(starts, ends, strict=True))


def _label_width(arc: Arc) -> int:
    return max(_width(arc.word or "ε"), round(SMALL_LETTER_WIDTH * len(_voters(arc))))


def _width(text: str) -> int:
    return round(LETTER_WIDTH * sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text))


def _text(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text))
