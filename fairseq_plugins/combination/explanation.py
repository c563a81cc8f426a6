"""Which systems wrote each part of a combination, as a page and as JSON.

It is worked out from the text alone, so it serves every method.
"""

import json
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_plugins.combination.abstention import Reason
from fairseq_plugins.combination.attribution import Attribution, Part
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import replacing, write_lines
from fairseq_plugins.text.lines import read_lines

FORMAT = "morphmt explanation"
VERSION = 1
HEAD_LINES = 20  # Both files name their format within these.


class Kind(StrEnum):
    UNANIMOUS = "unanimous"  # Two or more systems vote, and all wrote the output.
    CHOSEN = "chosen"  # It equals an input.
    SPLICED = "spliced"


class Line(NamedTuple):
    source: str | None
    output: str
    kind: Kind
    parts: list[Part]
    inputs: Sequence[str]
    abstentions: Sequence[Reason | None]


def explanation_paths(page: str | Path) -> tuple[Path, Path]:
    """The page and the JSON file. Naming either gives both."""
    path = Path(page)
    if not path.name or str(page) == "-" or (path.exists() and not path.is_file()):
        raise InputError(f"cannot write the explanation to {page}; name a file, such as page.html")
    packed = ".gz" if path.suffix == ".gz" else ""
    plain = Path(path.name.removesuffix(packed))
    suffix = plain.suffix.lower()
    stem = plain.stem if suffix in (".html", ".htm", ".json") else plain.name
    other = path.with_name(f"{stem}.{'html' if suffix == '.json' else 'json'}{packed}")
    if other.is_file() and not any(
        FORMAT in line for line in islice(read_lines(other), HEAD_LINES)
    ):
        raise InputError(
            f"{other} would be replaced, but it is no explanation; choose another name"
        )
    return (other, path) if suffix == ".json" else (path, other)


def write_explanation(page: str | Path, pool: Pool, lines: Sequence[str]) -> None:
    from fairseq_plugins.evaluation.report import page_template  # Jinja is slow to import.

    explained = explain(pool, lines)
    summary = _summarize(pool.systems, explained)
    html = page_template(__package__, "explanation.html").render(
        format=FORMAT,
        names=pool.systems,
        lang=pool.lang,
        summary=summary,
        lines=explained,
        rows=_rows,
    )
    page_path, json_path = explanation_paths(page)
    with replacing(page_path) as page_draft, replacing(json_path) as json_draft:
        write_lines(page_draft, [html])
        write_lines(json_draft, [_as_json(pool, summary, explained)])


def explain(pool: Pool, lines: Sequence[str]) -> list[Line]:
    explained = []
    for index, (output, inputs, reasons) in enumerate(
        zip(lines, pool.lines, pool.abstentions, strict=True)
    ):
        votes = {system: line for system, line in enumerate(inputs) if not reasons[system]}
        if equal := {system: (0, len(line)) for system, line in votes.items() if line == output}:
            kind = Kind.UNANIMOUS if len(equal) == len(votes) > 1 else Kind.CHOSEN
            parts = [Part(output, equal)]
        else:
            kind, parts = Kind.SPLICED, Attribution(output, votes, pool.lang).parts()
        source = pool.source[index] if pool.source else None
        explained.append(Line(source, output, kind, parts, pool.written[index], reasons))
    return explained


def _summarize(systems: Sequence[str], lines: Sequence[Line]) -> dict[str, Any]:
    """A system's share is of the output's characters; a part counts for all who wrote it."""
    written, alone = Counter[int](), Counter[int]()
    for line in lines:
        for text, spans in line.parts:
            for system in spans:
                written[system] += len(text)
                alone[system] += len(text) * (len(spans) == 1)
    size = sum(len(line.output) for line in lines) or 1
    kinds = Counter(line.kind for line in lines)
    return {
        "lines": {kind: kinds[kind] for kind in Kind},
        "systems": {
            name: {
                "share": round(written[system] / size, 4),
                "share_alone": round(alone[system] / size, 4),
                "abstentions": Counter(filter(None, (line.abstentions[system] for line in lines))),
            }
            for system, name in enumerate(systems)
        },
    }


def _as_json(pool: Pool, summary: dict[str, Any], lines: Sequence[Line]) -> str:
    names = pool.systems
    records = [
        {
            "line": number,
            "source": line.source,
            "output": line.output,
            "kind": line.kind,
            "parts": [
                {"text": text, "systems": {names[system]: span for system, span in spans.items()}}
                for text, spans in line.parts
            ],
            "inputs": dict(zip(names, line.inputs, strict=True)),
            "abstentions": {
                name: reason for name, reason in zip(names, line.abstentions, strict=True) if reason
            },
        }
        for number, line in enumerate(lines, 1)
    ]
    content = {
        "format": FORMAT,
        "version": VERSION,
        "lang": pool.lang,
        "systems": names,
        "summary": summary,
        "lines": records,
    }
    return json.dumps(content, ensure_ascii=False, indent=2)


class _Row(NamedTuple):
    """An input on the page, shown once for all the systems that wrote it."""

    systems: list[int]
    reason: Reason | None
    stretches: list[tuple[str, int | None]]  # Each with the part that it gave, if any.


def _rows(line: Line) -> list[_Row]:
    alike: dict[tuple[str, Reason | None], list[int]] = {}
    for system, key in enumerate(zip(line.inputs, line.abstentions, strict=True)):
        alike.setdefault(key, []).append(system)
    rows = []
    for (text, reason), systems in alike.items():
        used = ((part.spans.get(systems[0]), index) for index, part in enumerate(line.parts))
        stretches: list[tuple[str, int | None]] = []
        position = 0
        for (start, end), index in sorted((span, index) for span, index in used if span):
            if end > position or not text:  # Parts overlap where the output has something twice.
                start = max(start, position)
                stretches += (text[position:start], None), (text[start:end], index)
                position = end
        rows.append(_Row(systems, reason, [*stretches, (text[position:], None)]))
    return sorted(rows, key=lambda row: row.reason is not None)
