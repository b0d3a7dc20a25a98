"""Work on 64 pixels at once, as the bits of one word. Bit k stands for the k-th pixel.

Each function's Python body defines it. Kernels get the processor's own instructions in its place.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from regionkit._core.arrays import Array
from regionkit._core.jit import inline

WORD = 64
ONE = np.uint64(1)
NO_BITS = np.uint64(0)
ALL_BITS = ~NO_BITS
LAST_BIT = np.uint64(WORD - 1)
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
"""2**64 / φ. Multiplying by it spreads keys over the top bits: Knuth's multiplicative hash."""

_OPTIONS: Any = {"_nrt": False, "forceinline": True}
# Numba's own annotation misses that callers leave out the first argument.
_intrinsic: Callable[[Any], Any] = intrinsic


def count_bits(word: np.uint64) -> int:
    """Return how many bits are set."""
    return int(word).bit_count()


@inline
def up_to_lowest_bit(word: np.uint64) -> np.uint64:
    """Return the lowest set bit of a word that has one, and all bits below it."""
    return word ^ (word - ONE)


@inline
def equal_bits(first: Array, i: int, second: Array, j: int) -> np.uint64:
    """Set bit k where ``first[i + k] == second[j + k]``, for flat integer arrays of one dtype.

    Places outside either array are unequal.
    """
    if min(i, j) >= 0 and i + WORD <= first.size and j + WORD <= second.size:
        return _equal_inside(first, i, second, j)
    word = NO_BITS
    for k in range(max(0, -i, -j), min(WORD, first.size - i, second.size - j)):
        word |= np.uint64(first[i + k] == second[j + k]) << np.uint64(k)
    return word


def _equal_inside(first: Array, i: int, second: Array, j: int) -> np.uint64:
    equal = first[i : i + WORD] == second[j : j + WORD]
    return np.uint64(np.packbits(equal, bitorder="little").view("<u8")[0])


@_intrinsic
def _population_count(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@_intrinsic
def _compare_vectors(_: Any, first: Any, i: Any, second: Any, j: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(context.get_data_type(first.dtype), WORD)
        loaded = []
        for at in (0, 2):
            array = context.make_array(signature.args[at])(context, builder, arguments[at])
            start = builder.gep(array.data, [arguments[at + 1]])
            loaded.append(builder.load(builder.bitcast(start, vector.as_pointer()), align=1))
        return builder.bitcast(builder.icmp_unsigned("==", *loaded), ir.IntType(WORD))

    return types.uint64(first, types.intp, second, types.intp), emit


@overload(count_bits, jit_options=_OPTIONS)
def _compiled_count_bits(word):  # type: ignore[no-untyped-def]
    return lambda word: _population_count(word)


@overload(_equal_inside, jit_options=_OPTIONS)
def _compiled_equal_inside(first, i, second, j):  # type: ignore[no-untyped-def]
    return lambda first, i, second, j: _compare_vectors(first, i, second, j)
