"""The grey values in which objects are sought: without speckles, and blurred against noise."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.box import Box
from regionkit.image.raster import Raster, RasterInfo
from regionkit.image.smoothing import axis_sigmas, gaussian, halo
from regionkit.regions.background.appearance import Appearance
from regionkit.regions.background.noise import Noise
from regionkit.segmentation.objects.speckles import without_speckles

# All chosen by trial.
_NOISE_SHARES = (0.03, 0.06, 0.2, 0.3)  # of the contrast,
_BLURS = (1.0, 1.8, 2.0, 3.0)  # and the sigma for each, in pixels
_BLUR_PER_DIAMETER = 0.03
_THIN_RIM = 0.012  # of the pixels; a wider one is slower to blur by itself than with the rest


class Grey(NamedTuple):
    """The (z, y, x) float32 values of a window, which are 0 where they are not valid."""

    values: Array
    valid: Mask | None
    window: Box


class Prefilter(NamedTuple):
    """How an image is made grey, and the blur in pixels."""

    appearance: Appearance
    sigma: float

    def apply(self, raster: Raster, window: Box) -> Grey:
        """Filter a window. Beyond ``reach`` from its border, it has the whole image's values."""
        values, valid = self.appearance.grey(raster, window)
        if not (noise := self.appearance.noise).is_slight:
            values = without_speckles(values, valid, noise)
        return Grey(blurred(values, raster, self.sigma, valid), valid, window)

    def reach(self, raster: RasterInfo) -> Array:
        """Return how many pixels the filter sees along each axis."""
        return np.add(blur_reach(raster, self.sigma), (0, 1, 1))  # a speckle has neighbours

    def n_averaged(self, raster: RasterInfo) -> float:
        """Return how many pixels a plain mean would take to lessen white noise as the blur does."""
        sigmas = axis_sigmas(self.sigma, raster.spacing, raster.ndim)
        return math.prod(max(1, 2 * math.sqrt(math.pi) * sigma) for sigma in sigmas)


def choose_sigma(noise: Noise, diameter: float | None) -> float:
    """Return a blur that suits the noise, and evens out the texture of objects of a known size."""
    if noise.is_slight:
        return 0.0
    share = noise.deviation / (noise.contrast or noise.deviation)
    for_texture = min(_BLUR_PER_DIAMETER * (diameter or 0), _BLURS[-1])
    return round(max(float(np.interp(share, _NOISE_SHARES, _BLURS)), for_texture), 1)


def blur_reach(raster: RasterInfo, sigma: float) -> tuple[int, ...]:
    """Return how many pixels a blur sees along each axis."""
    return halo(axis_sigmas(sigma, raster.spacing, raster.ndim))


def blurred(values: Array, raster: Raster, sigma: float, valid: Mask | None) -> Array:
    """Blur with mirrored borders: repeating the last pixel would keep much of its noise."""
    reach = blur_reach(raster, sigma)
    if not any(reach):
        return values
    sigmas = axis_sigmas(sigma, raster.spacing, raster.ndim)
    if sum(np.divide(reach, values.shape)) > _THIN_RIM:
        return _blurred_mirrored(values, sigmas, valid)
    # Only the rim differs from the plain blur, which spares a large image two copies.
    smooth: Array = gaussian(values[None], sigmas, valid)[0]
    for axis in np.flatnonzero(reach):
        width, before = reach[axis], (slice(None),) * axis
        for rim, strip in (np.s_[:width, : 2 * width], np.s_[-width:, -2 * width :]):
            part = (*before, strip)
            mended = _blurred_mirrored(values[part], sigmas, None if valid is None else valid[part])
            smooth[(*before, rim)] = mended[(*before, rim)]
    return smooth


def _blurred_mirrored(values: Array, sigmas: Sequence[float], valid: Mask | None) -> Array:
    reach = halo(sigmas)
    margins = [(margin, margin) for margin in reach]
    mirrored = None if valid is None else np.pad(valid, margins, "symmetric")
    smooth = gaussian(np.pad(values, margins, "symmetric")[None], sigmas, mirrored)[0]
    return np.ascontiguousarray(smooth[tuple(map(slice, reach, np.add(reach, values.shape)))])
