"""Arrays and pictures as text, which ``unpack.js`` and the browser read."""

import base64
import zlib

import numpy as np

from regionkit._core.arrays import Array
from regionkit.io.write.picture_files import encode_jpeg, encode_png

_MOST_LOSSLESS_PIXELS = 1_000_000


def pack_array(array: Array) -> dict[str, str]:
    """Deflate numbers exactly, in the narrowest type that the page knows."""
    stored = array.astype(_stored_type(array), order="C")
    # The same byte of each number in turn: leading bytes vary little, and shrink well.
    planes = stored.reshape(-1).view(np.uint8).reshape(-1, stored.itemsize).T
    return {"type": stored.dtype.name, "bytes": _as_text(zlib.compress(planes.tobytes(), 1))}


def pack_picture(rgb: Array) -> str:
    """Return a data URL."""
    if rgb.size <= 3 * _MOST_LOSSLESS_PIXELS:
        return f"data:image/png;base64,{_as_text(encode_png(rgb))}"
    return f"data:image/jpeg;base64,{_as_text(encode_jpeg(rgb))}"


def _stored_type(array: Array) -> str:
    if array.dtype.kind == "f":
        return "<f8"
    if np.can_cast(array.dtype, np.uint8):
        return "u1"
    if (array.astype(np.int32) == array).all():
        return "<i4"
    return "<u8" if array.dtype.kind == "u" else "<i8"


def _as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()
