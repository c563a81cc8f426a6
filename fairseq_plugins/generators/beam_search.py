"""Batched beam search. No sentence's result depends on its neighbours.

As in Nematus and Marian, a finished hypothesis keeps its place in the beam, so the beam narrows
until it is empty. Only live hypotheses are rows of the model's state.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fairseq_plugins.generators.banks import NONE
from fairseq_plugins.generators.constrained_beam import ConstrainedBeam, rank_adjustments
from fairseq_plugins.generators.constraints import TokenConstraint
from fairseq_plugins.generators.extensions import Scores, choose_extensions, penalise_unknown
from fairseq_plugins.generators.steppers import Ensemble, Source
from fairseq_plugins.models.vocabulary import EOS, UNK
from fairseq_plugins.text.errors import InputError

MAX_BEAM = 1000
MAX_LENGTH_PENALTY, MAX_LENGTH_RATIO, MAX_MIN_LENGTH = 10, 100, 10_000


@dataclass(frozen=True)
class SearchConfig:
    """Lengths count tokens without the end symbol."""

    beam: int = 5
    nbest: int = 1  # widens the beam if it is larger
    length_penalty: float = 1.0  # hypotheses rank by log-probability / (length + 1) ** this
    min_length: int = 1
    max_length_ratio: float = 3.0  # the limit is this times the source length, plus the next
    max_length_extra: int = 10
    unk_penalty: float = 0.0
    attention: bool = False

    def __post_init__(self) -> None:
        if not (1 <= self.beam <= MAX_BEAM and 1 <= self.nbest <= MAX_BEAM):
            raise InputError(f"beam and n-best size must be between 1 and {MAX_BEAM}")
        if min(self.min_length, self.max_length_ratio, self.max_length_extra) < 0:
            raise InputError("length limits must not be negative")
        if not abs(self.length_penalty) <= MAX_LENGTH_PENALTY:
            raise InputError(f"the length penalty must be within ±{MAX_LENGTH_PENALTY}")
        if not (self.max_length_ratio <= MAX_LENGTH_RATIO and self.min_length <= MAX_MIN_LENGTH):
            raise InputError(
                f"the length ratio can be at most {MAX_LENGTH_RATIO}, "
                f"and the minimum length {MAX_MIN_LENGTH:,}"
            )

    @property
    def width(self) -> int:
        return max(self.beam, self.nbest)

    def normalise(self, log_probability: float, tokens: int) -> float:
        return log_probability / tokens**self.length_penalty


def turned[Item](sequence: Sequence[Item]) -> list[Item]:
    """Backwards, with the end symbol's place still last."""
    return [*sequence[-2::-1], sequence[-1]]


class Path(NamedTuple):
    """A translation in tokens, the last of which is the end symbol."""

    tokens: list[int]
    log_probs: list[float]
    attention: Tensor | None  # [tokens, source tokens]; unless asked for, only with an UNK
    guidance: float = 0.0  # what constraints add to the log-probability when paths are ranked
    met: int = 0  # a bit for each constraint that it meets
    required: Mapping[int, str] = MappingProxyType({})  # by position, their unknown pieces

    def turned(self) -> Path:
        order = turned(range(len(self.tokens)))
        attention = None if self.attention is None else self.attention[order]
        required = {order[position]: piece for position, piece in self.required.items()}
        tokens, log_probs = turned(self.tokens), turned(self.log_probs)
        return Path(tokens, log_probs, attention, self.guidance, self.met, required)

    def alignment(self) -> list[tuple[int, int]]:
        """Each target position after the source position that it attends to most.

        The end symbols take no part.
        """
        if self.attention is None or self.attention.size(1) == 1:
            return []
        sources = self.attention[:-1, :-1].argmax(1).tolist()
        return [(source, target) for target, source in enumerate(sources)]


class _Choices(NamedTuple):
    """The extensions that one step chose."""

    parents: np.ndarray  # each one's index among the choices of the step before
    tokens: np.ndarray
    log_probs: np.ndarray
    rows: np.ndarray  # each one's row of the step's attention
    attention: Tensor | None
    progress: np.ndarray | None  # with the constraints


class _End(NamedTuple):
    """A finished hypothesis."""

    total: float
    position: int
    choice: int
    guidance: float = 0.0
    met: int = 0


class Demands(NamedTuple):
    """What is asked of each sentence's translations, beside the configuration."""

    constraints: Sequence[Sequence[TokenConstraint]]
    attention: Sequence[bool]  # whether its paths need their attention
    bonds: np.ndarray | None  # see `Speller`; None without constraints

    def of(self, sentences: Sequence[int]) -> Demands:
        constraints = [self.constraints[index] for index in sentences]
        return Demands(constraints, [self.attention[index] for index in sentences], self.bonds)


@torch.inference_mode()
def beam_search(
    ensemble: Ensemble,
    sources: Sequence[Source],
    config: SearchConfig,
    demands: Demands | None = None,
) -> list[list[Path]]:
    """The best paths of each sentence, best first, in the order in which they were written."""
    constraints, traced, bonds = demands or ([()] * len(sources), [False] * len(sources), None)
    lengths = np.array([len(source[0].tokens) - 1 for source in sources])
    limits = (config.max_length_ratio * lengths).astype(int) + config.max_length_extra
    limits += [sum(constraint.automaton.longest for constraint in own) for own in constraints]
    limits = np.minimum(np.maximum(limits, config.min_length), ensemble.max_target_length - 1)
    limits[lengths == 0] = 0
    first_limit, free_places = int(limits.min()), np.full(len(lengths), config.width)
    finished: list[list[_End]] = [[] for _ in lengths]
    history: list[_Choices] = []

    shortlists = constrained = None
    if ensemble.shortlist:
        required = [[token for c in own for token in c.automaton.tokens] for own in constraints]
        shortlists = ensemble.shortlist.of([own[0] for own in sources], required)
    if bonds is not None and any(constraints):
        constrained = ConstrainedBeam(
            constraints, lengths, bonds, shortlists, config.width, config.unk_penalty
        )
    state = ensemble.start(sources, shortlists)
    sentences = live = np.arange(len(lengths))
    totals, previous = np.zeros(len(lengths)), np.full(len(lengths), EOS)
    with ensemble.stepping(len(sources) * config.width):
        for position in count():
            log_probs, attention, state = ensemble.step(ensemble.tensor(previous), state)
            scores = log_probs.numpy() if log_probs.is_cpu else log_probs
            # Tokens are only ruled out, so that scores stay the model's own.
            scores[:, :EOS] = -math.inf
            room = limits[sentences] - position
            if not config.min_length <= position < first_limit:
                _restrict_length(scores, room <= 0, too_short=position < config.min_length)
            beams = (totals, sentences, free_places)
            if constrained:
                chosen = constrained.choose(scores, attention, *beams, live, previous, room)
            else:
                penalise_unknown(scores, config.unk_penalty)
                chosen = choose_extensions(scores, *beams)
            rows, tokens, token_log_probs = chosen
            sentences, totals = sentences[rows], totals[rows] + token_log_probs
            if shortlists is not None:
                tokens = shortlists[sentences, tokens]
            progress = constrained.progress if constrained else None
            history.append(_Choices(live[rows], tokens, token_log_probs, rows, attention, progress))

            for choice in (tokens == EOS).nonzero()[0]:
                finished[sentences[choice]].append(_End(totals[choice], position, choice))
                free_places[sentences[choice]] -= 1
            (live,) = (tokens != EOS).nonzero()
            if not len(live):
                break
            sentences, totals, previous = sentences[live], totals[live], tokens[live]
            state = ensemble.select(state, ensemble.tensor(rows[live]))

    if not all(finished):
        raise InputError("the model gives no finite scores; its training may have diverged")
    pieces = constrained.pieces if constrained else []
    return [
        [
            _trace(history, end, length + 1, config.attention or wants_attention, pieces)
            for end in _ranked(ends, history, config)[: config.nbest]
        ]
        for ends, length, wants_attention in zip(finished, lengths, traced, strict=True)
    ]


def _ranked(ends: list[_End], history: list[_Choices], config: SearchConfig) -> list[_End]:
    steps = ((history[end.position].progress, end.choice) for end in ends)
    if progress := [own[choice] for own, choice in steps if own is not None]:
        # One that the limit has cut off short of a constraint counts only for want of a better.
        most = max(own["count"] for own in progress)
        ends = [end for end, own in zip(ends, progress, strict=True) if own["count"] == most]
        progress = [own for own in progress if own["count"] == most]
        guided = zip(ends, rank_adjustments(progress), progress, strict=True)
        ends = [_End(*end[:3], float(guidance), int(own["met"])) for end, guidance, own in guided]
    return sorted(ends, key=lambda e: -config.normalise(e.total + e.guidance, e.position + 1))


def _restrict_length(log_probs: Scores, at_limit: np.ndarray, too_short: bool) -> None:
    if too_short:
        log_probs[np.flatnonzero(~at_limit), EOS] = -math.inf
    if at_limit.any():
        log_probs[np.flatnonzero(at_limit), EOS + 1 :] = -math.inf


def _trace(
    history: list[_Choices], end: _End, source_tokens: int, attention: bool, pieces: list[str]
) -> Path:
    tokens, log_probs, rows, required = [], [], [], {}
    steps_back, choice = history[end.position :: -1], end.choice
    for choices in steps_back:
        tokens.append(int(choices.tokens[choice]))
        log_probs.append(float(choices.log_probs[choice]))
        rows.append(choices.rows[choice])
        edge = NONE if choices.progress is None else choices.progress[choice]["edge"]
        if tokens[-1] == UNK and edge != NONE:
            required[len(steps_back) - len(tokens)] = pieces[edge]
        choice = choices.parents[choice]
    weights = []
    if attention or UNK in tokens:
        steps = zip(steps_back, rows, strict=True)
        weights = [s.attention[row, :source_tokens] for s, row in steps if s.attention is not None]
    stacked = torch.stack(weights[::-1]).float().cpu() if weights else None
    return Path(tokens[::-1], log_probs[::-1], stacked, end.guidance, end.met, required)
