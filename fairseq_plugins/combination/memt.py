"""MEMT (Heafield and Lavie 2010): read all translations left to right, switching between them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairseq_plugins.combination.aligned_method import AlignedMethod, Sentence, text_gain
from fairseq_plugins.combination.alignment import UNALIGNED
from fairseq_plugins.combination.guards import NUMBER, WORD
from fairseq_plugins.combination.lattice import (
    MOVE,
    ROOT,
    Lattice,
    Paths,
    Record,
    arrive,
    best_first,
    best_move,
    best_paths,
    finish,
    mix,
    new_lattice,
    set_move,
)
from fairseq_plugins.combination.method import system_features
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.lm.table import Table
from fairseq_plugins.lm.words import EOS
from fairseq_plugins.text.compiling import cached_njit
from fairseq_plugins.text.errors import InputError

EXACT_ORDERS, ANY_ORDERS = 2, 3
# Start weights. Those of the matches are shared out among the systems.
START_TEXT = {"words": -1.4, "lm": 0.3, "lm_unknown": 0.0}
START_MATCHES = {"exact1": 2.0, "exact2": 1.5, "match1": 1.0, "match2": 0.5, "match3": 0.3}

# A hypothesis's state has one row for each system.
_CURSOR = np.dtype(
    [
        ("frontier", np.int16),  # The first word that is neither used nor skipped.
        ("expected", np.int16),  # The position that would lengthen the runs.
        ("exact_run", np.int8),
        ("any_run", np.int8),
        ("speaking", np.bool_),  # It has punctuation to add before any other system may go on.
    ],
    align=True,
)


@dataclass(frozen=True)
class MemtOptions:
    radius: int = 5
    lm: str | None = None  # The path of an ARPA model.
    beam: int = 20


class _Inputs(NamedTuple):
    """The position after a system's last word is its end symbol."""

    words: np.ndarray  # [systems, positions]
    lengths: np.ndarray  # [systems]
    links: np.ndarray  # [system, position, other system]
    marks: np.ndarray  # [systems, positions] How many punctuation marks in a row start here.


class Memt(AlignedMethod):
    objective = "bleu"
    tuner = "expected"
    tuner_options = {"pull": 10.0}
    rounds = 4
    list_size = 30
    Options = MemtOptions

    def __init__(self, pool: Pool, options: MemtOptions) -> None:
        if not (isinstance(options.radius, int) and options.radius >= 0):
            raise InputError(f"the radius must be 0 or more, not {options.radius}")
        self._prepare(pool, options.beam, options.lm)
        self._radius = options.radius
        matches = [name for match in START_MATCHES for name in system_features(match, pool.systems)]
        self.feature_names = [*self._text_features, *matches]

    def start_weights(self, trust: np.ndarray) -> np.ndarray:
        text = [START_TEXT[name] for name in self._text_features]
        return np.hstack([text, *(weight * trust for weight in START_MATCHES.values())])

    def _decode(
        self, sentence: Sentence, text_weights: np.ndarray, own_weights: np.ndarray, size: int
    ) -> tuple[Paths, np.ndarray]:
        _, words, lengths, links = sentence.aligned
        inputs = _make_inputs(words, lengths, links, sentence.guards.kinds)
        exact, inexact = np.split(own_weights.reshape(len(START_MATCHES), -1), [EXACT_ORDERS])
        run_gains = np.zeros((2, ANY_ORDERS + 1, len(lengths)))
        run_gains[0, 1 : EXACT_ORDERS + 1], run_gains[1, 1:] = exact.cumsum(0), inexact.cumsum(0)
        radius = min(self._radius, words.shape[1])
        lattice, last_edges = _search(
            inputs, self._table, sentence.lm_words, text_weights, run_gains, radius, self._beam
        )
        paths = best_paths(lattice, last_edges, sentence.guards, size)
        return paths, _count_matches(inputs, paths)


@cached_njit()
def _make_inputs(
    words: np.ndarray, lengths: np.ndarray, links: np.ndarray, kinds: np.ndarray
) -> _Inputs:
    links, marks = links.copy(), np.zeros(words.shape, np.int16)
    for system, length in enumerate(lengths):
        for other in range(len(lengths)):
            links[system, length, other] = lengths[other] if lengths[other] else UNALIGNED
        for position in range(length - 1, -1, -1):
            if kinds[words[system, position]] not in (WORD, NUMBER):
                marks[system, position] = marks[system, position + 1] + 1
    return _Inputs(words, lengths, links, marks)


@cached_njit()
def _search(
    inputs: _Inputs,
    table: Table,
    lm_words: np.ndarray,
    text_weights: np.ndarray,
    run_gains: np.ndarray,
    radius: int,
    beam: int,
) -> tuple[Lattice, np.ndarray]:
    """A move's choice is `system * positions + position`. Step n adds the n-th word."""
    words, lengths, links, _ = inputs
    systems, positions = words.shape
    lattice = new_lattice(beam * positions, beam * positions * systems, table.start)
    moves = np.empty(beam * systems, MOVE)
    last_edges = [0][:0]
    cursors, next_cursors = _start_cursors(beam, systems), _start_cursors(beam, systems)
    used = np.zeros((beam, systems, positions // 64 + 1), np.int64)
    next_used = np.zeros_like(used)
    first, end = ROOT, ROOT + 1
    # No hypothesis may outgrow the longest input, and all that are kept can end in time.
    for room in range(positions - 2, -2, -1):
        count = 0
        for node in range(first, end):
            last, rank = best_move(lattice, node), node - first
            speaker = -1
            for system in range(systems):
                speaker = system if cursors[rank, system]["speaking"] else speaker
            for system in range(systems):
                if not lengths[system] or speaker not in (-1, system):
                    continue
                position = cursors[rank, system]["frontier"]
                word, ends = words[system, position], position == lengths[system]
                lm_word = EOS if ends else lm_words[word]
                gain, lm_state = text_gain(table, text_weights, last["lm_state"], lm_word)
                for other in range(systems):
                    partner = links[system, position, other]
                    if partner != UNALIGNED:
                        same = words[other, partner] == word
                        exact_run, any_run = _runs(cursors[rank, other], partner, same)
                        gain += run_gains[0, exact_run, other] + run_gains[1, any_run, other]
                choice = system * positions + position
                set_move(moves[count], last["score"] + gain, node, choice, word, lm_state)
                if ends:
                    last_edges.append(finish(lattice, moves[count]))
                else:
                    count += 1
        for index in best_first(moves[:count]):
            move: Record = moves[index]
            rank = lattice.sizes[0] - end
            system, position = divmod(move["choice"], positions)
            parent = move["source"] - first
            for other in range(systems):
                next_cursors[rank, other] = cursors[parent, other]
                for chunk in range(used.shape[2]):
                    next_used[rank, other, chunk] = used[parent, other, chunk]
            if _emit(inputs, next_cursors[rank], next_used[rank], system, position, radius) <= room:
                state = _digest(next_cursors[rank], next_used[rank], move["lm_state"])
                arrive(lattice, move, state, end)
                if lattice.sizes[0] - end == beam:
                    break
        first, end = end, lattice.sizes[0]
        cursors, next_cursors, used, next_used = next_cursors, cursors, next_used, used
    return lattice, np.array(last_edges)


@cached_njit()
def _start_cursors(count: int, systems: int) -> np.ndarray:
    """The start of the sentence matches every system's."""
    cursors = np.zeros((count, systems), _CURSOR)
    for row in range(count):
        for system in range(systems):
            cursors[row, system]["exact_run"] = cursors[row, system]["any_run"] = 1
    return cursors


@cached_njit(inline="always")
def _runs(cursor: Record, partner: int, same: bool) -> tuple[int, int]:
    """The longest n-grams, exact and of any kind, that a new word's link to a system completes."""
    continues = partner == cursor["expected"]
    exact_run = same * min(continues * cursor["exact_run"] + 1, EXACT_ORDERS)
    return exact_run, min(continues * cursor["any_run"] + 1, ANY_ORDERS)


@cached_njit(inline="always")
def _follow(cursor: Record, partner: int, same: bool) -> tuple[int, int]:
    """Move the runs on. They keep only what matters later, so that more states recombine."""
    exact_run, any_run = (0, 0) if partner == UNALIGNED else _runs(cursor, partner, same)
    cursor["expected"] = partner + 1
    cursor["exact_run"] = min(exact_run, EXACT_ORDERS - 1)
    cursor["any_run"] = min(any_run, ANY_ORDERS - 1)
    return exact_run, any_run


@cached_njit(inline="always")
def _emit(
    inputs: _Inputs, cursors: np.ndarray, used: np.ndarray, system: int, position: int, radius: int
) -> int:
    """Update a state for a word, and return a number of words in which it can surely end.

    `used` has a bit for each word, cleared once the frontier has passed so that states recombine.
    """
    words, lengths, links, marks = inputs
    speaking = marks[system, position + 1] > 0 and not _is_used(used, system, position + 1)
    for other in range(len(lengths)):
        partner = links[system, position, other]
        _follow(cursors[other], partner, words[other, partner] == words[system, position])
        cursors[other]["speaking"] = speaking and other == system
        if partner >= cursors[other]["frontier"]:
            used[other, partner >> 6] |= 1 << (partner & 63)
    horizon = 0
    for _ in range(2):  # First past what is used, then up to the radius.
        furthest = 0
        for other in range(len(lengths)):
            frontier = cursors[other]["frontier"]
            if cursors[other]["speaking"]:
                used[other, position >> 6] &= ~(1 << (position & 63))
                frontier = position + 1
            else:
                while frontier < lengths[other] and (
                    frontier < horizon or marks[other, frontier] or _is_used(used, other, frontier)
                ):
                    used[other, frontier >> 6] &= ~(1 << (frontier & 63))
                    frontier += 1
            cursors[other]["frontier"] = frontier
            furthest = max(furthest, frontier)
        horizon = furthest - radius
    fewest = lengths[system] - cursors[system]["frontier"]
    for other in range(len(lengths)):
        if lengths[other]:
            rest = lengths[other] - cursors[other]["frontier"]
            fewest = min(fewest, rest + speaking * marks[system, position + 1])
    return fewest


@cached_njit(inline="always")
def _is_used(used: np.ndarray, system: int, position: int) -> bool:
    return used[system, position >> 6] >> (position & 63) & 1 == 1


@cached_njit(inline="always")
def _digest(cursors: np.ndarray, used: np.ndarray, lm_state: int) -> int:
    digest = mix(0, lm_state)
    for system in range(len(cursors)):
        cursor = cursors[system]
        runs = cursor["any_run"] << 2 | cursor["exact_run"] << 1 | cursor["speaking"]
        digest = mix(digest, cursor["frontier"] << 32 | cursor["expected"] << 16 | runs)
        for chunk in range(used.shape[1]):
            digest = mix(digest, used[system, chunk])
    return digest


@cached_njit()
def _count_matches(inputs: _Inputs, paths: Paths) -> np.ndarray:
    words, _, links, _ = inputs
    systems, positions = words.shape
    counts = np.zeros((len(paths.bounds) - 1, EXACT_ORDERS + ANY_ORDERS, systems))
    cursors = _start_cursors(len(counts), systems)
    for path in range(len(counts)):
        for choice in paths.choices[paths.bounds[path] : paths.bounds[path + 1]]:
            system, position = divmod(choice, positions)
            for other in range(systems):
                partner = links[system, position, other]
                same = words[other, partner] == words[system, position]
                exact_run, any_run = _follow(cursors[path, other], partner, same)
                for order in range(exact_run):
                    counts[path, order, other] += 1
                for order in range(any_run):
                    counts[path, EXACT_ORDERS + order, other] += 1
    return counts.reshape(len(counts), -1)
