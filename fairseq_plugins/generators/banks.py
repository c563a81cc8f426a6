"""The compiled rules by which hypotheses compete when they must meet constraints.

A required word is often an unlikely one, so hypotheses compete only within banks of those that
have come equally far (Post and Vilar 2018). Attention says where a constraint belongs (Hasler et
al. 2018): it starts while the model attends to its source words, and writing anything else
meanwhile has a cost, before it or after. So it takes the place of the model's own word, and does
not stand beside it.
"""

from typing import NamedTuple

import numpy as np

from fairseq_plugins.models.vocabulary import EOS
from fairseq_plugins.text.compiling import cached_njit

NONE = -1


# Chosen on the dev set of Multi30k.
_LEAST_ATTENTION = 0.01  # A constraint may start with this much,
_LIKELY = -3.0  # or where its first token has this log-probability.
_START_WEIGHT = 4.0  # of the log of that attention
_START_DISCOUNT = 0.5  # A rare word is likeliest where the model is lost, so that counts less.
_IGNORING_WEIGHT = 4.0  # of the log of the attention that is not on an unmet constraint,
_STRAY = 0.2  # of which so much means nothing
_REPEATING_WEIGHT = 3.0  # of the log of the attention that is not on a met one
_ENDING_WEIGHT = 0.5  # A word's last piece and the next one tell its form, so they count more.
_DISPLACING = 0.6  # A term that starts with this much attention displaces the likely tokens,
_DISPLACED_COST = 5.0  # which the model would often write after it.
_MOST_DISPLACED = 3
_STOP_COST = 12.0  # for ending the sentence with a constraint unmet
_CUTTING_WEIGHT = 8.0  # for a stop after a constraint: of the log of attention not on later words
_MARGIN = 5.0  # A hypothesis this far below one that has begun all its constraints is dropped,
_UNFORCED_MARGIN = 10.0  # or this far below any other, without what constraints have cost them.
# For all unfinished banks, and one more for each constraint; but each group has at least one.
_SPARE_PLACES, _MOST_SPARE_PLACES = 3, 6
_GROUPS = 2  # in a bank, by the constraints that they have begun
_UNMET_COST = 1000.0
_DEPTHS = 64
_HASH_FACTOR = 0x2545F4914F6CDD1D


class Graph(NamedTuple):
    """The automata of a batch, numbered in a row."""

    first_constraints: np.ndarray  # [sentences + 1]
    reserves: np.ndarray  # [sentences]: the most tokens that its constraints can take
    lengths: np.ndarray  # [sentences]: of the source, without the end symbol
    starts: np.ndarray  # [constraints], like the next five
    first_positions: np.ndarray
    end_positions: np.ndarray
    follows: np.ndarray
    has_articles: np.ndarray
    are_terms: np.ndarray
    first_edges: np.ndarray
    final_weights: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    unknown_pieces: np.ndarray  # [edges]: a negative number for each, and 0 for a known piece


# How far a hypothesis has come.
PROGRESS = np.dtype(
    [
        ("guidance", "f8"),  # what attention and the forms' priors add to its score
        ("forced", "f8"),  # what the constraints have cost it
        ("met", "i8"),  # a bit for each constraint of its sentence
        ("count", "i8"),  # of those bits
        ("begun", "i8"),  # those bits, with that of the active one
        ("active", "i8"),  # the constraint that it is writing, or NONE
        ("node", "i8"),
        ("depth", "i8"),
        ("edge", "i8"),  # that of its last token, or NONE
        ("written", "i8"),  # a hash of its pieces
        ("displaced", "i8", _MOST_DISPLACED),  # columns that the active one stands for, or NONE
    ]
)


@cached_njit(nogil=True)
def open_edges(
    graph: Graph, progress: np.ndarray, sentences: np.ndarray, may_start: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each way to start or go on with a constraint: its row, its edge, and the constraint."""
    found = [(0, 0, 0)]
    for row in range(len(progress)):
        own, first = progress[row], graph.first_constraints[sentences[row]]
        met = own.met
        if own.active != NONE:
            for edge in range(graph.first_edges[own.node], graph.first_edges[own.node + 1]):
                found.append((row, edge, own.active))
            if graph.final_weights[own.node] == -np.inf:
                continue
            met |= 1 << own.active - first
        for constraint in range(first, graph.first_constraints[sentences[row] + 1]):
            bit, start = 1 << constraint - first, graph.starts[constraint]
            if (
                may_start[row]
                and not met & bit
                and (met & bit >> 1 or not graph.follows[constraint])
            ):
                for edge in range(graph.first_edges[start], graph.first_edges[start + 1]):
                    found.append((row, edge, constraint))
    table = np.empty((3, len(found) - 1), np.int64)
    for index in range(len(found) - 1):
        table[0, index], table[1, index], table[2, index] = found[index + 1]
    return table[0], table[1], table[2]


@cached_njit(nogil=True)
def fill_banks(
    graph: Graph,
    progress: np.ndarray,
    of_rows: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    best: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    of_edges: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    free_places: np.ndarray,
    best_finished: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The candidates are each row's best tokens, and its open edges. Rows are in order."""
    totals, sentences, tokens_left, attention = of_rows
    at_limit = tokens_left <= 0
    best_columns, best_log_probs, are_inside_words, are_stops = best
    edge_rows, edges, owners, edge_columns, edge_log_probs = of_edges
    room = best_columns.size + len(edges)
    rows, columns = np.empty(room, np.int64), np.empty(room, np.int64)
    values, scores = np.empty(room, np.float32), np.empty(room)
    banks, after = np.empty(room, np.int64), np.empty(room, progress.dtype)
    chosen, shares = np.empty(room, np.int64), np.full(64, 0.5)
    likeliest = np.empty(64)  # the log-probability of each constraint's best edge
    size = first_candidate = next_edge = taken = 0
    for row in range(len(progress)):
        sentence = sentences[row]
        first = graph.first_constraints[sentence]
        wanted = graph.first_constraints[sentence + 1] - first
        # The hypothesis as it is once it leaves the constraint that it is writing.
        left = progress[row : row + 1].copy()
        own, free = progress[row], left[0]
        if own.active != NONE:
            free.guidance += graph.final_weights[own.node]
            free.met, free.count = own.met | 1 << own.active - first, own.count + 1
            if at_limit[row] and free.guidance == -np.inf:
                free.guidance, free.met, free.count = own.guidance, own.met, own.count
        free.active, free.edge, free.depth = NONE, NONE, 0
        for_a_word = for_a_stop = 0.0
        if attention.size and wanted:
            for_a_word = _look(graph, first, free.met, attention[row], shares[:wanted])
            last = graph.lengths[sentence] - 1
            if (
                free.count < wanted
            ):  # The stop of `5.` or `Dr.` is written with attention elsewhere.
                for_a_stop -= _STOP_COST * attention[row, last:].sum()
            if own.active != NONE:  # In a long term, a model loses track of what it has translated.
                later = attention[row, graph.end_positions[own.active] : last].sum()
                for_a_stop += _CUTTING_WEIGHT * _log_of_rest(later)

        for rank in range(best_columns.shape[1]):
            column, value = best_columns[row, rank], best_log_probs[row, rank]
            if value > -np.inf and (column != EOS or free.count == wanted or at_limit[row]):
                after[size] = free
                after[size].written = _hashed(own.written, column)
                guidance = for_a_stop * are_stops[row, rank]
                guidance -= _UNMET_COST * (wanted - free.count) * at_limit[row]
                if not are_inside_words[row, rank]:
                    guidance += for_a_word
                if own.active != NONE:
                    guidance += _ENDING_WEIGHT * value
                    if column != EOS and not are_stops[row, rank]:
                        guidance -= _DISPLACED_COST * (column in own.displaced)
                after[size].guidance += guidance
                rows[size], columns[size], values[size] = row, column, value
                banks[size] = (wanted if at_limit[row] else free.count) * _DEPTHS
                size += 1

        first_edge, likeliest[:wanted] = next_edge, -np.inf
        while next_edge < len(edges) and edge_rows[next_edge] == row:
            index = owners[next_edge] - first
            likeliest[index] = max(likeliest[index], edge_log_probs[next_edge])
            next_edge += 1
        for at in range(first_edge, next_edge):
            edge, owner, value = edges[at], owners[at], edge_log_probs[at]
            rows[size], columns[size], values[size] = row, edge_columns[at], value
            if value == -np.inf:
                continue
            after[size] = own if owner == own.active else free
            new, share = after[size], shares[owner - first]
            if owner != own.active:
                is_likely = value >= _LIKELY or best_columns[row, 0] == EOS
                is_overdue = tokens_left[row] <= graph.reserves[sentence]
                if share < _LEAST_ATTENTION and not (is_likely or is_overdue):
                    continue
                new.guidance += _START_WEIGHT * np.log(max(share, 0.005))
                new.guidance -= _START_DISCOUNT * likeliest[owner - first]
                new.forced -= _START_DISCOUNT * likeliest[owner - first]
                new.begun |= 1 << owner - first
                new.displaced[:] = NONE
                displaces = graph.are_terms[owner] and share >= _DISPLACING
                for rank in range(min(_MOST_DISPLACED, best_columns.shape[1])):
                    if displaces and best_log_probs[row, rank] >= _LIKELY:
                        new.displaced[rank] = best_columns[row, rank]
            new.guidance += graph.weights[edge]
            is_ending = owner == own.active and graph.final_weights[graph.targets[edge]] > -np.inf
            extra = _ENDING_WEIGHT * is_ending
            new.guidance += extra * value
            new.forced += (1 + extra) * value
            new.active, new.node, new.edge = owner, graph.targets[edge], edge
            new.written = _hashed(own.written, graph.unknown_pieces[edge] or columns[size])
            new.depth = min(new.depth + 1, _DEPTHS - 1)
            banks[size] = new.count * _DEPTHS + new.depth
            size += 1

        if row + 1 == len(progress) or sentences[row + 1] != sentence:
            for index in range(first_candidate, size):
                scores[index] = totals[rows[index]] + values[index] + after[index].guidance
            for index in _survivors(
                scores[first_candidate:size],
                banks[first_candidate:size],
                after[first_candidate:size],
                wanted,
                free_places[sentence],
                best_finished[sentence],
            ):
                chosen[taken] = index = first_candidate + index
                taken += 1
                if columns[index] == EOS:
                    best_finished[sentence] = max(best_finished[sentence], scores[index])
            first_candidate = size
    chosen = chosen[:taken]
    return rows[chosen], columns[chosen], values[chosen], after[chosen]


@cached_njit(nogil=True)
def _survivors(
    scores: np.ndarray,
    banks: np.ndarray,
    progress: np.ndarray,
    wanted: int,
    free_places: int,
    best_finished: float,
) -> np.ndarray:
    """The top bank is an ordinary beam. The others take turns, best first, the higher first.

    Constraints differ in cost, so those who have begun different ones take separate turns.
    """
    order = np.argsort(-scores, kind="mergesort")
    order = order[np.argsort(-banks[order], kind="mergesort")]
    turns, kept = np.full(len(order), len(order)), np.empty_like(order)
    unforced = scores - progress["forced"]
    bar = unforced.max() - _UNFORCED_MARGIN if len(order) else 0.0
    spare, size, groups = min(_SPARE_PLACES + wanted, _MOST_SPARE_PLACES), 0, 0
    for place, index in enumerate(order):
        own, is_top = progress[index], banks[index] == wanted * _DEPTHS
        if place and banks[order[place - 1]] != banks[index]:
            groups = 0
        is_behind = scores[index] < best_finished - _MARGIN or (size and unforced[index] < bar)
        if scores[index] == -np.inf or not free_places or (is_behind and not is_top):
            continue
        rank, is_beaten = 0, False
        for other in kept[:size]:
            rival = progress[other]
            if banks[other] == banks[index] and (
                is_top or (rival.begun, rival.met) == (own.begun, own.met)
            ):
                rank += 1
                # A word that occurs twice may count as a constraint in either place.
                is_beaten |= (rival.written, rival.met, rival.edge) == (
                    own.written,
                    own.met,
                    own.edge,
                )
            if not (is_top or own.begun & ~rival.begun):
                is_beaten |= scores[index] < scores[other] - _MARGIN
        has_place = rank < (free_places if is_top else spare) and (rank or groups < _GROUPS)
        if has_place and not is_beaten:
            turns[place], kept[size] = NONE if is_top else rank, index
            size, groups = size + 1, groups + (rank == 0)
    places = np.argsort(turns, kind="mergesort")
    count = (turns == NONE).sum() + max((turns == 0).sum(), spare)
    return order[places[: min(count, size)]]


@cached_njit(nogil=True)
def _look(graph: Graph, first: int, met: int, attention: np.ndarray, shares: np.ndarray) -> float:
    """Fill in each constraint's share of attention. Returns the guidance for any other word."""
    guidance = 0.0
    for index in range(len(shares)):
        start, end = graph.first_positions[first + index], graph.end_positions[first + index]
        share = attention[start:end].sum()
        if met >> index & 1:
            guidance += _REPEATING_WEIGHT * _log_of_rest(share)
        else:
            if graph.has_articles[first + index] and start:
                # A model writes a noun while it attends to its article, but a preposition too.
                share += min(attention[start - 1], 2 * share)
            guidance += _IGNORING_WEIGHT * _log_of_rest((share - _STRAY) / (1 - _STRAY))
        shares[index] = share
    return guidance


@cached_njit(nogil=True)
def _log_of_rest(share: float) -> float:
    return np.log(min(max(1 - share, 0.05), 1))


@cached_njit(nogil=True)
def _hashed(before: int, piece: int) -> int:
    mixed = (before ^ piece) * _HASH_FACTOR
    return mixed ^ mixed >> 32
