"""A small convolutional network that finds likely boundaries, and describes what lies between.

It is a U-Net of depthwise-separable residual blocks at half the image's resolution. Its maps have a
border of zeros, so that each step is one long loop over a flattened map, whatever its width.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel, sum_kernel

MID_GREY, LAB_UNIT = 50, 15
"""The network sees lightness from the first, and all of CIELAB in units of the second."""
N_INPUTS = 8
N_CHANNELS = 16
N_OUTPUTS = 8
"""The log-odds of a boundary, then coordinates that lie close together within one object."""
BLOCKS_DOWN = (1, 3, 3, 3, 2)
"""Blocks at each halving of the resolution. On the way back up, each level has one more."""
N_BLOCKS = sum(BLOCKS_DOWN) + len(BLOCKS_DOWN) - 1

# The (y, x) of two neighbours: across, down, and along both diagonals.
_DIRECTIONS = ((0, 0, 0, 1), (0, 0, 1, 0), (0, 0, 1, 1), (0, 1, 1, 0))
_STRIP = 256  # pixels whose channels fit the nearest cache


class Network(NamedTuple):
    """The weights, as float32."""

    stem: Array
    """(N_CHANNELS, N_INPUTS)"""
    filters: Array
    """(N_BLOCKS, N_CHANNELS, 10): a 3×3 filter, then its bias."""
    mixes: Array
    """(N_BLOCKS, N_CHANNELS, N_CHANNELS)"""
    head: Array
    """(N_OUTPUTS, N_CHANNELS)"""


def predict(network: Network, inputs: Array) -> Array:
    """Map the inputs from `describe` to (N_OUTPUTS, ⌈H/2⌉, ⌈W/2⌉) outputs."""
    # Fresh memory costs more than the sums do, so all blocks share one allocation.
    maps, spare = np.zeros((2, N_CHANNELS, *inputs.shape[1:]), np.float32)

    def block(index: int, level: Array) -> None:
        hidden = spare.reshape(-1)[: level.size].reshape(level.shape)
        apply_block(network.filters[index], network.mixes[index], level, hidden)

    descend_and_ascend(mix(network.stem, inputs, maps), block)
    spare[:N_OUTPUTS] = 0
    return mix(network.head, maps, spare[:N_OUTPUTS])[:, 1:-1, 1:-1]


def descend_and_ascend(maps: Array, block: Callable[[int, Array], None]) -> None:
    """Run the numbered blocks on ever coarser maps, then carry the results back up, in place."""
    indices = iter(range(N_BLOCKS))
    levels: list[Array] = []
    for count in BLOCKS_DOWN:
        levels.append(halve(levels[-1]) if levels else maps)
        for _ in range(count):
            block(next(indices), levels[-1])
    for coarse, fine in itertools.pairwise(reversed(levels)):
        block(next(indices), add_doubled(coarse, fine))


def describe(lab: Array) -> Array:
    """Return the inputs of each 2×2 block: colour, darkness, and contrast in four directions."""
    _, height, width = lab.shape
    padded = np.pad(lab, ((0, 0), (0, 1 + height % 2), (0, 1 + width % 2)), mode="edge")
    inputs = np.zeros((N_INPUTS, (height + 5) // 2, (width + 5) // 2), np.float32)
    _describe(np.ascontiguousarray(padded), inputs)
    return inputs


def mix(weights: Array, maps: Array, target: Array) -> Array:
    """Multiply each pixel's channels by a matrix, and add the result to the target."""
    _mix(weights, maps.reshape(len(maps), -1), target.reshape(len(target), -1))
    return target


def apply_block(filters: Array, weights: Array, maps: Array, hidden: Array) -> None:
    """Set ``hidden`` to the positive part of the filtered maps, and mix it into them."""
    _filter(filters, maps.reshape(N_CHANNELS, -1), maps.shape[2], hidden.reshape(N_CHANNELS, -1))
    mix(weights, clear_border(hidden), maps)


def halve(maps: Array) -> Array:
    """Average each 2×2 block."""
    _, height, width = maps.shape
    halved = np.zeros((N_CHANNELS, (height + 3) // 2, (width + 3) // 2), np.float32)
    _halve(maps, halved)
    return halved


def add_doubled(coarse: Array, fine: Array) -> Array:
    """Add to a fine map a coarse one, each of whose pixels covers 2×2 of its own."""
    _add_doubled(coarse, fine)
    return clear_border(fine)


def clear_border(maps: Array) -> Array:
    maps[:, :: maps.shape[1] - 1] = 0
    maps[:, :, :: maps.shape[2] - 1] = 0
    return maps


@kernel
def _describe(lab: Array, inputs: Array) -> None:
    width = inputs.shape[2] - 2
    for y in range(inputs.shape[1] - 2):
        for channel in range(3):
            top, bottom = lab[channel, 2 * y], lab[channel, 2 * y + 1]
            mean, centre = inputs[channel, y + 1, 1:], np.float32(4 * MID_GREY * (channel == 0))
            for x in range(width):
                total = top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1]
                mean[x] = (total - centre) * np.float32(1 / (4 * LAB_UNIT))
        lightness, darkness = inputs[0, y + 1, 1:], inputs[3, y + 1, 1:]
        for x in range(width):  # steepest near black, to bring out shadows
            darkness[x] = np.float32(3) / (abs(lightness[x] + np.float32(3.4)) + np.float32(1))
        for direction, (y0, x0, y1, x1) in enumerate(_DIRECTIONS):
            a, b = lab[0, 2 * y + y0, x0:], lab[0, 2 * y + y1, x1:]
            c, d = lab[0, 2 * y + y0 + 1, x0:], lab[0, 2 * y + y1 + 1, x1:]
            contrast = inputs[4 + direction, y + 1, 1:]
            for x in range(width):
                total = abs(a[2 * x] - b[2 * x]) + abs(a[2 * x + 1] - b[2 * x + 1])
                total += abs(c[2 * x] - d[2 * x]) + abs(c[2 * x + 1] - d[2 * x + 1])
                contrast[x] = np.sqrt(np.sqrt(total + np.float32(1))) - np.float32(1.8)


@sum_kernel
def _mix(weights: Array, maps: Array, target: Array) -> None:
    for start in range(0, maps.shape[1], _STRIP):
        for channel in range(len(target)):
            add_mixed(weights[channel], maps, start, target[channel, start : start + _STRIP])


@inline
def add_mixed(weights: Array, maps: Array, start: int, target: Array) -> None:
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
def _filter(filters: Array, maps: Array, width: int, hidden: Array) -> None:
    for channel in range(N_CHANNELS):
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
def _halve(maps: Array, halved: Array) -> None:
    for channel in range(N_CHANNELS):
        for y in range(halved.shape[1] - 2):
            top, bottom = maps[channel, 2 * y + 1, 1:], maps[channel, 2 * y + 2, 1:]
            mean = halved[channel, y + 1, 1:]
            for x in range(halved.shape[2] - 2):
                total = top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1]
                mean[x] = total * np.float32(0.25)


@kernel
def _add_doubled(coarse: Array, fine: Array) -> None:
    for channel in range(N_CHANNELS):
        for y in range(fine.shape[1] - 2):
            added, row = coarse[channel, y // 2 + 1, 1:], fine[channel, y + 1, 1:]
            for x in range(coarse.shape[2] - 2):
                row[2 * x] += added[x]
                row[2 * x + 1] += added[x]
