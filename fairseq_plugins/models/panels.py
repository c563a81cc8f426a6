"""Products on a CPU with matrices that are laid out once, as narrow panels of columns.

BLAS lays a matrix out anew in every call, which is most of the time when a beam has few rows.
Here a tile of sums stays in vector registers while one panel streams past. Each row's result is
the same to the last bit, whatever the other rows are.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from llvmlite import ir
from numba import void
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic
from torch import Tensor

from fairseq_plugins.models.threads import share_out
from fairseq_plugins.text.compiling import cached_njit

# Those that numba compiles for, and by which it tells cached code apart.
_CHOSEN = vars(config)["CPU_FEATURES"]
_FEATURES = codegen.get_host_cpu_features() if _CHOSEN is None else _CHOSEN
# Ten vector registers of sums keep two multipliers busy.
_TILE_ROWS, _WIDTH = 5, 32 if "+avx512f" in _FEATURES else 16
_BLOCK_ROWS = 32 * _TILE_ROWS  # They stay in the cache while all the panels pass.
_CACHE_LINE = 64
_LEAST_SHARED_WORK = 2**23  # Fewer multiplications are over before another thread has woken.
_ONE_MATRIX = np.zeros(0, np.int64)
_FLOAT, _INT16, _INT32 = ir.FloatType(), ir.IntType(16), ir.IntType(32)


class Panels:
    """Matrices of [count, inputs, outputs], in 32-bit floats."""

    def __init__(self, matrices: Tensor):
        _, self.inputs, self.outputs = matrices.shape
        self.panels = _laid_out(matrices.detach().unsqueeze(-1))
        self.fill: Callable[..., None] = _multiply_floats

    def __call__(self, rows: Tensor, owners: Tensor | None = None) -> Tensor:
        """Row `i` times the matrix `owners[i]`, or the only one."""
        array = np.ascontiguousarray(rows.float().numpy())
        (count, inputs), panels = array.shape, self.panels.shape[1]
        if inputs != self.inputs:
            raise ValueError(f"rows of {inputs} numbers for a matrix with {self.inputs} inputs")
        numbers = _ONE_MATRIX if owners is None else np.ascontiguousarray(owners.numpy())
        out = np.empty((count, max(self.outputs, _WIDTH)), np.float32)
        if out.size * inputs < _LEAST_SHARED_WORK:
            self.fill(array, numbers, self.panels, out, 0, panels)
        else:
            share_out(partial(self.fill, array, numbers, self.panels, out), panels)
        return torch.from_numpy(out if self.outputs >= _WIDTH else out[:, : self.outputs].copy())


class QuantisedPanels(Panels):
    """Weights of 8 bits with a scale for each column, times rows of 16 bits with one each.

    `wide` weights have 16 bits. With many rows they are as fast, and nearly as exact as floats.
    Columns and rows are then scaled by their lengths, which bound the sums.
    """

    def __init__(self, matrix: Tensor, wide: bool = False):
        self.inputs, self.outputs = matrix.shape
        matrix, kind = matrix.detach(), torch.int16 if wide else torch.int8
        sizes = matrix.norm(dim=0) if wide else matrix.abs().amax(0)
        scales = sizes.clamp(min=1e-12) / torch.iinfo(kind).max
        integers = (matrix / scales).round_().to(kind)
        pairs = F.pad(integers, (0, 0, 0, self.inputs % 2)).unflatten(0, (1, -1, 2))
        self.panels = _laid_out(pairs.mT)
        self.fill = partial(_multiply_integers, F.pad(scales, (0, _WIDTH)).numpy())


def _laid_out(matrices: Tensor) -> np.ndarray:
    """From [count, steps, outputs, depth] to [count, panels, steps, panel width, depth].

    A step takes `depth` inputs at once. The last panel overlaps the one before, so it is full too.
    """
    if matrices.size(2) < _WIDTH:
        matrices = F.pad(matrices, (0, 0, 0, _WIDTH - matrices.size(2)))
    count, steps, outputs, depth = matrices.shape
    whole, shape = outputs // _WIDTH, (count, -(-outputs // _WIDTH), steps, _WIDTH, depth)
    size = int(np.prod(shape)) * matrices.element_size()
    memory = np.empty(size + _CACHE_LINE, np.uint8)  # Unlike PyTorch, NumPy asks for huge pages.
    aligned = memory[-memory.ctypes.data % _CACHE_LINE :][:size]
    panels = torch.from_numpy(aligned).view(matrices.dtype).view(shape)
    panels[:, :whole] = matrices[:, :, : whole * _WIDTH].unflatten(2, (whole, -1)).transpose(1, 2)
    panels[:, -1] = matrices[:, :, -_WIDTH:]
    return panels.numpy()


@cached_njit(nogil=True)
def _multiply_floats(
    rows: np.ndarray, owners: np.ndarray, panels: np.ndarray, out: np.ndarray, first: int, last: int
) -> None:
    _multiply(rows, owners, panels, out, first, last, None)


@cached_njit(nogil=True, fastmath=True)
def _multiply_integers(
    column_scales: np.ndarray,
    rows: np.ndarray,
    owners: np.ndarray,
    panels: np.ndarray,
    out: np.ndarray,
    first: int,
    last: int,
) -> None:
    count, size = rows.shape
    wide = panels.itemsize == 2
    levels = min(2**15 - 1, 2**15 if wide else (2**31 - 1) // (128 * size))  # No sum overflows.
    integers, scales = np.zeros((count, size + size % 2), np.int16), np.empty(count, np.float32)
    for row in range(count):
        peak = np.float32(1e-12)
        if wide:
            squares = np.float32(0)
            for index in range(size):
                squares += rows[row, index] * rows[row, index]
            peak = max(peak, np.sqrt(squares))
        else:
            for index in range(size):
                peak = max(peak, abs(rows[row, index]))
        scales[row], factor = peak / levels, np.float32(levels / peak)
        for index in range(size):
            integers[row, index] = np.int32(np.rint(rows[row, index] * factor))
    _multiply(integers, owners, panels, out, first, last, (scales, column_scales))


@cached_njit(nogil=True)
def _multiply(
    rows: np.ndarray,
    owners: np.ndarray,
    panels: np.ndarray,
    out: np.ndarray,
    first: int,
    last: int,
    scales: tuple[np.ndarray, np.ndarray] | None,
) -> None:
    """Fill the columns of the panels from `first` to before `last`."""
    start = 0
    while start < len(rows):
        owner, end = 0, min(len(rows), start + _BLOCK_ROWS)
        if len(owners):
            owner, limit, end = owners[start], end, start + 1
            while end < limit and owners[end] == owner:
                end += 1
        tiles = -((start - end) // _TILE_ROWS)
        for panel in range(first, last):
            weights, column = panels[owner, panel], min(panel * _WIDTH, out.shape[1] - _WIDTH)
            for tile in range(tiles):
                place = (start + tile * _TILE_ROWS, end - 1, column, tile, tiles)
                _tile(rows, weights, out, scales, place)  # type: ignore[call-arg]
        start = end


@intrinsic
def _tile(_: Any, rows: Any, panel: Any, out: Any, scales: Any, place: Any) -> Any:
    """One panel's columns of a tile's rows. Those past the block's `last` row repeat it.

    It is written in LLVM's portable vectors, since no loop makes a compiler keep a tile in
    registers. A panel's tiles take turns at fetching the next panel from memory.
    """

    def emit(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        def arrays(kinds: Any, values: Any) -> list[Any]:
            pairs = zip(kinds, values, strict=False)
            return [context.make_array(kind)(context, code, value) for kind, value in pairs]

        rows, panel, out = arrays(signature.args[:3], arguments)
        top, last, column, turn, turns = cgutils.unpack_tuple(code, arguments[4])
        whole, floats = top.type, signature.args[3] == void

        def address(array: Any, row: Any, offset: Any, vector: Any) -> Any:
            stride = code.extract_value(array.strides, 0)
            start = cgutils.pointer_add(code, array.data, code.mul(row, stride))
            return code.bitcast(code.gep(start, [offset]), vector.as_pointer())

        def load(*where: Any) -> Any:
            return code.load(address(*where), align=1)

        zero = whole(0)
        numbers = [code.add(top, whole(row)) for row in range(_TILE_ROWS)]
        numbers = [code.select(code.icmp_signed("<", row, last), row, last) for row in numbers]
        depth, entry = (1, _FLOAT) if floats else (2, _INT16)
        weight = context.get_data_type(signature.args[1].dtype)
        zeros = ir.VectorType(_FLOAT if floats else _INT32, _WIDTH)([0] * _WIDTH)
        sums = [cgutils.alloca_once_value(code, zeros) for _ in numbers]
        steps = code.extract_value(panel.shape, 0)
        step_bytes = code.extract_value(panel.strides, 0)
        pace = code.sdiv(code.add(step_bytes, code.sub(turns, whole(1))), turns)
        ahead = code.mul(steps, code.add(step_bytes, code.mul(turn, pace)))
        with cgutils.for_range(code, steps) as step:
            fetched = code.add(ahead, code.mul(step.index, pace))
            _prefetch(code, cgutils.pointer_add(code, panel.data, fetched, cgutils.voidptr_t))
            weights = load(panel, step.index, zero, ir.VectorType(weight, _WIDTH * depth))
            offset = code.mul(step.index, whole(depth))
            for row, total in zip(numbers, sums, strict=True):
                inputs = load(rows, row, offset, ir.VectorType(entry, depth))
                inputs = _pick(code, inputs, list(range(depth)) * _WIDTH)
                add = _add_products if floats else _add_pair_products
                code.store(add(code, code.load(total), inputs, weights), total)
        result, one = ir.VectorType(_FLOAT, _WIDTH), ir.VectorType(_FLOAT, 1)
        for row, total in zip(numbers, sums, strict=True):
            values = code.load(total)
            if not floats:
                of_rows, of_columns = arrays(
                    signature.args[3], cgutils.unpack_tuple(code, arguments[3])
                )
                values = code.fmul(
                    code.fmul(code.sitofp(values, result), load(of_columns, column, zero, result)),
                    _pick(code, load(of_rows, row, zero, one), [0] * _WIDTH),
                )
            code.store(values, address(out, row, column, result), align=1)

    return void(rows, panel, out, scales, place), emit


def _pick(code: Any, vector: Any, lanes: list[int]) -> Any:
    return code.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(lanes))(lanes))


def _add_products(code: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    fused = ["contract"]
    return code.fadd(sums, code.fmul(inputs, weights, flags=fused), flags=fused)


def _add_pair_products(code: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    """LLVM knows this pattern as one instruction, which does twice the work of a float's."""
    wide = ir.VectorType(_INT32, 2 * _WIDTH)
    products = code.mul(code.sext(inputs, wide), code.sext(weights, wide))
    even, odd = (_pick(code, products, list(range(half, 2 * _WIDTH, 2))) for half in (0, 1))
    return code.add(sums, code.add(even, odd))


def _prefetch(code: Any, address: Any) -> None:
    """For reading, into the second cache. An address past the end does no harm."""
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
    function = cgutils.get_or_insert_function(code.module, kind, "llvm.prefetch.p0i8")
    code.call(function, [address, _INT32(0), _INT32(2), _INT32(1)])
