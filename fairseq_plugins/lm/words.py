"""How words are split and spelled in every language model."""

import re
from collections.abc import Sequence

SYMBOLS = ("<unk>", "<s>", "</s>")
UNK, BOS, EOS = range(3)

_SPACE = re.compile(r"[ \t\n\r\v\f\0]|^\Z")
_WORD = re.compile(r"[^ \t\n\r\v\f]+")
_LIKE_A_SYMBOL = re.compile(r"\\*<(?:/?s|unk|UNK)>")


def split_words(line: str) -> list[str]:
    """Split at ASCII white space only, as kenlm does."""
    return line.split() if line.isprintable() else _WORD.findall(line)


def escape(word: str) -> str:
    """The spelling of a word in a model: a typed `<s>` stays text by becoming `\\<s>`."""
    return f"\\{word}" if _LIKE_A_SYMBOL.fullmatch(word) else _SPACE.sub("\u2420", word)


def escaped_line(words: Sequence[str]) -> str:
    line = " ".join(words)
    is_plain = _is_plain(line) and line.count(" ") == len(words) - 1 and all(words)
    return line if is_plain else " ".join(map(escape, words))


def escape_words_in(line: str) -> str:
    return line if _is_plain(line) else escaped_line(split_words(line))


def _is_plain(line: str) -> bool:
    return "<" not in line and line.isprintable()
