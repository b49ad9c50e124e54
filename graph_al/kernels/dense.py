"""Products with dense rows that are packed in the order of `rows`.

Several rows go together, so that each block of the other operand is loaded once for all of them.
"""

import numpy as np

from graph_al.kernels.compiler import kernel
from graph_al.kernels.lanes import LANES, SUMS_AT_ONCE, load, running_sums, store, zeros
from graph_al.kernels.linear import Matrix, Rows, Sparse


@kernel
def pack_product(left: Sparse, rows: Rows, right: Sparse, out: Matrix) -> None:
    """out[:len(rows)] += left[rows] @ right"""
    for place, row in enumerate(rows):
        for entry in range(left.starts[row], left.starts[row + np.uint32(1)]):
            middle, weight = left.columns[entry], left.values[entry]
            for other in range(right.starts[middle], right.starts[middle + np.uint32(1)]):
                out[place, right.columns[other]] += weight * right.values[other]


@kernel
def gather_packed(packed: Matrix, rows: Rows, dense: Matrix, out: Matrix) -> None:
    """out[rows] = packed @ dense"""
    last = len(rows) - 1
    for lane in range(0, out.shape[1], LANES):
        for first in range(0, len(rows), SUMS_AT_ONCE):
            sums = running_sums()
            for column in range(packed.shape[1]):
                block = load(dense, column, lane)
                for i in range(SUMS_AT_ONCE):
                    value = packed[np.uint64(min(first + i, last)), column]
                    store(sums, i, 0, load(sums, i, 0) + value * block)
            for i in range(SUMS_AT_ONCE):
                store(out, rows[min(first + i, last)], lane, load(sums, i, 0))


@kernel
def scatter_packed(packed: Matrix, rows: Rows, dense: Matrix, out: Matrix) -> None:
    """out += packed.T @ dense[rows]"""
    last = len(rows) - 1
    for lane in range(0, out.shape[1], LANES):
        for i in range(0, len(rows), 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            first = load(dense, rows[i], lane)
            second = load(dense, rows[j], lane) if j > i else zeros()
            third = load(dense, rows[k], lane) if k > j else zeros()
            fourth = load(dense, rows[m], lane) if m > k else zeros()
            for column in range(packed.shape[1]):
                block = load(out, column, lane)
                block += packed[i, column] * first
                block += packed[j, column] * second
                block += packed[k, column] * third
                block += packed[m, column] * fourth
                store(out, column, lane, block)
