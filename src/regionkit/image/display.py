"""Any image as 8-bit RGB, fit to be looked at."""

import dataclasses
import io

import numpy as np

from regionkit._core.arrays import Array
from regionkit.image.raster import Raster

MOST_SENSOR_VALUE = 4095
"""Cameras store 12 bits in 16."""
# An 8-bit picture that never gets brighter than this holds counts or classes, not light.
_DIMMEST_PICTURE = 64
_THUMBNAIL_SIZE = (640, 640)


def display_rgb(raster: Raster, palette: Array | None = None) -> Array:
    """Return a new uint8 array of shape (..., 3), in which missing pixels are black.

    An 8-bit picture stays as it is. Other data is stretched: a picture's channels together, and the
    first three bands each on its own.
    """
    if palette is not None and raster.bands.dtype.kind in "iu":
        shown = palette.take(raster.bands[..., 0], axis=0, mode="clip")
    elif raster.is_photo:
        as_is = raster.holds_bytes and raster.value_range[1] >= _DIMMEST_PICTURE
        shown = _as_bytes(raster.bands) if as_is else _stretch(raster)
    else:
        bands = (raster.bands[..., at : at + 1] for at in range(min(3, raster.n_channels)))
        stretched = [_stretch(dataclasses.replace(raster, bands=band)) for band in bands]
        # Two bands show as magenta and green, which most colour-blind people can tell apart.
        shown = np.concatenate((stretched * 3)[:3], axis=-1)
    rgb = shown.copy() if shown.shape[-1] == 3 else np.concatenate([shown] * 3, axis=-1)
    if raster.valid is not None:
        rgb *= raster.valid[..., None]
    return rgb.reshape(*raster.shape, 3)


def thumbnail_png(rgb: Array) -> bytes:
    """Return a picture that is small enough for a notebook."""
    import PIL.Image

    picture, encoded = PIL.Image.fromarray(rgb), io.BytesIO()
    picture.thumbnail(_THUMBNAIL_SIZE)
    picture.save(encoded, "PNG")
    return encoded.getvalue()


def _as_bytes(values: Array) -> Array:
    if values.dtype == np.uint8:
        return values
    return np.asarray(values.clip(0, min(255, np.iinfo(values.dtype).max)), np.uint8)


def _stretch(raster: Raster) -> Array:
    low, high = raster.value_range
    if low == high:
        return np.full(raster.bands.shape, 128, np.uint8)
    if raster.n_channels == 3 and 0 <= low < high / 2:
        low = 0  # lifting the black level would shift the colours
    with np.errstate(over="ignore", invalid="ignore"):  # nodata may be the largest float
        levels = np.subtract(raster.bands, low, dtype=np.promote_types(raster.bands.dtype, "f4"))
        levels *= 255 / (high - low)
        levels += 0.5
        # Unlike clip, these turn NaN into 0.
        return np.fmin(np.fmax(levels, 0, out=levels), 255, out=levels).astype(np.uint8)
