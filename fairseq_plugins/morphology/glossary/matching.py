"""Finding a glossary's terms in the source."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import chain
from typing import NamedTuple

import regex

from fairseq_plugins.morphology.glossary.files import (
    MAX_TERM_CHARACTERS,
    GlossaryEntry,
)
from fairseq_plugins.morphology.glossary.inflecting import TermInflector
from fairseq_plugins.morphology.glossary.paradigms import WordListParadigms
from fairseq_plugins.morphology.glossary.terms import SHORTEST_INFLECTED
from fairseq_plugins.morphology.glossary.usage import Usage, english_usage, lexicon, parts_of_speech
from fairseq_plugins.text.documents.building import TermMatch
from fairseq_plugins.text.documents.segments import Phrase, Term
from fairseq_plugins.text.languages import base_language, conventions_of
from fairseq_plugins.text.pipeline import Pipeline

logger = logging.getLogger(__name__)


_LETTER, _HYPHEN = r"[\p{L}\p{N}\p{M}\u00ad]", r"[-\u2010\u2011]"
# `T-shirt` is also found as `T shirt`, but `shirt` is not found in it, nor `can` in `can't`.
_TOKEN = regex.compile(rf"{_LETTER}++|(?!(?<=\w){_HYPHEN}\w)\S")
_JOINED = regex.compile(rf"(?<=\w{_HYPHEN})\w|(?<=\w){_HYPHEN}\w|(?<=n)['’]t\b")
# The capital of `T-shirt` marks no name. But `A-list` must not be found in `a list`.
_LETTER_OF_COMPOUND = regex.compile(rf"\b[B-HJ-Z](?={_HYPHEN}\p{{Ll}})")
_PLAIN = str.maketrans({"’": "'", "\u00ad": None})
_ENGLISH_PLURAL = regex.compile(conventions_of("en").plural)
_CACHED_WORDS = 100_000


class _Spelling(NamedTuple):
    """One way in which a term may stand in the source."""

    name: str
    forms: Sequence[Collection[str]]  # of each token, in lower case
    is_plural: bool | None = None
    is_verb: bool = False
    is_inflected: bool = True


class Glossary:
    """Where terms overlap, the first wins, and then the longest."""

    def __init__(
        self, entries: Sequence[GlossaryEntry], source: Pipeline, inflector: TermInflector
    ) -> None:
        self._source, self._inflector = source, inflector
        self._is_english = base_language(source.lang) == "en"
        self._infinitive = regex.compile(f"(?:{conventions_of(inflector.target.lang).infinitive})$")
        self._entries: dict[str, list[GlossaryEntry]] = defaultdict(list)
        for entry in dict.fromkeys(entries):
            self._entries[entry.source].append(entry)
        # By first token and its stem, so that only terms which may occur are ever inflected.
        self._names: dict[str, list[str]] = defaultdict(list)
        for name in self._entries:
            self._names[_tokens(name)[0].lower()].append(name)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for first in self._names:
            self._by_stem[first[: self._stem_length(first)]].append(first)
        self._phrases, self._spellings = cache(self._make_phrases), cache(self._make_spellings)
        self._forms = cache(self._make_forms)
        self._index = lru_cache(_CACHED_WORDS)(self._make_index)

    def find(
        self, text: str, capitals: Sequence[tuple[int, int]] = (), skipped: list[str] | None = None
    ) -> Iterator[TermMatch]:
        """Each term with its start and end, in a sentence that is in ordinary case.

        It was written with `capitals` in those stretches, where any unknown word may be a name.
        Terms whose words are there, but as another part of speech, are added to `skipped`.
        """
        matches = list(_TOKEN.finditer(text))
        tokens = [match[0].translate(_PLAIN) for match in matches]
        ordinary = self._source.truecaser.lower_case_words
        for at, match in enumerate(matches if capitals and ordinary else ()):
            if tokens[at] not in ordinary and any(a <= match.start() < b for a, b in capitals):
                tokens[at] = tokens[at][:1].upper() + tokens[at][1:]
        lowered = [*map(str.lower, tokens), ""]
        position = 0
        while position < len(tokens):
            index, length, unfit = self._index(lowered[position]), 1, []
            for spelling in chain(index.get(lowered[position + 1], ()), index.get(None, ())):
                found = tokens[position : position + len(spelling.forms)]
                start, end = matches[position].start(), matches[position + len(found) - 1].end()
                is_part = _JOINED.match(text, start) or _JOINED.match(text, end)
                if not is_part and self._is_spelt(found, spelling):
                    usage = Usage(spelling.is_plural)
                    if self._is_english:
                        usage = english_usage(
                            lowered, position, position + len(found), usage.is_plural
                        )
                    if term := self._term(spelling, usage):
                        length = len(found)
                        yield start, end, term
                        break
                    unfit.append(spelling.name)
            else:
                if skipped is not None:
                    skipped += unfit[:1]
            position += length

    def _is_spelt(self, found: Sequence[str], spelling: _Spelling) -> bool:
        name = _LETTER_OF_COMPOUND.sub(lambda match: match[0].lower(), spelling.name)
        return len(found) == len(spelling.forms) and all(
            own.lower() in forms and self._has_capitals(own, entered)
            for own, forms, entered in zip(found, spelling.forms, _tokens(name), strict=True)
        )

    def _has_capitals(self, word: str, entered: str) -> bool:
        """`Apple` is not found in `apple`, nor `IT` in `It`.

        But `NASA` is found in `Nasa`, which is how a line of capitals has it in ordinary case.
        """
        ordinary = self._source.truecaser.lower_case_words
        checked = word[:1] if ordinary and word.lower() not in ordinary else word
        pairs = zip(checked, entered, strict=False)
        return all(letter == wanted for letter, wanted in pairs if wanted.isupper())

    def _stem_length(self, word: str) -> int:
        """So many letters start all its regular forms."""
        return max(len(word) - 2 if self._is_english else (len(word) - 1) // 2, 1)

    def _make_index(self, word: str) -> dict[str | None, list[_Spelling]]:
        """The spellings that start with the word, by their second token; the best first."""
        if len(word) > 2 * MAX_TERM_CHARACTERS:
            return {}
        # The other languages' negation is a prefix of two letters.
        bases = _english_lemmas(word) if self._is_english else [word[2:]]
        stems = (own[:end] for own in (word, *bases) for end in range(1, len(own) + 1))
        firsts = (first for stem in dict.fromkeys(stems) for first in self._by_stem.get(stem, ()))
        spellings = [
            spelling
            for first in firsts
            if word in self._forms(first)
            for name in self._names[first]
            for spelling in self._spellings(name)
            if word in spelling.forms[0]
        ]
        spellings.sort(key=lambda own: (-len(own.forms), own.is_inflected, own.name.islower()))
        index: dict[str | None, list[_Spelling]] = {}
        for spelling in spellings:
            for second in spelling.forms[1] if spelling.forms[1:] else [None]:
                index.setdefault(second, []).append(spelling)
        return index

    def _make_forms(self, word: str) -> Collection[str]:
        """All that a word in lower case may have, whatever its term."""
        if self._is_english:
            return {word, *_plurals(word), *_verb_forms(word)}
        return self._source_paradigms.forms(word) if len(word) >= SHORTEST_INFLECTED else [word]

    def _make_spellings(self, name: str) -> list[_Spelling]:
        tokens = [own.lower() for own in _tokens(name)]
        entered = [[own] for own in tokens]
        if not self._is_english:  # Its words agree, so all of them may be inflected at once.
            inflected = _Spelling(name, [self._forms(own) for own in tokens])
            return [_Spelling(name, entered, is_inflected=False), inflected]
        head = next((at for at, own in enumerate(tokens[1:-1]) if own in ("of", "in")), -1)
        plural: list[Collection[str]] = [*entered]
        plural[head] = _plurals(tokens[head])
        number = False if _is_singular(tokens[head]) else None
        spellings = [
            _Spelling(name, entered, number, is_inflected=False),
            _Spelling(name, plural, True),
        ]
        # `park` is not found in `parked`, unless a translation of it is a verb too.
        if any(map(self._is_verb, self._entries[name])):
            spellings.append(_Spelling(name, [_verb_forms(tokens[0]), *entered[1:]], is_verb=True))
        return spellings

    def _is_verb(self, entry: GlossaryEntry) -> bool:
        return bool(self._infinitive.search(entry.target.split()[0]))

    @cached_property
    def _source_paradigms(self) -> WordListParadigms:
        return WordListParadigms(self._source.truecaser.lower_case_words, self._source.lang)

    def _term(self, spelling: _Spelling, usage: Usage) -> Term | None:
        """None if the word is plainly a verb here and its translations are not, or the reverse."""
        name, entries = spelling.name, tuple(self._entries[spelling.name])
        if spelling.is_verb:
            # `running shoes` would need a participle, if anything.
            entries = () if usage.is_verb is False else tuple(filter(self._is_verb, entries))
            usage = usage._replace(is_verb=True)
        elif usage.is_verb is not None and _may_be_verb(name):
            entries = tuple(
                own for own in entries if self._inflector.is_verb(own) in (usage.is_verb, None)
            )
        else:
            usage = usage._replace(is_verb=False if usage.is_verb is False else None)
        if not entries:
            return None
        phrases = self._phrases(entries, usage._replace(modifiers=0, is_attribute=False))
        return Term(name, phrases, partial(self._inflector.mended, entries, usage))

    def _make_phrases(self, entries: Sequence[GlossaryEntry], usage: Usage) -> tuple[Phrase, ...]:
        return tuple(chain(*(self._inflector.phrases(own, usage) for own in entries)))


def _tokens(name: str) -> list[str]:
    return _TOKEN.findall(name.translate(_PLAIN))


def _may_be_verb(name: str) -> bool:
    return name.islower() and name.isalpha() and "VERB" in parts_of_speech(name)


def _english_lemmas(word: str) -> list[str]:
    lemmas = [lemma for own in lexicon().getAllLemmas(word).values() for lemma in own]
    return lemmas + ["person"] * (word == "people")


def _plurals(word: str) -> Sequence[str]:
    if listed := lexicon().getAllInflections(word, "NOUN").get("NNS"):
        return [*listed, *["people"] * (word == "person")]
    guessed = lexicon().getAllInflectionsOOV(word, "NOUN") if word.isalpha() else {}
    # `news` is a word of its own, and no plural of `new`.
    return [own for own in (f"{word}s", *guessed.get("NNS", ())) if own not in _english_lemmas(own)]


def _is_singular(word: str) -> bool:
    """`sheep` and `big` have no number to go by, and `glasses` may be a term of its own."""
    is_adjective = set(lexicon().getAllLemmas(word)) - {"ADV"} == {"ADJ"}
    return not (is_adjective or word in _plurals(word)[:1] or _ENGLISH_PLURAL.fullmatch(word))


def _verb_forms(word: str) -> set[str]:
    forms = lexicon().getAllInflections(word, "VERB")
    if not forms and word.isalpha():
        forms = lexicon().getAllInflectionsOOV(word, "VERB")
    return {form for own in forms.values() for form in own}


def reporting_terms[Result](
    results: Iterable[Result], unplaced: Callable[[Result], Sequence[str]]
) -> Iterator[Result]:
    """Pass each line's result on, and log the terms that it lacks."""
    for number, result in enumerate(results, 1):
        for name in unplaced(result):
            logger.warning("line %d: could not place the translation of %r", number, name)
        yield result
