"""Sums and diffuses vectors over the edges of a graph that is too large for the processor's caches.

Each kernel handles one panel: the `LANES` columns from column `offset` on. A matrix holds float32,
or bfloat16 stored as uint16, in which case a row of a panel fills one cache line. Â is the
symmetrically normalised adjacency matrix with self-loops.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from graph_al.kernels.compiler import kernel
from graph_al.kernels.simd import LANES, LINE_BYTES, emit_prefetch, zeros

_PREFETCH_DISTANCE = 128  # how many neighbours ahead of the sum their vectors are prefetched
_FLOATS, _BITS, _BFLOATS = (
    ir.VectorType(item, LANES) for item in (ir.FloatType(), ir.IntType(32), ir.IntType(16))
)
_SHIFT, _ROUNDING = _BITS([16] * LANES), _BITS([0x8000] * LANES)

NodeVectors = NDArray[np.float32] | NDArray[np.uint16]


class NeighbourLists(NamedTuple):
    """Holds each node's neighbours, as the row offsets and column indices of a CSR matrix."""

    starts: NDArray[np.int64]
    neighbours: NDArray[np.int32]


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """Emit a pointer to `matrix[row, offset]`, given by the first three arguments."""
    array_type = signature.args[0]
    matrix = context.make_array(array_type)(context, builder, arguments[0])
    index = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    first = cgutils.get_item_pointer(context, builder, array_type, matrix, index)
    return builder.bitcast(first, pointee.as_pointer())


@intrinsic
def _load_add(_: Any, matrix: Any, row: Any, offset: Any, vector: Any) -> Any:
    """Return `matrix[row, offset : offset + LANES] + vector`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = _FLOATS if matrix.dtype == types.float32 else _BFLOATS
        value = builder.load(_address(context, builder, signature, arguments, stored), align=2)
        if stored is _BFLOATS:
            value = builder.bitcast(builder.shl(builder.zext(value, _BITS), _SHIFT), _FLOATS)
        return builder.fadd(value, arguments[3])

    return vector(matrix, row, offset, vector), generate


@intrinsic
def _store(_: Any, matrix: Any, row: Any, offset: Any, vector: Any) -> Any:
    """Store `vector` at `matrix[row, offset]` and onwards, rounding it for a bfloat16 matrix."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = arguments[3]
        if matrix.dtype == types.uint16:
            rounded = builder.add(builder.bitcast(value, _BITS), _ROUNDING)
            value = builder.trunc(builder.lshr(rounded, _SHIFT), _BFLOATS)
        builder.store(value, _address(context, builder, signature, arguments, value.type), align=2)
        return context.get_dummy_value()

    return types.void(matrix, row, offset, vector), generate


@intrinsic
def _prefetch(_: Any, matrix: Any, row: Any, offset: Any) -> Any:
    """Prefetch `matrix[row, offset : offset + LANES]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = _address(context, builder, signature, arguments, ir.IntType(8))
        for byte in range(0, LANES * matrix.dtype.bitwidth // 8, LINE_BYTES):
            emit_prefetch(builder, builder.gep(first, [cgutils.int32_t(byte)]))
        return context.get_dummy_value()

    return types.void(matrix, row, offset), generate


@njit(inline="always")
def _sum_row(starts: Any, neighbours: Any, row: int, values: NodeVectors, offset: int) -> Any:
    """Sum one panel of `values` over the neighbours of node `row`."""
    total, last = zeros(), len(neighbours) - 1
    for entry in range(starts[row], starts[row + 1]):
        _prefetch(values, neighbours[np.uintp(min(entry + _PREFETCH_DISTANCE, last))], offset)
        total = _load_add(values, neighbours[np.uintp(entry)], offset, total)
    return total


@njit(inline="always")
def _norm(starts: Any, row: int) -> Any:
    """Return 1 / sqrt(degree + 1), by which Â scales this node's row and column."""
    return np.float32(1) / np.sqrt(np.float32(starts[row + 1] - starts[row] + 1))


@kernel
def sum_panel(
    graph: NeighbourLists, values: NodeVectors, offset: int, first: int, out: NodeVectors
) -> None:
    """Set `out = (adjacency @ values)[first : first + len(out)]`, within one panel."""
    starts, neighbours = graph
    for row in range(len(out)):
        _store(out, row, offset, _sum_row(starts, neighbours, first + row, values, offset))


@kernel
def begin_diffusion(
    graph: NeighbourLists,
    values: NodeVectors,
    offset: int,
    state: NodeVectors,
    first: int,
    end: int,
) -> None:
    """Initialise rows `first` to `end` of the diffusion's `state` from one panel of `values`.

    `state` is one panel wide. Its rows are kept multiplied by 1 / sqrt(degree + 1), so that the
    edges need no weights.
    """
    for row in range(first, end):
        _store(state, row, 0, _norm(graph.starts, row) * _load_add(values, row, offset, zeros()))


@kernel
def diffusion_step(
    graph: NeighbourLists,
    values: NodeVectors,
    offset: int,
    restart: float,
    state: NodeVectors,
    next_state: NodeVectors,
    is_last: bool,
    first: int,
    end: int,
) -> None:
    """Take one step of personalised PageRank for rows `first` to `end`.

    With Z the unscaled `state`, this computes restart × values + (1 − restart) × Â @ Z. The result
    is scaled and stored in `next_state` or, if `is_last`, overwrites the panel of `values`.
    """
    starts, neighbours = graph
    for row in range(first, end):
        scale = _norm(starts, row)
        total = _load_add(state, row, 0, _sum_row(starts, neighbours, row, state, 0))
        total = np.float32(1 - restart) * scale * total
        total += np.float32(restart) * _load_add(values, row, offset, zeros())
        if is_last:
            _store(values, row, offset, total)
        else:
            _store(next_state, row, 0, scale * total)
