"""The one edge sort: by weight, then by edge id."""

import numpy as np
from numpy.typing import NDArray

from regionkit._core.jit import inline, kernel

# A non-negative float32 orders as its bits do, so one integer holds a weight above its edge's id.
EdgeKeys = NDArray[np.uint64]

# Three digits cover half a key, and a digit's counts fit the first-level cache.
_DIGIT_BITS = 11
_DIGITS = 3
_BUCKETS = 1 << _DIGIT_BITS
_WEIGHT_SHIFT = 32
_LOW_HALF = np.uint64(0xFFFFFFFF)


@inline
def edge_key(weight_bits: np.uint32, edge: int | np.integer) -> np.uint64:
    """Pack the bits of a non-negative float32 weight with an edge id below 2**32."""
    return (np.uint64(weight_bits) << np.uint64(_WEIGHT_SHIFT)) | np.uint64(edge)


@inline
def edge_of(key: np.uint64) -> np.uint32:
    """Return the edge id in a key."""
    return np.uint32(key & _LOW_HALF)


@inline
def weight_of(key: np.uint64) -> np.float32:
    """Return the weight in a key."""
    return np.uint32(key >> np.uint64(_WEIGHT_SHIFT)).view(np.float32)


def sort_by_weight(keys: EdgeKeys, spare: EdgeKeys) -> tuple[EdgeKeys, EdgeKeys]:
    """Sort packed edges stably by weight, overwriting both of two equally long arrays.

    Return the one that holds the result, then the other. This is a radix sort, which skips the
    digits in which all weights agree.
    """
    counts = np.zeros((_DIGITS, _BUCKETS), np.uint32)
    _count_digits(keys, counts)
    for place in range(_DIGITS):
        if _distribute(keys, place, counts[place], spare):
            keys, spare = spare, keys
    return keys, spare


def weight_order(weights: NDArray[np.uint64] | NDArray[np.float64]) -> NDArray[np.uint32]:
    """Return the stable sorting order of non-negative weights that need 64 bits."""
    bits = weights.view(np.uint64)
    keys = bits << np.uint64(_WEIGHT_SHIFT) | np.arange(bits.size, dtype=np.uint64)
    keys, spare = sort_by_weight(keys, np.empty_like(keys))
    keys &= _LOW_HALF
    keys |= bits[keys.view(np.int64)] & ~_LOW_HALF
    return sort_by_weight(keys, spare)[0].astype(np.uint32)


@inline
def _digit(key: np.uint64, place: int) -> np.uint32:
    return np.uint32(
        (key >> np.uint64(_WEIGHT_SHIFT + place * _DIGIT_BITS)) & np.uint64(_BUCKETS - 1)
    )


@kernel
def _count_digits(keys: EdgeKeys, counts: NDArray[np.uint32]) -> None:
    """Add to ``counts`` the histogram of each of the weights' digits."""
    for i in range(keys.size):
        key = keys[i]
        for place in range(_DIGITS):
            counts[place, _digit(key, place)] += 1


@kernel
def _distribute(keys: EdgeKeys, place: int, counts: NDArray[np.uint32], out: EdgeKeys) -> bool:
    """Copy keys to ``out`` in the order of one digit, unless it is the same in all of them."""
    start = 0
    for digit in range(_BUCKETS):
        count = counts[digit]
        if count == keys.size:
            return False
        counts[digit] = start
        start += count
    for i in range(keys.size):
        key = keys[i]
        bucket = _digit(key, place)
        position = counts[bucket]
        counts[bucket] = position + 1
        out[position] = key
    return True
