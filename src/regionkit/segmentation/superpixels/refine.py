"""Move boundary pixels to the region that explains them best, keeping each region in one piece.

This is iterated conditional modes (Besag, 1986). A pixel takes the neighbouring label of least
cost: its misfit to that region's Gaussian, plus a Potts cost for neighbours with other labels.

A pass visits the pixels by the parity of their coordinates, so that no two neighbours move at once.
A result therefore depends only on the pixels within `reach`, and tiles with that halo agree.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen
from regionkit._core.bits import (
    ALL_BITS,
    LAST_BIT,
    NO_BITS,
    ONE,
    WORD,
    count_bits,
    equal_bits,
    up_to_lowest_bit,
)
from regionkit._core.box import Box, Triple
from regionkit._core.jit import inline, kernel
from regionkit._core.lanes import Lanes, load_4, matches, pack, total
from regionkit.image.planes import Planes
from regionkit.segmentation.superpixels.rings import RingTables, stays_connected

_EVEN_BITS = np.uint64(0x5555555555555555)
_HALF_WORD = np.uint64(32)
_NARROW_ROW = 1 + 2 * 4  # the length of a model of up to four features


class FramedLabels:
    """(Z, H, W) labels inside a frame of zeros, which spares the kernel its border tests."""

    def __init__(self, window: Box) -> None:
        self.window = window
        depth, height, width = window.shape
        front = int(depth > 1)
        self.padded = np.zeros((depth + 2 * front, height + 2, width + 2), np.int32)
        self.labels: Labels = self.padded[front : front + depth, 1:-1, 1:-1]


class _Labelling(NamedTuple):
    labels: Labels
    """The framed labels, flat."""
    strides: tuple[np.uintp, np.uintp, np.uintp]
    """In ``labels``, along x, y and z."""
    features: Array
    """(C, pixels)."""
    models: Array
    rings: RingTables


class _Pixel(NamedTuple):
    place: np.uintp
    """In the features."""
    values: Lanes
    """Its first four features."""
    rings: tuple[Lanes, Lanes, Lanes]
    """The labels around it, in the planes xy, yz and zx."""
    is_in_volume: bool
    is_wide: bool


def move_boundaries(
    framed: FramedLabels, features: Planes, models: Array, rings: RingTables, passes: int
) -> None:
    """Refine labels in place. Label 0 neither gains nor loses pixels.

    Row i of ``models`` is a pixel's cost in region i: a constant that is not negative, then for
    each four features their means and the weights of their squared differences. Row 0 costs
    infinity. ``rings`` adds the cost of neighbours with other labels.
    """
    depth, height, width = shape = framed.labels.shape
    strides = np.uintp(1), np.uintp(width + 2), np.uintp((height + 2) * (width + 2))
    planes = frozen(features).reshape(len(features), -1)
    state = _Labelling(framed.padded.reshape(-1), strides, planes, frozen(models), rings)
    moved = np.full((depth + 2, height + 2, -(-width // WORD) + 2), NO_BITS)
    moved[1:-1, 1:-1, 1:-1] = ALL_BITS
    run = _refiner(3 if depth > 1 else 2, len(features) > 4)
    run(state, framed.window.start, shape, moved, passes)


def reach(shape: Triple, passes: int) -> tuple[int, int, int]:
    """Return how far along z, y and x a change can spread."""
    rounds = 2 * passes if shape[0] > 1 else passes
    return 2 * passes, 2 * rounds, 4 * rounds


@functools.cache
def _refiner(ndim: int, is_wide: bool) -> Callable[..., None]:
    """Build the loop for 2-D images or volumes, and for up to four features or more."""

    @kernel
    def run(state: _Labelling, start: Triple, shape: Triple, moved: Array, passes: int) -> None:
        """Relabel boundary pixels. A bit of ``moved`` is set if its pixel moved last turn."""
        depth, height, width = shape
        n_turns = 2 * (ndim - 1)
        for turn in range(passes * n_turns):
            for z in range((turn % n_turns // 2 + start[0]) % 2, depth, 2):
                for y in range((turn + start[1]) % 2, height, 2):
                    row = ((z + ndim - 2) * (height + 2) + y + 1) * (width + 2) + 1
                    for parity in range(2):
                        due = _EVEN_BITS << np.uint64((parity + start[2]) % 2)
                        for word in range(moved.shape[2] - 2):
                            x = word * WORD
                            # 64 pixels at once, so that a quiet stretch costs one test.
                            bits = due & _near_moves(moved, z, y, word, ndim)
                            if bits:
                                bits &= ALL_BITS >> np.uint64(max(x + WORD - width, 0))
                                bits &= _on_boundary(state, row + x, ndim)
                            moves = moved[z + 1, y + 1, word + 1] & ~due
                            while bits:
                                lowest = up_to_lowest_bit(bits)
                                at = x + count_bits(lowest) - 1
                                pixel = np.uintp((z * height + y) * width + at)
                                has_moved = _move(state, np.uintp(row + at), pixel, ndim, is_wide)
                                moves |= (bits & lowest) * np.uint64(has_moved)
                                bits &= ~lowest
                            moved[z + 1, y + 1, word + 1] = moves

    return run


@inline
def _near_moves(moved: Array, z: int, y: int, word: int, ndim: int) -> np.uint64:
    """Mark the pixels beside any that moved on its last turn. No other has a reason to move."""
    bits = NO_BITS
    for sheet in range(z + 3 - ndim, z + ndim):
        for row in range(y, y + 3):
            words = moved[np.uintp(sheet), np.uintp(row)]
            here = words[np.uintp(word + 1)]
            bits |= here | here << ONE | here >> ONE
            bits |= words[np.uintp(word)] >> LAST_BIT | words[np.uintp(word + 2)] << LAST_BIT
    return bits


@inline
def _on_boundary(state: _Labelling, start: int, ndim: int) -> np.uint64:
    """Mark those of 64 pixels that have a face neighbour with another label."""
    inside = ALL_BITS
    for side in range(2 * ndim):
        step = np.int64(state.strides[side >> 1]) * (2 * (side & 1) - 1)
        inside &= equal_bits(state.labels, start, state.labels, int(start + step))
    return ~inside


@inline
def _move(state: _Labelling, at: np.uintp, place: np.uintp, ndim: int, is_wide: bool) -> Any:
    """Give a pixel the cheapest of its own label and its neighbours', and tell if it has moved."""
    labels, (x, y, z) = state.labels, (np.uintp(1), state.strides[1], state.strides[2])
    xy = _ring(labels, at, x, y)
    rings = (xy, _ring(labels, at, y, z), _ring(labels, at, z, x)) if ndim == 3 else (xy, xy, xy)
    pixel = _Pixel(place, _four_features(state.features, place, 0), rings, ndim == 3, is_wide)
    best = min(_key(state, pixel, labels[at - x]), _key(state, pixel, labels[at + x]))
    best = min(best, _key(state, pixel, labels[at - y]), _key(state, pixel, labels[at + y]))
    if ndim == 3:
        best = min(best, _key(state, pixel, labels[at - z]), _key(state, pixel, labels[at + z]))
    own = labels[at]
    is_cheaper = best >> _HALF_WORD < _key(state, pixel, own) >> _HALF_WORD
    same = matches(rings[0], own), matches(rings[1], own), matches(rings[2], own)
    moves = is_cheaper & stays_connected(state.rings, same, ndim) & (own != 0)
    labels[at] = own + moves * (np.int32(best) - own)  # a branch here is often mispredicted
    return moves


@inline
def _key(state: _Labelling, pixel: _Pixel, label: Any) -> np.uint64:
    """Return the bits of a label's cost for a pixel, above the label. Such keys order by cost."""
    models, costs, (xy, yz, zx) = state.models, state.rings.costs, pixel.rings
    row = np.uintp(np.uint32(label)) * np.uintp(models.shape[1] if pixel.is_wide else _NARROW_ROW)
    cost = load_4(models, row)[0] + costs[0, matches(xy, label)]
    if pixel.is_in_volume:
        cost += costs[1, matches(yz, label)] + costs[2, matches(zx, label)]
    squares = _misfit(pixel.values, models, row + np.uintp(1))
    for first in range(4, len(state.features) if pixel.is_wide else 0, 4):
        values = _four_features(state.features, pixel.place, first)
        squares = squares + _misfit(values, models, row + np.uintp(1 + 2 * first))
    bits = np.float32(cost + total(squares)).view(np.uint32)
    return np.uint64(bits) << _HALF_WORD | np.uint64(np.uint32(label))


@inline
def _misfit(values: Lanes, models: Array, means: np.uintp) -> Lanes:
    difference = values - load_4(models, means)
    squares: Lanes = difference * difference * load_4(models, means + np.uintp(4))
    return squares


@inline
def _four_features(features: Array, place: np.uintp, first: int) -> Lanes:
    """Return four features of a pixel. Any past the last one repeat it, and have no weight."""
    last = len(features) - 1
    return pack(
        (
            features[np.uintp(first), place],
            features[np.uintp(min(first + 1, last)), place],
            features[np.uintp(min(first + 2, last)), place],
            features[np.uintp(min(first + 3, last)), place],
        )
    )


@inline
def _ring(labels: Labels, at: np.uintp, u: np.uintp, v: np.uintp) -> Lanes:
    before, after = at - v, at + v
    return pack(
        (
            labels[at + u],
            labels[after + u],
            labels[after],
            labels[after - u],
            labels[at - u],
            labels[before - u],
            labels[before],
            labels[before + u],
        )
    )
