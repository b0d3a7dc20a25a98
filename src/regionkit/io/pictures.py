"""PNG, JPEG, WebP, BMP and GIF files."""

import dataclasses
import logging
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image

from regionkit.image.image import Image
from regionkit.image.orientation import upright
from regionkit.image.pillow import decode, orientation_of, picture_image
from regionkit.io.errors import DamagedError
from regionkit.io.read_options import ReadOptions

# libpng says this of every interlaced file, and decodes it correctly.
logging.getLogger("imagecodecs").addFilter(lambda record: "Interlace" not in record.getMessage())
_MOST_JPEG_PIXELS_A_BYTE = 1024  # twice what one bit for each 8 × 8 block allows

# Pillow's classes are called directly, because its open() has a lower pixel limit of its own.


def read_jpeg(path: Path, options: ReadOptions) -> Image:
    from PIL.JpegImagePlugin import JpegImageFile

    with JpegImageFile(path) as picture:
        options.check_size(picture.size[::-1], "YX", np.uint32)
        if picture.width * picture.height > _MOST_JPEG_PIXELS_A_BYTE * path.stat().st_size:
            raise DamagedError("it is far too short for its size")  # libjpeg would fill in grey
        return dataclasses.replace(_decode(picture, options), is_lossy=True)


def read_webp(path: Path, options: ReadOptions) -> Image:
    from PIL.WebPImagePlugin import WebPImageFile

    with WebPImageFile(path) as picture:
        image = _decode(picture, options)
    return dataclasses.replace(image, is_lossy=b"VP8L" not in path.read_bytes())


def read_bmp(path: Path, options: ReadOptions) -> Image:
    from PIL.BmpImagePlugin import BmpImageFile

    with BmpImageFile(path) as picture:
        return _decode(picture, options)


def read_gif(path: Path, options: ReadOptions) -> Image:
    from PIL.GifImagePlugin import GifImageFile

    with GifImageFile(path) as picture:
        return _decode(picture, options)


def read_png(path: Path, options: ReadOptions) -> Image:
    from PIL.PngImagePlugin import PngImageFile

    with PngImageFile(path) as picture:
        if picture.mode == "P" or picture.is_animated:
            return _decode(picture, options)
        options.check_size(picture.size[::-1], "YX", np.uint32)
        data = path.read_bytes()
        pixels = imagecodecs.png_decode(data)  # Pillow would cut 16-bit colour to 8 bits
        # Pillow decodes the whole file to look for EXIF, so ask only when there may be some.
        has_exif = b"eXIf" in data or "Raw profile type exif" in picture.info
        return upright(picture_image(pixels), orientation_of(picture) if has_exif else 1)


def _decode(picture: PIL.Image.Image, options: ReadOptions) -> Image:
    n_frames = getattr(picture, "n_frames", 1)
    options.check_size((n_frames, *picture.size[::-1]), "TYX", np.uint32)
    return decode(picture)
