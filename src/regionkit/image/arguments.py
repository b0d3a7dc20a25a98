"""Check an image argument with its usual options, and bring it into the form that methods see."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.memory import check_fits
from regionkit._core.notices import notice
from regionkit._core.routing import is_dask, on_dask
from regionkit.image.foreign import as_array, native, native_labels
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.image.masks import as_mask
from regionkit.image.raster import Raster, RasterInfo, as_spacing
from regionkit.image.same_place import check_same_place

_MOST_BARE_CHANNELS = 16
# Generous for most methods that work in memory.
_WORKING_BYTES_A_PIXEL = 64
_WORKING_BYTES_A_SAMPLE = 16


def as_raster(
    image: ImageLike,
    *,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Raster:
    """Return an image in memory, for a method that has no run on Dask."""
    image = as_image(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    check_loadable("image", image.bands, image.bands.shape[-1])
    return image.to_raster()


def as_any_raster(
    image: ImageLike,
    *,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> RasterInfo:
    """Return a ``Raster``, or a ``LazyRaster`` if the image or its mask is a Dask array."""
    image, mask = native(image, channel_axis), native_labels(mask)
    return raster_of(image, mask=mask, spacing=spacing, channel_axis=channel_axis)


@on_dask("engine.raster")
def raster_of(image: ImageLike, /, **options: Any) -> RasterInfo:
    return as_raster(image, **options)


def as_image(
    image: ImageLike,
    *,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Image:
    """Check an image argument and fold its options into one ``Image``. Dask arrays stay lazy."""
    image = native(image, channel_axis)
    if not isinstance(image, Image):
        image = _wrap(image, channel_axis)
    if image.pixels.dtype.kind not in "biuf":
        raise TypeError(f"image must hold real numbers, not {image.pixels.dtype}")
    if image.pixels.size == 0:
        raise ValueError(f"image must have pixels, but its shape is {image.shape}")
    if "T" in image.axes:
        raise ValueError(
            f"image has {image.shape[0]} time points; pick one with image.select(time=0), "
            "or --time 0 on the command line"
        )
    if mask is not None:
        mask = native_labels(mask)
        check_same_place("mask", mask, image)
        valid = as_mask(mask, image.bands.shape[:-1])
        stored = image.stored_mask
        image = dataclasses.replace(image, stored_mask=valid if stored is None else valid & stored)
    if spacing is not None:
        ndim = image.bands.ndim - 1
        image = dataclasses.replace(image, spacing=as_spacing(spacing, ndim)[-ndim:])
    return image


def check_loadable(name: str, values: Any, n_channels: int = 1) -> None:
    """Refuse a Dask array that is too large for a function which must hold all of it."""
    if is_dask(values) and not math.isnan(values.size):
        n_bytes = values.size * (_WORKING_BYTES_A_PIXEL // n_channels + _WORKING_BYTES_A_SAMPLE)
        check_fits(
            n_bytes,
            f"this function cannot work chunk by chunk, and holding all of {name} "
            f"({' × '.join(map(str, values.shape))})",
        )


def check_not_a_batch(name: str, values: object, *, may_be_planes: bool = False) -> None:
    """Refuse a list of images, which NumPy would stack into one volume."""
    if not isinstance(values, list | tuple) or not values:
        return
    first = native(values[0])
    if len(getattr(first, "shape", ())) < 2:
        return
    if isinstance(first, Image) or first.ndim > 2 or not may_be_planes:
        raise ValueError(
            f"{name} must be one image, not a list of {len(values)}; pass each in turn, "
            "or np.stack them if they are the slices or bands of one"
        )


def notice_averaging(action: str, raster: RasterInfo) -> None:
    """Say that a method takes several bands as one. For a photograph that goes without saying."""
    if raster.n_channels > 1 and not raster.is_photo:
        notice(
            f"{action} the {raster.n_channels} channels; pick one with select(channel=0), "
            "or --channel 0 on the command line",
            routine=True,
        )


def _advice(shape: tuple[int, ...]) -> str:
    """Say what a shape whose last axis is long may mean, the likeliest first."""
    if len(shape) == 3:
        if shape[0] <= _MOST_BARE_CHANNELS:
            return (
                "pass channel_axis=0 if its channels come first, or channel_axis=None for a volume"
            )
        axis = 0 if shape[0] < shape[-1] else -1
        return (
            "pass channel_axis=None for a volume, or the axis that holds its bands, "
            f"such as channel_axis={axis}"
        )
    if shape[1] <= _MOST_BARE_CHANNELS:
        return (
            "if it is a batch (N, C, H, W), pass each image in turn with channel_axis=0; "
            "for one volume, pass the axis that holds its channels, such as channel_axis=1"
        )
    axis = 0 if shape[0] <= _MOST_BARE_CHANNELS else -1
    return f"for a volume, pass the axis that holds its channels, such as channel_axis={axis}"


def _wrap(values: ArrayLike, channel_axis: ChannelAxis) -> Image:
    check_not_a_batch("image", values, may_be_planes=channel_axis != "auto")
    pixels = as_array(values)
    if pixels.dtype.kind in "OSU":
        raise TypeError(
            f"image must be an array or an Image, not {type(values).__name__}; "
            "regionkit.read opens a file"
        )
    if channel_axis == "auto":
        if pixels.ndim in (3, 4) and pixels.shape[-1] > _MOST_BARE_CHANNELS:
            raise ValueError(
                f"an image of shape {pixels.shape} is ambiguous: {_advice(pixels.shape)}"
            )
        channel_axis = -1 if pixels.ndim > 2 else None
    if pixels.ndim - (channel_axis is not None) not in (2, 3):
        raise ValueError(
            "image must have shape (H, W), (H, W, C), (Z, H, W) or (Z, H, W, C), "
            f"not {pixels.shape} with channel_axis={channel_axis}"
            + "; pass the images of a batch in turn"
            * (pixels.ndim > 3)
        )
    hidden = np.ma.getmaskarray(values) if isinstance(values, np.ma.MaskedArray) else None
    if channel_axis is None:
        axes = "ZYX"[-pixels.ndim :]
        return Image(pixels, axes, stored_mask=None if hidden is None else ~hidden)
    if (
        not isinstance(channel_axis, int | np.integer)
        or not -pixels.ndim <= channel_axis < pixels.ndim
    ):
        raise ValueError(
            f"channel_axis must be None or an axis of shape {pixels.shape}, not {channel_axis!r}"
        )
    if hidden is not None:  # NaN can mark a sample that is missing in one band only
        pixels = np.where(hidden, np.float32(np.nan), pixels)
    pixels = np.moveaxis(pixels, channel_axis, -1)
    channels: Literal["colour", "bands"] = "colour" if pixels.shape[-1] in (1, 3) else "bands"
    return Image(pixels, "ZYXC"[-pixels.ndim :], channels=channels)
