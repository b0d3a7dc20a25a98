"""The arithmetic of the layers, forwards and backwards.

Maps are float32 of shape (channels, H + 2, W + 2). Their border of zeros is the convolutions'
padding, and lets each layer be one long loop over a flattened map, whatever its width.
"""

from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel, sum_kernel
from regionkit._core.lanes import load_16, store

_LANES = 16
_STRIP = 512  # pixels whose channels stay in the cache between filtering and mixing


class Block(NamedTuple):
    """The weights of ``maps + mixes @ relu(filters * maps)``, or their gradient."""

    filters: Array
    """(C, 10): each channel's own 3 × 3 filter, and its bias."""
    mixes: Array
    """(C, C)"""


def bordered(values: Array) -> Array:
    """Return (C, H, W) values as maps."""
    maps = np.zeros((len(values), values.shape[1] + 2, values.shape[2] + 2), np.float32)
    interior(maps)[...] = values
    return maps


def interior(maps: Array) -> Array:
    return maps[:, 1:-1, 1:-1]


def mix(weights: Array, maps: Array) -> Array:
    """Multiply each pixel's channels by a matrix: a 1 × 1 convolution."""
    mixed = np.empty((len(weights), *maps.shape[1:]), np.float32)
    _mix(np.ascontiguousarray(weights), _flat(maps), _flat(mixed))
    return mixed


def mix_backward(weights: Array, maps: Array, slope: Array, gradient: Array) -> Array:
    """Fill in the gradient of ``mix``'s weights, and return the slope at its input."""
    _correlate(_flat(slope), _flat(maps), gradient)
    return mix(weights.T, slope)


def residual_block(block: Block, maps: Array, result: Array, hidden: Array | None = None) -> Array:
    """Fill ``result`` with a block's output, and ``hidden`` with the filtered maps, if given."""
    kept = np.empty((len(maps), _STRIP), np.float32) if hidden is None else _flat(hidden)
    _residual_block(block, _flat(maps), maps.shape[2], kept, hidden is not None, _flat(result))
    return _without_border(result)


def block_backward(
    block: Block, maps: Array, hidden: Array, slope: Array, gradient: Block
) -> Array:
    """Fill in the gradient of a block's weights, and return the slope at its input."""
    inner = _flat(mix_backward(block.mixes, hidden, slope, gradient.mixes))
    _filter_gradient(_flat(maps), maps.shape[2], _flat(hidden), inner, gradient.filters)
    earlier = np.empty_like(slope)
    _filter_transposed(block.filters, inner, maps.shape[2], _flat(slope), _flat(earlier))
    return _without_border(earlier)


def sum_pool(maps: Array, gain: float) -> Array:
    """Return ``gain`` times the sum of each 2 × 2 block. It and `add_enlarged` are transposes."""
    n_channels, height, width = maps.shape
    pooled = np.zeros((n_channels, (height + 3) // 2, (width + 3) // 2), np.float32)
    _sum_pool(maps, np.float32(gain), pooled)
    return pooled


def add_enlarged(coarse: Array, gain: float, fine: Array) -> Array:
    """Add to each 2 × 2 block of fine maps ``gain`` times its pixel of coarse ones, in place."""
    _add_enlarged(coarse, np.float32(gain), fine)
    return _without_border(fine)


def _flat(maps: Array) -> Array:
    return maps.reshape(len(maps), -1)


def _without_border(maps: Array) -> Array:
    maps[:, :: maps.shape[1] - 1] = 0
    maps[:, :, :: maps.shape[2] - 1] = 0
    return maps


@sum_kernel
def _mix(weights: Array, maps: Array, mixed: Array) -> None:
    """Fill ``mixed`` with ``weights @ maps``."""
    for start in range(0, maps.shape[1], _STRIP):
        count = min(_STRIP, maps.shape[1] - start)
        _multiply(weights, maps, (start, start, count), mixed, mixed, False)


@sum_kernel
def _residual_block(
    block: Block, maps: Array, width: int, hidden: Array, keeps_all: bool, result: Array
) -> None:
    """Fill ``result`` but for its border. ``hidden`` holds all the filtered maps, or one strip."""
    last = maps.shape[1] - width - 1
    for start in range(width + 1, last, _STRIP):
        count, at = min(_STRIP, last - start), start * keeps_all
        for channel in range(len(maps)):
            w0, w1, w2, w3, w4, w5, w6, w7, w8, bias = block.filters[channel]
            source, active = maps[channel, start - width - 1 :], hidden[channel, at:]
            for x in range(count):
                value = bias + _window((w0, w1, w2, w3, w4, w5, w6, w7, w8), source, x, width)
                active[x] = value if value > 0 else np.float32(0)
        _multiply(block.mixes, hidden, (at, start, count), maps, result, True)


@inline
def _window(taps: Any, source: Array, x: int, width: int) -> Any:
    """Return the weighted sum of the 3 × 3 pixels whose first is at a flat index."""
    a, b, c = np.uintp(x), np.uintp(x + width), np.uintp(x + 2 * width)
    one, two = np.uintp(1), np.uintp(2)
    value = taps[0] * source[a] + taps[1] * source[a + one] + taps[2] * source[a + two]
    value += taps[3] * source[b] + taps[4] * source[b + one] + taps[5] * source[b + two]
    value += taps[6] * source[c] + taps[7] * source[c + one] + taps[8] * source[c + two]
    return value


@inline
def _multiply(
    weights: Array, source: Array, span: tuple[int, int, int], base: Array, out: Array, adds: bool
) -> None:
    """Set some columns of ``out`` to ``weights @ source``, plus those of ``base`` if it ``adds``.

    ``span`` is the first column of the source, the first of ``out``, and their count.
    """
    first, target, count = span
    n_whole, step, stride = count - count % (2 * _LANES), source.shape[1], out.shape[1]
    # The sums of 4 channels at 32 pixels stay in registers, so each load serves several products.
    for x in range(0, n_whole, 2 * _LANES):
        for row in range(0, len(weights), 4):
            w0, w1, w2, w3 = weights[row], weights[row + 1], weights[row + 2], weights[row + 3]
            left, right = load_16(source, first + x), load_16(source, first + x + _LANES)
            a0, a1, a2, a3 = w0[0] * left, w1[0] * left, w2[0] * left, w3[0] * left
            b0, b1, b2, b3 = w0[0] * right, w1[0] * right, w2[0] * right, w3[0] * right
            for column in range(1, weights.shape[1]):
                k, at = np.uintp(column), column * step + first + x
                left, right = load_16(source, at), load_16(source, at + _LANES)
                a0, b0 = a0 + w0[k] * left, b0 + w0[k] * right
                a1, b1 = a1 + w1[k] * left, b1 + w1[k] * right
                a2, b2 = a2 + w2[k] * left, b2 + w2[k] * right
                a3, b3 = a3 + w3[k] * left, b3 + w3[k] * right
            at = row * stride + target + x
            _store_pair(out, at, (a0, b0), base, adds)
            _store_pair(out, at + stride, (a1, b1), base, adds)
            _store_pair(out, at + 2 * stride, (a2, b2), base, adds)
            _store_pair(out, at + 3 * stride, (a3, b3), base, adds)
    for row in range(len(weights)):
        rest = out[row, target + n_whole : target + count]
        for x in range(len(rest)):
            rest[x] = base[row, target + n_whole + x] if adds else 0
        for column in range(weights.shape[1]):
            weight, values = weights[row, column], source[column, first + n_whole :]
            for x in range(len(rest)):
                rest[x] += weight * values[x]


@inline
def _store_pair(out: Array, at: int, pair: tuple[Array, Array], base: Array, adds: bool) -> None:
    left, right = pair
    if adds:
        left, right = left + load_16(base, at), right + load_16(base, at + _LANES)
    store(out, at, left)
    store(out, at + _LANES, right)


@sum_kernel
def _correlate(first: Array, second: Array, products: Array) -> None:
    """Fill ``products`` with ``first @ second.T``."""
    length = first.shape[1]
    products[:] = 0
    for start in range(0, length, 2 * _STRIP):
        stop = min(start + 2 * _STRIP, length)
        for i in range(0, len(first), 4):
            for j in range(0, len(second), 2):
                a, b, c, d = first[i], first[i + 1], first[i + 2], first[i + 3]
                u, v = second[j], second[j + 1]
                au = av = bu = bv = cu = cv = du = dv = np.float32(0)
                for pixel in range(start, stop):
                    x = np.uintp(pixel)
                    au, av = au + a[x] * u[x], av + a[x] * v[x]
                    bu, bv = bu + b[x] * u[x], bv + b[x] * v[x]
                    cu, cv = cu + c[x] * u[x], cv + c[x] * v[x]
                    du, dv = du + d[x] * u[x], dv + d[x] * v[x]
                for row, sums in enumerate(((au, av), (bu, bv), (cu, cv), (du, dv))):
                    products[i + row, j] += sums[0]
                    products[i + row, j + 1] += sums[1]


@sum_kernel
def _filter_gradient(maps: Array, width: int, hidden: Array, slope: Array, gradient: Array) -> None:
    """Clear ``slope`` where the ReLU was off, and fill in the gradient of the filters."""
    count = maps.shape[1] - 2 * width - 2
    for channel in range(len(maps)):
        inner, active = slope[channel, width + 1 :], hidden[channel, width + 1 :]
        bias = np.float32(0)
        for x in range(count):
            inner[x] = inner[x] if active[x] > 0 else np.float32(0)
            bias += inner[x]
        gradient[channel, 9] = bias
        for row in range(3):
            source = maps[channel, row * width :]
            left = middle = right = np.float32(0)
            for x in range(count):
                left += inner[x] * source[x]
                middle += inner[x] * source[np.uintp(x + 1)]
                right += inner[x] * source[np.uintp(x + 2)]
            taps = gradient[channel, 3 * row :]
            taps[0], taps[1], taps[2] = left, middle, right


@sum_kernel
def _filter_transposed(filters: Array, inner: Array, width: int, slope: Array, out: Array) -> None:
    """Fill the interior of ``out`` with ``slope`` plus ``inner`` under the mirrored filters."""
    for channel in range(len(inner)):
        w0, w1, w2, w3, w4, w5, w6, w7, w8, _ = filters[channel]
        source, direct, target = (
            inner[channel],
            slope[channel, width + 1 :],
            out[channel, width + 1 :],
        )
        for x in range(len(source) - 2 * width - 2):
            target[x] = direct[x] + _window((w8, w7, w6, w5, w4, w3, w2, w1, w0), source, x, width)


@kernel
def _sum_pool(maps: Array, gain: np.float32, pooled: Array) -> None:
    """Fill the interior of ``pooled``. A block that an odd side cuts short takes in the border."""
    for channel in range(len(maps)):
        for y in range(pooled.shape[1] - 2):
            top, bottom = maps[channel, 2 * y + 1, 1:], maps[channel, 2 * y + 2, 1:]
            row = pooled[channel, y + 1, 1:]
            for x in range(pooled.shape[2] - 2):
                row[x] = gain * (top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1])


@kernel
def _add_enlarged(coarse: Array, gain: np.float32, fine: Array) -> None:
    """Add to the interior of ``fine``, and to its right border if its width is odd."""
    for channel in range(len(fine)):
        for y in range(fine.shape[1] - 2):
            added, row = coarse[channel, y // 2 + 1, 1:], fine[channel, y + 1, 1:]
            for x in range(coarse.shape[2] - 2):
                row[2 * x] += gain * added[x]
                row[2 * x + 1] += gain * added[x]
