"""The words of a translation, each with every analysis that it may have."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import starmap
from pathlib import Path

from fairseq_plugins.morphology.conllu import EMPTY, Word, project, with_analyses
from fairseq_plugins.morphology.morpheval.voikko_words import voikko_words
from fairseq_plugins.morphology.tagger import Tagger
from fairseq_plugins.text.tokenizers import make_tokenizer


@dataclass(frozen=True)
class Reading:
    """In the terms of Universal Dependencies."""

    lemma: str
    upos: str
    features: Mapping[str, frozenset[str]]

    @classmethod
    def of(cls, word: Word) -> Reading:
        return _reading(word.lemma.lower().replace("#", ""), word.upos, word.feats)

    def values(self, feature: str) -> frozenset[str]:
        """Several if the form is underspecified, as in `Gender=Fem,Neut`; none if unmarked."""
        return self.features.get(feature, frozenset())

    def has(self, feature: str, *values: str) -> bool:
        return not self.values(feature).isdisjoint(values)


@cache
def _reading(lemma: str, upos: str, feats: str) -> Reading:
    # What is left of the Czech dual, as in `rukama`, serves as the plural.
    features = Word("", lemma, upos, feats.replace("=Dual", "=Plur")).features
    return Reading(lemma, upos, {name: frozenset(v.split(",")) for name, v in features.items()})


@dataclass(frozen=True)
class Token:
    """`tagged` is the tagger's reading or, without a tagger, all of `readings`."""

    position: int
    form: str  # In lower case, since a word that moves to the front is no other word.
    tagged: Sequence[Reading]
    readings: Sequence[Reading]


Translation = Sequence[Token]


def _surplus(translation: Translation, other: Translation) -> list[Token]:
    """The words that `other` lacks, or has less often."""
    surplus = Counter(token.form for token in translation) - Counter(t.form for t in other)
    return [token for token in translation if token.form in surplus]


@dataclass
class Trial:
    """One system's translations of one group, the base first."""

    translations: Sequence[Translation]
    lang: str
    arguments: Sequence[str] = ()  # The English words that were exchanged, in WMT18's suite.
    names: Mapping[str, str] = field(default_factory=dict)  # Their translations, in lower case.

    @cached_property
    def gone(self) -> list[Token]:
        return _surplus(*self.translations)

    @cached_property
    def new(self) -> list[Token]:
        return _surplus(*reversed(self.translations))


def readings_of(tokens: Iterable[Token], *parts_of_speech: str) -> list[Reading]:
    """Those with one of the parts of speech, or all."""
    readings = [reading for token in tokens for reading in token.readings]
    return [each for each in readings if not parts_of_speech or each.upos in parts_of_speech]


def values_of(readings: Iterable[Reading], feature: str) -> set[str]:
    return {value for reading in readings for value in reading.values(feature)}


def analyse_texts(
    texts: Sequence[Sequence[str]],
    lang: str,
    tagger: Tagger | None = None,
    analyses: Sequence[str | Path] = (),
    dictionaries: Sequence[str | Path] = (),
) -> list[list[Translation]]:
    """Add to each word's reading those that the dictionaries have, and in Finnish Voikko's.

    The first reading comes from `analyses`, a CoNLL-U file for each text, or from the tagger.
    """
    tokenizer = make_tokenizer(lang, marks=False)

    @cache
    def tag(line: str) -> list[Word]:
        tokens = tokenizer.tokenize(line)
        if tagger and tokens:
            return tagger.analyse(tokens, parse=False)
        return [Word(token, token, EMPTY) for token in tokens]

    def read(lines: Sequence[str], path: str | Path) -> list[list[Word]]:
        # Read to the end first: a wrong number of sentences is the likelier cause of a mismatch.
        pairs = list(with_analyses(lines, path))
        return [project(s, tokenizer.tokenize(line)) if s.words else [] for line, s in pairs]

    tagged = (
        [*map(read, texts, analyses, strict=True)]
        if analyses
        else [[*map(tag, text)] for text in texts]
    )
    known = _known_readings(
        {w for text in tagged for line in text for w in line}, lang, dictionaries
    )

    def token(position: int, word: Word) -> Token:
        first = [] if word.upos == EMPTY else [Reading.of(word)]
        others = known[word.form]
        return Token(position, word.form.lower(), first or others, first + others)

    return [[[*starmap(token, enumerate(line))] for line in text] for text in tagged]


def _known_readings(
    words: Collection[Word], lang: str, dictionaries: Sequence[str | Path]
) -> dict[str, list[Reading]]:
    forms = {word.form for word in words}
    listed: dict[str, set[Word]] = {form.lower(): set() for form in forms}
    for path in dictionaries:
        from fairseq_plugins.morphology.form_sources import read_forms  # Loads all reinflection.

        for entry in read_forms(path, (word.lemma for word in words)):
            if (form := entry.form.lower()) in listed:
                listed[form].add(Word(form, entry.lemma, entry.upos, entry.feats))
    return {
        form: [
            Reading.of(entry)
            for entry in (*listed[form.lower()], *(voikko_words(form) if lang == "fi" else ()))
        ]
        for form in forms
    }
