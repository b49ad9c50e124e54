"""One step of personalised PageRank on a graph whose vectors do not fit the processor's caches."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from graph_al.kernels.compiler import kernel
from graph_al.kernels.lanes import CACHE_LINE
from graph_al.kernels.linear import Matrix, Sparse

_AHEAD = 6  # neighbours whose vectors are on their way from memory while one is added


@intrinsic
def _prefetch(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        to_read, keep_near, is_data = number(0), number(3), number(1)
        builder.call(
            prefetch, [builder.inttoptr(arguments[0], pointer), to_read, keep_near, is_data]
        )

    return types.void(types.intp), generate


@kernel
def diffuse(
    matrix: Sparse, restart: float, start: Matrix, old: Matrix, new: Matrix, first: int, end: int
) -> None:
    """new = restart × start + (1 − restart) × matrix @ old, in the rows from `first` to `end`."""
    starts, columns, values = matrix
    base, stride = np.intp(old.ctypes.data), old.strides[0]
    for row in range(first, end):
        total = new[row]
        for column in range(len(total)):
            total[column] = np.float32(restart) * start[row, column]
        for entry in range(np.intp(starts[row]), np.intp(starts[row + 1])):
            coming = base + stride * np.intp(columns[min(entry + _AHEAD, len(columns) - 1)])
            for address in range(coming, coming + stride + CACHE_LINE - 1, CACHE_LINE):
                _prefetch(address)
            weight, neighbour = np.float32(1 - restart) * values[entry], old[columns[entry]]
            for column in range(len(total)):
                total[column] += weight * neighbour[column]
