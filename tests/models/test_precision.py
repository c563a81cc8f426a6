import pytest
import torch

from fairseq_plugins.models.precision import MULTIPLIERS, unbounded


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-5), ("bf16", 0.01), ("int8", 0.02)])
@pytest.mark.parametrize("rows", [1, 5, 70])
def test_products_are_close_and_each_row_ignores_the_others(precision, error, rows):
    torch.manual_seed(0)
    matrix, inputs = torch.randn(48, 37), torch.randn(rows, 48).mul(2).tanh()
    product = MULTIPLIERS[precision](matrix)
    exact = inputs @ matrix
    assert (product(inputs) - exact).norm() < error * exact.norm()
    rounding = 0.1 if precision == "bf16" else 1e-4
    torch.testing.assert_close(product(inputs)[:1], product(inputs[:1]), atol=rounding, rtol=0)


@pytest.mark.parametrize("precision", MULTIPLIERS)
def test_unbounded_products_take_rows_of_any_size(precision):
    torch.manual_seed(0)
    matrix, inputs = torch.randn(48, 37), torch.randn(4, 48) * torch.tensor([[0, 0.01, 1, 300]]).T
    exact = inputs @ matrix
    errors = unbounded(MULTIPLIERS[precision])(matrix)(inputs) - exact
    assert (errors.norm(dim=1) <= 0.03 * exact.norm(dim=1)).all()
