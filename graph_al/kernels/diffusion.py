"""Sums over neighbours, on a graph whose vectors do not fit the processor's caches.

Each kernel takes one panel of `LANES` columns, from the column `lane` on. A matrix holds float32,
or as uint16 their upper halves, which makes a panel's row one cache line.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from graph_al.kernels.compiler import kernel
from graph_al.kernels.lanes import CACHE_LINE, LANES, emit_prefetch, zeros

_AHEAD = 128  # neighbours whose vectors are on their way from memory while one is added
_FLOATS, _BITS, _HALVES = (
    ir.VectorType(kind, LANES) for kind in (ir.FloatType(), ir.IntType(32), ir.IntType(16))
)
_HALF, _ROUNDING = _BITS([16] * LANES), _BITS([0x8000] * LANES)

Panels = NDArray[np.float32] | NDArray[np.uint16]


class Links(NamedTuple):
    """Each node's neighbours, as in a CSR matrix."""

    starts: NDArray[np.int64]
    neighbours: NDArray[np.int32]


def _address(context: Any, builder: Any, signature: Any, arguments: Any, of: Any) -> Any:
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, arguments[0])
    place = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    first = cgutils.get_item_pointer(context, builder, kind, matrix, place)
    return builder.bitcast(first, of.as_pointer())


@intrinsic
def _plus(_: Any, matrix: Any, row: Any, lane: Any, block: Any) -> Any:
    """`matrix[row, lane : lane + LANES] + block`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = _FLOATS if matrix.dtype == types.float32 else _HALVES
        value = builder.load(_address(context, builder, signature, arguments, kind), align=2)
        if kind is _HALVES:
            value = builder.bitcast(builder.shl(builder.zext(value, _BITS), _HALF), _FLOATS)
        return builder.fadd(value, arguments[3])

    return block(matrix, row, lane, block), generate


@intrinsic
def _store(_: Any, matrix: Any, row: Any, lane: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = arguments[3]
        if matrix.dtype == types.uint16:
            rounded = builder.add(builder.bitcast(value, _BITS), _ROUNDING)
            value = builder.trunc(builder.lshr(rounded, _HALF), _HALVES)
        builder.store(value, _address(context, builder, signature, arguments, value.type), align=2)
        return context.get_dummy_value()

    return types.void(matrix, row, lane, block), generate


@intrinsic
def _prefetch(_: Any, matrix: Any, row: Any, lane: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = _address(context, builder, signature, arguments, ir.IntType(8))
        for offset in range(0, LANES * matrix.dtype.bitwidth // 8, CACHE_LINE):
            emit_prefetch(builder, builder.gep(first, [cgutils.int32_t(offset)]))
        return context.get_dummy_value()

    return types.void(matrix, row, lane), generate


@njit(inline="always")
def _around(starts: Any, neighbours: Any, row: int, values: Panels, lane: int) -> Any:
    total, last = zeros(), len(neighbours) - 1
    for entry in range(starts[row], starts[row + 1]):
        _prefetch(values, neighbours[np.uintp(min(entry + _AHEAD, last))], lane)
        total = _plus(values, neighbours[np.uintp(entry)], lane, total)
    return total


@njit(inline="always")
def _scale(starts: Any, row: int) -> Any:
    """Â is the adjacency with self-loops, times this on either side."""
    return np.float32(1) / np.sqrt(np.float32(starts[row + 1] - starts[row] + 1))


@kernel
def sum_around(links: Links, values: Panels, lane: int, first: int, out: Panels) -> None:
    """out = (adjacency @ values)[first:], in the panel."""
    starts, neighbours = links
    for row in range(len(out)):
        _store(out, row, lane, _around(starts, neighbours, first + row, values, lane))


@kernel
def begin_walk(links: Links, values: Panels, lane: int, walk: Panels, first: int, end: int) -> None:
    """A walk is one panel. Its rows carry their side of Â's scale, so edges need no weights."""
    for row in range(first, end):
        _store(walk, row, 0, _scale(links.starts, row) * _plus(values, row, lane, zeros()))


@kernel
def step(
    links: Links,
    values: Panels,
    lane: int,
    restart: float,
    walk: Panels,
    onward: Panels,
    is_last: bool,
    first: int,
    end: int,
) -> None:
    """restart × values + (1 − restart) × Â @ walk, into `onward` or at last into `values`."""
    starts, neighbours = links
    for row in range(first, end):
        scale = _scale(starts, row)
        total = _plus(walk, row, 0, _around(starts, neighbours, row, walk, 0))
        total = np.float32(1 - restart) * scale * total
        total += np.float32(restart) * _plus(values, row, lane, zeros())
        if is_last:
            _store(values, row, lane, total)
        else:
            _store(onward, row, 0, scale * total)
