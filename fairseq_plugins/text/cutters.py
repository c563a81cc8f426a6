"""Three ways to find the morphs of a word: Voikko, Morfessor, and a file of Omorfi's output."""

import logging
import math
import random
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import regex

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.finnish import finnish_boundaries
from fairseq_plugins.text.lines import read_lines

logger = logging.getLogger(__name__)

MAX_WORD_LENGTH = 100  # Longer tokens are no words, and stay whole.
MAX_MORPH_LENGTH = 30
MAX_MORFESSOR_WORDS = 100_000
CACHED_WORDS = 200_000

_GRAPHEME = regex.compile(r"\X")
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_OMORFI_CUT = re.compile(r"\{(?:MB|WB|wB)\}")
_OMORFI_OTHER_MARK = re.compile(r"\{(?:DB|XB|STUB|hyph\?)\}")


class Cutter:
    """Cuts a word in the same places whatever its case, and whether its accents are composed."""

    kind: str

    def __init__(self) -> None:
        self.cut = lru_cache(CACHED_WORDS)(self._cut)

    def _cut(self, word: str) -> Sequence[str]:
        if len(word) > MAX_WORD_LENGTH:
            return [word]
        letters = _GRAPHEME.findall(word)
        folded = [_fold(letter) for letter in letters]
        places = dict(zip(_inner_ends(folded), _inner_ends(letters), strict=True))
        cuts = [places[cut] for cut in self._boundaries("".join(folded)) if cut in places]
        return [word[start:end] for start, end in pairwise([0, *cuts, len(word)])]

    def _boundaries(self, word: str) -> Iterable[int]:
        raise NotImplementedError

    def to_state(self) -> dict[str, Any]:
        """The arguments of the constructor."""
        return {}


class VoikkoCutter(Cutter):
    """Voikko is loaded for the first word, so a model that only joins morphs runs without it."""

    kind = "voikko"

    def _boundaries(self, word: str) -> Iterable[int]:
        return finnish_boundaries(word)


class MorfessorCutter(Cutter):
    """Morfessor Baseline: the likeliest sequence of morphs for each run of letters."""

    kind = "morfessor"

    def __init__(self, counts: Mapping[str, int], words: int) -> None:
        """`counts` are those of the morphs in so many training `words`."""
        super().__init__()
        self._counts, self._words = dict(counts), words
        total = sum(self._counts.values()) + words
        self._costs = {morph: math.log(total / count) for morph, count in self._counts.items()}
        self._unknown_letter_cost = MAX_WORD_LENGTH * math.log(total)

    @classmethod
    def learn(cls, word_counts: Mapping[str, int], seed: int = 0) -> MorfessorCutter:
        """Learn from the most frequent words. Each counts once, or frequent ones stay whole."""
        import morfessor

        counts: Counter[str] = Counter()
        for word, count in word_counts.items():
            if len(word) <= MAX_WORD_LENGTH:
                counts.update(dict.fromkeys(_LETTERS.findall(_fold(word)), count))
        if not counts:
            raise InputError("there is no text to learn morphs from")
        words = sorted(word for word, _ in counts.most_common(MAX_MORFESSOR_WORDS))
        logger.info("training Morfessor on %s distinct words", f"{len(words):,}")
        model = morfessor.BaselineModel()
        model.load_data((1, word) for word in words)
        morfessor.utils.show_progress_bar = False
        callers_state = random.getstate()  # Morfessor shuffles with the global generator.
        random.seed(seed)
        try:
            model.train_batch()
        finally:
            random.setstate(callers_state)
        return cls(dict(model.get_constructions()), len(words))

    def _boundaries(self, word: str) -> Iterable[int]:
        cuts: set[int] = set()
        for run in _LETTERS.finditer(word):
            cuts.update(accumulate(map(len, self._morphs(run[0])), initial=run.start()))
        return sorted(cuts)

    def _morphs(self, letters: str) -> list[str]:
        def cost(start: int, end: int) -> float:
            unknown = self._unknown_letter_cost if end - start == 1 else math.inf
            return self._costs.get(letters[start:end], unknown)

        return [letters[start:end] for start, end in cheapest_spans(len(letters), cost)]

    def to_state(self) -> dict[str, Any]:
        return {"counts": self._counts, "words": self._words}


class ListCutter(Cutter):
    """Looks words up. Others stay whole."""

    kind = "list"

    def __init__(self, words: Iterable[str]) -> None:
        """Each of `words` has spaces between its morphs."""
        super().__init__()
        self._words = {word.replace(" ", ""): word for word in words}

    @classmethod
    def read_omorfi(cls, path: str | Path) -> ListCutter:
        """Read text with `→ ←` or with Omorfi's raw marks. A word's first segmentation counts."""
        words: dict[str, str] = {}
        for line in read_lines(path):
            for marked in _OMORFI_OTHER_MARK.sub("", _segmented_text(line)).split():
                morphs = [_fold(morph) for morph in _OMORFI_CUT.split(marked) if morph]
                words.setdefault("".join(morphs), " ".join(morphs))
        segmented = [word for word in words.values() if " " in word]
        if not segmented:
            raise InputError(
                f"{path}: not Omorfi's segmentation, in which words look like "
                "`talo→ ←ssa` or `talo{MB}ssa`"
            )
        return cls(segmented)

    def _boundaries(self, word: str) -> Iterable[int]:
        return _inner_ends(self._words.get(word, word).split(" "))

    def to_state(self) -> dict[str, Any]:
        return {"words": list(self._words.values())}


CUTTERS = {cls.kind: cls for cls in (VoikkoCutter, MorfessorCutter, ListCutter)}


def cheapest_spans(length: int, cost: Callable[[int, int], float]) -> list[tuple[int, int]]:
    """The spans that cover `length` places at least cost. Those of one place must be possible."""
    best = [(0.0, 0)]
    for end in range(1, length + 1):
        starts = range(max(0, end - MAX_MORPH_LENGTH), end)
        best.append(min((best[start][0] + cost(start, end), start) for start in starts))
    cuts = [length]
    while cuts[-1]:
        cuts.append(best[cuts[-1]][1])
    return list(pairwise(reversed(cuts)))


def _segmented_text(line: str) -> str:
    """Without the word and the weight, if the line is one of `hfst-lookup`."""
    fields = line.strip().split("\t")
    return (fields[1] if len(fields) in (2, 3) else line).replace("→ ←", "{MB}")


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().replace("ς", "σ")


def _inner_ends(parts: Sequence[str]) -> Iterable[int]:
    return accumulate(map(len, parts[:-1]))
