"""PNG, JPEG, WebP, BMP and GIF files."""

import dataclasses
import io
import logging
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import PIL.Image

from regionkit._core.arrays import Array
from regionkit._core.checks import check_choice
from regionkit.image.image import Image
from regionkit.image.orientation import upright
from regionkit.image.pillow import decode, orientation_of, picture_image
from regionkit.io.files import PathLike, atomic_path
from regionkit.io.limits import check_size

TIFF_SUFFIXES = (".tif", ".tiff")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".ppm", *TIFF_SUFFIXES)
_LOSSY_QUALITY = 92

# libpng says this of every interlaced file, and decodes it correctly.
logging.getLogger("imagecodecs").addFilter(lambda record: "Interlace" not in record.getMessage())
_MOST_JPEG_PIXELS_A_BYTE = 1024  # twice what one bit for each 8 × 8 block allows

# Pillow's classes are called directly, because its open() has a lower pixel limit of its own.


def read_jpeg(path: Path, max_pixels: int) -> Image:
    from PIL.JpegImagePlugin import JpegImageFile

    with JpegImageFile(path) as picture:
        check_size(picture.size[::-1], 1, max_pixels)
        if picture.width * picture.height > _MOST_JPEG_PIXELS_A_BYTE * path.stat().st_size:
            raise ValueError("it is far too short for its size")  # libjpeg would fill in grey
        return dataclasses.replace(_decode(picture, max_pixels), is_lossy=True)


def read_webp(path: Path, max_pixels: int) -> Image:
    from PIL.WebPImagePlugin import WebPImageFile

    with WebPImageFile(path) as picture:
        image = _decode(picture, max_pixels)
    return dataclasses.replace(image, is_lossy=b"VP8L" not in path.read_bytes())


def read_bmp(path: Path, max_pixels: int) -> Image:
    from PIL.BmpImagePlugin import BmpImageFile

    with BmpImageFile(path) as picture:
        return _decode(picture, max_pixels)


def read_gif(path: Path, max_pixels: int) -> Image:
    from PIL.GifImagePlugin import GifImageFile

    with GifImageFile(path) as picture:
        return _decode(picture, max_pixels)


def read_png(path: Path, max_pixels: int) -> Image:
    from PIL.PngImagePlugin import PngImageFile

    with PngImageFile(path) as picture:
        if picture.mode == "P" or picture.is_animated:
            return _decode(picture, max_pixels)
        check_size(picture.size[::-1], 1, max_pixels)
        data = path.read_bytes()
        pixels = imagecodecs.png_decode(data)  # Pillow would cut 16-bit colour to 8 bits
        # Pillow decodes the whole file to look for EXIF, so ask only when there may be some.
        has_exif = b"eXIf" in data or "Raw profile type exif" in picture.info
        return upright(picture_image(pixels), orientation_of(picture) if has_exif else 1)


def write_picture(path: PathLike, rgb: Array) -> None:
    """Write a uint8 picture in the format that the extension names. A TIFF may be a stack."""
    suffix = check_picture_path(path)
    with atomic_path(path) as draft:
        if suffix == ".png":
            draft.write_bytes(encode_png(rgb))
        elif suffix in TIFF_SUFFIXES:
            import tifffile

            tifffile.imwrite(
                draft, rgb, photometric="rgb" if rgb.ndim > 2 else None, compression="zlib"
            )
        else:
            PIL.Image.fromarray(rgb).save(draft, **_quality(suffix))


def check_picture_path(path: PathLike) -> str:
    """Return the extension of a path at which a picture can be written."""
    return check_choice(f"the extension of {path}", Path(path).suffix.lower(), PICTURE_SUFFIXES)


def encode_png(pixels: Array) -> bytes:
    """Encode for speed: run lengths after a simple filter cost little size on labels and photos."""
    png = imagecodecs.PNG
    pixels = np.ascontiguousarray(pixels)
    return bytes(
        imagecodecs.png_encode(pixels, level=1, strategy=png.STRATEGY.RLE, filter=png.FILTER.UP)
    )


def encode_jpeg(rgb: Array) -> bytes:
    encoded = io.BytesIO()
    PIL.Image.fromarray(rgb).save(encoded, "JPEG", **_quality(".jpg"))
    return encoded.getvalue()


def _quality(suffix: str) -> dict[str, Any]:
    return {"quality": _LOSSY_QUALITY} if suffix in (".jpg", ".jpeg", ".webp") else {}


def _decode(picture: PIL.Image.Image, max_pixels: int) -> Image:
    n_frames = getattr(picture, "n_frames", 1)
    check_size((n_frames,) * (n_frames > 1) + picture.size[::-1], 1, max_pixels)
    return decode(picture)
