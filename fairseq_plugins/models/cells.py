"""Recurrent cells. Each takes its input as two terms: the gates', and the candidate state's."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from fairseq_plugins.models.config import RecurrentConfig
from fairseq_plugins.models.products import Multiplier
from fairseq_plugins.models.projection import Projection, Terms, bind


def dense(cfg: RecurrentConfig, inputs: int, outputs: int, bias: bool = True) -> Projection:
    return Projection(inputs, [outputs], str(cfg.layer_norm), bias)


def gru_projection(cfg: RecurrentConfig, inputs: int, bias: bool, copies: int = 0) -> Projection:
    """Its gates are reset and update."""
    parts = (2 * cfg.hidden_dim, cfg.hidden_dim)
    return Projection(inputs, parts, str(cfg.layer_norm), bias, copies)


def gru_step(state: Tensor, recurrent: Terms, inputs: Terms | None = None) -> Tensor:
    """Nematus's GRU: the reset gate acts after the recurrent product, and the update gate keeps
    the old state. A transition has no `inputs`."""
    gates, candidate = recurrent
    reset, update = (gates if inputs is None else gates + inputs[0]).sigmoid().chunk(2, -1)
    candidate = reset * candidate if inputs is None else torch.addcmul(inputs[1], reset, candidate)
    return _mix(candidate.tanh_(), state, update)


class GroundHogCell(nn.Module):
    """The GRU whose reset gate acts before the recurrent product, and whose update gate takes the
    new state. It holds the recurrent matrices only."""

    def __init__(self, size: int, layer_norm: str, copies: int = 0):
        super().__init__()
        self.gates = Projection(size, [2 * size], layer_norm, False, copies)
        self.candidate = Projection(size, [size], layer_norm, False, copies)

    def bind(self, multiplier: Multiplier) -> Callable[[Terms, Tensor], Tensor]:
        gates, candidate = bind(multiplier, self.gates), bind(multiplier, self.candidate)

        def step(inputs: Terms, state: Tensor) -> Tensor:
            reset, update = (gates(state)[0] + inputs[0]).sigmoid_().chunk(2, -1)
            return _mix(state, (candidate(reset * state)[0] + inputs[1]).tanh_(), update)

        return step


def _mix(start: Tensor, end: Tensor, weight: Tensor) -> Tensor:
    if not start.dtype == end.dtype == weight.dtype:  # as under autocast
        start, end, weight = start.float(), end.float(), weight.float()
    return torch.lerp(start, end, weight)


def lstm_projection(
    inputs: int, size: int, layer_norm: str, bias: bool, copies: int = 0
) -> Projection:
    """Its gates are input, forget and output. With a bias, the cell starts out remembering."""
    projection = Projection(inputs, (3 * size, size), layer_norm, bias, copies)
    if projection.bias is not None:
        shift = projection.bias if projection.shift is None else projection.shift
        nn.init.ones_(shift[..., size : 2 * size])
    return projection


def lstm_step(memory: Tensor, terms: Terms, inputs: Terms | None = None) -> tuple[Tensor, Tensor]:
    """The next output and memory, from the sum of `terms` and `inputs`."""
    gates, candidate = terms if inputs is None else (terms[0] + inputs[0], terms[1] + inputs[1])
    write, keep, read = gates.sigmoid().chunk(3, -1)
    memory = torch.addcmul(keep * memory, write, candidate.tanh())
    return read * memory.tanh(), memory
