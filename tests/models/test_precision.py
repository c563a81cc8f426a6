import pytest
import torch

from fairseq_plugins.models import panels
from fairseq_plugins.models.precision import MULTIPLIERS, SourceProduct, full_precision


@pytest.fixture(autouse=True)
def decoding():
    torch.manual_seed(0)
    with torch.inference_mode():
        yield


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-5), ("bf16", 0.01), ("int8", 0.01)])
@pytest.mark.parametrize("rows", [1, 5, 7, 163])
@pytest.mark.parametrize("shape", [(48, 37), (7, 3), (1, 64), (33, 65)], ids=str)
def test_products_are_close_and_each_row_ignores_the_others(precision, error, rows, shape):
    matrix, inputs = torch.randn(shape), torch.randn(rows, shape[0])
    product = MULTIPLIERS[precision](matrix)
    assert (product(inputs) - inputs @ matrix).norm() < error * (inputs.abs() @ matrix.abs()).norm()
    rounding = 0.1 if precision == "bf16" else 0
    torch.testing.assert_close(product(inputs)[-1:], product(inputs[-1:]), atol=rounding, rtol=0)


@pytest.mark.parametrize("precision", MULTIPLIERS)
def test_products_take_rows_of_any_size(precision):
    matrix, inputs = torch.randn(48, 37), torch.randn(4, 48) * torch.tensor([[0, 0.01, 1, 300]]).T
    exact = inputs @ matrix
    errors = MULTIPLIERS[precision](matrix)(inputs) - exact
    assert (errors.norm(dim=1) <= 0.02 * exact.norm(dim=1)).all()


@pytest.mark.parametrize("inputs", [512, 4096])
def test_integer_sums_do_not_overflow(inputs):
    product = MULTIPLIERS["int8"](-torch.ones(inputs, 16))
    torch.testing.assert_close(product(torch.ones(2, inputs)), torch.full((2, 16), -1.0 * inputs))


@pytest.mark.parametrize("inputs", [7, 4096])
def test_wide_integers_are_nearly_exact_and_do_not_overflow(inputs):
    matrix = torch.cat([torch.randn(inputs, 20), torch.ones(inputs, 1), torch.eye(inputs, 1)], 1)
    exact = matrix.T @ matrix  # Its diagonal has the largest sums that there can be.
    errors = panels.QuantisedPanels(matrix, wide=True)(matrix.T) - exact
    assert (errors.abs() < 1e-3 * exact.diag().outer(exact.diag()).sqrt()).all()


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_threads_share_a_product_without_changing_it(precision, monkeypatch):
    product, inputs = MULTIPLIERS[precision](torch.randn(20, 150)), torch.randn(8, 20)
    alone = product(inputs)
    monkeypatch.setattr(panels, "_LEAST_SHARED_WORK", 0)
    for threads in (3, 16):
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        assert torch.equal(product(inputs), alone)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=["compiled", "portable"])
def test_each_row_is_multiplied_by_its_own_sources_matrix(dtype):
    matrices, rows = torch.randn(4, 6, 40, dtype=dtype), torch.randn(12, 6, dtype=dtype)
    sentences = torch.tensor([3, 0, 0, 0, 0, 0, 0, 0, 2, 0, 3, 3])
    expected = (rows[:, None] @ matrices[sentences])[:, 0]
    torch.testing.assert_close(SourceProduct(matrices, full_precision)(rows, sentences), expected)
