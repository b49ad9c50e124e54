"""Dense products in 16-bit fixed point, at twice the speed of floats.

Each row of the left matrix and each column of the right one is scaled to the length 32767. By
Cauchy and Schwarz no sum overflows, and each errs by about 1e-5 of the two lengths' product.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.compiler import kernel
from graph_al.kernels.lanes import (
    CACHE_LINE,
    LANES,
    SUMS_AT_ONCE,
    load,
    prefetch,
    running_sums,
    store,
    zeros,
)
from graph_al.kernels.linear import Matrix, Rows
from graph_al.kernels.pairs import add_products, as_floats, paired

_LENGTH, _TINY = 32767, 1e-20
TILE = 128  # rows of a transposed matrix; their part of the right one stays in the fastest cache


class Fixed(NamedTuple):
    """A matrix with two columns to a word, and what a unit stands for in each row."""

    pairs: NDArray[np.int32]
    units: NDArray[np.float32]

    @classmethod
    def blank(cls, height: int, width: int) -> "Fixed":
        return cls(np.zeros((height, -(-width // 2)), np.int32), np.zeros(height, np.float32))

    @classmethod
    def of(cls, matrix: Matrix) -> "Fixed":
        fixed = cls.blank(*matrix.shape)
        fix_rows(matrix, 0, fixed)
        return fixed


@kernel
def fix_rows(matrix: Matrix, first: int, out: Fixed) -> None:
    """out[first : len(matrix)] = matrix[first:]"""
    words = out.pairs.view(np.int16)
    for row in range(first, len(matrix)):
        square = np.float32(0)
        for column in range(matrix.shape[1]):
            square += matrix[row, column] * matrix[row, column]
        out.units[row] = max(np.sqrt(square) / _LENGTH, _TINY)
        scale = np.float32(1) / out.units[row]
        for column in range(matrix.shape[1]):
            words[row, column] = np.int32(np.rint(scale * matrix[row, column]))


@kernel
def fix_tiles(matrix: Matrix, first: int, out: Fixed) -> None:
    """Stack in `out` the transposes of every `TILE` rows, from the tile of row `first` on."""
    width = matrix.shape[1]
    for number in range(first // TILE, -(-len(matrix) // TILE)):
        tile, place = matrix[number * TILE : (number + 1) * TILE], number * width
        own = Fixed(out.pairs[place : place + width], out.units[place : place + width])
        _fix_transpose(tile, own)


@kernel
def _fix_transpose(matrix: Matrix, out: Fixed) -> None:
    width = matrix.shape[1]
    squares, line = np.zeros(width, np.float32), np.empty(width, np.int32)
    for row in range(len(matrix)):
        for column in range(width):
            squares[column] += matrix[row, column] * matrix[row, column]
    out.units[:] = np.maximum(np.sqrt(squares) / np.float32(_LENGTH), np.float32(_TINY))
    scales = np.float32(1) / out.units
    for row in range(0, len(matrix), 2):
        other, present = min(row + 1, len(matrix) - 1), np.float32(row + 1 < len(matrix))
        for column in range(width):
            low = np.int32(np.rint(scales[column] * matrix[row, column]))
            high = np.int32(np.rint(present * scales[column] * matrix[other, column]))
            line[column] = low & 0xFFFF | high << 16
        for column in range(width):  # apart, or its stride would keep the loop above scalar
            out.pairs[column, row >> 1] = line[column]


@kernel
def tiled_product(tiles: Fixed, right: Matrix, inner: Rows, out: Matrix) -> None:
    """out += matrix.T @ right[inner], for the `tiles` of a matrix."""
    rows = np.arange(len(out), dtype=np.uint32)
    for number in range(-(-len(inner) // TILE)):
        own = slice(number * len(out), (number + 1) * len(out))
        left, part = Fixed(tiles.pairs[own], tiles.units[own]), inner[number * TILE :][:TILE]
        fixed_product(left, right, part, out, rows, True)


@kernel
def fixed_product(
    left: Fixed, right: Matrix, inner: Rows, out: Matrix, rows: Rows, add: bool
) -> None:
    """Put left @ right[inner] into out[rows], or `add` it."""
    pairs, units = left
    columns, last = _aligned(-(-len(inner) // 2)), len(rows) - 1
    for lane in range(0, out.shape[1], LANES):
        unit = load(_fix_columns(right, inner, lane, columns), 0, 0)
        for first in range(0, len(rows), SUMS_AT_ONCE):
            sums, ahead = running_sums(), (first + SUMS_AT_ONCE) * pairs.shape[1]
            for place in range(len(columns)):
                prefetch(pairs, ahead + SUMS_AT_ONCE * place)
                block = load(columns, place, 0)
                for i in range(SUMS_AT_ONCE):
                    pair = pairs[np.uint64(min(first + i, last)), place]
                    store(sums, i, 0, add_products(load(sums, i, 0), pair, block))
            for i in range(SUMS_AT_ONCE):
                if first + i <= last:
                    before = load(out, rows[first + i], lane) if add else zeros()
                    product = as_floats(load(sums, i, 0)) * units[first + i] * unit
                    store(out, rows[first + i], lane, before + product)


@kernel
def _aligned(rows: int) -> Matrix:
    """Room for so many blocks, none of which straddles more cache lines than it must."""
    buffer = np.empty((rows + 1) * LANES, np.float32)
    start = -np.int64(buffer.ctypes.data) % CACHE_LINE // buffer.itemsize
    return buffer[start : start + rows * LANES].reshape(rows, LANES)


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
