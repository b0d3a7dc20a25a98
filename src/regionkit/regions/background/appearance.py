"""What a first look at an image tells: its padding, how to make it grey, and how noisy it is."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.box import Box
from regionkit.image.planes import Units, plane_units, to_planes
from regionkit.image.raster import Raster, RasterInfo
from regionkit.regions.background.blank_paper import block_height
from regionkit.regions.background.colour_axis import separating_axis
from regionkit.regions.background.lattice import Samples
from regionkit.regions.background.margins import Margin, find_margin
from regionkit.regions.background.noise import (
    CENTRE,
    FEWEST_PATCHES,
    Noise,
    is_rough,
    least_step,
    measure_noise,
)
from regionkit.regions.background.statistics import quantiles

_MOST_PATCHES = 1 << 13


class Appearance(NamedTuple):
    """How to turn an image into the grey values in which objects are sought."""

    margin: Margin | None
    units: Units
    weights: Array
    """One a band, in float32."""
    noise: Noise

    def grey(self, raster: Raster, window: Box) -> tuple[Array, Mask | None]:
        """Return a window's (z, y, x) grey values, and which are valid. The others are 0."""
        valid = raster.valid
        if self.margin is not None:
            is_picture = ~self.margin.pixels(raster.samples, window)
            valid = is_picture if valid is None else valid & is_picture
        grey = weighted_sum(to_planes(raster.samples, units=self.units), self.weights)
        if valid is not None:
            grey[~valid] = 0
        return grey, valid


def judge_appearance(
    patches: Samples,
    raster: RasterInfo,
    weights: Array,
    *,
    by_colour: bool,
    margin: Margin | None = None,
) -> tuple[Appearance, Samples]:
    """Judge an image by its ``sample_patches``, and return those in grey too, as (9, Z, Y, X).

    ``by_colour`` lets a colour image have other weights, if they show its objects more clearly.
    Without a ``margin``, blank padding is sought.
    """
    margin = margin or find_margin(patches.values[:, 1, 1], patches.valid)
    valid = patches.valid if margin is None else patches.valid & ~margin.samples
    units, n_bands = _units(patches, raster), raster.n_channels
    planes = to_planes(patches.values.reshape(n_bands, 9, -1, 1), units=units)[0]
    chosen = np.flatnonzero(valid)
    chosen = chosen[:: len(chosen) // _MOST_PATCHES | 1]
    some = planes.take(chosen, axis=2)
    blocks = block_height(raster, planes[:, CENTRE].compress(valid.ravel(), axis=1))
    if by_colour and raster.is_photo and n_bands == 3 and len(chosen) >= FEWEST_PATCHES:
        colours = planes.mean(axis=1).reshape(3, *valid.shape)
        step = max(least_step(some) * is_rough(some), blocks / 3)
        weights = separating_axis(colours, valid, weights, step)
    weights = weights.astype(np.float32)
    grey = weighted_sum(planes, weights)
    noise = measure_noise(grey.take(chosen, axis=1), some)
    if noise.deviation <= noise.step / 2:  # compression has smoothed the grain away
        noise = noise._replace(blocks=blocks)
    appearance = Appearance(margin, units, weights, noise)
    return appearance, Samples(grey.reshape(9, *valid.shape) * valid, valid, patches.corner)


def _units(patches: Samples, raster: RasterInfo) -> Units:
    """Return the planes' units. That ordinary values can stay is seen without the slow range."""
    if raster.dtype.itemsize <= 2 and raster.dtype.kind != "f":
        return Units()
    if patches.valid.any():
        low, high = quantiles(patches.values[:, 1, 1][:, patches.valid], 0.25, 0.75)
        if low < high and plane_units((low, high)) == Units():
            return Units()
    return plane_units(raster.value_range)


def weighted_sum(planes: Array, weights: Array) -> Array:
    """Mix bands, which lie along the first axis. A single one is returned as it is."""
    grey: Array = planes[0] if len(planes) == 1 else weights[0] * planes[0]
    for weight, plane in zip(weights[1:], planes[1:], strict=True):
        grey += weight * plane
    return grey
