"""Embeddings, and tables of what is computed from an embedding alone."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Protocol

import torch
import torch.nn.functional as F
from fairseq.data import Dictionary
from torch import Tensor, nn
from torch.nn.utils import parametrize

from fairseq_plugins.models.projection import TermFunction, Terms

MAX_TABLE_ENTRIES = 2**25  # 128 MB; past that, a table costs more to build than it saves
_SUFFIX_LENGTH = 3
_TAG_SEPARATOR = re.compile(r"[|+;]")

PartsOf = Callable[[str], list[str]]


class EmbeddingConfig(Protocol):
    embed_dim: int
    affix_length: int


def make_embedding(
    dictionary: Dictionary, cfg: EmbeddingConfig, size: int | None = None
) -> nn.Embedding:
    affixes = partial(_affixes, length=cfg.affix_length) if cfg.affix_length else None
    return _embedding(dictionary, size or cfg.embed_dim, affixes)


def make_tag_embedding(tags: Dictionary, cfg: EmbeddingConfig) -> nn.Embedding:
    """Where words share vectors by their affixes, tags share them by their features."""
    return _embedding(tags, cfg.embed_dim, _TAG_SEPARATOR.split if cfg.affix_length else None)


def _embedding(dictionary: Dictionary, size: int, parts_of: PartsOf | None) -> nn.Embedding:
    weight = torch.randn(len(dictionary), size) * size**-0.5
    embedding = nn.Embedding.from_pretrained(weight, freeze=False)
    if parts_of:
        affixes = AffixVectors(dictionary, parts_of, size)
        parametrize.register_parametrization(embedding, "weight", affixes)
    return embedding


def zipf_bias(classes: int) -> nn.Parameter:
    """Vocabularies are roughly in order of frequency, so Zipf's law is a good first guess."""
    return nn.Parameter(-torch.arange(10, 10 + classes).log())


class AffixVectors(nn.Module):
    """Adds to each embedding the vectors of its symbol's parts, such as its first and last letters.

    Inflected forms of a word then learn from each other, and so do words with the same ending.
    The sum is an ordinary embedding matrix, so search and exported models pay nothing for it.
    """

    def __init__(self, dictionary: Dictionary, parts_of: PartsOf, size: int):
        super().__init__()
        affixes = [
            parts_of(symbol.lower()) if token >= dictionary.nspecial else []
            for token, symbol in enumerate(dictionary.symbols)
        ]
        counts = Counter(chain.from_iterable(affixes))
        numbers = {affix: n for n, affix in enumerate(a for a in counts if counts[a] > 1)}
        bags = [[numbers[affix] for affix in own if affix in numbers] for own in affixes]
        sizes = torch.tensor([len(bag) for bag in bags])
        self.members = nn.Buffer(torch.tensor(list(chain(*bags)), dtype=torch.long))
        self.offsets = nn.Buffer(sizes.cumsum(0) - sizes)
        self.scales = nn.Buffer(sizes.clamp(min=1).rsqrt()[:, None])
        self.vectors = nn.Parameter(torch.zeros(max(len(numbers), 1), size))

    def forward(self, own: Tensor) -> Tensor:
        sums = F.embedding_bag(self.members, self.vectors, self.offsets, mode="sum")
        return torch.addcmul(own, sums, self.scales)


def _affixes(symbol: str, length: int) -> list[str]:
    """Marked by the side on which the rest of the symbol follows."""
    prefixes = [f"{symbol[:n]} " for n in range(3, min(length, len(symbol)) + 1)]
    return prefixes + [f" {symbol[-n:]}" for n in range(1, min(_SUFFIX_LENGTH, len(symbol)) + 1)]


def tabulated(terms_of: TermFunction, symbols: int, device: torch.device) -> TermFunction:
    """Replace a function of tokens by a look-up, which holds while the weights stay the same.

    For tokens of any shape, each of its terms has the shape [..., *tokens.shape, size].
    """
    vocabulary = torch.arange(symbols, device=device)
    probe = terms_of(vocabulary[:1])
    if len(vocabulary) * sum(term.numel() for term in probe) > MAX_TABLE_ENTRIES:
        return terms_of
    sizes = [term.size(-1) for term in probe]
    table = torch.cat(list(terms_of(vocabulary)), dim=-1)

    def look_up(tokens: Tensor) -> Terms:
        rows = torch.embedding(table, tokens) if table.dim() == 2 else table[..., tokens, :]
        return rows.split_with_sizes(sizes, -1)

    return look_up
