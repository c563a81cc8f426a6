"""The ARPA text format of n-gram models."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from fairseq_plugins.lm.model import LOG_ZERO, NgramModel
from fairseq_plugins.lm.settings import KENLM_BINARY, RIGHT_TO_LEFT, start_of
from fairseq_plugins.lm.words import SYMBOLS, escape, split_words
from fairseq_plugins.text.compiling import cached_njit
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines

MISSING_UNK_LOG_PROB = -100.0  # As in kenlm.
_ROWS_PER_BLOCK = 1 << 14
_THREADS = 2
_MAX_LOGARITHM = 1e38  # They are kept in 32 bits.
_NUMBER_BYTES = len("-99.0000000\t")
_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"


def arpa_blocks(model: NgramModel) -> Iterator[bytes | memoryview]:
    """Stream the model's ARPA text in UTF-8."""
    sizes = "".join(f"ngram {n}={size}\n" for n, size in enumerate(np.diff(model.bounds), 1))
    yield f"\\data\\\n{sizes}".encode()
    letters = np.frombuffer(f"{' '.join(model.words)} ".encode(), np.uint8)
    offsets = np.concatenate([[0], np.flatnonzero(letters == _SPACE) + 1]).astype(np.uint32)
    columns = model.word, model.context, model.log_prob, model.backoff

    def lines(start: int, end: int, n: int) -> memoryview:
        return _format_rows(start, end, n, n < model.order, letters, offsets, *columns).data

    with ThreadPoolExecutor(_THREADS) as pool:
        for n in range(1, model.order + 1):
            yield f"\n\\{n}-grams:\n".encode()
            pending: deque[Future[memoryview]] = deque()
            for start in range(model.bounds[n - 1], model.bounds[n], _ROWS_PER_BLOCK):
                end = min(start + _ROWS_PER_BLOCK, model.bounds[n])
                pending.append(pool.submit(lines, start, end, n))
                if len(pending) > 2 * _THREADS:
                    yield pending.popleft().result()
            yield from (block.result() for block in pending)
    yield b"\n\\end\\\n"


@cached_njit(nogil=True)
def _format_rows(
    start: int,
    end: int,
    order: int,
    has_backoff: bool,
    letters: np.ndarray,
    offsets: np.ndarray,
    word: np.ndarray,
    context: np.ndarray,
    log_prob: np.ndarray,
    backoff: np.ndarray,
) -> np.ndarray:
    spans = np.empty((end - start, order, 2), np.uint32)
    capacity = np.uint64((end - start) * 2 * _NUMBER_BYTES)
    for row in range(start, end):
        prefix = row
        for position in range(order - 1, -1, -1):
            first, last = offsets[word[prefix]], offsets[word[prefix] + 1]
            spans[row - start, position, 0], spans[row - start, position, 1] = first, last
            capacity += last - first
            prefix = context[prefix]
    block = np.empty(capacity, np.uint8)
    size = 0
    for row in range(start, end):
        size = _put_logarithm(block, size, log_prob[row])
        for position in range(order):
            for letter in range(spans[row - start, position, 0], spans[row - start, position, 1]):
                block[np.uint64(size)] = letters[letter]
                size += 1
        if has_backoff:
            block[size - 1] = _TAB
            size = _put_logarithm(block, size, backoff[row])
        block[size - 1] = _NEWLINE
    return block[:size]


@cached_njit(inline="always")
def _put_logarithm(block: np.ndarray, start: int, value: float) -> int:
    """Write a number from -99 to 0, with seven decimals, and a tab. Return where they end."""
    digits, ten = np.uint32(0.5 - value * 1e7), np.uint32(10)
    end = start + 1
    block[start] = _ZERO
    if digits:
        end = start + (11 if digits >= 10**8 else 10)
        for place in range(1, 11):
            if place != 8:
                block[np.uint64(end - place)] = np.uint32(_ZERO) + digits % ten
                digits = np.uint32(digits // ten)
        block[start], block[end - 8] = _MINUS, _POINT
    block[end] = _TAB
    return end + 1


def read_arpa(
    path: str | Path, words: Iterable[str] | None = None, either_direction: bool = False
) -> NgramModel:
    """Read a model. Given `words`, keep only what text made of them can reach, to save memory."""
    if start_of(path).startswith(KENLM_BINARY):
        raise InputError(f"{path}: a binary kenlm model; here the ARPA file is needed")
    builder = _Builder(None if words is None else {*SYMBOLS, *map(escape, words)})
    declared: list[int] = []
    found: list[int] = []
    for number, line in enumerate(read_lines(path), 1):
        fields = split_words(line)
        if not fields:
            continue
        if declared and fields == [f"\\{len(found) + 1}-grams:"]:
            found.append(0)
            builder.bounds.append(len(builder.rows) if len(found) > 1 else 1)
        elif fields == ["\\end\\"]:
            break
        elif found:
            found[-1] += 1
            try:
                builder.add(fields, len(found))
            except ValueError as error:
                raise InputError(f"{path}, line {number}: bad ARPA entry ({error!s:.80})") from None
        elif size := re.fullmatch(r"\s*ngram +\d+ *= *(\d{1,18})\s*", line):
            declared.append(int(size[1]))
        elif line == RIGHT_TO_LEFT and not either_direction:
            raise InputError(f"{path}: a right-to-left model can only score whole sentences")
        elif fields != ["\\data\\"] and not line.startswith("#"):
            raise InputError(f"{path}, line {number}: not an ARPA language model")
    else:
        raise InputError(f"{path}: not a whole ARPA language model: it lacks the line \\end\\")
    if not found or found != declared:
        raise InputError(f"{path}: the header counts {declared} n-grams, but there are {found}")
    return builder.model()


class _Builder:
    def __init__(self, wanted: set[str] | None) -> None:
        self.wanted = wanted
        self.vocabulary = {symbol: number for number, symbol in enumerate(SYMBOLS)}
        self.bounds: list[int] = []
        self.row_of = {"": 0} | {symbol: 1 + number for number, symbol in enumerate(SYMBOLS)}
        self.rows = [(0, 0, 0, 0.0, 0.0)]
        self.rows += [(number, 0, 0, MISSING_UNK_LOG_PROB, 0.0) for number in range(len(SYMBOLS))]

    def add(self, fields: list[str], order: int) -> None:
        words = fields[1 : order + 1]
        if not order < len(fields) <= order + 2:
            raise ValueError(f"expected a number, {order} words and perhaps a number")
        if "<UNK>" in words:
            words = ["<unk>" if word == "<UNK>" else word for word in words]
        if self.wanted is not None and not self.wanted.issuperset(words):
            return
        log_prob = max(float(fields[0]), LOG_ZERO)
        backoff = float(fields[-1]) if len(fields) == order + 2 else 0.0
        if not abs(log_prob) + abs(backoff) < _MAX_LOGARITHM:
            raise ValueError("a number is not finite, or far too large")
        if order == 1:
            self.vocabulary.setdefault(words[0], len(self.vocabulary))
        context = self.row_of.get(" ".join(words[:-1]))
        if context is None or words[-1] not in self.vocabulary:
            raise ValueError("its context or its last word has no entry")
        start = 1
        while (suffix := self.row_of.get(" ".join(words[start:]))) is None:
            start += 1  # Pruning can remove a suffix.
        row = self.row_of.setdefault(" ".join(words), len(self.rows))
        self.rows[row : row + 1] = [
            (self.vocabulary[words[-1]], context, suffix, log_prob, backoff)
        ]

    def model(self) -> NgramModel:
        word, context, suffix, log_prob, backoff = np.array(self.rows).T
        links = (column.astype(np.int32) for column in (word, context, suffix))
        numbers = (column.astype(np.float32) for column in (log_prob, backoff))
        return NgramModel([*self.vocabulary], [*self.bounds, len(self.rows)], *links, *numbers)
