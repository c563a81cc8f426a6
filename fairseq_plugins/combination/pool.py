"""The outputs of several systems: read, named, cleaned, tokenised, and written back."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from fairseq_plugins.combination import typography
from fairseq_plugins.combination.method import Tokens
from fairseq_plugins.text.errors import InputError, check_distinct
from fairseq_plugins.text.lines import read_parallel
from fairseq_plugins.text.tokenizers import make_tokenizer
from fairseq_plugins.text.truecasers import FirstWordTruecaser, starts_in_lower_case

MAX_SYSTEMS = 100
MAX_TOKENS = 1_000
MAX_CHARACTERS = 10_000
MAX_CHARACTERS_IN_ALL = 200_000  # Of one line, summed over the systems.

_CASER = FirstWordTruecaser(())  # Restoring a capital needs no lexicon.


def system_names(paths: Sequence[str | Path], names: Sequence[str] | None = None) -> list[str]:
    """Name each file by what sets its path apart, so that names carry over from dev to test.

    `dev/KIT.lv`, `KIT.test.lv` and `KIT/test.lv` are all `KIT`, among files named alike.
    """
    if names is not None:
        if len(names) != len(paths):
            raise InputError(f"there are {len(names)} names for {len(paths)} systems")
        return list(names)
    pieces = [re.split(r"([/._-])", str(Path(p).absolute()).removesuffix(".gz")) for p in paths]
    for end, rest in ((-1, slice(-2)), (0, slice(2, None))):
        while all(len(path) > 2 and path[end] == pieces[0][end] for path in pieces) and pieces:
            pieces = [path[rest] for path in pieces]
    return ["".join(path) for path in pieces]


def _check_systems(systems: Sequence[str]) -> None:
    if not 2 <= len(systems) <= MAX_SYSTEMS:
        raise InputError(f"give from 2 to {MAX_SYSTEMS} systems, not {len(systems)}")
    check_distinct("system", systems)


def read_tuning_pool(
    paths: Sequence[str | Path],
    references: Sequence[str | Path],
    lang: str,
    names: Sequence[str] | None = None,
) -> tuple[Pool, list[Sequence[str]]]:
    """The systems' outputs, and each sentence's references."""
    _check_systems(systems := system_names(paths, names))
    for reference in references:
        if Path(reference).resolve() in {Path(path).resolve() for path in paths}:
            raise InputError(f"{reference} is given both as a system and as a reference")
    rows, size = list(read_parallel(*paths, *references)), len(paths)
    return Pool([row[:size] for row in rows], systems, lang), [row[size:] for row in rows]


def _mostly_capitalized(lines: Sequence[str]) -> bool:
    return 2 * sum(map(starts_in_lower_case, lines)) <= sum(map(bool, lines))


class Pool:
    """`lines[i][s]` is system s's translation of sentence i, as well-formed raw text."""

    def __init__(self, rows: Iterable[Sequence[str]], systems: Sequence[str], lang: str) -> None:
        _check_systems(systems)
        self.systems, self.lang = list(systems), lang
        self._tokenizer = make_tokenizer(lang, marks=False)
        self.lines = [self._clean_row(row, number) for number, row in enumerate(rows, 1)]

    @classmethod
    def read(
        cls, paths: Sequence[str | Path], lang: str, names: Sequence[str] | None = None
    ) -> Pool:
        return cls(read_parallel(*paths), system_names(paths, names), lang)

    def reordered(self, order: Sequence[int]) -> Pool:
        if list(order) == list(range(len(self.systems))):
            return self
        rows = [[row[system] for system in order] for row in self.lines]
        return Pool(rows, [self.systems[system] for system in order], self.lang)

    def _clean_row(self, row: Sequence[str], number: int) -> list[str]:
        if len(row) != len(self.systems):
            raise InputError(
                f"line {number}: {len(row)} translations by {len(self.systems)} systems"
            )
        lines = [typography.unescape(line) for line in row]
        for system, line in enumerate(lines):
            if len(line) > MAX_CHARACTERS or (
                len(line) > MAX_TOKENS and len(self._split(line)) > MAX_TOKENS
            ):
                raise InputError(
                    f"{self.systems[system]}, line {number}: more than {MAX_TOKENS:,} tokens or "
                    f"{MAX_CHARACTERS:,} characters; put one sentence on each line"
                )
            if typography.looks_tokenized(line):
                tokens = _CASER.recase(self._tokenizer.tokenize(line), _mostly_capitalized(lines))
                lines[system] = self._tokenizer.detokenize(tokens)
        if sum(map(len, lines)) > MAX_CHARACTERS_IN_ALL:
            raise InputError(
                f"line {number}: more than {MAX_CHARACTERS_IN_ALL:,} characters in all systems "
                "together; put one sentence on each line"
            )
        return lines

    @cached_property
    def _cased(self) -> list[list[list[str]]]:
        return [[self._split(line) for line in row] for row in self.lines]

    @cached_property
    def _truecaser(self) -> FirstWordTruecaser:
        return FirstWordTruecaser.learn(tokens for row in self._cased for tokens in row)

    @cached_property
    def sentences(self) -> list[list[Tokens]]:
        """The lines as tokens, with the first word truecased and every double quote plain."""
        return [[tuple(self._truecaser.truecase(t)) for t in row] for row in self._cased]

    @cached_property
    def _quotes(self) -> str:
        lines = (line for row in self.lines for line in row)
        return typography.usual_quotes(lines) or typography.PLAIN_QUOTES

    @cached_property
    def _capitalized(self) -> list[bool]:
        return [_mostly_capitalized(row) for row in self.lines]

    def _split(self, line: str) -> list[str]:
        return self._tokenizer.tokenize(typography.plain_quotes(line))

    def tokenize(self, line: str) -> Tokens:
        """Prepare a line from outside, such as a reference, as the systems' were."""
        return tuple(self._truecaser.truecase(self._split(typography.unescape(line))))

    def write(self, index: int, tokens: Tokens, quotes: str | None = None) -> str:
        """A hypothesis for sentence `index` as raw text, by default with the systems' quotes."""
        cased = _CASER.recase(tokens, self._capitalized[index])
        # What a system wrote whole keeps its spacing, which rules could only guess. Not so with
        # quotation marks: many detokenisers leave them adrift, or take a lone one for an opener.
        if '"' not in cased and cased in self._cased[index]:
            pairs = zip(self.lines[index], self._cased[index], strict=True)
            verbatim = Counter(line for line, own in pairs if own == cased)
            return max(sorted(verbatim), key=verbatim.__getitem__)
        line = self._tokenizer.detokenize(cased)
        return typography.restyle_quotes(line, quotes or self._quotes)
