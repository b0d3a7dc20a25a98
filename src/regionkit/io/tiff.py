"""Read TIFF files: plain, GeoTIFF, ImageJ and OME."""

import dataclasses
import functools
import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from regionkit._core.arrays import Array
from regionkit._core.threads import get_threads
from regionkit.image.image import Image
from regionkit.image.orientation import upright
from regionkit.io.errors import RefusedError
from regionkit.io.read_options import ReadOptions
from regionkit.io.tiff_metadata import band_names, calibration

_ORIENTATION_TAG = 274
_MOST_UNNAMED_CHANNELS = 16

# tifffile reports a nodata value that it cannot cast as a fault. We read that tag ourselves.
logging.getLogger("tifffile").addFilter(lambda record: "GDAL_NODATA" not in record.getMessage())


def read_tiff(path: Path, options: ReadOptions) -> Image:
    def load(series: tifffile.TiffPageSeries) -> Array:
        options.check_size(series.shape, named_axes(series), series.dtype)
        return series.asarray(maxworkers=get_threads())

    with open_tiff(path) as file:
        return tiff_image(file, load)


def open_tiff(path: Path) -> tifffile.TiffFile:
    """Open a file so that like pages form one stack, even if each was written as its own image."""
    file = tifffile.TiffFile(path)
    if file.is_shaped and len(file.series) > 1 and len(file.series[0].pages) == 1:
        file.close()
        return tifffile.TiffFile(path, is_shaped=False)
    return file


def tiff_image(file: tifffile.TiffFile, load: Callable[[tifffile.TiffPageSeries], Array]) -> Image:
    """Interpret a file's main image. ``load`` gives the samples of a series, now or lazily."""
    series = _main_series(file)
    page = series.keyframe
    _check_complete(file, series)
    pixels, axes = arrange(load(series), named_axes(series))
    image = Image(pixels, axes, **calibration(file, page, "Z" in axes))
    for other in file.series:
        if other.keyframe.is_mask and other.shape == image.bands.shape[:-1]:
            image = dataclasses.replace(image, stored_mask=load(other) != 0)
    image = _interpret_colours(image, file, page)
    if (names := band_names(file, page)) and len(names) >= image.bands.shape[-1]:
        image = dataclasses.replace(image, band_names=names[: image.bands.shape[-1]])
    # GDAL ignores the orientation tag, so a map's transform refers to the rows as stored.
    return image if image.transform else upright(image, page.tags.valueof(_ORIENTATION_TAG, 1))


def _main_series(file: tifffile.TiffFile) -> tifffile.TiffPageSeries:
    """Return the first of the largest images, since a thumbnail may come before it."""
    if file.series[0].kind == "ome":  # its images are positions of equal rank
        return file.series[0]
    main = max(file.series, key=lambda it: it.keyframe.imagelength * it.keyframe.imagewidth)
    kinds = [(it.keyframe.shape, it.dtype) for it in file.series if not it.keyframe.is_mask]
    if main.kind == "generic" and kinds.count((main.keyframe.shape, main.dtype)) > 1:
        raise RefusedError("its pages are stored in different ways; save them again as one stack")
    return main


def _check_complete(file: tifffile.TiffFile, series: tifffile.TiffPageSeries) -> None:
    """Refuse a cut-off stack, of which tifffile would quietly return the first pages."""
    promised = (file.imagej_metadata or {}).get("images", 0) * series.keyframe.size
    file.filehandle.seek(file.pages.next_page_offset or 0)
    if series.size < promised or any(file.filehandle.read(file.tiff.offsetsize)):
        raise ValueError("some of its pages are missing")
    page = series.keyframe  # tifffile would fill in zeros, however large the header says it is
    ends = np.add(page.dataoffsets, page.databytecounts)
    if not page.is_contiguous and (
        len(ends) < math.prod(page.chunked) or ends.max() > file.filehandle.size
    ):
        raise ValueError("some of its tiles or strips are missing")


def named_axes(series: tifffile.TiffPageSeries) -> str:
    """Name each stored axis T, Z, Y, X or C. Pages of no stated meaning are Z, then C, then T."""
    axes, shape = series.axes.replace("S", "C"), series.shape
    if axes == "QYX" and shape[2] <= _MOST_UNNAMED_CHANNELS < min(shape[:2]):
        return "YXC"  # an (H, W, bands) array that was saved without its axes
    unnamed = [at for at, axis in enumerate(axes) if axis not in "TZYXC"]
    free = [axis for axis in "ZCT" if axis not in axes][: len(unnamed)]
    if len(free) < len(unnamed):
        raise ValueError(f"its axes {series.axes} are more than time, space and channels")
    names = dict(zip(unnamed, sorted(free, key="TZC".index), strict=True))
    return "".join(names.get(at, axis) for at, axis in enumerate(axes))


def arrange(pixels: Array, axes: str) -> tuple[Array, str]:
    """Order the axes as TZYXC, with one channel axis at most and no needless ones."""
    order = sorted(range(len(axes)), key=lambda at: "TZYXC".index(axes[at]))
    pixels = pixels.transpose(order)
    axes = "".join(axes[at] for at in order).rstrip("C")
    if pixels.ndim > len(axes):
        pixels = pixels.reshape((*pixels.shape[: len(axes)], -1))
        pixels, axes = (pixels[..., 0], axes) if pixels.shape[-1] == 1 else (pixels, axes + "C")
    if axes[0] == "T" and len(pixels) == 1:
        return pixels[0], axes[1:]
    return pixels, axes


def _interpret_colours(image: Image, file: tifffile.TiffFile, page: Any) -> Image:
    pixels, photometric = image.pixels, page.photometric
    # OpenCV does not declare the alpha of its RGBA files.
    undeclared = (EXTRASAMPLE.UNASSALPHA,) * (photometric == PHOTOMETRIC.RGB)
    last = (page.extrasamples or undeclared * (page.samplesperpixel == 4))[-1:]
    has_alpha = "C" in image.axes and last in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))
    # ImageJ stores the look-up table of a grey image as a palette, but measures the values.
    if photometric == PHOTOMETRIC.PALETTE and not file.is_imagej and "C" not in image.axes:
        return _expand_palette(image, page.colormap)
    white = 2**page.bitspersample - 1 if pixels.dtype.kind in "bu" else 0
    if pixels.dtype == np.bool_:
        pixels, white = pixels * np.uint8(255), 255
    if photometric == PHOTOMETRIC.MINISWHITE and not file.is_imagej:
        is_opacity = has_alpha and np.arange(1 - pixels.shape[-1], 1) == 0
        pixels = np.where(is_opacity, pixels, white - pixels)
    if photometric == PHOTOMETRIC.SEPARATED and pixels.shape[-1] - has_alpha == 4 and white:
        light = white - pixels[..., :4].astype(np.float32)
        rgb = np.rint(light[..., :3] * light[..., 3:] / white).astype(pixels.dtype)
        pixels, photometric = np.concatenate([rgb, pixels[..., 4:]], -1), PHOTOMETRIC.RGB
    n_bands = pixels.shape[-1] - has_alpha if "C" in image.axes else 1
    is_jpeg = page.compression == tifffile.COMPRESSION.JPEG  # whose decoder turns YCbCr into RGB
    is_rgb = photometric == PHOTOMETRIC.RGB or (photometric == PHOTOMETRIC.YCBCR and is_jpeg)
    channels: Any = "colour" if n_bands == 1 or (n_bands == 3 and is_rgb) else "bands"
    return dataclasses.replace(
        image, pixels=pixels, has_alpha=has_alpha, channels=channels, is_lossy=is_jpeg
    )


def _expand_palette(image: Image, colormap: Array) -> Image:
    indices: Any = image.pixels.astype(np.promote_types(image.pixels.dtype, np.uint8))
    # Entries should span 16 bits, but some programs store 8-bit values.
    palette = (colormap >> 8 if colormap.max() > 255 else colormap).astype(np.uint8).T
    look_up = functools.partial(np.take, palette, axis=0)
    if in_blocks := getattr(indices, "map_blocks", None):  # a Dask array
        rgb = in_blocks(look_up, new_axis=indices.ndim, chunks=(*indices.chunks, 3), dtype="u1")
    else:
        rgb = look_up(indices)
    valid = image.stored_mask if image.nodata is None else indices != image.nodata
    return dataclasses.replace(
        image, pixels=rgb, axes=image.axes + "C", indices=indices, nodata=None, stored_mask=valid
    )
