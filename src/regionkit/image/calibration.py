"""Stored samples as the physical values that they stand for."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array
from regionkit.image.image import Image
from regionkit.image.missing import missing_samples

# float32 keeps neighbouring stored values well apart while the offset is under this many steps.
_MOST_SINGLE_STEPS = 1 << 18


def calibrated(image: Image, scales: ArrayLike, offsets: ArrayLike) -> Image:
    """Return ``stored × scale + offset``, given for each band or for all. Nodata becomes NaN."""
    scales, offsets = np.asarray(scales, np.float64), np.asarray(offsets, np.float64)
    if (scales == 1).all() and (offsets == 0).all():
        return image
    is_fine = (np.abs(offsets) <= _MOST_SINGLE_STEPS * np.abs(scales)).all()
    dtype = np.promote_types(image.pixels.dtype, np.float32 if is_fine else np.float64)
    values = as_floats(image.bands, image.nodata, dtype)
    # Rounded once, so that 100 × 0.01 − 50 is −49.
    physical = (values * scales + offsets).astype(dtype)
    return dataclasses.replace(with_bands(image, physical), nodata=None, palette=None)


def as_floats(bands: Array, nodata: float | None, dtype: np.dtype[Any]) -> Array:
    """Return samples as floats, in which NaN stands for nodata."""
    floats = bands.astype(dtype, copy=False)
    if nodata is None or (missing := missing_samples(bands, nodata)) is None:
        return floats
    return np.where(missing, dtype.type(np.nan), floats)


def with_bands(image: Image, bands: Array) -> Image:
    """Return an image with other values for its bands. Alpha becomes part of the stored mask."""
    pixels = bands if "C" in image.axes else bands[..., 0]
    return dataclasses.replace(
        image, pixels=pixels, has_alpha=False, stored_mask=image.declared_mask, indices=None
    )
