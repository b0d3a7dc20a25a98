"""The one grey value a pixel in which objects are sought."""

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.image.planes import plane_units, to_planes
from regionkit.image.raster import Raster
from regionkit.image.smoothing import axis_sigmas, gaussian, halo
from regionkit.segmentation.objects.levels import Prefilter


def mean_band(raster: Raster) -> Array:
    """Return the mean of the bands as (z, y, x) float32 in ``plane_units``, 0 where missing."""
    planes = to_planes(raster.samples, units=plane_units(raster.value_range))
    grey: Array = planes[0] if len(planes) == 1 else planes.mean(axis=0)
    if raster.valid is not None:
        grey[~raster.valid] = 0
    return grey


def despeckled_grey(raster: Raster) -> Array:
    """Return the mean band without its hot and dead pixels, which a blur would make objects of."""
    grey, units = mean_band(raster), plane_units(raster.value_range)
    low, high = ((value - units.offset) * units.gain for value in raster.value_range)
    if low < high:
        _clip_outliers(grey, raster.valid, low - (high - low), high + (high - low))
    return grey


def _clip_outliers(grey: Array, valid: Mask | None, low: float, high: float) -> None:
    """Bring each pixel that is out of a range into that of its neighbours."""
    is_out = (grey < low) | (grey > high)
    z, y, x = np.unravel_index(
        np.flatnonzero(is_out if valid is None else is_out & valid), grey.shape
    )
    rows, columns = np.array([y - 1, y + 1, y, y]), np.array([x, x, x - 1, x + 1])
    height, width = grey.shape[1:]
    is_there = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    neighbours = z, rows.clip(0, height - 1), columns.clip(0, width - 1)
    if valid is not None:
        is_there &= valid[neighbours]
    around = grey[neighbours]
    least = around.min(0, where=is_there, initial=np.inf)
    most = around.max(0, where=is_there, initial=-np.inf)
    own = grey[z, y, x]
    grey[z, y, x] = np.where(is_there.any(axis=0), own.clip(least, most), own)


def apply_prefilter(grey: Array, raster: Raster, prefilter: Prefilter) -> Array:
    """Return the grey values blurred, and turned so that objects are high."""
    turned = -grey if prefilter.is_dark else grey
    return blurred(turned, raster, prefilter.sigma, raster.valid)


def blurred(values: Array, raster: Raster, sigma: float, valid: Mask | None) -> Array:
    """Blur with mirrored borders: repeating the last pixel would keep much of its noise."""
    sigmas = axis_sigmas(sigma, raster.spacing, raster.ndim)
    if not any(halo(sigmas)):
        return values
    margins = [(margin, margin) for margin in halo(sigmas)]
    mirrored = None if valid is None else np.pad(valid, margins, "symmetric")
    smooth = gaussian(np.pad(values, margins, "symmetric")[None], sigmas, mirrored)[0]
    inner = (
        slice(margin, margin + size)
        for (margin, _), size in zip(margins, values.shape, strict=True)
    )
    return np.ascontiguousarray(smooth[tuple(inner)])
