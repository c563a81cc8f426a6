"""Matrix products for decoding. PyTorch's private CPU operators are used here and nowhere else."""

import logging
from functools import cache

import torch
from torch import Tensor

from fairseq_plugins.models.products import Multiplier, Product, plain_product
from fairseq_plugins.text.errors import InputError

logger = logging.getLogger(__name__)

_FEW_ROWS = 32
_NO_ACTIVATION: tuple[str, list[float], str] = ("none", [], "")
# Inputs use seven bits, since CPUs without VNNI add two byte products in 16 bits.
_INPUT_STEPS, _INPUT_ZERO = 63, 64


def _has_onednn(matrix: Tensor) -> bool:
    return matrix.is_cpu and torch.backends.mkldnn.is_available()


def _packed(matrix: Tensor) -> Product:
    """Reorder the matrix once, which otherwise happens within every product."""
    weight = torch.ops.mkldnn._reorder_linear_weight(matrix.T.contiguous(), _FEW_ROWS)
    linear = torch.ops.mkldnn._linear_pointwise.default
    return lambda rows: linear(rows, weight, None, *_NO_ACTIVATION)


def _fp32(matrix: Tensor) -> Product:
    if not _has_onednn(matrix) or matrix.dtype != torch.float32:
        return plain_product(matrix)
    packed, plain = _packed(matrix), plain_product(matrix.contiguous())
    return lambda rows: packed(rows) if 1 < rows.size(0) <= _FEW_ROWS else plain(rows)


@cache
def _cpu_has_bf16() -> bool:
    native = torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    if not native:
        logger.warning("this CPU has no bf16 arithmetic: results are those of bf16, but not faster")
    return native


def _bf16(matrix: Tensor) -> Product:
    narrow = matrix.bfloat16()
    if matrix.is_cpu and not _cpu_has_bf16():
        emulated = _fp32(narrow.float())
        return lambda rows: emulated(rows.bfloat16().float()).bfloat16().float()
    multiply = _packed(narrow) if matrix.is_cpu else plain_product(narrow)
    return lambda rows: multiply(rows.bfloat16()).type_as(rows)


def _int8(matrix: Tensor) -> Product:
    """For inputs within [-1, 1], as states and tanh outputs are. So their scale is fixed, and a
    row's result does not depend on the other rows."""
    if not _has_onednn(matrix):
        raise InputError("precision int8 needs a CPU, and a build of PyTorch with oneDNN")
    scales = matrix.abs().amax(0).clamp(min=1e-12) / 127
    integers = (matrix / scales).round().to(torch.int8).T.contiguous()
    weight = torch.ops.onednn.qlinear_prepack(integers, [_FEW_ROWS, len(matrix)])
    zeros = torch.zeros(len(scales), dtype=torch.int64)

    def multiply(rows: Tensor) -> Tensor:
        steps = rows.mul(_INPUT_STEPS).add_(_INPUT_ZERO + 0.5).to(torch.uint8)
        quantised = (steps, 1 / _INPUT_STEPS, _INPUT_ZERO, weight, scales, zeros)
        return torch.ops.onednn.qlinear_pointwise(
            *quantised, None, 1.0, 0, torch.float32, *_NO_ACTIVATION
        )

    return multiply


def _int8_of_any_range(matrix: Tensor) -> Product:
    """Each row has its own scale, so its result still does not depend on the other rows."""
    bounded = _int8(matrix)

    def multiply(rows: Tensor) -> Tensor:
        scales = rows.abs().amax(-1, keepdim=True).clamp_(min=1e-12)
        return bounded(rows / scales).mul_(scales)

    return multiply


def unbounded(multiplier: Multiplier) -> Multiplier:
    """The same precision, for inputs that may leave [-1, 1]."""
    return _int8_of_any_range if multiplier is _int8 else multiplier


MULTIPLIERS: dict[str, Multiplier] = {"fp32": _fp32, "bf16": _bf16, "int8": _int8}
