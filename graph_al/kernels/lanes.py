"""A block of 32 floats as one value inside kernels.

A hidden layer is only a few vector registers wide. Left to itself the compiler keeps such a row in
memory and guards each short loop with overlap checks; as one value it stays in registers. LLVM
splits the block into whatever vectors the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

LANES = 32
CACHE_LINE = 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def padded(rows: int, columns: int) -> NDArray[np.float32]:
    """Zeros whose rows are whole blocks wide and start on a cache line."""
    width = -(-columns // LANES) * LANES
    buffer = np.zeros(rows * width + CACHE_LINE // 4, np.float32)
    start = -buffer.ctypes.data % CACHE_LINE // 4
    return buffer[start : start + rows * width].reshape(rows, width)


def pad(matrix: NDArray[Any], rows: int | None = None) -> NDArray[np.float32]:
    """A `padded` copy."""
    copy = padded(rows or len(matrix), matrix.shape[1])
    copy[: len(matrix), : matrix.shape[1]] = matrix
    return copy


class _Block(types.Type):
    pass


_BLOCK = _Block("Block")


@register_model(_Block)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, block_type: Any) -> None:
        super().__init__(manager, block_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, arguments[0])
    row, column = (
        context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)
    )
    if context.enable_boundscheck:
        last = builder.add(column, column.type(LANES - 1))
        cgutils.get_item_pointer(context, builder, kind, matrix, [row, last], boundscheck=True)
    first = cgutils.get_item_pointer(context, builder, kind, matrix, [row, column])
    return builder.bitcast(first, _VECTOR.as_pointer())


def _is_matrix(kind: Any) -> bool:
    return (kind.dtype, kind.ndim, kind.layout) == (types.float32, 2, "C")


def _as_block(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _BLOCK:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    single = builder.insert_element(_VECTOR(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_BLOCK(matrix, row, column), generate) if _is_matrix(matrix) else None


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, block: Any) -> Any:
    """`matrix[row, column : column + LANES] = block`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return (types.void(matrix, row, column, block), generate) if _is_matrix(matrix) else None


@intrinsic
def zeros(_: Any) -> Any:
    return _BLOCK(), lambda *_: _VECTOR(None)


@intrinsic
def where_positive(_: Any, test: Any, block: Any) -> Any:
    """`block` where `test` > 0 and zero elsewhere: ReLU and its gradient."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        positive = builder.fcmp_ordered(">", arguments[0], _VECTOR(None))
        return builder.select(positive, arguments[1], _VECTOR(None))

    return _BLOCK(test, block), generate


@intrinsic
def total(_: Any, block: Any) -> Any:
    """The sum of a block's floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [ir.FloatType()(-0.0), arguments[0]], fastmath=["reassoc"])

    return types.float32(block), generate


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    """Give blocks an arithmetic operator; a number on either side is broadcast."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(arguments, signature.args, strict=True)
            blocks = [_as_block(context, builder, value, kind) for value, kind in pairs]
            return getattr(builder, instruction)(*blocks, flags=["contract"])

        return _BLOCK(left, right), generate

    def implement(left, right):  # type: ignore[no-untyped-def]  # numba compares the signatures
        return (lambda left, right: apply(left, right)) if _BLOCK in (left, right) else None

    for symbol in operators:
        overload(symbol)(implement)


_define("fadd", operator.add, operator.iadd)
_define("fmul", operator.mul, operator.imul)
