"""Places in a sentence pair where a number or a name can stand on both sides."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import regex

from fairseq_plugins.corpus.word_alignment import Link
from fairseq_plugins.text.documents.segments import WORD
from fairseq_plugins.text.languages import conventions_of

# From five on, Czech numbers govern one form of the noun. Finnish and Latvian ones do so from two.
MIN_COUNT = 5

_NEAR = 3  # words between a determiner or a number and its noun
_SHORT = 2  # letters in a word that is probably a preposition

Words = Sequence[regex.Match[str]]


class Kind(Enum):
    COUNT = auto()  # "five dogs": a number that its noun agrees with
    NUMBER = auto()  # "bus 52": one that nothing agrees with
    NAME = auto()


class Slot(NamedTuple):
    """The characters to replace on each side. An empty range is the end of a word."""

    kind: Kind
    source: range
    target: range
    ending: str = ""  # of a name in the target

    def touches(self, other: Slot) -> bool:
        sides = ((self.source, other.source), (self.target, other.target))
        return any(a.start <= b.stop + 1 and b.start <= a.stop + 1 for a, b in sides)


def words_of(line: str) -> Words:
    return list(WORD.finditer(line))


def is_count(digits: str) -> bool:
    """Whether it governs what five does. Latvian takes the singular after 21, 31 and so on."""
    return (len(digits) > 1 or int(digits) >= MIN_COUNT) and (
        not digits.endswith("1") or digits.endswith("11")
    )


class SlotFinder:
    """It needs no tagger: the determiners in `sources` show which words are nouns."""

    def __init__(self, src: str, tgt: str, sources: Iterable[str]) -> None:
        source, target = conventions_of(src), conventions_of(tgt)
        self._determiners = set(source.determiners.split())
        self._auxiliaries = set(source.auxiliaries.split())
        self._function_words = {*source.function_words.split(), *self._auxiliaries}
        alone = regex.compile(
            r"\b\L<determiners> (\p{Ll}+)(?:\.$| \L<auxiliaries>\b)",
            determiners=self._determiners,
            auxiliaries=self._auxiliaries,
        )
        self._nouns = {noun for line in sources for noun in alone.findall(line.lower())}
        self._plural = regex.compile(source.plural)
        # Endings of one letter are shared by too many cases to tell one.
        endings = (ending for ending in target.name_endings.split() if len(ending) > 1)
        self._endings = sorted(endings, key=len, reverse=True)
        patterns = zip(source.number_words.split(), target.number_words.split(), strict=False)
        self._number_words = [
            (regex.compile(rf"(?i)\b(?:{own})\b(?= )"), regex.compile(rf"(?i)\b(?:{other})\w*"))
            for own, other in list(patterns)[MIN_COUNT:]
        ]

    def counts(self, source: str, target: str) -> Iterator[Slot]:
        """Numbers that each side has once, as the same digits or as words."""
        for digits in regex.findall(r"(?<!\S)[1-9][0-9]*(?= \p{L}|[.,]?$)", source):
            pattern = regex.compile(rf"(?<!\S){digits}(?= \p{{L}}|[.,]?$)")
            if is_count(digits) and (places := _only_matches((pattern, pattern), source, target)):
                yield Slot(Kind.COUNT, places[0], places[1])
        for patterns in self._number_words:
            if places := _only_matches(patterns, source, target):
                following = source[places[0].stop :].split()[:_NEAR]
                if any(map(self._plural.match, following)):
                    yield Slot(Kind.COUNT, places[0], places[1])

    def around_nouns(self, source: Words, target: Words, links: Sequence[Link]) -> Iterator[Slot]:
        """Beside a noun that is aligned one to one, or in place of its phrase."""
        partners = dict(_one_to_one(links))
        for index, partner in partners.items():
            noun, other = source[index], target[partner]
            first = self._start_of_phrase(source, index)
            if first is None or not other[0].isalpha():
                continue
            if not self._ends_phrases(source, target, (index, partner), links):
                continue
            after = range(other.end(), other.end())
            for kind in (Kind.NUMBER, Kind.NAME):  # An apposition does not inflect.
                yield Slot(kind, range(noun.end(), noun.end()), after)
            if first == index or self._plural.fullmatch(noun[0]):
                continue
            yield Slot(Kind.NUMBER, range(source[first].end(), source[first].end()), after)
            inside = [partners.get(own) for own in range(first + 1, index + 1)]
            start = partner + 1 - len(inside)
            # An adjective left before the phrase would have to agree with what replaces it.
            is_whole = start == 0 or len(target[start - 1][0]) <= _SHORT
            if is_whole and inside == list(range(start, partner + 1)):
                phrase = range(source[first].start(), noun.end())
                translation = range(target[start].start(), other.end())
                ending = next(filter(other[0].endswith, self._endings), "")
                is_subject = first == start == 0
                if is_subject or ending:
                    yield Slot(Kind.NAME, phrase, translation, "" if is_subject else ending)
                yield Slot(Kind.NUMBER, phrase, translation)

    def _start_of_phrase(self, words: Words, index: int) -> int | None:
        """Where the phrase of this word starts, if it is a noun."""
        if not self._determiners:  # A sentence's last word is then the best guess.
            return index if index == len(words) - 1 and words[index][0].isalpha() else None
        if words[index][0] not in self._nouns:
            return None
        for first in range(index - 1, max(index - _NEAR, 0) - 1, -1):
            before = words[first][0].lower()
            if before in self._determiners:
                return first
            if before in self._function_words:
                break
        return None

    def _ends_phrases(
        self, source: Words, target: Words, link: Link, links: Sequence[Link]
    ) -> bool:
        """Whether neither noun goes on, as in "a street corner" or "a group of people"."""
        following = _next_word(source, link[0])
        if not following:
            return not _next_word(target, link[1])
        if following in self._auxiliaries:
            return True
        return following not in self._nouns and (link[0] + 1, link[1] + 1) in links


def _next_word(words: Words, index: int) -> str:
    """Empty if punctuation or the end comes first."""
    word = words[index]
    is_followed = index + 1 < len(words) and words[index + 1].start() == word.end() + 1
    return words[index + 1][0] if is_followed else ""


def _only_matches(patterns: Iterable[regex.Pattern[str]], *lines: str) -> list[range]:
    """Where each pattern matches its line, or nothing unless each does so once."""
    places = []
    for pattern, line in zip(patterns, lines, strict=True):
        matches = list(pattern.finditer(line))
        if len(matches) != 1:
            return []
        places.append(range(*matches[0].span()))
    return places


def _one_to_one(links: Sequence[Link]) -> list[Link]:
    sources, targets = (Counter(link[side] for link in links) for side in (0, 1))
    return [link for link in links if sources[link[0]] == targets[link[1]] == 1]
