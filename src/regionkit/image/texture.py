"""Texture: how strongly brightness changes, by direction and by scale."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regionkit._core.arrays import Array
from regionkit._core.checks import check_number
from regionkit.image.arguments import as_raster
from regionkit.image.colour import feature_planes
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.planes import Planes
from regionkit.image.raster import Raster
from regionkit.image.smoothing import axis_sigmas, gaussian

AVERAGING_SIGMA = 4.0
# (blur, step) in pixels, and the (z, y, x) directions: across, down, and the two diagonals.
_SCALES = ((0.0, 1), (1.5, 3))
_DIRECTIONS = ((0, 0, 1), (0, 1, 0), (0, 1, 1), (0, 1, -1), (1, 0, 0))


def texture(
    image: ImageLike,
    *,
    sigma: float = AVERAGING_SIGMA,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> NDArray[np.float32]:
    """Describe each pixel's surroundings by the averaged magnitudes of a small filter bank.

    The filters are differences of brightness across, down and along both diagonals, and in a volume
    between slices, at a fine and a coarser scale. The image's range counts as 100.

    Parameters
    ----------
    image : Image or array_like
    sigma : float
        The width, in pixels, of the Gaussian that averages the magnitudes.
    mask, spacing, channel_axis
        As for every image function.

    Returns
    -------
    (H, W, 8) or (Z, H, W, 10) ndarray of float32
        The fine scale first. Missing pixels are NaN, so the result can go to `kmeans` as it is.

    Examples
    --------
    >>> stripes = np.tile([0, 255], (16, 8))
    >>> texture(stripes, sigma=1)[8, 8, :2].tolist()
    [100.0, 0.0]
    """
    sigma = check_number("sigma", sigma, least=0, most=1000)
    raster = as_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    described = averaged_magnitudes(raster, feature_planes(raster), sigma)
    if raster.valid is not None:
        described[~raster.valid] = np.nan
    return described.reshape(*raster.shape, -1)


def averaged_magnitudes(raster: Raster, features: Planes, sigma: float) -> NDArray[np.float32]:
    """Return (Z, H, W, F) texture, given the image's ``feature_planes``."""
    sigmas = axis_sigmas(sigma, raster.spacing, raster.ndim)
    planes = [gaussian(it[None], sigmas, raster.valid)[0] for it in magnitudes(raster, features)]
    return np.stack(planes, axis=-1)


def magnitudes(raster: Raster, features: Planes, parts: Array | None = None) -> Iterator[Planes]:
    """Yield each filter's (Z, H, W) response. It is 0 where it would read a missing pixel.

    With labels as ``parts``, it is 0 across their boundaries too, since an edge is no texture.
    """
    is_lab = raster.is_photo and raster.n_channels == 3
    brightness = features[:1] if is_lab else features.sum(0, keepdims=True) / len(features) ** 0.5
    parts = raster.valid if parts is None else parts.reshape(brightness.shape[1:])
    for blur, step in _SCALES:
        sigmas = axis_sigmas(blur, raster.spacing, raster.ndim)
        (plane,) = gaussian(brightness, sigmas, raster.valid)
        for direction in _DIRECTIONS[: raster.ndim + 2]:
            here, there = shifted([step * along for along in direction], plane.shape)
            response = np.zeros_like(plane)
            np.subtract(plane[here], plane[there], out=response[here])
            if parts is not None:
                response[here] *= parts[here] == parts[there]
            yield np.abs(response, out=response)


def shifted(offset: Sequence[int], shape: Sequence[int]) -> list[tuple[slice, ...]]:
    """Return the slices of the pixels that have a neighbour at an offset, and of the neighbours."""
    return [
        tuple(
            slice(max(0, -sign * step), max(0, min(size, size - sign * step)))
            for step, size in zip(offset, shape, strict=True)
        )
        for sign in (1, -1)
    ]
