"""Provides sparse products and row operations that touch only chosen rows.

Dense operands are padded to whole SIMD vectors, and indexed by node.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.kernels.compiler import inlined
from graph_al.kernels.lanes import LANES, load, store, zeros
from graph_al.kernels.lanewise import total

Matrix = NDArray[np.float32]
Rows = NDArray[np.uint32]  # unsigned, so that numba does not test for negative indices


class Sparse(NamedTuple):
    """Holds a CSR matrix as plain arrays, which kernels can take."""

    starts: NDArray[np.uint64]
    columns: Rows
    values: NDArray[np.float32]

    @classmethod
    def of(cls, matrix: sp.csr_array) -> "Sparse":
        """Convert a scipy CSR matrix."""
        values = matrix.data.astype(np.float32, copy=False)
        return cls(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), values)


@inlined
def gather(matrix: Sparse, rows: Rows, dense: Matrix, out: Matrix) -> None:
    """Set `out[rows] = matrix[rows] @ dense`."""
    starts, columns, values = matrix
    for offset in range(0, out.shape[1], LANES):
        for row in rows:
            vector = zeros()
            for entry in range(starts[row], starts[row + np.uint32(1)]):
                vector += values[entry] * load(dense, columns[entry], offset)
            store(out, row, offset, vector)


@inlined
def scatter(matrix: Sparse, rows: Rows, dense: Matrix, out: Matrix) -> None:
    """Add `matrix[rows].T @ dense[rows]` to `out`."""
    starts, columns, values = matrix
    for offset in range(0, out.shape[1], LANES):
        for row in rows:
            vector = load(dense, row, offset)
            for entry in range(starts[row], starts[row + np.uint32(1)]):
                column = columns[entry]
                store(out, column, offset, load(out, column, offset) + values[entry] * vector)


@inlined
def clear(rows: Rows, out: Matrix) -> None:
    """Set `out[rows] = 0`."""
    for row in rows:
        for offset in range(0, out.shape[1], LANES):
            store(out, row, offset, zeros())


@inlined
def copy_rows(rows: Rows, source: Matrix, out: Matrix) -> None:
    """Set `out[rows] = source[rows]`, rounding if `out` is bfloat16."""
    for row in rows:
        for offset in range(0, out.shape[1], LANES):
            store(out, row, offset, load(source, row, offset))


@inlined
def dot(left: Matrix, left_row: int, right: Matrix, right_row: int) -> float:
    """Return `left[left_row] @ right[right_row]`."""
    vector = zeros()
    for offset in range(0, left.shape[1], LANES):
        vector += load(left, left_row, offset) * load(right, right_row, offset)
    return total(vector)


@inlined
def add_scaled(out: Matrix, row: int, scale: float, src: Matrix, src_row: int) -> None:
    """Add `scale * src[src_row]` to `out[row]`."""
    for offset in range(0, out.shape[1], LANES):
        store(out, row, offset, load(out, row, offset) + scale * load(src, src_row, offset))
