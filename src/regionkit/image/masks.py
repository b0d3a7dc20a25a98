"""Masks, from any array or picture that can serve as one."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask
from regionkit.image.foreign import as_array, native_labels
from regionkit.image.image import Image


def as_mask(mask: ArrayLike, shape: tuple[int, ...]) -> Mask:
    """Check a mask against its image's shape. Any value but 0, black or missing is valid."""
    mask = native_labels(mask)
    array = _lit_pixels(mask) if isinstance(mask, Image) else as_array(mask)
    if array.shape != shape:
        raise ValueError(f"mask must have the image's shape {shape}, not {array.shape}")
    if array.dtype.kind not in "biuf":
        raise TypeError(f"mask must be Boolean, True where valid, not {array.dtype}")
    return array if array.dtype == np.bool_ else (array > 0) | (array < 0)


def silhouette(image: object) -> Image | None:
    """Return the opacity of a drawing in one colour on a transparent background, or else None.

    Around a map or named classes, transparency is never a background.
    """
    if not isinstance(image, Image) or (opacity := _opacity(image)) is None:
        return None
    visible, bands = opacity.pixels != 0, np.moveaxis(image.bands, -1, 0)
    if visible.all() or any(((band != (band * visible).max()) & visible).any() for band in bands):
        return None
    return opacity


def cut_out_silhouette(image: Image) -> Image | None:
    """Return the `silhouette`, also of a picture in any colours that is transparent all round."""
    if (opacity := _opacity(image)) is None or opacity.axes != "YX":
        return None
    rim = max(opacity.pixels[[0, -1]].max(), opacity.pixels[:, [0, -1]].max())
    is_cut_out = rim < opacity.pixels.max() / 2
    return opacity if is_cut_out else silhouette(image)


def _opacity(image: Image) -> Image | None:
    if not image.has_alpha or image.transform or image.class_names:
        return None
    opacity, axes = image.pixels[..., -1], image.axes.removesuffix("C")
    return dataclasses.replace(image, pixels=opacity, axes=axes, has_alpha=False, indices=None)


def _lit_pixels(mask: Image) -> Array:
    if mask.is_lossy:  # compression scatters faint values over the black
        return as_array(mask.bands.max(axis=-1) > mask.bands.max() / 2)
    mask = silhouette(mask) or mask
    lit, valid = (mask.bands != 0).any(axis=-1), mask.mask
    if mask.indices is not None and lit.all() == lit.any() and mask.indices.any():
        lit = mask.indices != 0  # a palette of classes, in which black does not stand out
    return as_array(lit if valid is None else lit & valid)
