"""Bright or dark objects on a background."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Labels
from regionkit._core.box import Box
from regionkit._core.checks import check_choice, check_count, check_number
from regionkit._core.routing import on_dask
from regionkit.image.arguments import as_any_raster, notice_averaging
from regionkit.image.gate import takes_images
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.masks import silhouette
from regionkit.image.raster import Raster
from regionkit.image.smoothing import check_sigma
from regionkit.segmentation.objects.finding import ObjectOptions, find_by_levels, find_by_threshold
from regionkit.segmentation.objects.grey import apply_prefilter, despeckled_grey
from regionkit.segmentation.objects.levels import Prefilter, estimate_levels
from regionkit.segmentation.objects.samples import GreySamples, take_samples


@takes_images
def objects(
    image: ImageLike,
    *,
    threshold: float | None = None,
    dark: bool | None = None,
    split_touching: bool = False,
    fill_holes: bool | None = None,
    min_size: int = 4,
    sigma: float | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Labels:
    """Label the bright or dark objects on a background.

    With no threshold, the noise is blurred away, uneven lighting is taken out, and objects are cut
    at Otsu's level. A fainter one that stands clear of the noise is cut at half its own height.

    Parameters
    ----------
    image : array_like or Image
        2-D or 3-D. Several bands are averaged.
    threshold : float, optional
        In the image's own units. Objects are then just the pixels above it, or below it if dark.
    dark : bool, optional
        Whether objects are darker than the background. By default they are if there is no
        threshold, and most of the image and of its rim is bright. True in a mask is never dark.
    split_touching : bool
        Split touching objects where they narrow.
    fill_holes : bool, optional
        Fill all holes, or none. By default, and with no threshold, the holes that do not show the
        background are filled.
    min_size : int
        The fewest pixels that an object may have.
    sigma : float, optional
        A blur to apply first, in pixels. The default follows the noise, or is 0 with a threshold.
    mask : array_like of bool, optional
        True where pixels are valid.
    spacing : sequence of float, optional
        Pixel size along each axis.
    channel_axis : int, None or "auto"
        The axis that holds the bands.

    Returns
    -------
    ndarray of int32
        Objects 1..n in raster order, and 0 for the background. Pixels connect by their corners too.

    Examples
    --------
    >>> objects([[0, 9, 9, 0, 0, 0, 8, 0], [0, 9, 9, 0, 0, 0, 0, 0]], min_size=2)
    array([[0, 1, 1, 0, 0, 0, 0, 0],
           [0, 1, 1, 0, 0, 0, 0, 0]], dtype=int32)
    """
    image = silhouette(image) or image
    raster = as_any_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    if threshold is None and raster.dtype == np.bool_:
        threshold = 0.5
    options = ObjectOptions(
        None if threshold is None else check_number("threshold", threshold),
        check_choice("dark", dark, (None, True, False)),
        check_choice("split_touching", split_touching, (True, False)),
        check_choice("fill_holes", fill_holes, (None, True, False)),
        check_count("min_size", min_size, least=0),
        None if sigma is None else check_sigma(sigma),
    )
    notice_averaging("objects averages", raster)
    return run(raster, options)


@on_dask("methods.objects")
def run(raster: Raster, options: ObjectOptions) -> Labels:
    if options.threshold is not None:
        return find_by_threshold(raster, options).reshape(raster.shape)
    box = Box.of(raster.bands.shape[:3])
    filtered = functools.cache(functools.partial(apply_prefilter, despeckled_grey(raster), raster))

    def sample(prefilter: Prefilter) -> GreySamples:
        return take_samples(filtered(prefilter), raster.valid, box, box)

    prefilter, levels = estimate_levels(raster, sample, options.dark, options.sigma)
    return find_by_levels(filtered(prefilter), raster, box, levels, options).reshape(raster.shape)
