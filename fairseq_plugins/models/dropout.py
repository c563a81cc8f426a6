"""Dropout of single units, of whole tokens, and with one mask for a whole sentence."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn


def dropout_mask(shape: Sequence[int], probability: float, like: Tensor) -> Tensor:
    """Zeros with that probability, and elsewhere the factor that keeps the mean at 1."""
    size = math.prod(shape)
    # Four 16-bit samples from each draw: on a CPU the generator is most of dropout's cost.
    draws = torch.empty(-(-size // 4), dtype=torch.int64, device=like.device)
    samples = draws.random_(-(2**63), None).view(torch.int16)[:size].view(*shape)
    kept = samples >= int(probability * 2**16) - 2**15
    return kept.to(like.dtype).div_(1 - probability)


class SequenceDropout(nn.Module):
    """Drops from [sentences, positions, units]; all three kinds are applied as one mask."""

    def __init__(self, units: float = 0.0, variational: float = 0.0, tokens: float = 0.0):
        super().__init__()
        self.units, self.variational, self.tokens = units, variational, tokens

    def forward(self, sequences: Tensor) -> Tensor:
        if not self.training:
            return sequences
        sentences, positions, units = sequences.shape
        kinds = (
            ((sentences, positions, 1), self.tokens),
            ((sentences, 1, units), self.variational),
            ((sentences, positions, units), self.units),
        )
        masks = [dropout_mask(shape, p, sequences) for shape, p in kinds if p]
        return sequences * math.prod(masks[1:], start=masks[0]) if masks else sequences
