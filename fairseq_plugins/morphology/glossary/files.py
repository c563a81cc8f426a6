"""Reading a glossary's entries."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from fairseq_plugins.corpus.dictionary import check_columns
from fairseq_plugins.text.documents.segments import WORD
from fairseq_plugins.text.errors import InputError, blaming
from fairseq_plugins.text.lines import display_name, read_cells
from fairseq_plugins.text.pipeline import Pipeline

GlossarySource = str | Path | Mapping[str, str] | Iterable[Sequence[str]]
FIXED = "fixed"
MAX_TERM_WORDS, MAX_TERM_CHARACTERS = 20, 300

_HEADINGS = ("source", "src", "term", "english", "czech", "latvian", "finnish", "target", "tgt")


class GlossaryEntry(NamedTuple):
    source: str
    target: str  # in its base form
    mode: str = ""  # or `FIXED`, for a term that does not inflect


def read_entries(
    glossary: GlossarySource | None, source: Pipeline, target: Pipeline, raw: bool = False
) -> list[GlossaryEntry]:
    """For a model with those pipelines."""
    if glossary is None:
        return []
    if raw or source.takes_prepared_text:
        raise InputError("a glossary needs raw text: neither --raw, nor a model of --style none")
    if isinstance(glossary, str | Path):
        name = display_name(glossary)
        entries = list(_read(glossary, {source.lang, target.lang, *_HEADINGS}))
        if not entries:
            raise InputError(f"{name}: the glossary has no terms")
    else:
        name, entries = "the glossary", []
        for number, row in enumerate(
            glossary.items() if isinstance(glossary, Mapping) else glossary, 1
        ):
            with blaming(f"{name}, entry {number}"):
                entries.append(_entry([" ".join(normalize("NFC", own).split()) for own in row]))
    with blaming(name):
        known = (own.truecaser.lower_case_words for own in (source, target))
        check_columns([entry[:2] for entry in entries], *known)
    return entries


def lemmas_of(entries: Iterable[GlossaryEntry]) -> list[str]:
    return [word for entry in entries for word in entry.target.split()]


def _read(path: str | Path, headings: set[str]) -> Iterator[GlossaryEntry]:
    for index, (number, cells) in enumerate(read_cells(path)):
        is_header = not index and headings.issuperset(
            own.lower().split()[0] for own in cells[:2] if own
        )
        if not (is_header and len(cells) > 1):
            with blaming(f"{display_name(path)}, line {number}"):
                yield _entry(cells)


def _entry(cells: list[str]) -> GlossaryEntry:
    if len(cells) < 2 or not all(map(WORD.search, cells[:2])):
        raise InputError(
            f"expected a source term, a tab and a target term, not {'  '.join(cells)[:60]!r}"
        )
    if [cell.lower() for cell in cells[2:]] not in ([], [""], [FIXED]):
        raise InputError(f"a third column can only say {FIXED!r}, not {' '.join(cells[2:])[:60]!r}")
    if any(len(own) > MAX_TERM_CHARACTERS or len(own.split()) > MAX_TERM_WORDS for own in cells):
        raise InputError(
            f"a term may have {MAX_TERM_WORDS} words and {MAX_TERM_CHARACTERS} characters at most"
        )
    return GlossaryEntry(*cells[:2], FIXED if any(cells[2:]) else "")
