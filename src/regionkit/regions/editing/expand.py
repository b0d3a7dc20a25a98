"""Grow regions into the background."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Labels
from regionkit._core.checks import check_number
from regionkit._core.routing import on_dask
from regionkit.image.arguments import as_image, as_raster
from regionkit.image.gate import takes_images
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.image.labels import as_any_labels, as_image_of
from regionkit.image.planes import Units, to_planes
from regionkit.image.raster import Raster
from regionkit.image.smoothing import axis_sigmas, gaussian
from regionkit.regions.editing.nearest_label import nearest_labels
from regionkit.regions.editing.propagation import propagate
from regionkit.regions.spacing import spacing_of

SIGMA = 1.0  # of the blur that keeps noise from outweighing edges
_ROUNDING = 1e-9  # lets a pixel at exactly the distance count, whatever the spacing


class Growth(NamedTuple):
    """The checked options of `expand`."""

    distance: float | None
    steps: tuple[float, float, float]
    """A pixel's size along (z, y, x), in units of its shortest side."""
    edge_cost: float
    """0 without an image."""


@takes_images
def expand(
    labels: ImageLike,
    distance: float | None = None,
    *,
    image: ImageLike | None = None,
    mask: ArrayLike | None = None,
    edge_cost: float = 200.0,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Labels:
    """Grow each region into the background, by distance or along an image. None is lost.

    Without an image or a mask, each pixel gets the nearest label. Otherwise it gets the label with
    the cheapest path to it. A path costs its length plus the image's changes along it, so regions
    meet at edges, and halfway where there are none.

    Parameters
    ----------
    labels : (H, W) or (Z, H, W) array_like of int
        Non-negative region ids. 0 is the background.
    distance : float, optional
        How far regions may grow, in pixels along the finest axis. By default there is no limit.
    image : array_like or Image, optional
        The picture at whose edges regions should meet.
    mask : array_like of bool, optional
        True where regions may grow. They go round the other pixels, and round the image's missing
        ones. Labels that lie there stay, but do not spread.
    edge_cost : float
        The length of path, in pixels, that costs as much as a change by the image's whole range.
    spacing : sequence of float, optional
        Pixel size along each axis. The default is that of ``image`` or ``labels``.
    channel_axis : int, None or "auto"
        The axis of ``image`` that holds its bands.

    Returns
    -------
    ndarray of int32 or int64
        The grown regions, with the ids that they had.

    Examples
    --------
    >>> expand([[4, 0, 0, 0, 0, 7]], 1)
    array([[4, 4, 0, 0, 7, 7]], dtype=int32)
    >>> expand([[4, 0, 0, 0, 0, 7]], mask=[[1, 1, 1, 1, 0, 1]])
    array([[4, 4, 4, 4, 0, 7]], dtype=int32)
    """
    ids = seeds_of(labels, image, mask)
    ndim = len(ids.shape)
    sizes = spacing_of(spacing, ndim, image, labels)
    z, y, x = (size / min(sizes[-ndim:]) for size in sizes)
    growth = Growth(
        None if distance is None else check_number("distance", distance, least=0),
        (z, y, x),
        check_number("edge_cost", edge_cost, least=0) * (image is not None),
    )
    if image is None and mask is None:
        return run(ids, None, growth)
    if image is None:
        image = Image(np.broadcast_to(np.uint8(0), ids.shape), "ZYX"[-ndim:])
    return run(ids, as_image(as_image_of(image, ids.shape, channel_axis), mask=mask), growth)


@on_dask("methods.expand")
def seeds_of(labels: ImageLike, image: ImageLike | None, mask: ArrayLike | None) -> Labels:
    """Check the labels, which are lazy if any argument is."""
    return as_any_labels(labels)


@on_dask("methods.expand")
def run(labels: Labels, image: Image | None, growth: Growth) -> Labels:
    return grow(labels, as_raster(image) if image else None, growth)


def grow(labels: Labels, raster: Raster | None, growth: Growth) -> Labels:
    """Expand an image's labels, or those of a chunk with its halo."""
    limit = sys.float_info.max
    if growth.distance is not None:
        limit = min(growth.distance * growth.distance * (1 + _ROUNDING), limit)
    if raster is None or (not growth.edge_cost and raster.n_valid == labels.size):
        if labels.shape[:-2] == (1,):
            return nearest_labels(labels[0], growth.steps[1:], limit)[None]
        return nearest_labels(labels, growth.steps[-labels.ndim :], limit)
    seeds = labels.reshape(raster.bands.shape[:3])
    heights = np.empty((0, *seeds.shape), np.float32)
    low, high = raster.value_range if growth.edge_cost else (0, 0)
    if low < high:
        gain = growth.edge_cost / (high - low) / raster.n_channels**0.5
        planes = to_planes(raster.samples, units=Units(low, gain))
        heights = gaussian(planes, axis_sigmas(SIGMA, growth.steps, raster.ndim), raster.valid)
    return propagate(seeds, raster.valid, heights, growth.steps, limit).reshape(labels.shape)
