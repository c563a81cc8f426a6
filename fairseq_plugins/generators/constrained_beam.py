"""Choosing a step's extensions when translations must meet constraints; `banks` has the rules."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from fairseq_plugins.generators.banks import NONE, PROGRESS, Graph, fill_banks, open_edges
from fairseq_plugins.generators.constraints import TokenConstraint
from fairseq_plugins.generators.extensions import Scores, best_of_rows, penalise_unknown
from fairseq_plugins.models.vocabulary import UNK


class ConstrainedBeam:
    """`progress` has an entry for each extension that `choose` gave last."""

    def __init__(
        self,
        constraints: Sequence[Sequence[TokenConstraint]],
        lengths: np.ndarray,
        bonds: np.ndarray,
        shortlists: np.ndarray | None,
        width: int,
        unk_penalty: float,
    ) -> None:
        flat = [constraint for own in constraints for constraint in own]
        automata = [constraint.automaton for constraint in flat]
        nodes = np.cumsum([0, *(len(own.final_weights) for own in automata)])
        edges = np.cumsum([0, *(len(own.tokens) for own in automata)])
        first_edges = (own.first_edges[:-1] + at for own, at in zip(automata, edges, strict=False))
        self.pieces = [piece for own in automata for piece in own.pieces]
        unknown_pieces = np.zeros(edges[-1], np.int64)
        numbers: dict[str, int] = {}
        for edge in np.flatnonzero(np.concatenate([own.tokens for own in automata]) == UNK):
            unknown_pieces[edge] = numbers.setdefault(self.pieces[edge], -1 - len(numbers))
        self._graph = Graph(
            np.cumsum([0, *map(len, constraints)]),
            np.array([sum(c.automaton.longest for c in own) for own in constraints]),
            lengths,
            nodes[:-1],
            np.array([constraint.positions.start for constraint in flat]),
            np.array([constraint.positions.stop for constraint in flat]),
            np.array([constraint.follows for constraint in flat]),
            np.array([constraint.has_article for constraint in flat]),
            np.array([constraint.is_term for constraint in flat]),
            np.concatenate([*first_edges, edges[-1:]]),
            np.concatenate([own.final_weights for own in automata]),
            np.concatenate([own.targets + at for own, at in zip(automata, nodes, strict=False)]),
            np.concatenate([own.weights for own in automata]),
            unknown_pieces,
        )
        self._columns = np.concatenate(
            [
                _columns(constraint.automaton.tokens, shortlists, sentence)
                for sentence, own in enumerate(constraints)
                for constraint in own
            ]
        )
        self._bonds, self._shortlists = bonds, shortlists
        self._width, self._unk_penalty = width, unk_penalty
        self._best_finished = np.full(len(constraints), -np.inf)
        self.progress = np.zeros(len(constraints), PROGRESS)
        self.progress["active"] = NONE

    def choose(
        self,
        log_probs: Scores,
        attention: Tensor | None,
        totals: np.ndarray,
        sentences: np.ndarray,
        free_places: np.ndarray,
        live: np.ndarray,
        previous: np.ndarray,
        tokens_left: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `choose_extensions`. The rows are the `live` ones of the last choice."""
        graph, progress = self._graph, self.progress[live]
        may_start = ~self._bonds[1, previous]
        rows, edges, owners = open_edges(graph, progress, sentences, may_start)
        edge_log_probs = _to_numpy(log_probs[rows, self._columns[edges]])
        penalise_unknown(log_probs, self._unk_penalty)  # A term's own pieces are exempt.
        # A constraint ends with its word: `kolo` is not met by `kolotoč`.
        ending = np.flatnonzero(progress["active"] != NONE)
        joins = self._bonds[0]
        joins = joins if self._shortlists is None else joins[self._shortlists[sentences[ending]]]
        penalties = np.where(joins, np.float32(-np.inf), np.float32(0))
        if isinstance(log_probs, np.ndarray):
            log_probs[ending] += penalties
        else:
            log_probs[ending] += torch.from_numpy(penalties).to(log_probs)
        # One more than the beam holds, since the end symbol may be among them too early.
        best = best_of_rows(log_probs, self._width + 1)
        tokens = best[0]
        if self._shortlists is not None:
            tokens = self._shortlists[sentences[:, None], tokens]
        kinds = self._bonds[0, tokens] | ~may_start[:, None], self._bonds[2, tokens]
        weights = np.empty((0, 0), np.float32) if attention is None else _to_numpy(attention)
        rows, columns, values, self.progress = fill_banks(
            graph,
            progress,
            (totals, sentences, tokens_left, weights),
            (*best, *kinds),
            (rows, edges, owners, self._columns[edges], edge_log_probs),
            free_places,
            self._best_finished,
        )
        return rows, columns, values


def rank_adjustments(progress: Sequence[np.void]) -> list[float]:
    """What to add to the log-probabilities of a sentence's finished hypotheses to rank them.

    The cost that all of them pay is given back: spread over their tokens, it favours long ones.
    """
    refund = -max(own["forced"] for own in progress)
    return [own["guidance"] + refund for own in progress]


def _columns(tokens: np.ndarray, shortlists: np.ndarray | None, sentence: int) -> np.ndarray:
    return tokens if shortlists is None else (tokens[:, None] == shortlists[sentence]).argmax(1)


def _to_numpy(values: Scores) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.float().cpu().contiguous().numpy()
