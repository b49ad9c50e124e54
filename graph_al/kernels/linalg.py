"""Provides sparse products and row operations that touch only chosen rows.

Dense operands are padded to whole SIMD vectors, and indexed by node.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.kernels.compiler import inline_kernel
from graph_al.kernels.simd import LANES, load, store, zeros
from graph_al.kernels.vector_math import reduce_sum

Matrix = NDArray[np.float32]
Indices = NDArray[np.uint32]  # unsigned, so that numba does not test for negative indices


class CSRMatrix(NamedTuple):
    """Holds a CSR matrix as plain arrays, which kernels can take."""

    starts: NDArray[np.uint64]
    columns: Indices
    values: NDArray[np.float32]

    @classmethod
    def of(cls, matrix: sp.csr_array) -> "CSRMatrix":
        """Convert a scipy CSR matrix."""
        values = matrix.data.astype(np.float32, copy=False)
        return cls(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), values)


@inline_kernel
def gather(matrix: CSRMatrix, rows: Indices, dense: Matrix, out: Matrix) -> None:
    """Set `out[rows] = matrix[rows] @ dense`."""
    starts, columns, values = matrix
    for offset in range(0, out.shape[1], LANES):
        for row in rows:
            vector = zeros()
            for entry in range(starts[row], starts[row + np.uint32(1)]):
                vector += values[entry] * load(dense, columns[entry], offset)
            store(out, row, offset, vector)


@inline_kernel
def scatter(matrix: CSRMatrix, rows: Indices, dense: Matrix, out: Matrix) -> None:
    """Add `matrix[rows].T @ dense[rows]` to `out`."""
    starts, columns, values = matrix
    for offset in range(0, out.shape[1], LANES):
        for row in rows:
            vector = load(dense, row, offset)
            for entry in range(starts[row], starts[row + np.uint32(1)]):
                column = columns[entry]
                store(out, column, offset, load(out, column, offset) + values[entry] * vector)


@inline_kernel
def zero_rows(rows: Indices, out: Matrix) -> None:
    """Set `out[rows] = 0`."""
    for row in rows:
        for offset in range(0, out.shape[1], LANES):
            store(out, row, offset, zeros())


@inline_kernel
def copy_rows(rows: Indices, source: Matrix, out: Matrix) -> None:
    """Set `out[rows] = source[rows]`, rounding if `out` is bfloat16."""
    for row in rows:
        for offset in range(0, out.shape[1], LANES):
            store(out, row, offset, load(source, row, offset))


@inline_kernel
def dot(left: Matrix, left_row: int, right: Matrix, right_row: int) -> float:
    """Return `left[left_row] @ right[right_row]`."""
    vector = zeros()
    for offset in range(0, left.shape[1], LANES):
        vector += load(left, left_row, offset) * load(right, right_row, offset)
    return reduce_sum(vector)


@inline_kernel
def add_scaled(out: Matrix, row: int, scale: float, src: Matrix, src_row: int) -> None:
    """Add `scale * src[src_row]` to `out[row]`."""
    for offset in range(0, out.shape[1], LANES):
        store(out, row, offset, load(out, row, offset) + scale * load(src, src_row, offset))
