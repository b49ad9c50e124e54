"""A block of floats as one value inside kernels.

A hidden layer is only a few vector registers wide. Left to itself the compiler keeps such a row in
memory and guards each short loop with overlap checks; as one value it stays in registers. LLVM
splits a block into whatever vectors the processor has. A block is `LANES` floats wide or, for a few
classes, one cache `LINE`.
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

LANES, LINE = 32, 16
CACHE_LINE = 64


def padded(rows: int, columns: int, block: int = LANES, dtype: Any = np.float32) -> NDArray[Any]:
    """Zeros whose rows are whole blocks wide and start on a cache line."""
    width, size = -(-columns // block) * block, np.dtype(dtype).itemsize
    buffer = np.zeros(rows * width + CACHE_LINE // size, dtype)
    start = -buffer.ctypes.data % CACHE_LINE // size
    return buffer[start : start + rows * width].reshape(rows, width)


def pad(matrix: NDArray[Any], rows: int | None = None) -> NDArray[np.float32]:
    """A `padded` copy."""
    copy = padded(rows or len(matrix), matrix.shape[1])
    copy[: len(matrix), : matrix.shape[1]] = matrix
    return copy


class _Block(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Block{width}")
        self.width = width

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.FloatType(), self.width)


@register_model(_Block)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Block) -> None:
        super().__init__(manager, kind, kind.vector)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, block: _Block) -> Any:
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, arguments[0])
    row, column = (
        context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)
    )
    if context.enable_boundscheck:
        last = builder.add(column, column.type(block.width - 1))
        cgutils.get_item_pointer(context, builder, kind, matrix, [row, last], boundscheck=True)
    first = cgutils.get_item_pointer(context, builder, kind, matrix, [row, column])
    return builder.bitcast(first, block.vector.as_pointer())


def _is_matrix(kind: Any) -> bool:
    return (kind.dtype, kind.ndim, kind.layout) == (types.float32, 2, "C")


def _as_blocks(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments, with numbers broadcast to the block that is returned."""
    block, values = signature.return_type, []
    for value, kind in zip(arguments, signature.args, strict=True):
        if kind != block:
            scalar = context.cast(builder, value, kind, types.float32)
            single = builder.insert_element(block.vector(None), scalar, ir.IntType(32)(0))
            everywhere = ir.VectorType(ir.IntType(32), block.width)(None)
            value = builder.shuffle_vector(single, single, everywhere)
        values.append(value)
    return values


def _loading(block: _Block, *kinds: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, block), align=4)

    return (block(*kinds), generate) if _is_matrix(kinds[0]) else None


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]`."""
    return _loading(_Block(LANES), matrix, row, column)


@intrinsic
def load_line(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LINE]`."""
    return _loading(_Block(LINE), matrix, row, column)


@intrinsic
def load_like(_: Any, matrix: Any, row: Any, column: Any, block: Any) -> Any:
    """As many floats from `matrix[row, column]` on as `block` has."""
    return _loading(block, matrix, row, column, block)


def _blank(block: _Block) -> Any:
    @intrinsic
    def zeros(_: Any) -> Any:
        return block(), lambda *_: block.vector(None)

    return zeros


zeros, zero_line = (_blank(_Block(width)) for width in (LANES, LINE))


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, block: Any) -> Any:
    """Write `block` from `matrix[row, column]` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, block)
        builder.store(arguments[3], address, align=4)
        return context.get_dummy_value()

    return (types.void(matrix, row, column, block), generate) if _is_matrix(matrix) else None


def emit_prefetch(builder: Any, address: Any) -> None:
    """Write the instruction that fetches the cache line at `address`."""
    to_read, to_keep, as_data = map(cgutils.int32_t, (0, 3, 1))
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(fetch, [builder.bitcast(address, cgutils.voidptr_t), to_read, to_keep, as_data])


@intrinsic
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Have the processor fetch this place of a flat array. One past its end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(array)(context, builder, arguments[0]).data
        emit_prefetch(builder, builder.gep(first, [arguments[1]]))
        return context.get_dummy_value()

    return types.void(array, place), generate


@intrinsic
def where_positive(_: Any, test: Any, block: Any) -> Any:
    """`block` where `test` > 0 and zero elsewhere: ReLU and its gradient."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        positive = builder.fcmp_ordered(">", arguments[0], block.vector(None))
        return builder.select(positive, arguments[1], block.vector(None))

    return block(test, block), generate


@intrinsic
def total(_: Any, block: Any) -> Any:
    """The sum of a block's floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), block.vector])
        name = f"llvm.vector.reduce.fadd.v{block.width}f32"
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [ir.FloatType()(-0.0), arguments[0]], fastmath=["reassoc"])

    return types.float32(block), generate


def _choice(comparison: str) -> Any:
    @intrinsic
    def choose(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            blocks = _as_blocks(context, builder, signature, arguments)
            return builder.select(builder.fcmp_ordered(comparison, *blocks), *blocks)

        return left(left, right), generate

    return choose


minimum, maximum = _choice("<"), _choice(">")  # of a block, and another or a number


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    """Give blocks an arithmetic operator; a number on either side is broadcast."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            blocks = _as_blocks(context, builder, signature, arguments)
            return getattr(builder, instruction)(*blocks, flags=["contract"])

        return (left if isinstance(left, _Block) else right)(left, right), generate

    def implement(left, right):  # type: ignore[no-untyped-def]  # numba compares the signatures
        has_block = isinstance(left, _Block) or isinstance(right, _Block)
        return (lambda left, right: apply(left, right)) if has_block else None

    for symbol in operators:
        overload(symbol)(implement)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)
