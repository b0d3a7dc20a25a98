"""``felzenszwalb``: its options and defaults."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Labels
from regionkit._core.box import Box
from regionkit._core.checks import check_connectivity, check_count, check_number
from regionkit._core.routing import on_dask
from regionkit.image.arguments import as_any_raster
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.planes import Units, plane_units
from regionkit.image.raster import Raster, RasterInfo
from regionkit.image.smoothing import axis_sigmas, check_sigma
from regionkit.segmentation.felzenszwalb.block import FelzenszwalbPlan, ImageBlock, sweep_block
from regionkit.segmentation.felzenszwalb.edges import neighbourhood
from regionkit.segmentation.felzenszwalb.sweeps import MergeRule

# The paper's 300 for 8-bit RGB, as a share of the distance from black to white.
_SCALE_PER_DIAGONAL = 300 / (255 * math.sqrt(3))
_LARGEST_SIZE = 2**62  # beyond any image, and safe to add in int64


def felzenszwalb(
    image: ImageLike,
    *,
    scale: float | None = None,
    sigma: float = 0.8,
    min_size: int = 20,
    connectivity: int | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Labels:
    """Segment an image by the graph method of Felzenszwalb and Huttenlocher (2004).

    Edges between neighbouring pixels, weighted by the distance of their values, are taken from
    light to heavy. An edge joins two regions if, in each, it exceeds the heaviest edge so far by
    no more than ``scale`` divided by the region's size.

    Parameters
    ----------
    image : array_like or Image
        Grey, colour or multi-band, in 2-D or 3-D. A Dask array gives Dask labels, equal to those
        computed in memory.
    scale : float, optional
        Larger values give larger regions. It is in the image's own units. The default is 300 for
        RGB that spans 0..255, and follows the image's range and number of bands.
    sigma : float
        The Gaussian blur applied first, in pixels of the finest axis, from 0 to 100.
    min_size : int
        Regions with fewer pixels join a neighbour, across their lightest edge.
    connectivity : int, optional
        4 or 8 in 2-D, and 6, 18 or 26 in 3-D. The default is the fullest.
    mask : array_like of bool, optional
        True where pixels are valid. The others get label 0, and influence nothing.
    spacing : sequence of float, optional
        The pixel size along each axis. It keeps the blur round in space.
    channel_axis : int, None or "auto"
        The axis that holds the bands, or None if there is none.

    Returns
    -------
    ndarray of int32
        Connected regions, numbered from 1 in raster order of their first pixel.

    Examples
    --------
    >>> import regionkit as rk
    >>> rk.felzenszwalb([[10, 11, 90, 92], [12, 10, 91, 90]], scale=20, sigma=0, min_size=1)
    array([[1, 1, 2, 2],
           [1, 1, 2, 2]], dtype=int32)
    """
    raster = as_any_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    return run(raster, plan_sweeps(raster, scale, sigma, min_size, connectivity))


def plan_sweeps(
    raster: RasterInfo, scale: float | None, sigma: float, min_size: int, connectivity: int | None
) -> FelzenszwalbPlan:
    """Check the options, and put them in the terms of the sweeps."""
    sigmas = axis_sigmas(check_sigma(sigma), raster.spacing, raster.ndim)
    min_size = min(check_count("min_size", min_size, least=0), _LARGEST_SIZE)
    neighbours = neighbourhood(raster.ndim, check_connectivity(connectivity, raster.ndim))
    # Finding the range takes time, and no range of short integers needs other units.
    units = Units() if np.can_cast(raster.dtype, np.uint16) else plane_units(raster.value_range)
    rule = MergeRule(_scale_in(units, scale, raster), max(min_size, 1))
    return FelzenszwalbPlan(units, sigmas, neighbours, rule)


@on_dask("methods.felzenszwalb")
def run(raster: Raster, plan: FelzenszwalbPlan) -> Labels:
    everything = Box.of(raster.bands.shape[:3])
    swept = sweep_block(ImageBlock(everything, everything, raster.samples, raster.valid), plan)
    return swept.labels.reshape(raster.shape)


def _scale_in(units: Units, scale: float | None, raster: RasterInfo) -> float:
    """Return the caller's scale, or the default for the image, in the units of the weights."""
    if scale is not None:
        return check_number("scale", scale, least=0) * units.gain
    low, high = raster.value_range
    width = high * units.gain - low * units.gain
    return _SCALE_PER_DIAGONAL * width * math.sqrt(raster.n_channels)
