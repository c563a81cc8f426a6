"""The class-factored softmax: p(word) = p(its class) p(word | its class)."""

import warnings
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta", module=__name__)


class ClassSoftmax(nn.Module):
    """Each class is a run of consecutive tokens, starting from the token `first`."""

    def __init__(self, features: int, class_sizes: Sequence[int], first: int):
        super().__init__()
        sizes = torch.tensor(class_sizes)
        self.sizes = nn.Buffer(sizes, persistent=False)
        self.starts = nn.Buffer(first + sizes.cumsum(0) - sizes, persistent=False)
        self.classifier = nn.Linear(features, len(sizes))
        self.word_bias = nn.Parameter(torch.zeros(first + sum(class_sizes)))

    def forward(self, features: Tensor, word_vectors: Tensor, tokens: Tensor) -> Tensor:
        """The log-probability of each row's token. No other class's words are looked at."""
        classes = torch.searchsorted(self.starts, tokens, right=True) - 1
        class_part = -F.cross_entropy(self.classifier(features).float(), classes, reduction="none")

        # One flat list of candidates: each row with every word of its token's class.
        sizes = self.sizes[classes]
        rows, bounds = torch.repeat_interleave(sizes), F.pad(sizes.cumsum(0), (1, 0))
        shift = self.starts[classes] - bounds[:-1]
        words = torch.arange(len(rows), device=rows.device) + shift[rows]
        logits = _PairProducts.apply(features.float(), word_vectors.float(), rows, words, bounds)
        logits = logits + self.word_bias.index_select(0, words)
        peaks = torch.segment_reduce(logits.detach(), "max", offsets=bounds)
        logits = logits - peaks[rows]
        totals = torch.zeros_like(peaks).index_add(0, rows, logits.exp())
        return class_part + logits[tokens - shift] - totals.log()


class _PairProducts(torch.autograd.Function):
    """`(features[rows] * vectors[words]).sum(1)`, without copying a vector for each pair.

    The pairs of row r are those from `bounds[r]` to `bounds[r + 1]`.
    """

    @staticmethod
    def forward(
        ctx: Any, features: Tensor, vectors: Tensor, rows: Tensor, words: Tensor, bounds: Tensor
    ) -> Tensor:
        ctx.save_for_backward(features, vectors, rows, words, bounds)
        shape, zeros = (len(features), len(vectors)), features.new_zeros(len(words))
        pattern = torch.sparse_csr_tensor(bounds, words, zeros, shape, check_invariants=False)
        return torch.sparse.sampled_addmm(pattern, features, vectors.T).values()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        features, vectors, rows, words, bounds = ctx.saved_tensors
        by_word = words.argsort(stable=True)
        counts = words.bincount(minlength=len(vectors))
        return (
            _weighted_sums(vectors, words, gradient, bounds[:-1]),
            _weighted_sums(features, rows[by_word], gradient[by_word], counts.cumsum(0) - counts),
            None,
            None,
            None,
        )


def _weighted_sums(table: Tensor, members: Tensor, weights: Tensor, starts: Tensor) -> Tensor:
    return F.embedding_bag(members, table.detach(), starts, mode="sum", per_sample_weights=weights)
