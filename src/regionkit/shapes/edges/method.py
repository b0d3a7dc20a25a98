"""Edge points from fine scales to coarse ones."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask, Points, frozen
from regionkit._core.checks import check_number
from regionkit.image.arguments import as_raster
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.lattice import SHIFTS, despeckled
from regionkit.image.planes import Planes, to_planes
from regionkit.image.raster import Raster, as_spacing
from regionkit.image.smoothing import check_sigma
from regionkit.shapes.edges.jpeg_blocks import largest_block_step, usual_block_step
from regionkit.shapes.edges.noise import greatest_around
from regionkit.shapes.edges.peaks import FLANK_SIGMAS, Edges, find_edges

SIGMA = 1.0
# The rest were chosen by trial.
_MOST_SCALES = 4
_SMALLEST_SIDE_SIGMAS = 24  # a halved image that is smaller shows too little of its noise
_LEAST_SHARE = 0.02  # of the range
_SPECK_HEIGHT = 0.25  # of the range
_FEW_SPECKS = 0.001  # of the pixels
_ROUNDING_STEPS = 2  # rounding turns a slope into steps of 1, and JPEG into slightly larger ones
_FEWEST_LEVELS = 8  # with fewer in its range, an image holds classes, and every step is an edge
_BLOCK_STEPS = 3  # an edge rises by this many of the usual steps between JPEG's blocks


def edge_points(
    image: ImageLike,
    *,
    sigma: float = SIGMA,
    min_contrast: float | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Points:
    """Return points on an image's edges, to a fraction of a pixel, for `fit` and `ransac`.

    Unlike `outlines`, edges need not close or lie at one level. Each is judged against the noise
    and the slope around it, so uneven light, the dtype and the range do not matter.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like, or Image
    sigma : float
        The finest blur in pixels. Edges that are too faint or too soft for it are sought at 2, 4
        and 8 times as much. Raise it to pass over texture.
    min_contrast : float, optional
        The least step across a sharp edge, in any one channel and in the image's own units. By
        default 2% of the range, and more than rounding and JPEG's blocks leave. Noise is left out
        in any case.
    spacing : (2,) sequence of float, optional
        The height and width of a pixel, by which to scale the points. Else they are in pixels.
    mask, channel_axis
        As for every image function. The borders of the image and of missing pixels are no edges.

    Returns
    -------
    (N, 2) ndarray
        x and y, in no order along the edges. There is about one a pixel, or fewer where it took a
        coarser blur, and none in an image without edges.

    Examples
    --------
    >>> import regionkit as rk
    >>> y, x = np.indices((24, 24)) + 0.5
    >>> quarter = np.clip(18.5 - np.hypot(x, y), 0, 1)
    >>> round(rk.fit(edge_points(quarter), rk.Circle).model.radius)
    18
    """
    raster = as_raster(image, mask=mask, channel_axis=channel_axis)
    return edges_of(raster, sigma, min_contrast, spacing).points


def edges_of(
    raster: Raster, sigma: float, min_contrast: float | None, spacing: Sequence[float] | None
) -> Edges:
    """Check the options of `edge_points`, and return its points with their normals and chains."""
    sigma = check_sigma(check_number("sigma", sigma, least=0.5))
    if min_contrast is not None:
        min_contrast = check_number("min_contrast", min_contrast, above=0)
    if raster.ndim != 2:
        raise ValueError(
            f"image must be 2-D for edges, not a volume of shape {raster.shape}; pick a slice"
        )
    pixel_size = as_spacing(spacing, 2)[:0:-1]
    planes, valid = _despeckled_planes(raster), raster.valid
    least_steps = _least_steps(raster, planes, min_contrast)
    points, normals, chains = find_edges(planes, valid, sigma, least_steps)
    for scale in 2 ** np.arange(1, _MOST_SCALES):
        if min(raster.shape) < _SMALLEST_SIDE_SIGMAS * sigma * scale:
            break
        planes, valid = _halved(planes, valid)
        coarse = find_edges(planes, valid, sigma, least_steps)
        is_new = _are_apart(coarse.points, points / scale, math.ceil(FLANK_SIGMAS * sigma))
        points = np.vstack([points, coarse.points[is_new] * scale])
        normals = np.vstack([normals, coarse.normals[is_new]])
        chains = np.r_[chains, coarse.chains[is_new] + chains.max(initial=0)]
    normals = normals / pixel_size
    return Edges(points * pixel_size, normals / np.hypot(*normals.T)[:, None], chains)


def _despeckled_planes(raster: Raster) -> Planes:
    """Return planes of range 1, without hot and dead pixels if those could form chains."""
    planes, (bands, _, gains, _) = to_planes(raster.samples, units=raster.scaling), raster.scaling
    with np.errstate(over="ignore"):
        excess = np.abs(raster.lattice.samples - raster.lattice.despeckled)[bands]
        if np.mean(excess.T * gains > _SPECK_HEIGHT) <= _FEW_SPECKS:
            return planes
    known = planes if raster.valid is None else np.where(raster.valid, planes, np.float32(np.nan))
    wide = np.pad(known, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=np.nan)
    height, width = raster.shape
    around = (wide[..., 1 + y : 1 + y + height, 1 + x : 1 + x + width] for y, x in SHIFTS[1:])
    return despeckled(planes, around)


def _least_steps(raster: Raster, planes: Planes, min_contrast: float | None) -> Array:
    """Return the least step across an edge in each plane, whose range is about 1."""
    bands, _, gains, _ = raster.scaling
    if min_contrast is not None:
        return min_contrast * gains
    least = np.full(len(bands), _LEAST_SHARE)
    for plane, samples in enumerate(raster.lattice.samples[bands]):
        levels = np.unique(samples[np.isfinite(samples)]).astype(np.float64)
        if len(levels) >= _FEWEST_LEVELS:
            least[plane] = max(_ROUNDING_STEPS * np.diff(levels).min() * gains[plane], _LEAST_SHARE)
    limits = largest_block_step(raster.lattice.samples[bands]) * gains
    if not limits.all():
        return least
    of_blocks = _BLOCK_STEPS * usual_block_step(planes[:, 0], raster.valid, limits)
    return np.asarray(np.maximum(least, np.minimum(of_blocks, limits)))


def _halved(planes: Planes, valid: Mask | None) -> tuple[Array, Mask | None]:
    """Average the valid pixels in each square of four. An odd last row or column is dropped."""

    def sums(values: Array) -> Array:
        pairs = values[..., :-1:2, :] + values[..., 1::2, :]
        return np.asarray(pairs[..., :-1:2] + pairs[..., 1::2])

    if valid is None:
        return sums(planes) / np.float32(4), None
    counts = sums(valid.astype(np.float32))
    return sums(np.where(valid, planes, np.float32(0))) / np.maximum(counts, 1), frozen(counts > 0)


def _are_apart(points: Points, others: Points, reach: int) -> Mask:
    """Tell which points lie over ``reach`` pixels from all the others."""
    cells, taken = (np.maximum(it, 0).astype(np.intp) for it in (points, others))
    is_taken = np.zeros(np.vstack([cells, taken]).max(axis=0, initial=0) + 1, np.bool_)
    is_taken[*taken.T] = True
    is_apart: Mask = ~greatest_around(is_taken, reach)[*cells.T]
    return is_apart
