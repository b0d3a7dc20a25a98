"""Bright or dark objects on a background."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Labels
from regionkit._core.box import Box
from regionkit._core.checks import check_choice, check_count, check_number
from regionkit._core.notices import notice
from regionkit._core.routing import on_dask
from regionkit.image.arguments import as_any_raster, notice_averaging
from regionkit.image.foreign import native
from regionkit.image.gate import takes_images
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.image.masks import silhouette
from regionkit.image.raster import Raster, RasterInfo
from regionkit.image.smoothing import check_sigma
from regionkit.regions.background.lattice import Samples, sample_pairs, sample_patches
from regionkit.segmentation.objects.filtering import Grey, Prefilter
from regionkit.segmentation.objects.finding import find_by_plan, find_by_threshold
from regionkit.segmentation.objects.learned.model import ModelLike, as_model
from regionkit.segmentation.objects.plan import ObjectOptions, plan_objects


@takes_images
def objects(
    image: ImageLike,
    *,
    model: ModelLike | None = None,
    threshold: float | None = None,
    dark: bool | None = None,
    color: Literal["auto", "mean"] = "auto",
    split_touching: bool = False,
    diameter: float | None = None,
    fill_holes: bool | None = None,
    min_size: int = 4,
    sigma: float | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Labels:
    """Label the bright or dark objects on a background, or those that a network knows.

    With no threshold, the noise is blurred away, uneven lighting is taken out, and objects are cut
    at Otsu's level. A fainter one that stands clear of the noise is cut near half its own height.
    Flecks, dead pixels and blank margins decide nothing. The polarity and the level are logged.

    Parameters
    ----------
    image : array_like or Image
        2-D or 3-D. Several bands are averaged, unless they are colours.
    model : "nuclei", path or Network, optional
        Find objects with a network: the bundled one for fluorescent and stained nuclei, or one
        that :func:`train` made. It always splits touching objects, needs no ``dark``, and takes
        no ``threshold``, ``color``, ``fill_holes`` or ``sigma``.
    threshold : float, optional
        In the image's own units. Objects are then just the pixels above it, or below it if dark.
    dark : bool, optional
        Whether objects are darker than the background. By default they are if there is no
        threshold, and most of what stands out is dark. True in a mask is never dark.
    color : {"auto", "mean"}
        How RGB becomes grey: along the direction that best parts the colours into two classes, or
        as the mean of the bands. A threshold always applies to the mean.
    split_touching : bool
        Split touching objects where they narrow, and along dim seams.
    diameter : float, optional
        Roughly how wide an object is, in pixels of the finest axis. Far smaller parts are then
        seldom split off, and larger ones readily. By default it is measured. A model zooms the
        image by it, and one that was trained at one magnification assumes that.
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
    if model is not None:
        image = _as_the_model_sees(image, model, channel_axis)
    raster = as_any_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    if model is None and threshold is None and raster.dtype == np.bool_:
        threshold = 0.5
    options = ObjectOptions(
        None if threshold is None else check_number("threshold", threshold),
        check_choice("dark", dark, (None, True, False)),
        check_choice("color", color, ("auto", "mean")),
        check_choice("split_touching", split_touching, (True, False)),
        None if diameter is None else check_number("diameter", diameter, above=0),
        check_choice("fill_holes", fill_holes, (None, True, False)),
        check_count("min_size", min_size, least=0),
        None if sigma is None else check_sigma(sigma),
    )
    if model is not None:
        return _find_by_model(raster, model, options)
    notice_averaging("objects averages", raster)
    if options.threshold is not None:
        polarity, side = ("dark", "below") if dark else ("bright", "above")
        notice(f"objects are {polarity}: the pixels {side} {options.threshold:g}", routine=True)
    return run(raster, options)


def _as_the_model_sees(image: ImageLike, model: ModelLike, channel_axis: ChannelAxis) -> ImageLike:
    from regionkit.segmentation.objects.learned.model import as_model

    checked = as_model(model)
    given: ImageLike = native(image, channel_axis)
    if isinstance(given, Image):
        return checked.arranged(given)
    is_last = channel_axis in ("auto", -1) and not checked.settings.n_bands
    if is_last and isinstance(given, np.ndarray) and given.shape[2:] == (4,) and given.size:
        is_opaque = (given[..., 3] == given[0, 0, 3]).all()  # RGBA, and no fourth band
        return given[..., :3] if is_opaque else given
    return given


def _find_by_model(raster: RasterInfo, model: ModelLike, options: ObjectOptions) -> Labels:
    from regionkit.segmentation.objects.learned.method import ModelOptions, find_by_model

    for name in ("threshold", "color", "fill_holes", "sigma"):
        if getattr(options, name) not in (None, "auto"):
            raise ValueError(f"{name} is for the threshold method; leave out either it or model")
    return find_by_model(raster, ModelOptions(as_model(model), options.diameter, options.min_size))


@on_dask("methods.objects")
def run(raster: Raster, options: ObjectOptions) -> Labels:
    if options.threshold is not None:
        return find_by_threshold(raster, options).reshape(raster.shape)
    box = Box.of(raster.bands.shape[:3])
    filtered: list[Grey] = []

    def sample_filtered(prefilter: Prefilter) -> Samples:
        filtered.append(grey := prefilter.apply(raster, box))
        return sample_pairs(grey.values, grey.valid, box, box)

    patches = sample_patches(raster.samples, raster.valid, box, box)
    plan = plan_objects(raster, patches, sample_filtered, options)
    return find_by_plan(filtered.pop(), raster, plan, options).reshape(raster.shape)
