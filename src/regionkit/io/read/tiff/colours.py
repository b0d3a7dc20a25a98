"""Turn a TIFF's samples into brightness, RGB or bands, as its photometric tag says."""

import dataclasses
import functools
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from regionkit._core.arrays import Array
from regionkit.image.image import Image
from regionkit.io.errors import DamagedError
from regionkit.io.read.lossy import JPEG_COMPRESSIONS

_LUMA_TAG, _REFERENCE_TAG = 529, 532
_DEFAULT_LUMA = (0.299, 0.587, 0.114)
_APERIO_JPEG_2000 = (COMPRESSION.APERIO_JP2000_YCBC, COMPRESSION.APERIO_JP2000_RGB)


def interpret_colours(image: Image, file: tifffile.TiffFile, page: Any) -> Image:
    pixels, photometric = image.pixels, page.photometric
    if file.is_lsm and not page.is_reduced:  # which calls any few dyes RGB
        photometric = PHOTOMETRIC.MINISBLACK
    # OpenCV does not declare the alpha of its RGBA files.
    undeclared = (EXTRASAMPLE.UNASSALPHA,) * (photometric == PHOTOMETRIC.RGB)
    last = (page.extrasamples or undeclared * (page.samplesperpixel == 4))[-1:]
    has_alpha = "C" in image.axes and last in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))
    if "C" not in image.axes and has_colour_palette(file, page):
        return _expand_palette(image, page.colormap)
    n_samples = pixels.shape[-1] - has_alpha if "C" in image.axes else 1
    white = (
        2**page.bitspersample - 1
        if pixels.dtype.kind in "bu" and isinstance(page.bitspersample, int)
        else 0
    )
    if pixels.dtype == np.bool_:
        pixels, white = pixels * np.uint8(255), 255
    if photometric == PHOTOMETRIC.MINISWHITE and not file.is_imagej:
        is_opacity = has_alpha and np.arange(1 - pixels.shape[-1], 1) == 0
        pixels = np.where(is_opacity, pixels, white - pixels)
    if photometric == PHOTOMETRIC.SEPARATED and n_samples == 4 and white:
        light = white - pixels[..., :4].astype(np.float32)
        rgb = np.rint(light[..., :3] * light[..., 3:] / white).astype(pixels.dtype)
        pixels, photometric = np.concatenate([rgb, pixels[..., 4:]], -1), PHOTOMETRIC.RGB
    if photometric == PHOTOMETRIC.YCBCR and n_samples == 3 and white:
        if not _decodes_to_rgb(page):
            pixels = np.concatenate([_ycbcr_to_rgb(pixels, page, white), pixels[..., 3:]], -1)
        photometric = PHOTOMETRIC.RGB
    n_bands = pixels.shape[-1] - has_alpha if "C" in image.axes else 1
    is_colour = n_bands == 1 or (n_bands == 3 and photometric == PHOTOMETRIC.RGB)
    channels: Any = "colour" if is_colour else "bands"
    return dataclasses.replace(image, pixels=pixels, has_alpha=has_alpha, channels=channels)


def has_colour_palette(file: tifffile.TiffFile, page: Any) -> bool:
    """Tell a palette that gives the picture's colours from one that only displays measurements."""
    if page.photometric != PHOTOMETRIC.PALETTE:
        return False
    if file.is_imagej:
        return (file.imagej_metadata or {}).get("8bitcolor") is True
    if file.is_ome or file.is_lsm or file.is_stk or file.is_sem or file.is_fei:
        return False
    colormap = page.colormap
    if np.ndim(colormap) != 2 or colormap.shape[1] < 2**page.bitspersample:
        raise DamagedError("its palette is incomplete")
    if page.bitspersample > 8:
        is_ramp = (colormap[:, 1:] >= colormap[:, :-1]).all()
        return not (is_ramp or (colormap == colormap[0]).all())
    return not (_as_bytes(colormap) == np.arange(colormap.shape[1])).all()


def colours_at(table: Array, indices: Any) -> Array:
    """Return ``table[indices]``, lazily if the indices are a Dask array."""
    take = functools.partial(np.take, table, axis=0)
    if not (in_blocks := getattr(indices, "map_blocks", None)):
        return table[indices]  # type: ignore[no-any-return]
    new_axes = list(range(indices.ndim, indices.ndim + table.ndim - 1))
    chunks = (*indices.chunks, *table.shape[1:])
    meta = np.empty((0,) * len(chunks), table.dtype)
    found: Array = in_blocks(take, new_axis=new_axes, chunks=chunks, meta=meta)
    return found


def _as_bytes(colormap: Array) -> Array:
    """Entries should span 16 bits, but some programs store 8-bit values."""
    return (colormap >> 8 if colormap.max() > 255 else colormap).astype(np.uint8)


def _expand_palette(image: Image, colormap: Array) -> Image:
    indices = image.pixels.astype(np.promote_types(image.pixels.dtype, np.uint8))
    rgb = colours_at(np.ascontiguousarray(_as_bytes(colormap).T), indices)
    return dataclasses.replace(image, pixels=rgb, axes=image.axes + "C", indices=indices)


def _decodes_to_rgb(page: Any) -> bool:
    is_whole_jpeg = page.compression in JPEG_COMPRESSIONS and page.shaped[-1] == 3
    return is_whole_jpeg or page.compression in _APERIO_JPEG_2000


def _ycbcr_to_rgb(pixels: Array, page: Any, white: int) -> Array:
    """Convert as in section 21 of the TIFF 6.0 specification."""
    middle = (white + 1) // 2
    red, green, blue = _fractions(page, _LUMA_TAG, _DEFAULT_LUMA)
    references = _fractions(page, _REFERENCE_TAG, (0, white, middle, white, middle, white))
    zeros, tops = references[::2], references[1::2]
    gains = np.array([white, middle - 1, middle - 1], np.float32) / (tops - zeros)
    y, cb, cr = ((pixels[..., at].astype(np.float32) - zeros[at]) * gains[at] for at in range(3))
    r, b = y + cr * (2 - 2 * red), y + cb * (2 - 2 * blue)
    rgb = np.stack([r, (y - red * r - blue * b) / green, b], -1)
    converted: Array = np.rint(rgb).clip(0, white).astype(pixels.dtype)
    return converted


def _fractions(page: Any, tag: int, default: tuple[float, ...]) -> Array:
    terms = np.ravel(page.tags.valueof(tag, ())).astype(np.float32)
    if len(terms) != 2 * len(default) or not terms[1::2].all():
        return np.array(default, np.float32)
    return terms[::2] / terms[1::2]
