"""Samples on a lattice, which are the same however the image is cut into chunks."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.box import Box
from regionkit._core.sampling import sample_lattice

_FEWEST_SAMPLES = 1 << 14
_MOST_SAMPLES = 1 << 18
_SAMPLES_A_ROOT_PIXEL = 20  # so that the estimate's share of the time falls as images grow


class Samples(NamedTuple):
    """The part of an image's lattice that lies in a box."""

    values: Array
    """(..., Z, Y, X), and 0 where missing."""
    valid: Mask
    """(Z, Y, X)"""
    corner: tuple[int, ...]
    """Where this part starts in the whole lattice."""
    extremes: tuple[float, float] = (np.inf, -np.inf)
    """The least and the greatest of all pixels, for what is too small for the lattice to meet."""


class GreyLattice(NamedTuple):
    """The (Z, Y, X) samples of a whole image."""

    values: Array
    valid: Mask
    rim: Mask
    image_shape: tuple[int, ...]
    least_noise: float
    """What the samples' noise is known to be at least."""
    pixel_noise: float
    """The deviation before any blur."""


@functools.lru_cache(maxsize=8)
def lattice_of(shape: tuple[int, ...]) -> tuple[Array, ...]:
    """Return the sampled positions along each axis. The first and the last pixel are among them."""
    count = _SAMPLES_A_ROOT_PIXEL * math.isqrt(math.prod(shape))
    slices = sample_lattice(shape, min(max(count, _FEWEST_SAMPLES), _MOST_SAMPLES))
    return tuple(
        np.linspace(0, size - 1, math.ceil(size / part.step)).round().astype(np.intp)
        for size, part in zip(shape, slices, strict=True)
    )


def sample_pairs(values: Array, valid: Mask | None, window: Box, box: Box) -> Samples:
    """Sample a box from the (z, y, x) values of a window around it, as (2, Z, Y, X).

    Each point comes with the pixel on its right, or with itself if that is missing.
    """
    (z, y, x), corner = _positions_in(window, box)
    pairs, shape = (z, y, _shifted(x, window.shape[2], (0, 1))), (len(z), len(y), 2, len(x))
    taken = np.moveaxis(_take(values, pairs).reshape(shape), 2, 0)
    core = box.within(window)
    extremes = extremes_of(values[core], None if valid is None else valid[core])
    if valid is None:
        return Samples(taken.copy(), np.ones(taken.shape[1:], np.bool_), corner, extremes)
    is_valid = np.moveaxis(_take(valid, pairs).reshape(shape), 2, 0)
    taken = np.where(is_valid[0], np.where(is_valid, taken, taken[0]), 0)
    return Samples(taken, is_valid[0].copy(), corner, extremes)


def sample_patches(bands: Array, valid: Mask | None, window: Box, box: Box) -> Samples:
    """Sample the 3 × 3 pixels around each point of (z, y, x, c) bands, as (C, 3, 3, Z, Y, X).

    The border mirrors the image, and a missing neighbour takes the centre's value.
    """
    (z, y, x), corner = _positions_in(window, box)
    around = z, _shifted(y, window.shape[1], (-1, 0, 1)), _shifted(x, window.shape[2], (-1, 0, 1))
    shape = len(z), 3, len(y), 3, len(x)
    patches = _take(bands, around).reshape(*shape, bands.shape[3]).transpose(5, 1, 3, 0, 2, 4)
    if valid is None:
        return Samples(patches, np.ones(shape[::2], np.bool_), corner)
    is_valid = _take(valid, around).reshape(shape).transpose(1, 3, 0, 2, 4)
    patches = np.where(is_valid, patches, patches[:, 1:2, 1:2])
    return Samples(np.where(is_valid[1, 1], patches, 0), is_valid[1, 1].copy(), corner)


def join_samples(parts: Sequence[Samples], image_shape: tuple[int, ...]) -> Samples:
    """Return the samples of the whole image, given those of all its chunks."""
    shape = tuple(map(len, lattice_of(image_shape)))
    values: Array = np.empty(parts[0].values.shape[:-3] + shape, parts[0].values.dtype)
    valid = np.empty(shape, np.bool_)
    for part in parts:
        z, y, x = map(slice, part.corner, np.add(part.corner, part.valid.shape))
        values[..., z, y, x], valid[z, y, x] = part.values, part.valid
    lows, highs = zip(*(part.extremes for part in parts), strict=True)
    return Samples(values, valid, (0, 0, 0), (min(lows), max(highs)))


def extremes_of(values: Array, valid: Mask | None) -> tuple[float, float]:
    """Return the least and the greatest valid value."""
    present = values if valid is None else values[valid]
    return (float(present.min()), float(present.max())) if present.size else (np.inf, -np.inf)


def rim_of(valid: Mask) -> Mask:
    """Return the first and the last valid sample of each row and column."""
    rim = np.zeros_like(valid)
    for axis in (1, 2):
        if valid.shape[axis] >= min(max(valid.shape[1:]), 3):  # else all of it would be rim
            for end in (valid.argmax(axis), -1 - np.flip(valid, axis).argmax(axis)):
                np.put_along_axis(rim, np.expand_dims(end, axis), True, axis)
    return rim & valid


def _positions_in(window: Box, box: Box) -> tuple[list[Array], tuple[int, ...]]:
    """Return the box's lattice points as positions in the window, and the index of the first."""
    positions, corner = [], []
    for axis, along in enumerate(lattice_of(box.image_shape)):
        first, end = along.searchsorted([box.start[axis], box.stop[axis]])
        positions.append(along[first:end] - window.start[axis])
        corner.append(int(first))
    return positions, tuple(corner)


def _shifted(positions: Array, size: int, steps: Sequence[int]) -> Array:
    """Return the positions moved by each step in turn, and mirrored at the border."""
    moved = np.abs(np.add.outer(steps, positions).ravel())
    mirrored: Array = np.minimum(moved, np.abs(2 * (size - 1) - moved)) % size
    return mirrored


def _take(values: Array, positions: Sequence[Array]) -> Array:
    z, y, x = positions
    taken: Array = values[z[:, None], y].take(x, axis=2)
    return taken
