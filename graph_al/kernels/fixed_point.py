"""Multiplies dense matrices in 16-bit fixed point, at twice the speed of floats.

Each row of the left matrix and each column of the right one is scaled to the norm 32767. By the
Cauchy-Schwarz inequality no sum overflows, and each has an error of about 1e-5 times the product of
the two norms.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.compiler import kernel
from graph_al.kernels.int16_dot import add_products, as_floats, pack_pairs
from graph_al.kernels.linalg import Indices, Matrix
from graph_al.kernels.simd import (
    LANES,
    LINE_BYTES,
    NUM_ACCUMULATORS,
    load,
    prefetch,
    store,
    zero_accumulators,
    zeros,
)

_NORM, _TINY = 32767, 1e-20
TILE_ROWS = 128  # few enough that a tile's rows of the right operand stay in the L1 cache


class Int16Matrix(NamedTuple):
    """Holds a matrix quantised to int16, with two columns in each int32 of `pairs`.

    An integer in row i stands for that multiple of `units[i]`.
    """

    pairs: NDArray[np.int32]
    units: NDArray[np.float32]

    @classmethod
    def blank(cls, height: int, width: int) -> "Int16Matrix":
        """Allocate a matrix of zeros."""
        return cls(np.zeros((height, -(-width // 2)), np.int32), np.zeros(height, np.float32))

    @classmethod
    def of(cls, matrix: Matrix) -> "Int16Matrix":
        """Quantise a float matrix."""
        fixed = cls.blank(*matrix.shape)
        quantise_rows(matrix, 0, fixed)
        return fixed


@kernel
def quantise_rows(matrix: Matrix, first: int, out: Int16Matrix) -> None:
    """Quantise `matrix[first:]` into the same rows of `out`."""
    words = out.pairs.view(np.int16)
    for row in range(first, len(matrix)):
        square = np.float32(0)
        for column in range(matrix.shape[1]):
            square += matrix[row, column] * matrix[row, column]
        out.units[row] = max(np.sqrt(square) / _NORM, _TINY)
        scale = np.float32(1) / out.units[row]
        for column in range(matrix.shape[1]):
            words[row, column] = np.int32(np.rint(scale * matrix[row, column]))


@kernel
def quantise_tiles(matrix: Matrix, first: int, out: Int16Matrix) -> None:
    """Quantise the transpose of each tile of `TILE_ROWS` rows, and stack the results in `out`.

    Tiles before the one that contains row `first` are left as they are.
    """
    width = matrix.shape[1]
    for index in range(first // TILE_ROWS, -(-len(matrix) // TILE_ROWS)):
        tile, start = matrix[index * TILE_ROWS : (index + 1) * TILE_ROWS], index * width
        out_tile = Int16Matrix(out.pairs[start : start + width], out.units[start : start + width])
        _quantise_transpose(tile, out_tile)


@kernel
def _quantise_transpose(matrix: Matrix, out: Int16Matrix) -> None:
    """Quantise `matrix.T` into `out`."""
    width = matrix.shape[1]
    squares, line = np.zeros(width, np.float32), np.empty(width, np.int32)
    for row in range(len(matrix)):
        for column in range(width):
            squares[column] += matrix[row, column] * matrix[row, column]
    out.units[:] = np.maximum(np.sqrt(squares) / np.float32(_NORM), np.float32(_TINY))
    scales = np.float32(1) / out.units
    for row in range(0, len(matrix), 2):
        other, present = min(row + 1, len(matrix) - 1), np.float32(row + 1 < len(matrix))
        for column in range(width):
            low = np.int32(np.rint(scales[column] * matrix[row, column]))
            high = np.int32(np.rint(present * scales[column] * matrix[other, column]))
            line[column] = low & 0xFFFF | high << 16
        for column in range(width):  # separate, or its stride would stop the loop above vectorising
            out.pairs[column, row >> 1] = line[column]


@kernel
def tiled_matmul(tiles: Int16Matrix, right: Matrix, inner: Indices, out: Matrix) -> None:
    """Add `matrix.T @ right[inner]` to `out`, given the matrix as `tiles` from `quantise_tiles`."""
    rows = np.arange(len(out), dtype=np.uint32)
    for i in range(-(-len(inner) // TILE_ROWS)):
        span = slice(i * len(out), (i + 1) * len(out))
        left, part = (
            Int16Matrix(tiles.pairs[span], tiles.units[span]),
            inner[i * TILE_ROWS :][:TILE_ROWS],
        )
        fixed_matmul(left, right, part, out, rows, True)


@kernel
def fixed_matmul(
    left: Int16Matrix, right: Matrix, inner: Indices, out: Matrix, rows: Indices, add: bool
) -> None:
    """Write `left @ right[inner]` to `out[rows]`, or add it there if `add`."""
    pairs, units = left
    columns, last = _allocate_aligned(-(-len(inner) // 2)), len(rows) - 1
    for offset in range(0, out.shape[1], LANES):
        unit = load(_quantise_columns(right, inner, offset, columns), 0, 0)
        for first in range(0, len(rows), NUM_ACCUMULATORS):
            sums, ahead = zero_accumulators(), (first + NUM_ACCUMULATORS) * pairs.shape[1]
            for j in range(len(columns)):
                prefetch(pairs, ahead + NUM_ACCUMULATORS * j)
                vector = load(columns, j, 0)
                for i in range(NUM_ACCUMULATORS):
                    pair = pairs[np.uint64(min(first + i, last)), j]
                    store(sums, i, 0, add_products(load(sums, i, 0), pair, vector))
            for i in range(NUM_ACCUMULATORS):
                if first + i <= last:
                    before = load(out, rows[first + i], offset) if add else zeros()
                    product = as_floats(load(sums, i, 0)) * units[first + i] * unit
                    store(out, rows[first + i], offset, before + product)


@kernel
def _allocate_aligned(rows: int) -> Matrix:
    """Allocate an uninitialised (`rows`, `LANES`) matrix that starts on a cache line."""
    buffer = np.empty((rows + 1) * LANES, np.float32)
    start = -np.int64(buffer.ctypes.data) % LINE_BYTES // buffer.itemsize
    return buffer[start : start + rows * LANES].reshape(rows, LANES)


@kernel
def _quantise_columns(matrix: Matrix, rows: Indices, offset: int, out: Matrix) -> Matrix:
    """Quantise `matrix[rows, offset : offset + LANES]`, packing two rows into each row of `out`.

    Returns:
        A (1, `LANES`) matrix of what the integer 1 stands for in each column.
    """
    squares, unit = zeros(), np.empty((1, LANES), np.float32)
    for row in rows:
        squares += load(matrix, row, offset) * load(matrix, row, offset)
    store(unit, 0, 0, squares)
    for column in range(LANES):
        unit[0, column] = max(np.sqrt(unit[0, column]) / _NORM, _TINY)
    scale = 1 / load(unit, 0, 0)
    for i in range(len(out)):
        low, high = rows[2 * i], rows[min(2 * i + 1, len(rows) - 1)]  # padding meets a 0
        first, second = scale * load(matrix, low, offset), scale * load(matrix, high, offset)
        store(out, i, 0, pack_pairs(first, second))
    return unit
