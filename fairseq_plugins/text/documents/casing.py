"""Reading capitals and Title Case as ordinary text."""

from collections.abc import Container, Iterator
from functools import lru_cache

import regex

from fairseq_plugins.text.languages import conventions_of
from fairseq_plugins.text.pipeline import Pipeline

_WORD = regex.compile(r"(?<![\p{L}\p{M}])\p{L}[\p{L}\p{M}]*+(?:[-'’]\p{L}[\p{L}\p{M}]*+)*+")
_PARTS = regex.compile(r"([-'’])")
_NUMBER_OR_COPY = regex.compile(r"[\d\x01]")  # in a masked sentence, where it may be the first word
_SHORTEST_STRESSED_WORD = 4  # Alone among ordinary words, `US`, `IT` and `WHO` are acronyms.
_CACHED_WORDS = 50_000


class Casing:
    """What a model knows of how words are written, from its truecaser and its vocabulary."""

    def __init__(self, pipeline: Pipeline, vocabulary: Container[str]) -> None:
        self._pipeline, self._vocabulary = pipeline, vocabulary
        self._function_words = frozenset(conventions_of(pipeline.lang).function_words.split())
        self.is_ordinary = lru_cache(_CACHED_WORDS)(self._is_ordinary)

    def _is_ordinary(self, word: str) -> bool:
        """Whether it has no capital within a sentence."""
        lower = word.lower()
        if known := self._pipeline.truecaser.lower_case_words:
            return lower in known
        return self._cost(lower) <= self._cost(lower.capitalize())

    def read(self, sentence: str) -> tuple[str, list[tuple[int, int]]]:
        """The sentence as it would ordinarily be written, and where it had words in capitals.

        Its length stays the same.
        """
        words = list(_WORD.finditer(sentence))
        runs = list(self._runs_of_capitals(words))
        spellings = {word: self._from_capitals(word[0]) for run in runs for word in run}
        if self._is_title([word[0] for word in words if word not in spellings], sentence):
            spellings = {word: self._from_title(word[0]) for word in words} | spellings
        characters = list(sentence)
        for word, spelling in spellings.items():
            if word is words[0] and not _NUMBER_OR_COPY.search(sentence, 0, word.start()):
                spelling = word[0][0] + spelling[1:]
            if len(spelling) == len(word[0]):
                characters[word.start() : word.end()] = spelling
        return "".join(characters), [(run[0].start(), run[-1].end()) for run in runs]

    def _runs_of_capitals(self, words: list[regex.Match]) -> Iterator[list[regex.Match]]:
        """Those that are text, and not only acronyms and initials."""
        run: list[regex.Match] = []
        for word in [*words, None]:
            if word and word[0].isupper():
                run.append(word)
                continue
            lengths = [len(own[0]) for own in run if len(own[0]) > 1 and self._is_text(own[0])]
            is_all = len(run) == len(words)
            if sum(lengths) >= (1 if is_all else _SHORTEST_STRESSED_WORD) or is_all and run[2:]:
                # `A` in `A HUGE dog` would have a capital anyway.
                yield run[1:] if run[0] is words[0] and len(run[0][0]) == 1 and not is_all else run
            run = []

    def _is_text(self, word: str) -> bool:
        return self.is_ordinary(_PARTS.split(word)[0]) or self.is_ordinary(word)

    def _is_title(self, words: list[str], sentence: str) -> bool:
        if any(word[0].islower() and word not in self._function_words for word in words):
            return False
        raised = [word for word in words[1:] if word[0].isupper()]
        # `Thanks, Bill.` is no title, but `Save Changes` is.
        least = 2 if sentence.endswith(tuple(".!?")) else 1
        return len(raised) >= least and any(map(self._is_text, raised))

    def _from_title(self, word: str) -> str:
        if self.is_ordinary(word) and not word[1:].isupper():
            return word.lower()
        parts = _PARTS.split(word)
        for index in range(0, len(parts), 2):
            is_clitic = index and parts[index - 1] != "-" and len(parts[index]) <= 2
            if parts[index].istitle() and (is_clitic or self.is_ordinary(parts[index])):
                parts[index] = parts[index].lower()
        return "".join(parts)

    def _from_capitals(self, word: str) -> str:
        if self.is_ordinary(word):
            return word.lower()
        first, *rest = _PARTS.split(word, maxsplit=1)
        if not rest:
            return min(word.capitalize(), word, word.lower(), key=self._cost)
        ending = self._from_capitals(rest[1]) if rest[0] == "-" and "-" not in rest[1] else None
        return f"{self._from_capitals(first)}{rest[0]}{ending or rest[1].lower()}"

    def _cost(self, word: str) -> tuple[int, int]:
        """The spelling that a model has seen most is the one that it has the fewest pieces for."""
        pieces = self._pipeline.pieces_of([word])
        return sum(piece not in self._vocabulary for piece in pieces), len(pieces)
