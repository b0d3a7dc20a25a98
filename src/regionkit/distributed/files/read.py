"""Images as Dask arrays, whose chunks are read from their files when they are needed."""

import math
from typing import Any

import dask.array as da
import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.threads import one_thread
from regionkit.image.image import Image
from regionkit.io.errors import RefusedError
from regionkit.io.limits import MAX_PIXELS
from regionkit.io.read.options import FileArray, Window

# About four million pixels: seams are a small share of them, and a few chunks fit any memory.
_CHUNK_SIDES = {2: (2048, 2048), 3: (64, 256, 256)}
_MOST_BYTES_A_READ = 1 << 28


def in_chunks(image: Image) -> Image:
    """Return an image as Dask arrays, though it was decoded whole."""

    def chunked(array: Any) -> Any:
        if isinstance(array, da.Array):
            return array
        return da.from_array(array, _chunks(array.shape, image.axes, (1,) * array.ndim), name=False)

    return image.map_arrays(chunked)


def lazy_array(samples: FileArray) -> Any:
    """Cut a file's samples into compact chunks. Each stored tile or strip is decoded only once."""
    axes, stored = samples.header.axes, samples.blocks
    if math.prod(stored) > MAX_PIXELS:
        raise RefusedError(f"one stored chunk or strip of shape {stored} is too large to decode")
    wanted = _chunks(samples.shape, axes, stored)
    reads = list(map(max, wanted, stored))
    for at in [axes.index(axis) for axis in "ZYX" if axis in axes]:
        while (
            math.prod(reads) * samples.dtype.itemsize > _MOST_BYTES_A_READ
            and reads[at] > stored[at]
        ):
            reads[at] = max(1, reads[at] // stored[at] // 2) * stored[at]
    meta = np.empty((0,) * samples.ndim, samples.dtype)
    array = da.from_array(samples, tuple(reads), name=False, getitem=_read_chunk, meta=meta)
    return array.rechunk(tuple(map(min, wanted, reads)), method="tasks")


def _read_chunk(samples: FileArray, window: Window) -> Array:
    with one_thread():  # the scheduler decides how many cores are busy
        return samples[window]


def _chunks(shape: tuple[int, ...], axes: str, stored: tuple[int, ...]) -> tuple[int, ...]:
    """Return chunk lengths near the usual ones. Short stored chunks are never cut."""
    sizes = dict(zip(axes, shape, strict=False))
    space = "ZYX" if sizes.get("Z", 1) > 1 else "YX"
    sides = dict(zip(space, _CHUNK_SIDES[len(space)], strict=True))
    while len(space) == 3 and 4 * sizes["Z"] <= sides["Z"]:  # a thin stack gets wider chunks
        sides = {"Z": sides["Z"] // 4, "Y": 2 * sides["Y"], "X": 2 * sides["X"]}
    chunks = []
    for axis, length, unit in zip(axes, shape, stored, strict=False):
        side = length if axis == "C" else sides.get(axis, 1)
        chunks.append(min(length, side if unit > 1.5 * side else round(side / unit) * unit))
    return tuple(chunks)


def usual_chunks(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return the chunks of an image or volume that no file's layout constrains."""
    return _chunks(shape, "ZYX"[-len(shape) :], (1,) * len(shape))
