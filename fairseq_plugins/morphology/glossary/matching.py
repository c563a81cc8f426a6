"""Finding a glossary's terms in the source."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from operator import itemgetter
from typing import NamedTuple, TypeVar

import regex

from fairseq_plugins.morphology.glossary.files import GlossaryEntry, GlossarySource, read_entries
from fairseq_plugins.morphology.glossary.inflecting import TermInflector
from fairseq_plugins.morphology.glossary.paradigms import WordListParadigms
from fairseq_plugins.text.documents.building import TermMatch
from fairseq_plugins.text.documents.reader import Reader
from fairseq_plugins.text.documents.segments import Term
from fairseq_plugins.text.languages import base_language, conventions_of
from fairseq_plugins.text.pipeline import Pipeline

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

# `T-shirt` is also found as `T shirt`, but `shirt` is not found in it.
_TOKEN = regex.compile(r"[\p{L}\p{N}\p{M}]++|[^\s\p{L}\p{N}\p{M}-]")
_JOINED = regex.compile(r"\w-|-\w")


class _Spelling(NamedTuple):
    """One way in which a term may stand in the source."""

    name: str
    tokens: list[str]
    is_plural: bool | None


class Glossary:
    """Where terms overlap, the first wins, and then the longest."""

    def __init__(
        self, entries: Sequence[GlossaryEntry], source: Pipeline, inflector: TermInflector
    ) -> None:
        self._source, self._inflector = source, inflector
        self._infinitive = regex.compile(f"(?:{conventions_of(inflector.target.lang).infinitive})$")
        self._entries: dict[str, list[GlossaryEntry]] = defaultdict(list)
        for entry in dict.fromkeys(entries):
            self._entries[entry.source].append(entry)
        # By the first token's start, so that only terms which may occur are ever inflected.
        self._by_start: dict[str, list[str]] = defaultdict(list)
        for name in self._entries:
            self._by_start[_TOKEN.findall(name.lower())[0][0]].append(name)
        self._term, self._index = cache(self._make_term), cache(self._make_index)

    def find(self, text: str) -> Iterator[TermMatch]:
        """Each term with its start and end, in a sentence that is in ordinary case."""
        matches = list(_TOKEN.finditer(text))
        tokens = [match[0].replace("’", "'") for match in matches]
        position = 0
        while position < len(tokens):
            first, length = tokens[position].lower(), 1
            for name, spelling, is_plural in self._index(first[0]).get(first, ()):
                found = tokens[position : position + len(spelling)]
                start, end = matches[position].start(), matches[position + len(found) - 1].end()
                is_part = _JOINED.match(text, max(start - 2, 0), start) or _JOINED.match(text, end)
                if _is_spelt(found, spelling) and not is_part:
                    length = len(spelling)
                    yield start, end, self._term(name, is_plural)
                    break
            position += length

    def _make_index(self, start: str) -> dict[str, list[_Spelling]]:
        """The terms' spellings by their first token; the longest first, then those as entered."""
        ranked = sorted(
            (
                ((-len(spelling.tokens), rank > 0, name.islower()), spelling)
                for name in self._by_start.get(start, ())
                for rank, spelling in enumerate(self._source_spellings(name))
            ),
            key=itemgetter(0),
        )
        index = defaultdict(list)
        for _, spelling in ranked:
            index[spelling.tokens[0].lower()].append(spelling)
        return index

    def _source_spellings(self, name: str) -> Iterator[_Spelling]:
        """That of the entry comes first."""
        tokens = _TOKEN.findall(name.replace("’", "'"))

        def spelling(place: int, form: str, is_plural: bool | None) -> _Spelling:
            return _Spelling(name, [*tokens[:place], form, *tokens[place + 1 :]], is_plural)

        if base_language(self._source.lang) != "en":
            for place, token in enumerate(tokens):
                yield from (
                    spelling(place, own, None) for own in self._source_paradigms.forms(token)
                )
            return
        head = tokens.index("of", 1) - 1 if "of" in tokens[1:] else len(tokens) - 1
        plurals = _plurals(tokens[head])
        # `sheep` has no number to go by, and `glasses` may be a term of its own.
        is_singular = plurals[0] != tokens[head] and not tokens[head].endswith("s")
        yield _Spelling(name, tokens, False if is_singular else None)
        yield from (spelling(head, own, True) for own in plurals)
        # `park` is not found in `parked`, unless its translation is a verb too.
        if self._infinitive.search(self._entries[name][0].target.split()[0]):
            yield from (spelling(0, own, None) for own in _verb_forms(tokens[0]))

    @cached_property
    def _source_paradigms(self) -> WordListParadigms:
        return WordListParadigms(self._source.truecaser.lower_case_words, self._source.lang)

    def _make_term(self, name: str, is_plural: bool | None) -> Term:
        return Term(
            name, tuple(self._inflector.phrase(own, is_plural) for own in self._entries[name])
        )


def term_finder(
    glossary: GlossarySource | None, reader: Reader, inflector: TermInflector
) -> Callable[[str], Iterable[TermMatch]] | None:
    """What a reader needs to find a glossary's terms."""
    entries = read_entries(glossary, reader.pipeline, inflector.target, reader.raw)
    return Glossary(entries, reader.pipeline, inflector).find if entries else None


def _is_spelt(found: Sequence[str], spelling: Sequence[str]) -> bool:
    """A term's capitals must be there: `Apple` is not found in `an apple`."""
    return len(found) == len(spelling) and all(
        own.lower() == wanted.lower() and (wanted.islower() or own[0] == wanted[0])
        for own, wanted in zip(found, spelling, strict=True)
    )


def _plurals(word: str) -> Sequence[str]:
    from lemminflect import getInflection  # It takes a moment to load its tables.

    return getInflection(word, "NNS") if word.isalpha() and word[-1].islower() else [f"{word}s"]


def _verb_forms(word: str) -> Sequence[str]:
    from lemminflect import getInflection

    return [form for tag in ("VBZ", "VBG", "VBD", "VBN") for form in getInflection(word, tag)]


def reporting_terms(
    results: Iterable[Result], unplaced: Callable[[Result], Sequence[str]]
) -> Iterator[Result]:
    """Pass each line's result on, and log the terms that it lacks."""
    for number, result in enumerate(results, 1):
        for name in unplaced(result):
            logger.warning("line %d: could not place the translation of %r", number, name)
        yield result
