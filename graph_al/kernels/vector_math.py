"""Provides selection, reduction and square roots for SIMD vectors."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from graph_al.kernels.compiler import inline_kernel
from graph_al.kernels.simd import LANES, as_vectors


@intrinsic
def where_positive(_: Any, test: Any, vector: Any) -> Any:
    """Keep `vector` in the lanes where `test` > 0, and zero the rest: ReLU and its gradient."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        positive = builder.fcmp_ordered(">", arguments[0], vector.llvm_type(None))
        return builder.select(positive, arguments[1], vector.llvm_type(None))

    return vector(test, vector), generate


@intrinsic
def where_set(_: Any, bits: Any, vector: Any) -> Any:
    """Keep `vector` in the lanes whose bit is set in `bits`, and zero the rest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mask = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), LANES))
        return builder.select(mask, arguments[1], vector.llvm_type(None))

    return vector(types.uint32, vector), generate


@intrinsic
def reduce_sum(_: Any, vector: Any) -> Any:
    """Sum the lanes of a vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fnty = ir.FunctionType(ir.FloatType(), [ir.FloatType(), vector.llvm_type])
        name = f"llvm.vector.reduce.fadd.v{vector.width}f32"
        reduce = cgutils.get_or_insert_function(builder.module, fnty, name)
        return builder.call(reduce, [ir.FloatType()(-0.0), arguments[0]], fastmath=["reassoc"])

    return types.float32(vector), generate


def _select_intrinsic(comparison: str) -> Any:
    """Make an intrinsic that takes `left` in the lanes where the comparison holds, else `right`."""

    @intrinsic
    def choose(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vectors = as_vectors(context, builder, signature, arguments)
            return builder.select(builder.fcmp_ordered(comparison, *vectors), *vectors)

        return left(left, right), generate

    return choose


# These work lane by lane, on a vector and either another vector or a scalar.
minimum, maximum = _select_intrinsic("<"), _select_intrinsic(">")


@intrinsic
def flush_to_zero(_: Any, vector: Any, threshold: Any) -> Any:
    """Zero the lanes whose absolute value is not above the scalar `threshold`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, bound = as_vectors(context, builder, signature, arguments)
        fnty = ir.FunctionType(vector.llvm_type, [vector.llvm_type])
        fabs = cgutils.get_or_insert_function(builder.module, fnty, f"llvm.fabs.v{vector.width}f32")
        is_large = builder.fcmp_ordered(">", builder.call(fabs, [value]), bound)
        return builder.select(is_large, value, vector.llvm_type(None))

    return vector(vector, threshold), generate


@inline_kernel
def fast_sqrt(vector: Any) -> Any:
    """Approximate the square roots of positive floats, to one part in a million.

    The processor's instruction would wait for its divider. Here a guess at the inverse square root
    is refined twice, first with the constants of Kadlec (2010).
    """
    inverse = _guess_inverse_root(vector)
    inverse = 0.703952253 * inverse * (2.38924456 - vector * inverse * inverse)
    estimate = vector * inverse
    return estimate * (1.5 - 0.5 * inverse * estimate)


@intrinsic
def _guess_inverse_root(_: Any, vector: Any) -> Any:
    """Guess 1 / sqrt(x) from the bits of x: halving them roughly halves its logarithm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = ir.VectorType(ir.IntType(32), vector.width)
        half = builder.lshr(builder.bitcast(arguments[0], words), words(1))
        return builder.bitcast(builder.sub(words(0x5F1FFFF9), half), vector.llvm_type)

    return vector(vector), generate
