"""The forward pass of a U-Net of depthwise-separable residual blocks.

Feature maps are (C, H + 2, W + 2) float32, with a border of zeros. That is the convolutions'
padding, and it makes each layer one long loop over a flattened map, whatever its width.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel, sum_kernel

_STRIP = 256  # pixels whose channels fit the nearest cache


class Network(NamedTuple):
    """The float32 weights of B blocks of C channels. The inputs and C come in eights."""

    stem: Array
    """(C, inputs): the first 1×1 convolution."""
    filters: Array
    """(B, C, 10): each channel's 3×3 filter, then its bias."""
    mixes: Array
    """(B, C, C): each block's 1×1 convolution."""
    head: Array
    """(outputs, C): the last 1×1 convolution, with at most C outputs."""


def predict(network: Network, blocks_down: Sequence[int], inputs: Array) -> Array:
    """Return the (outputs, H, W) result for input maps. `run_unet` explains ``blocks_down``."""
    # Fresh memory costs more than the sums do, so all blocks share one allocation.
    maps, spare = np.zeros((2, len(network.stem), *inputs.shape[1:]), np.float32)

    def block(index: int, level: Array) -> None:
        hidden = spare.reshape(-1)[: level.size].reshape(level.shape)
        residual_block(network.filters[index], network.mixes[index], level, hidden)

    run_unet(add_pointwise(network.stem, inputs, maps), blocks_down, block)
    outputs = spare[: len(network.head)]
    outputs[:] = 0
    return add_pointwise(network.head, maps, outputs)[:, 1:-1, 1:-1]


def run_unet(maps: Array, blocks_down: Sequence[int], block: Callable[[int, Array], None]) -> None:
    """Call ``block(index, maps)`` along a U-Net, which changes the maps in place.

    The encoder runs ``blocks_down[i]`` blocks on the maps pooled i times. The decoder adds each
    level to the next finer one, and runs one more block there.
    """
    indices = itertools.count()
    levels: list[Array] = []
    for count in blocks_down:
        levels.append(average_pool(levels[-1]) if levels else maps)
        for _ in range(count):
            block(next(indices), levels[-1])
    for coarse, fine in itertools.pairwise(reversed(levels)):
        block(next(indices), add_upsampled(coarse, fine))


def residual_block(filters: Array, weights: Array, maps: Array, hidden: Array) -> None:
    """Set ``hidden`` to ReLU(depthwise(maps)), and add pointwise(hidden) to the maps."""
    _depthwise(filters, maps.reshape(len(maps), -1), maps.shape[2], hidden.reshape(len(maps), -1))
    add_pointwise(weights, clear_border(hidden), maps)


def add_pointwise(weights: Array, maps: Array, target: Array) -> Array:
    """Add to the target a 1×1 convolution: a matrix times each pixel's channels."""
    _pointwise(weights, maps.reshape(len(maps), -1), target.reshape(len(target), -1))
    return target


def average_pool(maps: Array) -> Array:
    """Return the mean of each 2×2 block."""
    n_channels, height, width = maps.shape
    pooled = np.zeros((n_channels, (height + 3) // 2, (width + 3) // 2), np.float32)
    _average_pool(maps, pooled)
    return pooled


def add_upsampled(coarse: Array, fine: Array) -> Array:
    """Add to a fine map a coarse one, each of whose pixels covers 2×2 of its own."""
    _add_upsampled(coarse, fine)
    return clear_border(fine)


def clear_border(maps: Array) -> Array:
    maps[:, :: maps.shape[1] - 1] = 0
    maps[:, :, :: maps.shape[2] - 1] = 0
    return maps


@inline
def add_product(weights: Array, maps: Array, start: int, target: Array) -> None:
    """Add ``weights @ maps[:, start:]`` to a row. The weights come in eights."""
    for first in range(0, len(weights), 8):  # to store each sum less often
        w0, w1, w2, w3, w4, w5, w6, w7 = weights[first : first + 8]
        rows = maps[first : first + 8]
        for x in range(len(target)):
            at = np.uintp(start + x)
            total = target[x] + w0 * rows[0, at] + w1 * rows[1, at]
            total += w2 * rows[2, at] + w3 * rows[3, at] + w4 * rows[4, at]
            target[x] = total + w5 * rows[5, at] + w6 * rows[6, at] + w7 * rows[7, at]


@sum_kernel
def _pointwise(weights: Array, maps: Array, target: Array) -> None:
    """Add ``weights @ maps`` to the target."""
    for start in range(0, maps.shape[1], _STRIP):
        for channel in range(len(target)):
            add_product(weights[channel], maps, start, target[channel, start : start + _STRIP])


@sum_kernel
def _depthwise(filters: Array, maps: Array, width: int, hidden: Array) -> None:
    """Fill ``hidden`` with the ReLU of each filtered channel. Its border is left undefined."""
    for channel in range(len(maps)):
        w0, w1, w2, w3, w4, w5, w6, w7, w8, bias = filters[channel]
        up, row, down = maps[channel], maps[channel, width:], maps[channel, 2 * width :]
        active = hidden[channel, width + 1 :]
        for x in range(len(down) - 2):
            left, middle, right = np.uintp(x), np.uintp(x + 1), np.uintp(x + 2)
            total = bias + w0 * up[left] + w1 * up[middle] + w2 * up[right]
            total += w3 * row[left] + w4 * row[middle] + w5 * row[right]
            total += w6 * down[left] + w7 * down[middle] + w8 * down[right]
            active[x] = total if total > 0 else np.float32(0)


@kernel
def _average_pool(maps: Array, pooled: Array) -> None:
    """Fill ``pooled`` inside its border, five times as fast as NumPy's strided sums."""
    for channel in range(len(maps)):
        for y in range(pooled.shape[1] - 2):
            top, bottom = maps[channel, 2 * y + 1, 1:], maps[channel, 2 * y + 2, 1:]
            mean = pooled[channel, y + 1, 1:]
            for x in range(pooled.shape[2] - 2):
                total = top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1]
                mean[x] = total * np.float32(0.25)


@kernel
def _add_upsampled(coarse: Array, fine: Array) -> None:
    """Add to ``fine``, and at an odd width to its border too."""
    for channel in range(len(fine)):
        for y in range(fine.shape[1] - 2):
            added, row = coarse[channel, y // 2 + 1, 1:], fine[channel, y + 1, 1:]
            for x in range(coarse.shape[2] - 2):
                row[2 * x] += added[x]
                row[2 * x + 1] += added[x]
