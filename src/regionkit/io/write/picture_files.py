"""Write RGB pictures."""

import io
import zlib
from collections.abc import Mapping
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image

from regionkit._core.arrays import Array
from regionkit._core.checks import check_choice
from regionkit.image.image import Image
from regionkit.io.output_formats import Trait, suffixes_with
from regionkit.io.write.drafts import PathLike, atomic_path

_LOSSY_QUALITY = 92  # which the lossless formats ignore
_PNG_HEADER_BYTES = 33  # the signature, and the chunk IHDR


def write_picture(path: PathLike, rgb: Array, like: Image | None = None) -> None:
    """Write a uint8 picture in the format that the extension names.

    A TIFF may be a stack, and gets the spacing and georeferencing of ``like``.
    """
    suffix = check_picture_path(path)
    with atomic_path(path) as draft:
        if suffix == ".png":
            draft.write_bytes(encode_png(rgb))
        elif suffix in (".tif", ".tiff"):
            _write_tiff(draft, rgb, like)
        else:
            PIL.Image.fromarray(rgb).save(draft, quality=_LOSSY_QUALITY)


def check_picture_path(path: PathLike) -> str:
    """Return the extension of a path at which a picture can be written."""
    return check_choice(
        f"the extension of {path}", Path(path).suffix.lower(), suffixes_with(Trait.PICTURE)
    )


def encode_png(pixels: Array, texts: Mapping[str, str] = {}) -> bytes:
    """Encode for speed: run lengths after a simple filter cost little size on labels and photos."""
    png = imagecodecs.PNG
    pixels = np.ascontiguousarray(pixels)
    data = bytes(
        imagecodecs.png_encode(pixels, level=1, strategy=png.STRATEGY.RLE, filter=png.FILTER.UP)
    )
    chunks = b"".join(
        _png_chunk(b"tEXt", f"{key}\0{it}".encode("latin-1")) for key, it in texts.items()
    )
    return data[:_PNG_HEADER_BYTES] + chunks + data[_PNG_HEADER_BYTES:] if chunks else data


def _png_chunk(kind: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def encode_jpeg(rgb: Array) -> bytes:
    encoded = io.BytesIO()
    PIL.Image.fromarray(rgb).save(encoded, "JPEG", quality=_LOSSY_QUALITY)
    return encoded.getvalue()


def _write_tiff(path: Path, rgb: Array, like: Image | None) -> None:
    import tifffile

    from regionkit.io.write.tiff_options import place_tiff, tiff_options

    axes = "ZYXS"[-rgb.ndim :] if rgb.ndim > 2 else "YX"
    tifffile.imwrite(path, rgb, **tiff_options(path, rgb.shape, axes, rgb.dtype, like))
    place_tiff(path, like)
