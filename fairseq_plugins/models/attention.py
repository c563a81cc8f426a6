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
        """`keys` and `values` have a row for each entry of `padding`, [sources, positions]."""
        self.sources = len(padding)
        self.doubled_keys = 2 * keys.unflatten(0, padding.shape)
        self.doubled_energy = 2 * energy
        self.mask = torch.zeros_like(padding, dtype=keys.dtype).masked_fill_(padding, -torch.inf)
        self.values = values
        self.average = multiplier(values.unflatten(0, padding.shape).squeeze(0))
        self.row_numbers = torch.arange(padding.numel(), device=keys.device).view_as(padding)

    def __call__(self, queries: Tensor, sentences: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return the means [rows, size] and the weights [rows, positions].

        Query `i` reads the source `sentences[i]`, so all the hypotheses of a sentence share its
        keys and values. Without `sentences`, it reads source `i`, or the only one.
        """
        queries = queries.unsqueeze(1)
        if sentences is not None:
            sums = self.doubled_keys.index_select(0, sentences).add_(queries, alpha=2)
            weights = self._weights(sums, self.mask.index_select(0, sentences))
            rows = self.row_numbers.index_select(0, sentences)
            means = F.embedding_bag(rows, self.values, per_sample_weights=weights, mode="sum")
            return means, weights
        weights = self._weights(self.doubled_keys + (queries + queries), self.mask)
        if self.sources == 1:
            return self.average(weights), weights
        return self.average(weights.unsqueeze(1)).squeeze(1), weights

    def _weights(self, doubled_sums: Tensor, mask: Tensor) -> Tensor:
        return (doubled_sums.sigmoid_() @ self.doubled_energy + mask).softmax(-1)
