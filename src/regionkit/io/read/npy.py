"""NumPy files, which say nothing of their axes."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from regionkit._core.arrays import Array
from regionkit.image.image import Image
from regionkit.io.errors import RefusedError, parsed_by
from regionkit.io.read.options import FileArray, Header, ReadOptions, Window

_MOST_CHANNELS = 16


def read_npy(path: Path, options: ReadOptions) -> Image:
    with parsed_by("ast", "numpy", "tokenize"):  # the header is written in Python
        stored = np.load(path, mmap_mode="r")
    header = Header(stored.shape, bare_axes(stored.shape, stored.dtype), stored.dtype)
    read = functools.partial(_read_window, path.resolve())
    return bare_image(options.load(FileArray(path, read, header, (1,) * stored.ndim)))


def _read_window(path: Path, window: Window) -> Array:
    part: Array = np.load(path, mmap_mode="r")[window]
    return part


def bare_axes(shape: tuple[int, ...], dtype: np.dtype[Any]) -> str:
    """Name an array's axes. A last axis of up to 16 holds channels, but not in wide integers."""
    if len(shape) not in (2, 3, 4) or dtype.kind not in "biuf":
        raise RefusedError(f"an array of shape {shape} and type {dtype} is no image")
    is_labels = dtype.kind in "iu" and dtype.itemsize >= 4
    is_labels &= (dtype.itemsize, shape[-1]) != (8, 3)  # NumPy's default type, for RGB too
    if len(shape) == 2 or (len(shape) == 3 and (is_labels or shape[-1] > _MOST_CHANNELS)):
        return "ZYX"[-len(shape) :]
    return "ZYXC"[-len(shape) :]


def bare_image(pixels: Array) -> Image:
    axes = bare_axes(pixels.shape, pixels.dtype)
    is_colour = "C" not in axes or pixels.shape[-1] == 3
    return Image(pixels, axes, channels="colour" if is_colour else "bands")
