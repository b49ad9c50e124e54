"""What kernels do with a block of floats, beyond arithmetic."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from graph_al.kernels.compiler import inlined
from graph_al.kernels.lanes import LANES, as_blocks


@intrinsic
def where_positive(_: Any, test: Any, block: Any) -> Any:
    """`block` where `test` > 0 and zero elsewhere: ReLU and its gradient."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        positive = builder.fcmp_ordered(">", arguments[0], block.vector(None))
        return builder.select(positive, arguments[1], block.vector(None))

    return block(test, block), generate


@intrinsic
def where_set(_: Any, bits: Any, block: Any) -> Any:
    """`block` in the lanes whose bit is set, and zero elsewhere."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mask = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), LANES))
        return builder.select(mask, arguments[1], block.vector(None))

    return block(types.uint32, block), generate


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
            blocks = as_blocks(context, builder, signature, arguments)
            return builder.select(builder.fcmp_ordered(comparison, *blocks), *blocks)

        return left(left, right), generate

    return choose


minimum, maximum = _choice("<"), _choice(">")  # of a block, and another or a number


@intrinsic
def where_beyond(_: Any, block: Any, least: Any) -> Any:
    """`block` where its size is above the number `least`, and zero elsewhere."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, bound = as_blocks(context, builder, signature, arguments)
        kind = ir.FunctionType(block.vector, [block.vector])
        size = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fabs.v{block.width}f32")
        beyond = builder.fcmp_ordered(">", builder.call(size, [value]), bound)
        return builder.select(beyond, value, block.vector(None))

    return block(block, least), generate


@inlined
def root(block: Any) -> Any:
    """The square roots of positive floats, to one part in a million.

    The processor's own would wait for its divider. Here a guess at the inverse is refined twice,
    first with the constants of Kadlec (2010).
    """
    inverse = _guess_inverse_root(block)
    inverse = 0.703952253 * inverse * (2.38924456 - block * inverse * inverse)
    rough = block * inverse
    return rough * (1.5 - 0.5 * inverse * rough)


@intrinsic
def _guess_inverse_root(_: Any, block: Any) -> Any:
    """Halving a float's bits about halves its logarithm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = ir.VectorType(ir.IntType(32), block.width)
        half = builder.lshr(builder.bitcast(arguments[0], words), words(1))
        return builder.bitcast(builder.sub(words(0x5F1FFFF9), half), block.vector)

    return block(block), generate
