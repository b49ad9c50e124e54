"""Matrix products over chosen rows. Dense operands are `padded`, and indexed by node."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.kernels.compiler import inlined
from graph_al.kernels.lanes import LANES, load, store, zeros
from graph_al.kernels.lanewise import total

Matrix = NDArray[np.float32]
Rows = NDArray[np.uint32]  # unsigned, which spares kernels the test for negative indices


class Sparse(NamedTuple):
    """A CSR matrix that kernels can take."""

    starts: NDArray[np.uint64]
    columns: Rows
    values: NDArray[np.float32]

    @classmethod
    def of(cls, matrix: sp.csr_array) -> "Sparse":
        values = matrix.data.astype(np.float32, copy=False)
        return cls(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), values)


@inlined
def gather(matrix: Sparse, rows: Rows, dense: Matrix, out: Matrix) -> None:
    """out[rows] = matrix[rows] @ dense"""
    starts, columns, values = matrix
    for lane in range(0, out.shape[1], LANES):
        for row in rows:
            block = zeros()
            for entry in range(starts[row], starts[row + np.uint32(1)]):
                block += values[entry] * load(dense, columns[entry], lane)
            store(out, row, lane, block)


@inlined
def scatter(matrix: Sparse, rows: Rows, dense: Matrix, out: Matrix) -> None:
    """out += matrix[rows].T @ dense[rows]"""
    starts, columns, values = matrix
    for lane in range(0, out.shape[1], LANES):
        for row in rows:
            block = load(dense, row, lane)
            for entry in range(starts[row], starts[row + np.uint32(1)]):
                column = columns[entry]
                store(out, column, lane, load(out, column, lane) + values[entry] * block)


@inlined
def clear(rows: Rows, out: Matrix) -> None:
    """out[rows] = 0"""
    for row in rows:
        for lane in range(0, out.shape[1], LANES):
            store(out, row, lane, zeros())


@inlined
def copy_rows(rows: Rows, source: Matrix, out: Matrix) -> None:
    """out[rows] = source[rows], rounded if `out` is `HALVED`."""
    for row in rows:
        for lane in range(0, out.shape[1], LANES):
            store(out, row, lane, load(source, row, lane))


@inlined
def dot(left: Matrix, left_row: int, right: Matrix, right_row: int) -> float:
    """left[left_row] @ right[right_row]"""
    block = zeros()
    for lane in range(0, left.shape[1], LANES):
        block += load(left, left_row, lane) * load(right, right_row, lane)
    return total(block)


@inlined
def add_scaled(out: Matrix, out_row: int, scale: float, source: Matrix, source_row: int) -> None:
    """out[out_row] += scale * source[source_row]"""
    for lane in range(0, out.shape[1], LANES):
        store(out, out_row, lane, load(out, out_row, lane) + scale * load(source, source_row, lane))
