"""Evenly spread pixels and their neighbours: all that is read of an image to set its defaults."""

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.box import Box
from regionkit._core.sampling import sample_lattice
from regionkit.image.missing import missing_samples

Shift: TypeAlias = tuple[int, ...]
SHIFTS = tuple(itertools.product((0, -1, 1), repeat=2))
"""The (y, x) from a pixel to itself, and then to its eight neighbours in the plane."""

_QUIET_SHARE = 0.9  # of the differences between neighbours; the larger ones may be edges


class Lattice:
    """The samples at `sample_lattice`, as (C, Z, H, W) floats with NaN for the missing ones."""

    def __init__(self, shifted: Callable[[Shift], Array]) -> None:
        self.shifted = functools.cache(shifted)
        """The samples at one of the `SHIFTS` from the lattice."""

    @property
    def samples(self) -> Array:
        return self.shifted(SHIFTS[0])

    @functools.cached_property
    def despeckled(self) -> Array:
        return despeckled(self.samples, map(self.shifted, SHIFTS[1:]))

    @functools.cached_property
    def noise(self) -> Array:
        """Each band's usual difference between pixels two apart: about one standard deviation."""
        with np.errstate(over="ignore"):
            steps = abs(self.shifted((0, 1)) - self.shifted((0, -1)))
        ordered = [np.sort(band[np.isfinite(band)]) for band in steps]
        quiet = [band[: int(_QUIET_SHARE * band.size)] for band in ordered]
        return np.array([np.sum(band / band.size, dtype=np.float64) for band in quiet])


def read_lattice(
    bands: Array, nodata: float | None, valid: Mask | None, box: Box, shift: Shift
) -> tuple[tuple[slice, ...], Array]:
    """Return where a box lies in the shifted lattice, and its samples there."""
    places = []
    axes = zip(sample_lattice(box.image_shape), (0, *shift), *box, strict=True)
    for axis, (whole, offset, start, stop, size) in enumerate(axes):
        along = range(whole.start + offset, size + offset, whole.step)
        if box.is_whole and along[0] >= 0 and along[-1] < size:  # a slice is several times quicker
            places.append(slice(0, len(along)))
            picks: Array | slice = slice(along.start, along.stop, along.step)
        else:
            inside = np.arange(along.start, along.stop, along.step).clip(0, size - 1)
            places.append(slice(*inside.searchsorted((start, stop))))
            picks = inside[places[-1]] - start
        index = (slice(None),) * axis + (picks,)
        bands, valid = bands[index], None if valid is None else valid[index]
    return tuple(places), as_floats(bands, nodata, valid)


def as_floats(bands: Array, nodata: float | None, valid: Mask | None) -> Array:
    """Return (..., C) samples as (C, ...) floats, with NaN for the missing ones."""
    planes = np.moveaxis(bands, -1, 0)
    floats = planes.astype(np.promote_types(bands.dtype, np.float32), order="C")
    for missing in (missing_samples(planes, nodata), None if valid is None else ~valid):
        if missing is not None:
            np.copyto(floats, np.nan, where=missing)
    return floats


def despeckled(samples: Array, neighbours: Iterable[Array]) -> Array:
    """Clip each sample between the second lowest and the second highest of its neighbours.

    Hot and dead pixels go, alone or in pairs. Unlike a median, this keeps lines and corners.
    """
    lowest, low, high, highest = (np.full_like(samples, s * np.inf) for s in (1, 1, -1, -1))
    for neighbour in neighbours:
        np.fmin(low, np.maximum(lowest, neighbour), out=low)  # a missing one changes nothing
        np.fmin(lowest, neighbour, out=lowest)
        np.fmax(high, np.minimum(highest, neighbour), out=high)
        np.fmax(highest, neighbour, out=highest)
    # With under three neighbours those two have crossed, and tell nothing.
    return np.where(low <= high, np.minimum(np.maximum(samples, low), high), samples)
