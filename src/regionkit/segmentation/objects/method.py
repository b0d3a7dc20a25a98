"""Bright or dark objects on a background."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Labels
from regionkit._core.box import Box
from regionkit._core.checks import check_choice, check_count, check_number
from regionkit.image.arguments import as_raster, notice_averaging
from regionkit.image.foreign import ChannelAxis
from regionkit.image.image import ImageLike
from regionkit.image.masks import silhouette
from regionkit.image.smoothing import axis_sigmas, check_sigma
from regionkit.segmentation.objects.finding import Options, find_by_levels, find_by_threshold
from regionkit.segmentation.objects.grey import grey_of, look_at
from regionkit.segmentation.objects.levels import choose_levels, choose_look
from regionkit.segmentation.objects.samples import take_samples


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
        Part clumps at their necks.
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
    raster = as_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    options = Options(threshold, dark, split_touching, fill_holes, min_size, sigma)
    options = check_options(options, raster.bands.dtype)
    notice_averaging("objects averages", raster)
    if options.threshold is not None:
        return find_by_threshold(raster, options).reshape(raster.shape)
    box, grey = Box.of(raster.bands.shape[:3]), grey_of(raster)
    samples = take_samples(grey, raster.valid, box, box)
    look = choose_look(samples, box.shape, options.dark, options.sigma)
    seen = look_at(grey, raster, look)
    sigmas = axis_sigmas(look.sigma, raster.spacing, raster.ndim)
    levels = choose_levels(
        take_samples(seen, raster.valid, box, box), box.shape, look.noise, sigmas
    )
    return find_by_levels(seen, raster, box, levels, options).reshape(raster.shape)


def check_options(options: Options, dtype: np.dtype[np.generic]) -> Options:
    """Check the options for an image of a dtype. A mask needs no search for a threshold."""
    threshold = 0.5 if options.threshold is None and dtype == np.bool_ else options.threshold
    return Options(
        None if threshold is None else check_number("threshold", threshold),
        check_choice("dark", options.dark, (None, True, False)),
        check_choice("split_touching", options.split_touching, (True, False)),
        check_choice("fill_holes", options.fill_holes, (None, True, False)),
        check_count("min_size", options.min_size, least=0),
        None if options.sigma is None else check_sigma(options.sigma),
    )
