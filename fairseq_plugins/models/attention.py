"""Attention over one batch of sources."""

from collections.abc import Callable, Sequence
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_plugins.models.dropout import SequenceDropout
from fairseq_plugins.models.encoder import EncodedSource
from fairseq_plugins.models.products import Multiplier, batch_multiplier
from fairseq_plugins.models.projection import Projection, bind, joint_weight

_CACHED_ENTRIES = 2**18
_MAX_GRID_PLACES = 3  # for each row
_MAX_EXPONENT = 70  # Below it, a query's exponential overflows only where the sigmoid is 0 anyway.


def by_row(of_sources: Tensor, sentences: Tensor | None) -> Tensor:
    """Each row's entry; a single source's entry is left to broadcast."""
    return of_sources if sentences is None else of_sources.index_select(0, sentences)


def _source_product(matrices: Tensor, multiplier: Multiplier) -> Callable[[Tensor], Tensor]:
    """Multiply row `i` by the matrix of source `i`, or all rows by that of the only source."""
    multiply = multiplier(matrices.squeeze(0))
    return multiply if len(matrices) == 1 else lambda rows: multiply(rows.unsqueeze(1)).squeeze(1)


def _in_blocks(
    compare: Callable[[Tensor, Tensor], Tensor], keys: Tensor, queries: Tensor, sentences: Tensor
) -> Tensor:
    """Compare each query with a copy of its source's keys, which may be overwritten.

    On a CPU, a few rows at a time, so that their keys stay in its cache.
    """
    rows = max(1, _CACHED_ENTRIES // keys[0].numel()) if keys.is_cpu else len(queries)
    blocks = zip(queries.unsqueeze(1).split(rows), sentences.split(rows), strict=True)
    return torch.cat([compare(by_row(keys, own), block) for block, own in blocks])


class Attention:
    """A softmax over each source's positions, and the mean of its values under those weights."""

    def __init__(self, keys: Tensor, values: Tensor, padding: Tensor, multiplier: Multiplier):
        """`keys` and `values` are [sources, positions, size]; `padding` lacks the last axis."""
        self.sources = len(padding)
        self.keys, self.values = keys, values.flatten(0, 1)
        self.mask = torch.zeros_like(padding, dtype=keys.dtype).masked_fill_(padding, -torch.inf)
        self.average = _source_product(values, multiplier)
        self.row_numbers = torch.arange(padding.numel(), device=keys.device).view_as(padding)

    def __call__(
        self, queries: Tensor, sentences: Tensor | None, offsets: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Return the means [rows, size] and the weights [rows, positions].

        Query `i` reads the source `sentences[i]`, so all the hypotheses of a sentence share its
        keys and values. Without `sentences`, it reads source `i`, or the only one. `offsets` are
        added to the energies.
        """
        if sentences is None:
            energies = self._energies(queries)
        else:
            energies = self._gathered_energies(queries, sentences)
        if offsets is not None:
            energies = energies + offsets
        weights = (energies + by_row(self.mask, sentences)).softmax(-1)
        return self._means(weights, sentences), weights

    def _energies(self, queries: Tensor) -> Tensor:
        raise NotImplementedError

    def _gathered_energies(self, queries: Tensor, sentences: Tensor) -> Tensor:
        raise NotImplementedError

    def _means(self, weights: Tensor, sentences: Tensor | None) -> Tensor:
        if sentences is None:
            return self.average(weights)
        rows = by_row(self.row_numbers, sentences)
        return F.embedding_bag(rows, self.values, per_sample_weights=weights, mode="sum")


class DotAttention(Attention):
    """Energies are `query · key_j`."""

    def __init__(self, keys: Tensor, values: Tensor, padding: Tensor, multiplier: Multiplier):
        super().__init__(keys, values, padding, multiplier)
        self.compare = _source_product(keys.mT, multiplier)

    def _energies(self, queries: Tensor) -> Tensor:
        return self.compare(queries)

    def _gathered_energies(self, queries: Tensor, sentences: Tensor) -> Tensor:
        """Where the rows nearly fill a grid of [sources, beam], no keys need to be copied."""
        ranks = torch.arange(len(sentences), device=sentences.device)
        ranks -= torch.searchsorted(sentences, sentences)
        width = int(ranks.max()) + 1
        if self.sources * width > _MAX_GRID_PLACES * len(queries) or (sentences.diff() < 0).any():
            return _in_blocks(lambda k, q: k.mul_(q).sum(-1), self.keys, queries, sentences)
        places = sentences * width + ranks
        grid = queries.new_zeros(self.sources * width, queries.size(1))
        grid = grid.index_copy_(0, places, queries).unflatten(0, (self.sources, width))
        return (grid @ self.keys.mT).flatten(0, 1).index_select(0, places)


class AdditiveAttention(Attention):
    """Energies are `v · tanh(query + key_j)`.

    Since `tanh(x) = 2σ(2x) − 1` and softmax ignores the constant, the cheaper sigmoid is used.
    """

    def __init__(
        self, keys: Tensor, values: Tensor, padding: Tensor, energy: Tensor, multiplier: Multiplier
    ):
        super().__init__(2 * keys, values, padding, multiplier)
        self.doubled_energy = 2 * energy

    def _energies(self, queries: Tensor) -> Tensor:
        return self._by_sigmoid(self.keys, (queries + queries).unsqueeze(1))

    def _gathered_energies(self, queries: Tensor, sentences: Tensor) -> Tensor:
        doubled, exponentials = queries + queries, self._key_exponentials
        if exponentials is None:
            return _in_blocks(self._by_sigmoid, self.keys, doubled, sentences)
        return _in_blocks(self._by_exponentials, exponentials, doubled.neg_().exp_(), sentences)

    @cached_property
    def _key_exponentials(self) -> Tensor | None:
        usable = self.keys.dtype == torch.float32 and self.keys.abs().max() < _MAX_EXPONENT
        return self.keys.neg().exp_() if usable else None

    def _by_sigmoid(self, keys: Tensor, queries: Tensor) -> Tensor:
        return (keys + queries).sigmoid_() @ self.doubled_energy

    def _by_exponentials(self, keys: Tensor, queries: Tensor) -> Tensor:
        """`σ(k + q) = 1 / (1 + exp(−k) exp(−q))` needs no exponential for each pair."""
        return torch.addcmul(keys.new_ones(()), keys, queries).reciprocal_() @ self.doubled_energy


def energy_vector(size: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(1, size))[0].clone())


def bind_additive_attention(
    multiplier: Multiplier,
    key: Projection,
    energy: Tensor,
    readers: Sequence[Projection],
    dropout: SequenceDropout,
) -> Callable[[EncodedSource], AdditiveAttention]:
    """Attention whose means are the context's products with the matrices of its `readers`.

    A context is a mean of states, so its products are means of the states' products.
    """
    project_keys, project_values = bind(multiplier, key), multiplier(joint_weight(*readers))

    def attend_to(source: EncodedSource) -> AdditiveAttention:
        states, padding = source
        (keys,) = project_keys(dropout(states).flatten(0, 1))
        values = project_values(dropout(states).flatten(0, 1))
        keys, values = keys.unflatten(0, padding.shape), values.unflatten(0, padding.shape)
        return AdditiveAttention(keys, values, padding, energy, batch_multiplier(dropout.training))

    return attend_to
