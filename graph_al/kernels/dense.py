"""Products with dense rows that are packed in the order of `rows`.

Four rows go together, so that each block of the other operand is loaded once for all of them.
"""

import numpy as np

from graph_al.kernels.compiler import kernel
from graph_al.kernels.lanes import LANES, load, store, zeros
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
        for i in range(0, len(rows), 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            first, second, third, fourth = zeros(), zeros(), zeros(), zeros()
            for column in range(packed.shape[1]):
                block = load(dense, column, lane)
                first += packed[i, column] * block
                second += packed[j, column] * block
                third += packed[k, column] * block
                fourth += packed[m, column] * block
            store(out, rows[i], lane, first)
            store(out, rows[j], lane, second)
            store(out, rows[k], lane, third)
            store(out, rows[m], lane, fourth)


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
