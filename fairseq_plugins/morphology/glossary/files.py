"""Reading a glossary's entries."""

import logging
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import regex

from fairseq_plugins.corpus.dictionary import check_columns
from fairseq_plugins.text.documents.segments import WORD
from fairseq_plugins.text.errors import InputError, blaming
from fairseq_plugins.text.languages import base_language
from fairseq_plugins.text.lines import display_name, read_cells
from fairseq_plugins.text.pipeline import Pipeline

logger = logging.getLogger(__name__)

GlossarySource = str | Path | Mapping[str, str | Sequence[str]] | Iterable[Sequence[str]]
FIXED = "fixed"
MAX_TERM_WORDS, MAX_TERM_CHARACTERS = 20, 300

_HEADING = regex.compile(
    r"[# ]*(?P<name>[a-z]+)(?:[-_][a-z]{2})?(?:[ _](?:term|word|text|language))?s?(?: \(.*\))?:?"
)
_SIDES = {"source": 0, "src": 0, "term": 0, "target": 1, "tgt": 1, "translation": 1}
_LANGUAGES = {"english": "en", "czech": "cs", "latvian": "lv", "finnish": "fi"}
_INVISIBLE = regex.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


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
        entries = list(_read(glossary, [base_language(own.lang) for own in (source, target)]))
        if not entries:
            raise InputError(f"{name}: the glossary has no terms")
        _warn_of_lists(name, entries)
    else:
        name, entries = "the glossary", []
        for number, row in _rows(glossary):
            with blaming(f"{name}, entry {number}"):
                is_row = isinstance(row, Collection) and not isinstance(row, str)
                if not (is_row and all(isinstance(own, str) for own in row)):
                    raise InputError(f"expected a source term and a target term, not {row!r:.60}")
                entries.append(_entry(row))
    known = [own.truecaser.lower_case_words for own in (source, target)]
    with blaming(name):
        check_columns([entry[:2] for entry in entries], *known)
    return entries + _in_lower_case(entries, *known)


def lemmas_of(entries: Iterable[GlossaryEntry]) -> list[str]:
    return [word for entry in entries for word in entry.target.split()]


def _rows(glossary: Mapping | Iterable[Sequence[str]]) -> Iterator[tuple[int, Sequence[str]]]:
    """Each after its entry's number. A mapping may list several translations of a term."""
    if not isinstance(glossary, Mapping):
        yield from enumerate(glossary, 1)
        return
    for number, (source, targets) in enumerate(glossary.items(), 1):
        is_list = isinstance(targets, list | tuple) and targets and FIXED not in targets
        yield from ((number, (source, own)) for own in (targets if is_list else [targets]))


def _read(path: str | Path, langs: Sequence[str]) -> Iterator[GlossaryEntry]:
    # With a tab, such a line may be an entry, like `# of items`.
    rows = (row for row in read_cells(path) if row[1][1:] or not row[1][0].startswith("#"))
    for index, (number, cells) in enumerate(rows):
        place = f"{display_name(path)}, line {number}"
        with blaming(place):
            if not index and _is_header(cells, langs):
                logger.info("%s: read as a header", place)
            else:
                yield _entry(cells)


def _is_header(cells: Sequence[str], langs: Sequence[str]) -> bool:
    """Only if it names two different columns: `term sheet` twice is an entry."""
    headings = [_HEADING.fullmatch(own.lower()) for own in cells[:2]]
    names = [_LANGUAGES.get(own["name"], own["name"]) for own in headings if own]
    sides = {**dict.fromkeys(_LANGUAGES.values(), -1), langs[0]: 0, langs[1]: 1, **_SIDES}
    found = [sides[name] for name in names if name in sides]
    if len(found) < 2 or found[0] == found[1]:
        return False
    if found != [0, 1]:
        raise InputError(
            f"the header says {cells[0]!r} and {cells[1]!r}, but the source language ({langs[0]}) "
            f"must come first, then the target ({langs[1]})"
        )
    return True


def _entry(row: Collection[str]) -> GlossaryEntry:
    cells = [" ".join(normalize("NFC", _INVISIBLE.sub("", own)).split()) for own in row]
    if len(cells) < 2 or not all(map(WORD.search, cells[:2])):
        shown = "\t".join(row)[:60]
        is_csv = len(cells) == 1 and regex.search("[,;]", cells[0])
        advice = "; save it with tabs, not commas or semicolons" if is_csv else ""
        raise InputError(f"expected a source term, a tab and a target term, not {shown!r}{advice}")
    if [cell.lower() for cell in cells[2:]] not in ([], [""], [FIXED]):
        raise InputError(f"a third column can only say {FIXED!r}, not {' '.join(cells[2:])[:60]!r}")
    if any(len(own) > MAX_TERM_CHARACTERS or len(own.split()) > MAX_TERM_WORDS for own in cells):
        raise InputError(
            f"a term may have {MAX_TERM_WORDS} words and {MAX_TERM_CHARACTERS} characters at most"
        )
    return GlossaryEntry(cells[0], cells[1], FIXED if any(cells[2:]) else "")


def _warn_of_lists(name: str, entries: Sequence[GlossaryEntry]) -> None:
    """A glossary for people has several translations in a cell, which is seldom meant here."""
    lists = (
        own
        for own in entries
        if not own.mode and any(mark in own.target and mark not in own.source for mark in ";|/(,")
    )
    if listing := next(lists, None):
        logger.warning(
            "%s: %r will be written whole; give each translation a line, without notes",
            name,
            listing.target,
        )


def _in_lower_case(
    entries: Sequence[GlossaryEntry], ordinary: Container[str], target_words: Container[str]
) -> list[GlossaryEntry]:
    """Where every term is written like `Dog` and `Pes`, or in capitals, that marks no name."""
    if not all(own.source[0].isupper() for own in entries):
        return []
    in_capitals = all(own.source.isupper() for own in entries)
    common = [
        GlossaryEntry(source.lower(), target[:end].lower() + target[end:], mode)
        for source, target, mode in entries
        if source != target
        and (in_capitals or not source.isupper())
        and all(word in ordinary for word in source.lower().split())
        for end in [len(target) if in_capitals and target.isupper() else 1]
    ]
    # `Turkey` may be a name, and `US` and `WHO` acronyms. Their translations tell.
    is_a_habit = len(common) > 1 + in_capitals or any(
        own.target.split()[0] in target_words for own in common
    )
    return common if is_a_habit else []
