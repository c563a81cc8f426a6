"""The best translation of each source word: learnt from links, read and written as plain text."""

import math
from collections import Counter
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from pathlib import Path
from unicodedata import normalize

from fairseq_plugins.text.errors import InputError, blaming
from fairseq_plugins.text.lines import display_name, read_lines, unquoted

_FAST_ALIGN_NULL = "<eps>"
_FEW_ENTRIES = 20  # So few may all be words that the model has never seen.


def best_translations(
    pairs: Iterable[Sequence[Sequence[str]]], links: Iterable[Iterable[tuple[int, int]]]
) -> dict[str, str]:
    """Map each linked source word to the target word that it is most often linked with.

    A tie goes to the word with fewer links in all: the other is likelier to be there by chance.
    """
    counts: Counter[tuple[str, str]] = Counter()
    # Links first: they may be made from the very file that `pairs` is about to read again.
    for pair_links, (source, target) in zip(links, pairs, strict=True):
        counts.update([(source[i], target[j]) for i, j in pair_links])
    totals: Counter[str] = Counter()
    for (_, word), count in counts.items():
        totals[word] += count
    best: dict[str, str] = {}
    for word, translation in sorted(counts, key=lambda pair: (-counts[pair], totals[pair[1]])):
        best.setdefault(word, translation)
    return best


def dictionary_lines(dictionary: Mapping[str, str]) -> list[str]:
    return [f"{word}\t{dictionary[word]}" for word in sorted(dictionary)]


def read_dictionary(path: str | Path) -> dict[str, str]:
    """Read lines of a source word, a target word and perhaps a score, between tabs or spaces.

    Of a word's entries the one with the highest score counts, and of equal ones the first.
    """
    best: dict[str, tuple[float, str]] = {}
    for number, line in enumerate(read_lines(path), 1):
        cells = normalize("NFC", line).split("\t" if "\t" in line.strip() else None)
        fields = [field for cell in cells for field in unquoted(cell.strip()).split()]
        if not fields:
            continue
        score = _score(fields)
        if math.isnan(score):
            raise InputError(
                f"{display_name(path)}, line {number}: expected a source word, a target word "
                f"and perhaps a score, not {line[:60]!r}"
            )
        if len(fields) == 3 and fields[0] == _FAST_ALIGN_NULL:
            continue
        if fields[0] not in best or score > best[fields[0]][0]:
            best[fields[0]] = score, fields[1]
    return {word: translation for word, (_, translation) in best.items()}


def check_columns(
    pairs: Collection[Sequence[str]], source_words: Container[str], target_words: Container[str]
) -> int:
    """Refuse pairs whose sides are swapped. Returns how many start with a known source word."""

    def known(column: int, words: Container[str]) -> int:
        different = (pair[column] for pair in pairs if pair[0] != pair[1])
        return sum(all(word in words for word in own.lower().split()) for own in different)

    straight, swapped = known(0, source_words), known(1, source_words) + known(0, target_words)
    if swapped > 2 * (straight + known(1, target_words)):
        raise InputError(
            "its columns seem to be swapped: the source language comes first, then the target"
        )
    return straight


def check_dictionary(
    dictionary: Mapping[str, str], source_words: Container[str], target_words: Container[str]
) -> None:
    """Refuse a dictionary for unknown words that would be of no use to a model."""
    with blaming("the dictionary of unknown words"):
        check_columns(dictionary.items(), source_words, target_words)
        if len(dictionary) >= _FEW_ENTRIES and not any(w in source_words for w in dictionary):
            raise InputError(
                "none of its words is one that the model reads; it may be for another language "
                "or hold pieces, so make it with `morphmt align --like MODEL --dictionary`"
            )


def _score(fields: Sequence[str]) -> float:
    """NaN if the fields are no entry."""
    if len(fields) == 2:
        return math.inf  # An entry that was added to a table without a score overrides it.
    try:
        return float(fields[2]) if len(fields) == 3 else math.nan
    except ValueError:
        return math.nan
