"""Repairing and dropping the lines of a monolingual or parallel corpus, one at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from fairseq_plugins.corpus.duplicates import Seen, fingerprint
from fairseq_plugins.corpus.encodings import is_broken, repair_encoding, resolve_entities
from fairseq_plugins.corpus.rows import Paths, Report, Row, check_sides, read_rows, sifting
from fairseq_plugins.corpus.workers import blocks_of, map_in_order
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import check_outputs
from fairseq_plugins.text.lines import read_lines

MAX_LANGUAGE_DOUBT = 0.5
# A line of so few characters, such as "Ano.", shows neither its language nor a useful length.
SHORT_LINE = 10
# Abu-MaTran's limits for crawled text.
MIN_LETTER_SHARE = 0.5
MIN_ALPHABETIC_WORDS = 3
COMPARED_WORDS = 18

_ALPHANUMERICS = re.compile(r"\w+")
_LETTERS = re.compile(r"[^\W\d_]+")
_ALPHABETIC_WORD = re.compile(r"\W*[^\W\d_]+(?:[-'’:][^\W\d_]+)*\W*")
_NOT_IN_A_LINE = re.compile("[\n\r\0]")
# Entities first, since misread letters are often escaped afterwards.
_REPAIRS = (("entities", resolve_entities), ("wrong encoding", repair_encoding))


@dataclass(frozen=True)
class CleaningConfig:
    langs: Sequence[str] = ()  # One for each side, or none to leave languages unchecked.
    crawled: bool = False
    repair: bool = True  # Also drops the lines whose encoding is beyond repair.
    min_length: int = 1
    max_length: int = 200
    max_ratio: float = 3.0
    keep_duplicates: bool = False
    keep_copies: bool = False
    exclude: Paths = ()

    def __post_init__(self) -> None:
        if not 0 <= self.min_length <= self.max_length:
            raise InputError(
                f"no line has at least {self.min_length} and at most {self.max_length} words"
            )
        if not self.max_ratio >= 1:
            raise InputError(f"the length ratio must be at least 1, not {self.max_ratio:g}")


class Verdict(NamedTuple):
    row: Row
    repairs: list[str]
    fault: str | None
    fingerprint: int


def clean(
    inputs: Paths,
    outputs: Paths,
    config: CleaningConfig | None = None,
    dropped: str | Path | None = None,
) -> Report:
    """Write the rows that pass, in their order, in NFC and without white space at their ends."""
    config = config or CleaningConfig()
    check_sides(inputs, outputs)
    check_outputs([*inputs, *config.exclude], [*outputs, dropped])
    if len(config.langs) not in (0, len(inputs)):
        raise InputError(f"give one language for each file: {len(inputs)}, not {len(config.langs)}")
    inspector, seen, number = _Inspector(config), Seen(), 0
    duplicate = f"first {COMPARED_WORDS} words seen before" if config.crawled else "duplicate"
    with sifting(outputs, dropped) as sieve:
        for verdicts in map_in_order(inspector.judge, blocks_of(read_rows(inputs, "cleaning"))):
            sound = [verdict.fingerprint for verdict in verdicts if not verdict.fault]
            is_first = iter([True] * len(sound) if config.keep_duplicates else seen.add(sound))
            for row, repairs, fault, _ in verdicts:
                number += 1
                if fault or not next(is_first):
                    sieve.drop(number, fault or duplicate, row)
                    continue
                sieve.keep(row)
                for repair in repairs:
                    sieve.report.repaired[repair] += 1
    return sieve.report


class _Inspector:
    """Applies the rules that need no memory of earlier rows."""

    def __init__(self, config: CleaningConfig) -> None:
        self._config = config
        self._excluded = {
            _gist(self._tidy((line,))[0][0]) for path in config.exclude for line in read_lines(path)
        } - {""}
        if config.langs:
            from fairseq_plugins.corpus.language_id import Identifier  # It takes a second to load.

            self._identifier = Identifier(config.langs)

    def judge(self, rows: list[Row]) -> list[Verdict]:
        tidied = [self._tidy(row) for row in rows]
        foreign: dict[int, str] = {}
        for side, lang in enumerate(self._config.langs):
            lines = [row[side] for row, _ in tidied]
            for index, doubt in enumerate(self._identifier.doubts(lines, lang).tolist()):
                if doubt > MAX_LANGUAGE_DOUBT and len(lines[index]) > SHORT_LINE:
                    foreign.setdefault(index, f"language is not {lang}")
        compared = COMPARED_WORDS if self._config.crawled else None
        verdicts = []
        for index, (row, repairs) in enumerate(tidied):
            sides = [line.split() for line in row]
            fault = next(self._faults(row, sides), None) or foreign.get(index)
            key = fingerprint("\n".join([" ".join(words[:compared]) for words in sides]))
            verdicts.append(Verdict(row, repairs, fault, key))
        return verdicts

    def _tidy(self, row: Row) -> tuple[Row, list[str]]:
        lines, repairs = [], []
        for line in row:
            line = normalize("NFC", line)
            for fault, repair in _REPAIRS if self._config.repair else ():
                if (repaired := repair(line)) != line:
                    line = normalize("NFC", _NOT_IN_A_LINE.sub(" ", repaired))
                    repairs.append(fault)
            lines.append(line.strip())
        return tuple(lines), list(dict.fromkeys(repairs))

    def _faults(self, row: Row, sides: list[list[str]]) -> Iterator[str]:
        config = self._config
        for side, (line, words) in enumerate(zip(row, sides, strict=True)):
            if len(words) < config.min_length:
                yield f"under {config.min_length} words" if words else "empty"
            if len(words) > config.max_length:
                yield f"over {config.max_length} words"
            if config.repair and is_broken(line, config.langs[side] if config.langs else None):
                yield "broken encoding"
            if self._excluded and _gist(line) in self._excluded:
                yield "in an excluded file"
            if config.crawled:
                yield from _faults_of_crawled(line, words)
        if len(row) == 2:
            shorter, longer = sorted(map(len, row))
            if longer > config.max_ratio * max(shorter, SHORT_LINE):
                yield f"length ratio over {config.max_ratio:g}"
            if row[0] == row[1] and not config.keep_copies:
                yield "same on both sides"


def _faults_of_crawled(line: str, words: list[str]) -> Iterator[str]:
    if sum(map(len, _LETTERS.findall(line))) < MIN_LETTER_SHARE * sum(map(len, words)):
        yield f"under {MIN_LETTER_SHARE:.0%} letters"
    alphabetic = [word for word in words if word.isalpha() or _ALPHABETIC_WORD.fullmatch(word)]
    if len(alphabetic) < MIN_ALPHABETIC_WORDS:
        yield f"under {MIN_ALPHABETIC_WORDS} alphabetic words"


def _gist(line: str) -> str:
    """What stays the same when a line is tokenised, cased or punctuated otherwise."""
    return "".join(_ALPHANUMERICS.findall(line.casefold()))
