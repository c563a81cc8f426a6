"""How words are split and spelled in every language model."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from fairseq_plugins.text.lines import read_lines

SYMBOLS = ("<unk>", "<s>", "</s>")
UNK, BOS, EOS = range(3)

_SPACE = re.compile(r"[ \t\n\r\v\f\0]|^\Z")
_WORD = re.compile(r"[^ \t\n\r\v\f]+")
_LIKE_A_SYMBOL = re.compile(r"\\*<(?:/?s|unk|UNK)>")


def split_words(line: str) -> list[str]:
    """Split at ASCII white space only, as kenlm does."""
    return line.split() if line.isprintable() else _WORD.findall(line)


def read_sentences(*paths: str | Path) -> Iterator[list[str]]:
    for path in paths:
        yield from map(split_words, read_lines(path))


def escape(word: str) -> str:
    """The spelling of a word in a model: a typed `<s>` stays text by becoming `\\<s>`."""
    return f"\\{word}" if _LIKE_A_SYMBOL.fullmatch(word) else _SPACE.sub("\u2420", word)


def escaped_line(words: Sequence[str]) -> str:
    line = " ".join(words)
    is_plain = "<" not in line and line.isprintable() and line.count(" ") == len(words) - 1
    return line if is_plain and all(words) else " ".join(map(escape, words))
