import pytest
import torch

from fairseq_plugins.models import attention
from fairseq_plugins.models.products import plain_product


@pytest.mark.parametrize(("key_size", "query_size"), [(1, 1), (34, 34), (34, 500), (500, 500)])
def test_rows_that_share_sources_get_the_formulas_weights_at_any_scale(
    monkeypatch, key_size, query_size
):
    monkeypatch.setattr(attention, "_CACHED_ENTRIES", 400)  # Two rows in a block.
    torch.manual_seed(0)
    keys = torch.empty(3, 5, 40).uniform_(-key_size, key_size)
    queries = torch.empty(7, 40).uniform_(-query_size, query_size)
    values, energy = torch.randn(3, 5, 4), torch.randn(40) / 4
    padding = torch.arange(5) >= torch.tensor([[5], [1], [3]])
    sentences = torch.tensor([2, 0, 0, 1, 2, 0, 2])
    energies = (keys[sentences] + queries[:, None]).tanh() @ energy
    expected = energies.masked_fill(padding[sentences], -torch.inf).softmax(-1)
    attend = attention.AdditiveAttention(keys, values, padding, energy, plain_product)
    means, weights = attend(queries, sentences)
    torch.testing.assert_close(weights, expected)
    torch.testing.assert_close(means, (expected[..., None] * values[sentences]).sum(1))
