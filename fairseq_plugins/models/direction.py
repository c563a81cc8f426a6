"""Which way a model writes. The mark lies among its weights, so it goes wherever they go."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import nn

from fairseq_plugins.models.vocabulary import EOS, PAD
from fairseq_plugins.text.errors import InputError

_MARK = "right_to_left"


def is_right_to_left(model: nn.Module) -> bool:
    return hasattr(model, _MARK)


def set_direction(model: nn.Module, right_to_left: bool = False) -> None:
    """Without `right_to_left`, the model takes the direction of the weights that it loads."""
    if right_to_left:
        model.register_buffer(_MARK, torch.tensor(1))
    model.register_load_state_dict_pre_hook(_follow_weights)


def _follow_weights(model: nn.Module, weights: Mapping[str, Any], prefix: str, *_: Any) -> None:
    if prefix + _MARK in weights:
        model.register_buffer(_MARK, next(model.buffers()).new_ones(()))
    elif is_right_to_left(model):
        raise InputError("the checkpoint writes from left to right, so leave out --right-to-left")


def with_reversed_targets(sample: dict[str, Any]) -> dict[str, Any]:
    """A training batch whose targets run backwards. The end symbol and padding stay last."""
    targets = sample["target"]
    positions = torch.arange(targets.size(1), device=targets.device)
    last = (targets != PAD).sum(1, keepdim=True) - 2
    targets = targets.gather(1, torch.where(positions <= last, last - positions, positions))
    previous = targets.roll(1, 1).masked_fill_(targets == PAD, PAD)
    previous[:, 0] = EOS
    net_input = sample["net_input"] | {"prev_output_tokens": previous}
    return sample | {"target": targets, "net_input": net_input}
