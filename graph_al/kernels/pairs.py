"""Blocks whose lanes each hold two 16-bit integers, or one of 32 bits, in the place of a float.

x86 processors multiply and add such a pair in the time of one float.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from graph_al.kernels.compiler import CPU_FEATURES
from graph_al.kernels.lanes import LANES

_INSTRUCTIONS = {"avx512bw": (16, "avx512.pmaddw.d.512"), "avx2": (8, "avx2.pmadd.wd")}
_OFFERED = [own for feature, own in _INSTRUCTIONS.items() if CPU_FEATURES.get(feature)]
HAS_PAIRS = bool(_OFFERED)
# It adds as well. No sum saturates, but LLVM would split the plain one into two instructions again.
_FUSED = "avx512.vpdpwssds.512" if CPU_FEATURES.get("avx512vnni") else None

_WORD = ir.IntType(32)
_WORDS = ir.VectorType(_WORD, LANES)


@intrinsic
def paired(_: Any, low: Any, high: Any) -> Any:
    """The nearest integers to two blocks of floats, as one block of pairs."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(low.vector, [low.vector])
        nearest = cgutils.get_or_insert_function(builder.module, kind, f"llvm.rint.v{LANES}f32")
        first, second = (builder.fptosi(builder.call(nearest, [x]), _WORDS) for x in arguments)
        halves = builder.and_(first, _WORDS(0xFFFF)), builder.shl(second, _WORDS(16))
        return builder.bitcast(builder.or_(*halves), low.vector)

    return low(low, high), generate


def _multiply_add(builder: Any, sums: Any, left: Any, right: Any) -> Any:
    """For as many words as one instruction takes."""

    def call(name: str, *operands: Any) -> Any:
        kind = ir.FunctionType(sums.type, [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
        return builder.call(function, operands)

    if _FUSED:
        return call(_FUSED, sums, left, right)
    halves = ir.VectorType(ir.IntType(16), 2 * sums.type.count)
    operands = builder.bitcast(left, halves), builder.bitcast(right, halves)
    return builder.add(sums, call(_OFFERED[0][1], *operands))


@intrinsic
def add_products(_: Any, sums: Any, pair: Any, pairs: Any) -> Any:
    """To each lane's sum, add the dot product of its pair with the single `pair`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        so_far, one, many = arguments
        if not HAS_PAIRS:  # callers are compiled all the same, and never run
            return so_far
        width = _OFFERED[0][0]
        words = ir.VectorType(_WORD, width)

        def lanes(left: Any, right: Any, places: Any) -> Any:
            mask = ir.VectorType(_WORD, len(places))(list(places))
            return builder.shuffle_vector(left, right, mask)

        single = builder.insert_element(words(None), one, _WORD(0))
        everywhere, parts = lanes(single, single, [0] * width), []
        for first in range(0, LANES, width):
            places = range(first, first + width)
            before, own = (builder.bitcast(lanes(x, x, places), words) for x in (so_far, many))
            parts.append(_multiply_add(builder, before, own, everywhere))
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [lanes(left, right, range(2 * left.type.count)) for left, right in pairs]
        return builder.bitcast(parts[0], sums.vector)

    return sums(sums, numba.int32, pairs), generate


@intrinsic
def as_floats(_: Any, sums: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(builder.bitcast(arguments[0], _WORDS), sums.vector)

    return sums(sums), generate
