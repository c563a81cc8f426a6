"""Additive attention over one batch of sources."""

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_plugins.models.products import Multiplier

_CACHED_ENTRIES = 2**18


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
            weights = self._gathered_energies(queries, sentences)
            weights = weights.add_(self.mask.index_select(0, sentences)).softmax(-1)
            rows = self.row_numbers.index_select(0, sentences)
            means = F.embedding_bag(rows, self.values, per_sample_weights=weights, mode="sum")
            return means, weights
        weights = (self._energies(self.doubled_keys + (queries + queries)) + self.mask).softmax(-1)
        if self.sources == 1:
            return self.average(weights), weights
        return self.average(weights.unsqueeze(1)).squeeze(1), weights

    def _energies(self, doubled_sums: Tensor) -> Tensor:
        return doubled_sums.sigmoid_() @ self.doubled_energy

    def _gathered_energies(self, queries: Tensor, sentences: Tensor) -> Tensor:
        """On a CPU, a few rows at a time, so that their sums stay in its cache."""
        keys = self.doubled_keys
        rows = max(1, _CACHED_ENTRIES // keys[0].numel()) if keys.is_cpu else len(queries)
        blocks = zip(queries.split(rows), sentences.split(rows), strict=True)
        sums = (keys.index_select(0, own).add_(block, alpha=2) for block, own in blocks)
        return torch.cat([self._energies(block) for block in sums])
