"""A block of floats as one value inside kernels.

A hidden layer is only a few vector registers wide. Left to itself the compiler keeps such a row in
memory and guards each short loop with overlap checks; as one value it stays in registers. LLVM
splits a block into whatever vectors the processor has. A block is `LANES` floats wide or, for a few
classes, one cache `LINE`.

A matrix of the type `HALVED` holds the upper halves of floats (bfloat16), so that `LANES` of them
fill one cache line and not two. They are interleaved, and only `load` and `store` can read them.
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

from graph_al.kernels.compiler import CPU_FEATURES

LANES, LINE = 32, 16
# Blocks of running sums. With fewer each would wait for its last step, and more would spill from
# the registers.
SUMS_AT_ONCE = 8 if CPU_FEATURES.get("avx512f") else 2
CACHE_LINE = 64
HALVED = np.int16
_WORDS = ir.VectorType(ir.IntType(32), LINE)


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


class Block(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Block{width}")
        self.width = width

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.FloatType(), self.width)


@register_model(Block)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Block) -> None:
        super().__init__(manager, kind, kind.vector)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, block: Block) -> Any:
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, arguments[0])
    row, column = (
        context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)
    )
    if context.enable_boundscheck:
        last = builder.add(column, column.type(block.width - 1))
        cgutils.get_item_pointer(context, builder, kind, matrix, [row, last], boundscheck=True)
    first = cgutils.get_item_pointer(context, builder, kind, matrix, [row, column])
    held = block.vector if kind.dtype == types.float32 else _WORDS
    return builder.bitcast(first, held.as_pointer())


def _holds(kind: Any, block: Block) -> bool:
    halved = kind.dtype == types.int16 and block.width == LANES
    return (halved or kind.dtype == types.float32) and (kind.ndim, kind.layout) == (2, "C")


def _widen(builder: Any, words: Any) -> Any:
    """A block's first half lies in the words' low bits, and its second half in the high ones."""
    parts = builder.shl(words, _WORDS(16)), builder.and_(words, _WORDS(-(2**16)))
    bits = builder.shuffle_vector(*parts, _places(0, LANES))
    return builder.bitcast(bits, Block(LANES).vector)


def _halve(builder: Any, floats: Any) -> Any:
    kind = ir.VectorType(_WORDS.element, LANES)
    bits = builder.add(builder.bitcast(floats, kind), kind(2**15))  # rounds to the nearest
    low, high = (builder.shuffle_vector(bits, bits, _places(n, n + LINE)) for n in (0, LINE))
    return builder.or_(builder.lshr(low, _WORDS(16)), builder.and_(high, _WORDS(-(2**16))))


def _places(first: int, end: int) -> Any:
    return ir.VectorType(_WORDS.element, end - first)(list(range(first, end)))


def as_blocks(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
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


def _loading(block: Block, *kinds: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        held = builder.load(_address(context, builder, signature, arguments, block), align=4)
        return _widen(builder, held) if held.type == _WORDS else held

    return (block(*kinds), generate) if _holds(kinds[0], block) else None


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]`."""
    return _loading(Block(LANES), matrix, row, column)


@intrinsic
def load_line(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LINE]`."""
    return _loading(Block(LINE), matrix, row, column)


@intrinsic
def load_like(_: Any, matrix: Any, row: Any, column: Any, block: Any) -> Any:
    """As many floats from `matrix[row, column]` on as `block` has."""
    return _loading(block, matrix, row, column, block)


def _blank(block: Block) -> Any:
    @intrinsic
    def zeros(_: Any) -> Any:
        return block(), lambda *_: block.vector(None)

    return zeros


zeros, zero_line = (_blank(Block(width)) for width in (LANES, LINE))


@intrinsic
def running_sums(_: Any) -> Any:
    """`SUMS_AT_ONCE` blocks of zeros, as a matrix that must not leave its kernel.

    It lies on the stack, so the compiler can keep its rows in registers through a loop.
    """
    kind, size = types.Array(types.float32, 2, "C"), np.float32().itemsize

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        blocks = ir.ArrayType(Block(LANES).vector, SUMS_AT_ONCE)
        matrix = context.make_array(kind)(context, builder)
        context.populate_array(
            matrix,
            data=builder.bitcast(
                cgutils.alloca_once_value(builder, blocks(None)), matrix.data.type
            ),
            shape=[cgutils.intp_t(SUMS_AT_ONCE), cgutils.intp_t(LANES)],
            strides=[cgutils.intp_t(LANES * size), cgutils.intp_t(size)],
            itemsize=size,
            meminfo=None,
        )
        return matrix._getvalue()

    return kind(), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, block: Any) -> Any:
    """Write `block` from `matrix[row, column]` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, block)
        floats = matrix.dtype == types.float32
        builder.store(arguments[3] if floats else _halve(builder, arguments[3]), address, align=4)
        return context.get_dummy_value()

    return (types.void(matrix, row, column, block), generate) if _holds(matrix, block) else None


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


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    """Give blocks an arithmetic operator; a number on either side is broadcast."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            blocks = as_blocks(context, builder, signature, arguments)
            return getattr(builder, instruction)(*blocks, flags=["contract"])

        return (left if isinstance(left, Block) else right)(left, right), generate

    def implement(left, right):  # type: ignore[no-untyped-def]  # numba compares the signatures
        has_block = isinstance(left, Block) or isinstance(right, Block)
        return (lambda left, right: apply(left, right)) if has_block else None

    for symbol in operators:
        overload(symbol)(implement)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)
