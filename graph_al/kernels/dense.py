"""Multiplies by a dense matrix that grows by rows, or by its transpose, in floats or fixed point.

Row i of the matrix belongs to node `rows[i]`, while the other operands are indexed by node. Several
rows are processed together, so that each vector of the other operand is loaded once for all of
them.
"""

from typing import NamedTuple

import numpy as np

from graph_al.kernels.compiler import kernel
from graph_al.kernels.fixed_point import (
    TILE_ROWS,
    Int16Matrix,
    fixed_matmul,
    quantise_rows,
    quantise_tiles,
    tiled_matmul,
)
from graph_al.kernels.linalg import CSRMatrix, Indices, Matrix
from graph_al.kernels.simd import LANES, NUM_ACCUMULATORS, load, store, zero_accumulators, zeros


class GrowableMatrix(NamedTuple):
    """Holds a dense matrix in the first `height` rows of `floats`. The rest is spare capacity.

    If `rounded`, products read its fixed-point copies: `by_row`, and `tiles` for the transpose.
    Otherwise those have no rows.
    """

    floats: Matrix
    by_row: Int16Matrix
    tiles: Int16Matrix
    height: int
    rounded: bool

    @classmethod
    def blank(cls, capacity: int, width: int, rounded: bool) -> "GrowableMatrix":
        """Allocate an empty matrix with room for `capacity` rows."""
        copies = (
            Int16Matrix.blank(rounded * capacity, width),
            Int16Matrix.blank(rounded * -(-capacity // TILE_ROWS) * width, TILE_ROWS),
        )
        return cls(np.empty((capacity, width), np.float32), *copies, 0, rounded)

    @classmethod
    def of(cls, floats: Matrix, rounded: bool) -> "GrowableMatrix":
        """Wrap an existing matrix. No tiles are built, so the result is only for `gather_dense`."""
        by_row = Int16Matrix.of(floats if rounded else floats[:0])
        return cls(floats, by_row, Int16Matrix.blank(0, TILE_ROWS), len(floats), rounded)

    def copy(self, capacity: int = 0) -> "GrowableMatrix":
        """Return a deep copy with room for at least `capacity` rows."""
        empty = GrowableMatrix.blank(max(capacity, self.height), self.floats.shape[1], self.rounded)
        return empty.extended(self.floats[: self.height])

    def extended(self, rows: Matrix) -> "GrowableMatrix":
        """Return the matrix with `rows` appended.

        The result may share this matrix's storage, so only the result should be extended further.
        """
        height = self.height + len(rows)
        if height > len(self.floats):
            return self.copy(2 * height).extended(rows)
        self.floats[self.height : height] = rows
        if self.rounded and len(rows):
            quantise_rows(self.floats[:height], self.height, self.by_row)
            quantise_tiles(self.floats[:height], self.height, self.tiles)
        return GrowableMatrix(self.floats, self.by_row, self.tiles, height, self.rounded)


@kernel
def gather_dense(matrix: GrowableMatrix, rows: Indices, right: Matrix, out: Matrix) -> None:
    """Set `out[rows] = matrix @ right`."""
    if matrix.rounded:
        inner = np.arange(len(right), dtype=np.uint32)
        fixed_matmul(matrix.by_row, right, inner, out, rows, False)
    else:
        _gather_floats(matrix.floats, rows, right, out)


@kernel
def scatter_dense(matrix: GrowableMatrix, rows: Indices, right: Matrix, out: Matrix) -> None:
    """Add `matrix.T @ right[rows]` to `out`."""
    if matrix.rounded:
        tiled_matmul(matrix.tiles, right, rows, out)
    else:
        _scatter_floats(matrix.floats, rows, right, out)


@kernel
def add_sparse_product(left: CSRMatrix, rows: Indices, right: CSRMatrix, out: Matrix) -> None:
    """Add `left[rows] @ right`, a product of sparse matrices, to `out[:len(rows)]`."""
    for i, row in enumerate(rows):
        for entry in range(left.starts[row], left.starts[row + np.uint32(1)]):
            middle, weight = left.columns[entry], left.values[entry]
            for other in range(right.starts[middle], right.starts[middle + np.uint32(1)]):
                out[i, right.columns[other]] += weight * right.values[other]


@kernel
def _gather_floats(matrix: Matrix, rows: Indices, right: Matrix, out: Matrix) -> None:
    """Set `out[rows] = matrix[:len(rows)] @ right`."""
    last = len(rows) - 1
    for offset in range(0, out.shape[1], LANES):
        for first in range(0, len(rows), NUM_ACCUMULATORS):
            sums = zero_accumulators()
            for column in range(matrix.shape[1]):
                vector = load(right, column, offset)
                for i in range(NUM_ACCUMULATORS):
                    value = matrix[np.uint64(min(first + i, last)), column]
                    store(sums, i, 0, load(sums, i, 0) + value * vector)
            for i in range(NUM_ACCUMULATORS):
                store(out, rows[min(first + i, last)], offset, load(sums, i, 0))


@kernel
def _scatter_floats(matrix: Matrix, rows: Indices, right: Matrix, out: Matrix) -> None:
    """Add `matrix[:len(rows)].T @ right[rows]` to `out`."""
    last = len(rows) - 1
    for offset in range(0, out.shape[1], LANES):
        for i in range(0, len(rows), 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            first = load(right, rows[i], offset)
            second = load(right, rows[j], offset) if j > i else zeros()
            third = load(right, rows[k], offset) if k > j else zeros()
            fourth = load(right, rows[m], offset) if m > k else zeros()
            for column in range(matrix.shape[1]):
                vector = load(out, column, offset)
                vector += matrix[i, column] * first
                vector += matrix[j, column] * second
                vector += matrix[k, column] * third
                vector += matrix[m, column] * fourth
                store(out, column, offset, vector)
