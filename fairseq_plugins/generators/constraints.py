"""What a translation must contain, as automata over the target's tokens."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fairseq_plugins.models.codec import Side
from fairseq_plugins.models.vocabulary import UNK
from fairseq_plugins.text.documents.segments import Phrase, Spellings

MAX_CONSTRAINTS = 60  # in a sentence, so that a bit for each fits a word
_CACHED_AUTOMATA = 10_000
_STOPS = ".!?…"


class Automaton(NamedTuple):
    """Accepts every spelling of a constraint. Node 0 is its start.

    The weights along a path, with that of its last node, add up to the spelling's log-prior.
    """

    first_edges: np.ndarray  # [nodes + 1]
    final_weights: np.ndarray  # [nodes]; -inf where no spelling ends
    tokens: np.ndarray  # [edges], like the rest
    targets: np.ndarray
    weights: np.ndarray
    pieces: list[str]  # also of the edges whose token is unknown
    longest: int  # tokens in a spelling


class TokenConstraint(NamedTuple):
    automaton: Automaton
    positions: range  # the source's pieces that it translates
    follows: bool = False  # whether it must come after the constraint before it
    has_article: bool = False  # just before those pieces, which the target has no word for
    is_term: bool = False  # Then the model may have a word of its own for it.


class _Edge(NamedTuple):
    piece: str
    weight: float
    edges: Sequence[_Edge]  # of the node that it leads to, like the next
    final_weight: float


class Speller:
    """Turns phrases into automata, in the order in which a model writes."""

    def __init__(self, target: Side, right_to_left: bool = False) -> None:
        self._target, self._step = target, -1 if right_to_left else 1
        self.automaton = lru_cache(_CACHED_AUTOMATA)(self._automaton)

    @cached_property
    def bonds(self) -> np.ndarray:
        """[3, vocabulary]: which tokens join the word written before them, which join the one
        after, and after which a sentence is over."""
        pipeline, symbols = self._target.pipeline, self._target.dictionary.symbols
        tests: Sequence = (pipeline.continues_token, pipeline.segmenter.leaves_token_open)
        stops = {pipeline.as_piece(own) for own in _STOPS if self._step > 0}
        tests = (*tests[:: self._step], stops.__contains__)
        bonds = np.array([list(map(test, symbols)) for test in tests])
        bonds[:, : UNK + 1] = False
        return bonds

    def _automaton(self, phrases: tuple[Phrase, ...]) -> Automaton:
        start: list[_Edge] = []
        for phrase in phrases:
            following: Sequence[_Edge] = ()
            for word in phrase.words[:: -self._step]:
                following = _trie(sorted(self._writable(word)), 0, 0.0, following)
            start += following
        nodes: list[tuple[Sequence[_Edge], float]] = [(start, -np.inf)]
        numbers: dict[int, int] = {}
        edges: list[_Edge] = []
        first_edges = [0]
        for own, _ in nodes:  # It grows meanwhile.
            for edge in own:
                if numbers.setdefault(id(edge.edges), len(nodes)) == len(nodes):
                    nodes.append((edge.edges, edge.final_weight))
            edges += own
            first_edges.append(len(edges))
        return Automaton(
            np.array(first_edges),
            np.array([final for _, final in nodes]),
            np.array(self._target.tokens([edge.piece for edge in edges])[:-1]),
            np.array([numbers[id(edge.edges)] for edge in edges]),
            np.array([edge.weight for edge in edges]),
            [edge.piece for edge in edges],
            max(sum(max(map(len, word)) for word in phrase.words) for phrase in phrases),
        )

    def _writable(self, word: Spellings) -> Iterable[tuple[tuple[str, ...], float]]:
        """A model cannot choose among forms that it does not know, so it gets the first of them."""
        indices = self._target.dictionary.indices
        known = [pieces for pieces in word if all(piece in indices for piece in pieces)]
        if not known:
            by_tokens = {tuple(self._target.tokens(own)): own for own in reversed(list(word))}
            known = list(by_tokens.values())
        return ((pieces[:: self._step], word[pieces]) for pieces in known)


def _trie(
    spellings: Sequence[tuple[tuple[str, ...], float]],
    depth: int,
    paid: float,
    following: Sequence[_Edge],
) -> list[_Edge]:
    """Each edge carries as much of the priors as it can, so that pruning knows of them early."""
    edges = []
    for piece, group in groupby(spellings, lambda spelling: spelling[0][depth]):
        own = list(group)
        best = max(prior for _, prior in own)
        ending = own.pop(0)[1] - best if len(own[0][0]) == depth + 1 else -np.inf
        onward = _trie(own, depth + 1, best, following)
        if following and ending > -np.inf:
            onward += [edge._replace(weight=edge.weight + ending) for edge in following]
        edges.append(_Edge(piece, best - paid, onward, -np.inf if following else ending))
    return edges
