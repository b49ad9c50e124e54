"""A dense matrix that grows by rows, for products with it and with its transpose."""

from typing import NamedTuple

import numpy as np

from graph_al.kernels.compiler import kernel
from graph_al.kernels.dense import gather_packed, scatter_packed
from graph_al.kernels.fixed import TILE, Fixed, fix_rows, fix_tiles, fixed_product, tiled_product
from graph_al.kernels.linear import Matrix, Rows


class DenseRows(NamedTuple):
    """The first `height` rows are the matrix, and the others are room to grow.

    If it is `rounded`, products read its copies in fixed point. Otherwise those have no rows.
    """

    floats: Matrix
    by_row: Fixed
    tiles: Fixed
    height: int
    rounded: bool

    @classmethod
    def blank(cls, room: int, width: int, rounded: bool) -> "DenseRows":
        copies = (
            Fixed.blank(rounded * room, width),
            Fixed.blank(rounded * -(-room // TILE) * width, TILE),
        )
        return cls(np.empty((room, width), np.float32), *copies, 0, rounded)

    @classmethod
    def of(cls, floats: Matrix, rounded: bool) -> "DenseRows":
        """Without tiles, so for `gather_dense` alone."""
        by_row = Fixed.of(floats if rounded else floats[:0])
        return cls(floats, by_row, Fixed.blank(0, TILE), len(floats), rounded)

    def copy(self, room: int = 0) -> "DenseRows":
        blank = DenseRows.blank(max(room, self.height), self.floats.shape[1], self.rounded)
        return blank.extended(self.floats[: self.height])

    def extended(self, rows: Matrix) -> "DenseRows":
        """With these rows below. It writes into this matrix's room, and so takes its place."""
        height = self.height + len(rows)
        if height > len(self.floats):
            return self.copy(2 * height).extended(rows)
        self.floats[self.height : height] = rows
        if self.rounded and len(rows):
            fix_rows(self.floats[:height], self.height, self.by_row)
            fix_tiles(self.floats[:height], self.height, self.tiles)
        return DenseRows(self.floats, self.by_row, self.tiles, height, self.rounded)


@kernel
def gather_dense(matrix: DenseRows, rows: Rows, right: Matrix, out: Matrix) -> None:
    """out[rows] = matrix @ right"""
    if matrix.rounded:
        inner = np.arange(len(right), dtype=np.uint32)
        fixed_product(matrix.by_row, right, inner, out, rows, False)
    else:
        gather_packed(matrix.floats, rows, right, out)


@kernel
def scatter_dense(matrix: DenseRows, rows: Rows, right: Matrix, out: Matrix) -> None:
    """out += matrix.T @ right[rows]"""
    if matrix.rounded:
        tiled_product(matrix.tiles, right, rows, out)
    else:
        scatter_packed(matrix.floats, rows, right, out)
