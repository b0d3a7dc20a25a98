"""Measure how blurred an image's edges are, from their profiles along rows and columns."""

import math

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array
from regionkit.image.arguments import as_raster
from regionkit.image.foreign import native
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.masks import silhouette
from regionkit.image.raster import Raster
from regionkit.shapes.curves.batch import as_curves
from regionkit.shapes.curves.points import CurveLike, to_complex

_MOST_PROFILES = 1500
_NEIGHBOUR = 4  # points to either side, which give the outline's direction
# Profiles grow through these numbers of pixels to either side, until they are wide enough.
_REACHES = (3, 4, 5, 6, 8, 10, 13, 16, 20, 26, 32)
_SIGMAS_A_SIDE = 3.5
_SAMPLING_VARIANCE = 1 / 12  # that a difference between two pixels adds


def edge_blur(
    image: ImageLike,
    curves: CurveLike,
    *,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> float:
    """Return the σ of an image's blur, in pixels, as it shows across some of its outlines.

    It is the deviation of the edges' slope, so it includes the 0.29 of a pixel's own width. A mask
    has 0. ``lines_and_arcs`` takes it, to undo what blur does to holes and corners.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like, or Image
    curves : (N, 2) array_like, or a list of them
        In pixels, from ``outlines``.
    mask, channel_axis
        As for every image function.

    Examples
    --------
    >>> import regionkit as rk
    >>> disc = np.hypot(*np.indices((24, 24)) - 12) < 7
    >>> edge_blur(disc, rk.outlines(disc))
    0.0
    """
    image = native(image, channel_axis)
    raster = as_raster(silhouette(image) or image, mask=mask, channel_axis=channel_axis)
    if len(raster.shape) == 3:
        raise ValueError(f"image must be 2-D, not a volume of shape {raster.shape}; pick a slice")
    joined = as_curves(curves, "curves")
    points, offsets = to_complex(joined.points), joined.offsets
    chosen = np.arange(0, len(points), len(points) // _MOST_PROFILES + 1)
    curve = offsets.searchsorted(chosen, "right") - 1
    first, count = offsets[curve], np.diff(offsets)[curve]
    back, ahead = (first + (chosen - first + step) % count for step in (-_NEIGHBOUR, _NEIGHBOUR))
    tangents = np.exp(1j * np.angle(points[ahead] - points[back]))
    blur = 0.0
    for reach in _REACHES:
        if not len(variances := _variances(raster, points[chosen], tangents, reach)):
            break
        if (variance := float(np.median(variances))) < blur**2:
            break  # the profiles have reached the far side of a small shape
        blur = math.sqrt(variance)
        if _SIGMAS_A_SIDE * blur <= reach - 1:
            break
    return blur


def _variances(raster: Raster, points: Array, tangents: Array, reach: int) -> Array:
    """Return the variance of the slope across the edge at each point that has a whole profile."""
    is_along_row = abs(tangents.imag) > abs(tangents.real)
    places = points[:, None] + np.where(is_along_row, 1, 1j)[:, None] * np.arange(-reach, reach + 1)
    rows, columns = np.floor(places.imag).astype(np.intp), np.floor(places.real).astype(np.intp)
    height, width = raster.shape
    is_inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    is_whole = np.asarray(is_inside.all(axis=1))
    if raster.valid is not None:
        is_whole[is_whole] = raster.valid[0, rows[is_whole], columns[is_whole]].all(axis=1)
    slopes = np.diff(raster.samples[0, rows[is_whole], columns[is_whole]].astype(float), axis=1)
    # Each band counts by its own contrast across the edge.
    slopes = np.einsum("pkc,pc->pk", slopes, slopes.sum(axis=1))
    totals, steps = slopes.sum(axis=1), np.arange(2 * reach) - reach + 0.5
    slopes = slopes[totals > 0] / totals[totals > 0, None]
    cosines = np.maximum(abs(tangents.real), abs(tangents.imag))[is_whole][totals > 0]
    spreads = slopes @ steps**2 - (slopes @ steps) ** 2
    variances: Array = (spreads - _SAMPLING_VARIANCE) * cosines**2
    return variances
