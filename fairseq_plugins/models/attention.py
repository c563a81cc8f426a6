"""Additive attention over one batch of sources."""

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_plugins.models.products import Multiplier


class AdditiveAttention:
    """`softmax_j(v · tanh(query + key_j))`, and the mean of the values under those weights.

    Since `tanh(x) = 2σ(2x) − 1` and softmax ignores the constant, the cheaper sigmoid is used.
    """

    def __init__(
        self, keys: Tensor, values: Tensor, padding: Tensor, energy: Tensor, multiplier: Multiplier
    ):
        self.doubled_keys = 2 * keys  # [sentences, positions, size]
        self.doubled_energy = 2 * energy
        self.mask = torch.zeros_like(padding, dtype=keys.dtype).masked_fill_(padding, -torch.inf)
        self.average = multiplier(values)
        self.value_rows = values.flatten(0, 1)
        self.row_numbers = torch.arange(padding.numel(), device=keys.device).view_as(padding)

    def __call__(self, queries: Tensor, sentences: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return the means [rows, size] and the weights [rows, positions].

        Query `i` reads the source `sentences[i]`, or source `i` if that is None. So all the
        hypotheses of a sentence share its keys and values.
        """
        doubled = 2 * queries.unsqueeze(1)
        if sentences is None:
            weights = self._weights(self.doubled_keys + doubled, self.mask)
            return self.average(weights.unsqueeze(1)).squeeze(1), weights
        sums = self.doubled_keys.index_select(0, sentences).add_(doubled)
        weights = self._weights(sums, self.mask.index_select(0, sentences))
        rows = self.row_numbers.index_select(0, sentences)
        means = F.embedding_bag(rows, self.value_rows, per_sample_weights=weights, mode="sum")
        return means, weights

    def _weights(self, doubled_sums: Tensor, mask: Tensor) -> Tensor:
        return (doubled_sums.sigmoid_() @ self.doubled_energy + mask).softmax(-1)
