"""The GRU cell of Nematus, whose reset gate acts after the recurrent product."""

import torch
from torch import Tensor

from fairseq_plugins.models.config import ConditionalGRUConfig
from fairseq_plugins.models.projection import Projection, Terms


def gru_projection(
    cfg: ConditionalGRUConfig, inputs: int, bias: bool, copies: int = 0
) -> Projection:
    """Gives two terms: one for the reset and update gates, and one for the candidate state."""
    parts = (2 * cfg.hidden_dim, cfg.hidden_dim)
    return Projection(inputs, parts, str(cfg.layer_norm), bias, copies)


def gru_step(state: Tensor, recurrent: Terms, inputs: Terms | None = None) -> Tensor:
    """The next state, from the terms of the old one and, unless it is a transition, an input."""
    gates, candidate = recurrent
    reset, update = (gates if inputs is None else gates + inputs[0]).sigmoid().chunk(2, -1)
    candidate = reset * candidate if inputs is None else torch.addcmul(inputs[1], reset, candidate)
    if not candidate.dtype == update.dtype == state.dtype:  # as under autocast
        candidate, update = candidate.type_as(state), update.type_as(state)
    return torch.lerp(candidate.tanh_(), state, update)
