"""Computes dot products of int16 pairs in SIMD vectors, for the fixed-point kernels.

In place of a float, each lane holds the bits of two 16-bit integers or of one 32-bit sum. x86
processors multiply and add such a pair in the time of one float.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from graph_al.kernels.compiler import CPU_FEATURES
from graph_al.kernels.simd import LANES

# For each processor feature, its number of lanes and its multiply-add instruction.
_INSTRUCTIONS = {"avx512bw": (16, "avx512.pmaddw.d.512"), "avx2": (8, "avx2.pmadd.wd")}
_SUPPORTED = [op for feature, op in _INSTRUCTIONS.items() if CPU_FEATURES.get(feature)]
HAS_INT16_DOT = bool(_SUPPORTED)
# This instruction also accumulates. No sum overflows, but the saturating form is used because LLVM
# would split the plain one into two instructions again.
_FUSED = "avx512.vpdpwssds.512" if CPU_FEATURES.get("avx512vnni") else None

_WORD = ir.IntType(32)
_WORDS = ir.VectorType(_WORD, LANES)


@intrinsic
def pack_pairs(_: Any, low: Any, high: Any) -> Any:
    """Round two float vectors to int16, and pack them into the low and high halves of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fnty = ir.FunctionType(low.llvm_type, [low.llvm_type])
        rint = cgutils.get_or_insert_function(builder.module, fnty, f"llvm.rint.v{LANES}f32")
        first, second = (builder.fptosi(builder.call(rint, [x]), _WORDS) for x in arguments)
        halves = builder.and_(first, _WORDS(0xFFFF)), builder.shl(second, _WORDS(16))
        return builder.bitcast(builder.or_(*halves), low.llvm_type)

    return low(low, high), generate


def _multiply_add(builder: Any, sums: Any, left: Any, right: Any) -> Any:
    """Emit `sums` plus the dot products of the pairs in `left` and `right`, for one register."""

    def call(name: str, *operands: Any) -> Any:
        fnty = ir.FunctionType(sums.type, [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(builder.module, fnty, f"llvm.x86.{name}")
        return builder.call(function, operands)

    if _FUSED:
        return call(_FUSED, sums, left, right)
    halves = ir.VectorType(ir.IntType(16), 2 * sums.type.count)
    operands = builder.bitcast(left, halves), builder.bitcast(right, halves)
    return builder.add(sums, call(_SUPPORTED[0][1], *operands))


@intrinsic
def add_products(_: Any, sums: Any, pair: Any, pairs: Any) -> Any:
    """Add to each lane of `sums` the dot product of that lane of `pairs` with the single `pair`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals, scalar, vector = arguments
        if not HAS_INT16_DOT:  # callers must still compile, though they never run
            return totals
        width = _SUPPORTED[0][0]
        words = ir.VectorType(_WORD, width)

        def shuffle(left: Any, right: Any, lanes: Any) -> Any:
            mask = ir.VectorType(_WORD, len(lanes))(list(lanes))
            return builder.shuffle_vector(left, right, mask)

        single = builder.insert_element(words(None), scalar, _WORD(0))
        broadcast, parts = shuffle(single, single, [0] * width), []
        for first in range(0, LANES, width):
            lanes = range(first, first + width)
            before, part = (builder.bitcast(shuffle(x, x, lanes), words) for x in (totals, vector))
            parts.append(_multiply_add(builder, before, part, broadcast))
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [shuffle(left, right, range(2 * left.type.count)) for left, right in pairs]
        return builder.bitcast(parts[0], sums.llvm_type)

    return sums(sums, numba.int32, pairs), generate


@intrinsic
def as_floats(_: Any, sums: Any) -> Any:
    """Convert a vector of int32 sums to floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(builder.bitcast(arguments[0], _WORDS), sums.llvm_type)

    return sums(sums), generate
