"""As much of WordNet's database files, described in wndb(5), as the test suite needs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines

DEFAULT_WORDNET = Path("/usr/share/wordnet")
ANTONYM, HYPERNYM, HYPONYM, SIMILAR = "!", "@", "~", "&"
# Numbers of lexicographer files, from lexnames(5).
TOP_NOUNS, ANIMALS, ARTIFACTS, LOCATIONS, NATURAL_OBJECTS, PEOPLE = 3, 5, 6, 15, 17, 18

_FILE_OF_UPOS = {"NOUN": "noun", "VERB": "verb", "ADJ": "adj"}
_UPOS_OF_LETTER = {"n": "NOUN", "v": "VERB", "a": "ADJ", "s": "ADJ"}
_UPOS_OF_DIGIT = {"1": "NOUN", "2": "VERB", "3": "ADJ", "4": "ADV", "5": "ADJ"}


@dataclass(frozen=True)
class Synset:
    upos: str
    offset: int
    category: int
    words: tuple[str, ...]  # An adjective that has one place only ends in `(a)`, `(p)` or `(ip)`.
    pointers: tuple[tuple[str, int], ...]  # Symbol and offset, within this part of speech.
    frames: tuple[tuple[int, int], ...]  # A verb frame, and the word it holds for (0: all).

    def frames_of(self, word: str) -> set[int]:
        return {frame for frame, n in self.frames if n == 0 or self.words[n - 1] == word}


class WordNet:
    def __init__(self, folder: str | Path = DEFAULT_WORDNET) -> None:
        folder = Path(folder)
        if not (folder / "index.noun").exists():
            raise InputError(
                f"{folder} does not hold WordNet; on Debian or Ubuntu, run "
                "`apt install wordnet-base`, or name its `dict` folder with --wordnet"
            )
        self._data = {
            upos: (folder / f"data.{name}").read_bytes() for upos, name in _FILE_OF_UPOS.items()
        }
        self._index = {
            upos: dict(line.split(" ", 1) for line in read_lines(folder / f"index.{name}"))
            for upos, name in _FILE_OF_UPOS.items()
        }
        self._synset = cache(self._read_synset)
        self._counts: dict[tuple[str, str], list[int]] = defaultdict(list)
        for key, _, count in map(str.split, read_lines(folder / "cntlist.rev")):
            lemma, sense = key.split("%")
            self._counts[lemma, _UPOS_OF_DIGIT[sense[0]]].append(int(count))

    def __contains__(self, lemma: str) -> bool:
        """The words of a collocation are joined by `_`."""
        return any(lemma in index for index in self._index.values())

    def sense_counts(self, lemma: str, upos: str) -> list[int]:
        """How often each sense occurs in WordNet's tagged corpus, if it does."""
        return self._counts.get((lemma, upos), [])

    def first_sense(self, lemma: str, upos: str) -> Synset | None:
        """The most frequent one."""
        if lemma not in self._index[upos]:
            return None
        fields = self._index[upos][lemma].split()
        return self._synset(upos, int(fields[-int(fields[1])]))

    def related(self, synset: Synset, relation: str) -> Iterator[Synset]:
        for symbol, offset in synset.pointers:
            if symbol == relation:
                yield self._synset(synset.upos, offset)

    def is_kind_of(self, synset: Synset, word: str) -> bool:
        parents = self.related(synset, HYPERNYM)
        return word in synset.words or any(self.is_kind_of(parent, word) for parent in parents)

    def _read_synset(self, upos: str, offset: int) -> Synset:
        data = self._data[upos]
        fields = iter(data[offset : data.index(b"|", offset)].decode().split())

        def records(width: int, base: int = 10) -> list[list[str]]:
            count = int(next(fields, "0"), base)
            return [[next(fields) for _ in range(width)] for _ in range(count)]

        _, category, _ = next(fields), next(fields), next(fields)
        words = tuple(word for word, _ in records(2, base=16))
        pointers = tuple(
            (symbol, int(target))
            for symbol, target, letter, _ in records(4)
            if _UPOS_OF_LETTER.get(letter) == upos
        )
        frames = tuple((int(frame), int(word, 16)) for _, frame, word in records(3))
        return Synset(upos, offset, int(category), words, pointers, frames)
