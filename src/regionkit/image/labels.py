"""The one form in which methods see a label image, whatever the caller passed."""

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels, Mask, frozen, label_dtype
from regionkit._core.ids import renumber, to_slots
from regionkit._core.routing import on_dask
from regionkit.image.arguments import as_image, check_loadable, check_not_a_batch
from regionkit.image.foreign import native, native_labels
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.image.masks import as_mask, silhouette


def as_labels(labels: ImageLike, name: str = "labels", mask: ArrayLike | None = None) -> Labels:
    """Check a label argument, and return it read-only and C-ordered, as int32 or int64.

    Where ``mask`` is False the labels may hold anything, and become 0.
    """
    array = as_classes(labels, name)
    if mask is not None:
        array = np.where(np.asarray(as_mask(mask, array.shape)), array, array.dtype.type(0))
    if array.dtype.kind == "f":
        array = np.where(np.isnan(array), 0, array)
        if (fractional := array[(array != np.floor(array)) | np.isinf(array)]).size:
            raise ValueError(
                f"{name} must be whole numbers, not {fractional[0]}; "
                "components() turns any values into labels"
            )
    if array.dtype.kind in "if" and (least := array.min()) < 0:
        raise ValueError(f"{name} must not be negative, but one is {least}; 0 means no region")
    if np.can_cast(array.dtype, np.int32):
        return frozen(array, np.int32)
    if (largest := int(array.max())) > np.iinfo(np.int64).max:
        raise ValueError(f"{name} must be below 2**63, but one is {largest}")
    return frozen(array, label_dtype(largest))


def as_classes(classes: ImageLike, name: str = "classes") -> Array:
    """Check a 2-D or 3-D array of any real values. An image's missing pixels become 0.

    A palette image gives its indices. In any other colour image black is 0, and each other colour
    gets one id, in raster order.
    """
    classes = native_labels(classes)
    check_not_a_batch(name, classes, may_be_planes=True)
    check_loadable(name, classes.pixels if isinstance(classes, Image) else classes)
    array = _classes_of(classes, name) if isinstance(classes, Image) else np.ma.filled(classes, 0)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be an array of numbers, not of {array.dtype}")
    if array.ndim not in (2, 3) or array.size == 0:
        raise ValueError(
            f"{name} must be a 2-D or 3-D array with pixels, not of shape {array.shape}"
        )
    return array


@on_dask("engine.labels")
def as_any_labels(
    labels: ImageLike, image: ImageLike | None = None, mask: ArrayLike | None = None
) -> Labels:
    """Check labels. If any argument is lazy they are too, and tell only their ``shape``."""
    return as_labels(labels, mask=mask)


@on_dask("engine.labels")
def as_any_classes(classes: ImageLike, name: str) -> tuple[Array, Mask | None]:
    """Return a checked class array, lazy if it was given so, and the pixels that it calls valid."""
    return as_classes(classes, name), declared_valid(classes)


def declared_valid(classes: ImageLike) -> Mask | None:
    """Return the pixels that a class image itself calls valid, if it says."""
    if isinstance(classes, Image):
        return classes.mask if classes.indices is None else classes.stored_mask
    return ~np.ma.getmaskarray(classes) if isinstance(classes, np.ma.MaskedArray) else None


def as_image_of(
    image: ImageLike, shape: tuple[int, ...], channel_axis: ChannelAxis = "auto"
) -> Image:
    """Check the image that goes with labels of this shape, which decides its channel axis."""
    checked = image_beside(image, shape, channel_axis)
    if checked.bands.shape[:-1] != shape:
        raise ValueError(
            f"image must have the labels' shape {shape}, with or without channels, "
            f"not {checked.shape}"
        )
    return checked


def image_beside(image: ImageLike, shape: tuple[int, ...], channel_axis: ChannelAxis) -> Image:
    """Check an image. If it is a bare array, its channels lie on the axis that ``shape`` lacks."""
    image = native(image, channel_axis)
    if channel_axis == "auto" and not isinstance(image, Image):
        check_not_a_batch("image", image, may_be_planes=True)
        own = np.shape(image)
        channel_axis = None
        if len(own) > len(shape):
            channel_axis = 0 if own[1:] == shape != own[:-1] else -1
    return as_image(image, channel_axis=channel_axis)


def class_values(image: Image, name: str) -> tuple[Array, Mask | None, bool]:
    """Return an image's classes, its valid pixels, and whether the classes are codes of colours.

    Dask arrays stay lazy, though a colour image is read once to see whether it is grey.
    """
    if "T" in image.axes:
        raise ValueError(f"{name} has {image.shape[0]} time points; pick one with select(time=0)")
    if image.is_lossy:
        raise ValueError(
            f"{name} must be exact, but lossy compression has changed this image's values; "
            "save them as PNG or TIFF, or find its regions with objects or kmeans"
        )
    if silhouette(image) and (drawn := image.mask) is not None:
        ink = image.bands.max(axis=-1) if image.indices is None else image.indices
        if not (ink * drawn).any():  # black, or index 0, which would count as background
            return drawn.astype(np.uint8), drawn, False
    if image.indices is not None:
        stored = image.stored_mask  # not alpha: a palette may well make a class transparent
        return (image.indices if stored is None else image.indices * stored), stored, False
    bands, valid = image.bands, image.mask
    if valid is not None:
        bands = np.where(valid[..., None], bands, bands.dtype.type(0))
    if all((bands[..., 0] == bands[..., band]).all() for band in range(1, bands.shape[-1])):
        return bands[..., 0], valid, False
    if bands.shape[-1] != 3 or not _fit_16_bits(bands):
        raise ValueError(
            f"{name} must have one channel or be RGB, not {bands.shape[-1]} of {bands.dtype}; "
            "pick one with select(channel=0), or --channel 0 on the command line"
        )
    colours = bands[..., 0].astype(np.int64) << 32 | bands[..., 1].astype(np.int64) << 16
    return colours | bands[..., 2], valid, True


def _fit_16_bits(values: Array) -> bool:
    if np.can_cast(values.dtype, np.uint16):
        return True
    return values.dtype.kind in "iu" and bool(((values >= 0) & (values < 1 << 16)).all())


def _classes_of(image: Image, name: str) -> Array:
    values, _, are_colours = class_values(image, name)
    if not are_colours:
        return np.asarray(values)
    slots, ids = to_slots(np.asarray(values))
    numbered = slots.copy()
    renumber(numbered, len(ids))
    return numbered
