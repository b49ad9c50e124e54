"""Dense products in 16-bit fixed point, at twice the speed of floats.

Each row of the left matrix and each column of the right one is scaled to the length 32767. By
Cauchy and Schwarz no sum overflows, and each errs by about 1e-5 of the two lengths' product.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.compiler import kernel
from graph_al.kernels.lanes import LANES, load, store, zeros
from graph_al.kernels.linear import Matrix, Rows
from graph_al.kernels.pairs import add_products, as_floats, paired

_LENGTH, _TINY = 32767, 1e-20


class Fixed(NamedTuple):
    """A matrix with two columns to a word, and what a unit stands for in each row."""

    pairs: NDArray[np.int32]
    units: NDArray[np.float32]

    @classmethod
    def of(cls, matrix: Matrix) -> "Fixed":
        lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
        units = np.maximum(lengths / np.float32(_LENGTH), np.float32(_TINY))
        height, width = matrix.shape
        words = np.zeros((height, width + width % 2), np.int16)
        scaled = matrix * (1 / units[:, None])
        words[:, :width] = np.rint(scaled, out=scaled)
        return cls(words.view(np.int32), units)


@kernel
def fixed_product(left: Fixed, right: Matrix, inner: Rows, out: Matrix, rows: Rows) -> None:
    """out[rows] = left @ right[inner]"""
    pairs, units = left
    columns, last = np.empty((pairs.shape[1], LANES), np.float32), len(rows) - 1
    for lane in range(0, out.shape[1], LANES):
        unit = _fix_columns(right, inner, lane, columns)
        for i in range(0, len(rows), 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            first, second, third, fourth = zeros(), zeros(), zeros(), zeros()
            for place in range(pairs.shape[1]):
                block = load(columns, place, 0)
                first = add_products(first, pairs[i, place], block)
                second = add_products(second, pairs[j, place], block)
                third = add_products(third, pairs[k, place], block)
                fourth = add_products(fourth, pairs[m, place], block)
            for row, sums in ((i, first), (j, second), (k, third), (m, fourth)):
                store(out, rows[row], lane, as_floats(sums) * units[row] * load(unit, 0, 0))


@kernel
def _fix_columns(matrix: Matrix, rows: Rows, lane: int, out: Matrix) -> Matrix:
    """Write a block of these rows as pairs, and return what a unit stands for in each column."""
    squares, unit = zeros(), np.empty((1, LANES), np.float32)
    for row in rows:
        squares += load(matrix, row, lane) * load(matrix, row, lane)
    store(unit, 0, 0, squares)
    for column in range(LANES):
        unit[0, column] = max(np.sqrt(unit[0, column]) / _LENGTH, _TINY)
    scale = 1 / load(unit, 0, 0)
    for place in range(len(out)):
        low, high = rows[2 * place], rows[min(2 * place + 1, len(rows) - 1)]  # the spare meets a 0
        first, second = scale * load(matrix, low, lane), scale * load(matrix, high, lane)
        store(out, place, 0, paired(first, second))
    return unit
