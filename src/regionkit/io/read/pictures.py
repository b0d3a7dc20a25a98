"""PNG, JPEG, WebP, BMP and GIF files."""

import dataclasses
import logging
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image

from regionkit.image.image import Image
from regionkit.image.orientation import upright
from regionkit.image.pillow import decode, is_lossy_webp, orientation_of, picture_image
from regionkit.io.errors import DamagedError, parsed_by
from regionkit.io.read.options import ReadOptions
from regionkit.io.stored_names import KEYWORD, decode_names

# libpng says this of every interlaced file, and decodes it correctly.
logging.getLogger("imagecodecs").addFilter(lambda record: "Interlace" not in record.getMessage())

# Decoders fill in what a file lacks, at a cost that its header alone sets. So a file is refused if
# it is shorter than its codec could make a blank picture of that size.
_MOST_JPEG_PIXELS_A_BYTE = 1024  # twice what one bit for each 8 × 8 block allows
_MOST_DEFLATE_BYTES_A_BYTE = 1032  # two bits for a match of 258 bytes
_MOST_RUN_PIXELS_A_BYTE = 4096  # GIF's longest run takes 12 bits, and BMP's runs are shorter
# GIF, BMP and animated WebP may leave much of a canvas undrawn, which is cheap up to this size.
_MOST_UNDRAWN_PIXELS = 1 << 23
_PNG_DEPTH_OFFSET = 24

# Pillow's classes are called directly, because its open() has a lower pixel limit of its own.


def read_jpeg(path: Path, options: ReadOptions) -> Image:
    from PIL.JpegImagePlugin import JpegImageFile

    with parsed_by("PIL"), JpegImageFile(path) as picture:
        _check_size(picture, options, _MOST_JPEG_PIXELS_A_BYTE * path.stat().st_size)
        return dataclasses.replace(decode(picture), is_lossy=True)


def read_webp(path: Path, options: ReadOptions) -> Image:
    from PIL.WebPImagePlugin import WebPImageFile

    with parsed_by("PIL"), WebPImageFile(path) as picture:
        # One colour takes no bits at all, so only decoding tells a blank picture from a false
        # header. Unlike Pillow, libwebp's plain decoder stops where the data do.
        plausible, area = _most_in_runs(path), picture.width * picture.height
        _check_size(picture, options, plausible if picture.is_animated else area)
        if area > plausible:
            imagecodecs.webp_decode(path.read_bytes())
        return dataclasses.replace(decode(picture), is_lossy=is_lossy_webp(path))


def read_bmp(path: Path, options: ReadOptions) -> Image:
    from PIL.BmpImagePlugin import BmpImageFile

    with parsed_by("PIL"), BmpImageFile(path) as picture:
        has_runs = picture.tile[0][0] == "bmp_rle"
        _check_size(picture, options, _most_in_runs(path) if has_runs else 8 * path.stat().st_size)
        return decode(picture)


def read_gif(path: Path, options: ReadOptions) -> Image:
    from PIL.GifImagePlugin import GifImageFile

    with parsed_by("PIL"), GifImageFile(path) as picture:
        _check_size(picture, options, _most_in_runs(path))
        return decode(picture)


def read_png(path: Path, options: ReadOptions) -> Image:
    from PIL.PngImagePlugin import PngImageFile

    with parsed_by("PIL", "imagecodecs"), PngImageFile(path) as picture:
        with path.open("rb") as file:
            depth = file.read(_PNG_DEPTH_OFFSET + 1)[-1]
        most_bits = 8 * _MOST_DEFLATE_BYTES_A_BYTE * path.stat().st_size
        _check_size(picture, options, most_bits // max(depth, 1), depth)
        names = decode_names(picture.info.get(KEYWORD))
        if picture.mode == "P" or picture.is_animated:
            image = decode(picture)
            # Among named classes, a transparent entry of the palette is "unlabelled".
            labelled = image.declared_mask if names else None
            return dataclasses.replace(image, class_names=names, stored_mask=labelled)
        data = path.read_bytes()
        pixels = imagecodecs.png_decode(data)  # Pillow would cut 16-bit colour to 8 bits
        # Pillow decodes the whole file to look for EXIF, so ask only when there may be some.
        has_exif = b"eXIf" in data or "Raw profile type exif" in picture.info
        image = dataclasses.replace(picture_image(pixels), class_names=names)
        return upright(image, orientation_of(picture) if has_exif else 1)


def _most_in_runs(path: Path) -> int:
    return max(_MOST_UNDRAWN_PIXELS, _MOST_RUN_PIXELS_A_BYTE * path.stat().st_size)


def _check_size(
    picture: PIL.Image.Image, options: ReadOptions, most_pixels: int, depth: int = 8
) -> None:
    """Check a picture against the caller's limit, and against the most that its file can hold."""
    is_grey = PIL.Image.getmodebase(picture.mode) == "L"
    n_channels = (1 if is_grey else 3) + picture.has_transparency_data
    shape, axes = [picture.height, picture.width, n_channels], "YXC"
    if (n_frames := getattr(picture, "n_frames", 1)) > 1:
        shape, axes = [n_frames, *shape], "T" + axes
    options.check_size(shape, axes, np.uint16 if depth > 8 else np.uint8)
    if picture.width * picture.height > most_pixels:
        raise DamagedError(f"it is far too short for {picture.height} × {picture.width} pixels")
