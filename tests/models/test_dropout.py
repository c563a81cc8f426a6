import pytest
import torch

from fairseq_plugins.models.dropout import SequenceDropout, dropout_mask
from fairseq_plugins.models.products import RecurrentProduct


def test_dropout_has_the_asked_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    mask = dropout_mask((301, 333), 0.3, torch.empty(0))
    assert (mask == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert mask.mean() == pytest.approx(1, abs=0.01)


def test_variational_masks_differ_by_sentence_but_not_by_step():
    torch.manual_seed(0)
    dropped = SequenceDropout(variational=0.5)(torch.ones(2, 3, 50))
    product = RecurrentProduct(torch.eye(50), dropout=0.5)
    stepped = torch.stack([product(torch.ones(2, 50)) for _ in range(3)], dim=1)
    for masks in (dropped, stepped):
        assert (masks == masks[:, :1]).all()
        assert (masks[0] != masks[1]).any()
