"""Sparse matrices laid out for many products (SELL-C-σ, Kreutzer et al. 2014).

A CSR product waits for each sum before the next, and mispredicts the end of every row. Here rows of
like length go in slices of four, so four sums run at once and their ends are foreseeable.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.compiler import inlined, kernel
from graph_al.kernels.lanes import LANES, SUMS_AT_ONCE, load_like, prefetch, store, zeros
from graph_al.kernels.linear import Matrix, Rows, Sparse

_WINDOW = 4096  # rows that are sorted together; few enough that their results stay in the cache
SLICE = 4
_SECOND, _THIRD, _FOURTH, _STEP = map(np.uint64, range(1, SLICE + 1))  # from a slice's first entry
_AHEAD = np.uint64(768)  # entries


class Sliced(NamedTuple):
    """Each slice's rows have their entries interleaved, and zeros up to the longest one's length.

    The last slice repeats a row if it has too few.
    """

    rows: Rows
    starts: NDArray[np.uint64]
    columns: Rows
    values: NDArray[np.float32]


@kernel
def sliced(matrix: Sparse, rows: Rows) -> Sliced:
    """These rows of `matrix`."""
    lengths = np.empty(len(matrix.starts) - 1, np.uint32)
    for row in rows:
        lengths[row] = matrix.starts[row + 1] - matrix.starts[row]
    out, places = _layout(rows, lengths)
    for row in rows:
        place = places[row]
        for entry in range(matrix.starts[row], matrix.starts[row + 1]):
            out.columns[place], out.values[place] = matrix.columns[entry], matrix.values[entry]
            place += _STEP
    return out


@kernel
def sliced_transpose(matrix: Sparse, rows: Rows, width: int) -> Sliced:
    """The transpose of `matrix`, which has `width` columns, with only these rows kept."""
    lengths = np.zeros(width, np.uint32)
    for row in rows:
        for entry in range(matrix.starts[row], matrix.starts[row + 1]):
            lengths[matrix.columns[entry]] += 1
    out, places = _layout(np.flatnonzero(lengths).astype(np.uint32), lengths)
    for row in rows:
        for entry in range(matrix.starts[row], matrix.starts[row + 1]):
            place = places[matrix.columns[entry]]
            out.columns[place], out.values[place] = row, matrix.values[entry]
            places[matrix.columns[entry]] = place + _STEP
    return out


@kernel
def _layout(rows: Rows, lengths: Rows) -> tuple[Sliced, NDArray[np.uint64]]:
    """Slices of zeros, and the place of each row's first entry."""
    slices = -(-len(rows) // SLICE)
    ordered = np.empty(slices * SLICE, np.uint32)
    for first in range(0, len(rows), _WINDOW):
        _order_by_length(rows[first : first + _WINDOW], lengths, ordered[first:])
    starts, places = np.zeros(slices + 1, np.uint64), np.empty(len(lengths), np.uint64)
    for slot in range(len(ordered)):
        number, lane = divmod(slot, SLICE)
        row = ordered[slot] = ordered[min(slot, len(rows) - 1)]
        places[row] = starts[number] + np.uint64(lane)  # a repeated row's sum is stored last
        starts[number + 1] = starts[number] + _STEP * np.uint64(lengths[row])
    size = starts[-1]
    return Sliced(ordered, starts, np.zeros(size, np.uint32), np.zeros(size, np.float32)), places


@kernel
def _order_by_length(rows: Rows, lengths: Rows, out: Rows) -> None:
    """A counting sort, shortest first."""
    longest = 0
    for row in rows:
        longest = max(longest, lengths[row])
    places = np.zeros(longest + 2, np.uint32)
    for row in rows:
        places[lengths[row] + 1] += 1
    for length in range(longest):
        places[length + 1] += places[length]
    for row in rows:
        out[places[lengths[row]]] = row
        places[lengths[row]] += 1


@inlined
def product(matrix: Sliced, dense: Matrix, out: Matrix) -> None:
    """out[rows] = matrix[rows] @ dense, for the rows that `matrix` holds."""
    for lane in range(0, out.shape[1], LANES):
        for number in range(len(matrix.starts) - 1):
            for i, block in enumerate(slice_sums(matrix, number, dense, lane, zeros())):
                store(out, matrix.rows[SLICE * number + i], lane, block)


@kernel
def multiply(matrix: Sliced, vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """matrix @ vector, for a square matrix with all its rows."""
    rows, starts, columns, values = matrix
    out = np.empty_like(vector)
    for number in range(len(starts) - 1):
        first = second = third = fourth = np.float32(0)
        for i in range(starts[number], starts[number + 1], _STEP):
            j, k, m = i + _SECOND, i + _THIRD, i + _FOURTH
            first += values[i] * vector[columns[i]]
            second += values[j] * vector[columns[j]]
            third += values[k] * vector[columns[k]]
            fourth += values[m] * vector[columns[m]]
        for place, value in enumerate((first, second, third, fourth), SLICE * number):
            out[rows[place]] = value
    return out


@inlined
def slice_sums(matrix: Sliced, number: int, dense: Matrix, lane: int, zero: Any) -> tuple[Any, ...]:
    """For each row of a slice, a block of its product with `dense`, as wide as `zero`."""
    start, end = matrix.starts[number], matrix.starts[number + 1]
    early = late = zero, zero
    for entry in range(start, end, _STEP):
        # The processor's own prefetching stops at the end of every page.
        prefetch(matrix.columns, entry + _AHEAD)
        prefetch(matrix.values, entry + _AHEAD)
        early = _with_two_entries(early, matrix, entry, dense, lane)
        if SUMS_AT_ONCE > 2:
            late = _with_two_entries(late, matrix, entry + _THIRD, dense, lane)
    if SUMS_AT_ONCE == 2:
        for entry in range(start + _THIRD, end, _STEP):
            late = _with_two_entries(late, matrix, entry, dense, lane)
    return early + late


@inlined
def _with_two_entries(
    sums: tuple[Any, Any], matrix: Sliced, entry: np.uint64, dense: Matrix, lane: int
) -> tuple[Any, Any]:
    (one, other), (_, _, columns, values), following = sums, matrix, entry + _SECOND
    return (
        one + values[entry] * load_like(dense, columns[entry], lane, one),
        other + values[following] * load_like(dense, columns[following], lane, other),
    )
