"""The outputs of several systems: read, named and cleaned, and who has a vote on each line."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from itertools import chain
from pathlib import Path

from fairseq_plugins.combination.abstention import Reason, find_abstentions, length_ratio
from fairseq_plugins.combination.cleaning import cleaned
from fairseq_plugins.combination.copies import copies_in, required_copies, usual_copies
from fairseq_plugins.combination.likeness import Likeness, compare_systems, warn_of_shifts
from fairseq_plugins.combination.quotes import find_typographers, has_curly, restyled, usual_quotes
from fairseq_plugins.text.errors import InputError, check_distinct
from fairseq_plugins.text.languages import base_language
from fairseq_plugins.text.lines import read_parallel

MAX_SYSTEMS = 100
MAX_CHARACTERS = 10_000
MAX_CHARACTERS_IN_ALL = 200_000  # Of one line, summed over the systems.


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
    source: str | Path | None = None,
) -> tuple[Pool, list[Sequence[str]]]:
    """The systems' outputs, and each sentence's references."""
    _check_systems(systems := system_names(paths, names))
    sources = [source] if source else []
    for role, others in (("a reference", references), ("the source", sources)):
        for other in others:
            if Path(other).resolve() in {Path(path).resolve() for path in paths}:
                raise InputError(f"{other} is given both as a system and as {role}")
    rows, size = list(read_parallel(*paths, *references, *sources)), len(paths)
    lines = [row[-1] for row in rows] if source else None
    pool = Pool([row[:size] for row in rows], systems, lang, lines)
    return pool, [row[size : size + len(references)] for row in rows]


class Pool:
    """`lines[i][s]` is system s's translation of line i, and `source[i]` what it translates.

    `abstentions[i][s]` is why that system has no vote on that line, or None if it has one.
    """

    def __init__(
        self,
        rows: Iterable[Sequence[str]],
        systems: Sequence[str],
        lang: str,
        source: Sequence[str] | None = None,
    ) -> None:
        _check_systems(systems)
        self.systems, self.lang, self.source = list(systems), base_language(lang), source
        self.quotes: str | None = None
        rows = list(rows)
        for number, row in enumerate(rows, 1):
            if len(row) != len(systems):
                raise InputError(
                    f"line {number}: {len(row)} translations by {len(systems)} systems"
                )
        if source is not None and len(source) != len(rows):
            raise InputError(f"the source has {len(source)} lines, and the systems {len(rows)}")
        columns = cleaned(list(zip(*rows, strict=True)), lang, source)
        self.lines: list[Sequence[str]] = list(zip(*columns, strict=True))
        self.written = self.lines  # These keep their quotation marks.
        self.likeness = compare_systems(self.lines, self.systems)
        self._length_ratio = length_ratio(self.lines, source) if source else 1.0
        self.abstentions = list(map(self._abstentions, range(len(rows))))
        for index in range(len(rows)):
            self._check_length(index)
        warn_of_shifts(self.lines, self.abstentions, self.systems, source)

    @classmethod
    def read(
        cls,
        paths: Sequence[str | Path],
        lang: str,
        names: Sequence[str] | None = None,
        source: str | Path | None = None,
    ) -> Pool:
        return read_tuning_pool(paths, [], lang, names, source)[0]

    def reordered(self, order: Sequence[int]) -> Pool:
        pool = copy(self)
        pool.systems = [self.systems[system] for system in order]
        pool.lines = pool.written = [[row[system] for system in order] for row in self.lines]
        pool.abstentions = [[row[system] for system in order] for row in self.abstentions]
        pool.likeness = Likeness(*(values[list(order)] for values in self.likeness))
        return pool

    def with_every_vote(self) -> Pool:
        pool = copy(self)
        pool.abstentions = [[None] * len(self.systems)] * len(self.lines)
        return pool

    def with_quotes(self, quotes: str | None, everywhere: bool = False) -> Pool:
        """With quotations in one style, except on lines where all agree, unless `everywhere`.

        Without `quotes` it is the systems' commonest, or else one that the line's systems have.
        """
        pool, votes = copy(self), list(map(self.votes, range(len(self.lines))))
        pool.quotes, pool.lines = quotes or usual_quotes(chain(*votes)), []
        typographers = find_typographers(votes)
        for row, own in zip(self.lines, votes, strict=True):
            style = pool.quotes if everywhere or len(set(own) - {""}) > 1 else None
            if style and not quotes and not all(mark in "".join(own) for mark in style):
                style = usual_quotes(own)
            # Where even they write plain marks, those are code.
            if (
                not everywhere
                and any('"' in own[s] for s in typographers)
                and not has_curly("".join(own))
            ):
                style = None
            changed = {line: restyled(line, style) for line in set(own)} if style else {}
            pool.lines.append([changed.get(line, line) for line in row])
        return pool

    def votes(self, index: int) -> list[str]:
        """The translations of a line, with an empty one for each system that abstains."""
        pairs = zip(self.lines[index], self.abstentions[index], strict=True)
        return ["" if reason else line for line, reason in pairs]

    def copies(self, index: int) -> list[str]:
        """What the translation of a line must copy from the source."""
        votes = self.votes(index)
        return required_copies(self.source[index], votes) if self.source else usual_copies(votes)

    def choices(self, index: int) -> list[str]:
        """As `votes`, but only those that keep most of what must be copied."""
        votes, copies = self.votes(index), self.copies(index)
        kept = [
            (Counter(copies) & Counter(copies_in(line))).total() if copies else 0 for line in votes
        ]
        return [line if own == max(kept) else "" for line, own in zip(votes, kept, strict=True)]

    def _abstentions(self, index: int) -> list[Reason | None]:
        row, shifted = self.lines[index], self.likeness.shifted.tolist()
        in_place = [line for line, is_out in zip(row, shifted, strict=True) if not is_out]
        source = self.source[index] if self.source else None
        reasons = iter(find_abstentions(in_place, self.lang, source, self._length_ratio))
        return [Reason.UNRELATED if is_out else next(reasons) for is_out in shifted]

    def _check_length(self, index: int) -> None:
        votes, advice = self.votes(index), "put one paragraph on each line"
        for system, line in zip(self.systems, votes, strict=True):
            if len(line) > MAX_CHARACTERS:
                raise InputError(
                    f"{system}, line {index + 1}: more than {MAX_CHARACTERS:,} characters; {advice}"
                )
        if sum(map(len, votes)) > MAX_CHARACTERS_IN_ALL:
            raise InputError(
                f"line {index + 1}: more than {MAX_CHARACTERS_IN_ALL:,} characters in all systems "
                f"together; {advice}"
            )
