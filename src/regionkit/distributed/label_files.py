"""Dask labels as Zarr, TIFF and NPY files."""

import atexit
import itertools
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from regionkit._core.arrays import Array
from regionkit._core.box import Box
from regionkit.distributed.chunks import PerChunk, from_array, grid_of, map_chunks
from regionkit.distributed.streaming import stream
from regionkit.io.label_files import place_tiff, tiff_dtype
from regionkit.io.regions import Regions
from regionkit.io.tiff_options import tiff_options

_TIFF_TILE = 256
_MOST_IMAGEJ_PIXELS = 2**31 - 1  # in a slice, which is one Java array
_STRIP_PIXELS = 1 << 17
_MOST_WRITERS = 1024
_writers = threading.Semaphore(_MOST_WRITERS)


def write_zarr(path: Path, regions: Regions) -> None:
    from regionkit.io import zarr_labels

    zarr_labels.write_zarr(path, regions, _store_zarr)


def write_tiff(path: Path, regions: Regions) -> None:
    """Write strips, since ImageJ opens no tiles, or tiles if a slice is too large for it anyway."""
    import tifffile

    labels, dtype = regions.labels, tiff_dtype(regions.largest)
    height, width = labels.shape[-2:]
    options = tiff_options(path, labels.shape, "ZYX"[-labels.ndim :], dtype, regions.reference)
    if height * width > _MOST_IMAGEJ_PIXELS:
        options["tile"] = segment = (_TIFF_TILE, _TIFF_TILE)
        blocks = _aligned(labels, (1, *segment)[-labels.ndim :])
    else:
        options["rowsperstrip"] = rows = min(height, max(1, _STRIP_PIXELS // width))
        segment = (rows, width)
        blocks = _whole_rows(labels, rows)
    segments = map_chunks(_encode_segments, blocks, dtype, segment, "tile" in options)
    tifffile.imwrite(path, _in_file_order(segments), shape=labels.shape, dtype=dtype, **options)
    place_tiff(path, regions.reference, nodata=0)


def write_npy(path: Path, regions: Regions) -> None:
    """Write row by row. Through a memory map, a full disk would kill the process."""
    labels = regions.labels
    blocks = from_array(labels, grid_of(labels.ndim, labels))
    header = {"descr": labels.dtype.str, "fortran_order": False, "shape": labels.shape}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        start = file.tell()
        for box, block in zip(blocks.grid.boxes.values(), stream(blocks), strict=True):
            rows = block.reshape(-1, box.shape[2])
            firsts = box.to_image(np.arange(len(rows)) * box.shape[2])
            for first, row in zip(firsts.tolist(), rows, strict=True):
                file.seek(start + first * row.itemsize)
                file.write(row.tobytes())


def _store_zarr(labels: Any, array: Any) -> None:
    """Fill a Zarr array. The tasks write, so a cluster's workers must see its folder."""
    blocks = _aligned(labels, array.chunks)
    folder = Path(array.store.root, array.path)
    # Raising at once would leave other tasks writing into a draft that is being removed.
    errors = list(filter(None, stream(map_chunks(_write_block, blocks, blocks.grid, folder))))
    if errors:
        raise errors[0]


def _aligned(labels: Any, units: tuple[int, ...]) -> PerChunk[Array]:
    """Return blocks that hold whole units of the file, of about the size of the labels' chunks."""
    chunks = tuple(
        max(1, round(max(lengths) / unit)) * unit
        for lengths, unit in zip(labels.chunks, units, strict=True)
    )
    labels = labels.rechunk(chunks, method="tasks")
    return from_array(labels, grid_of(labels.ndim, labels))


def _whole_rows(labels: Any, rows_a_strip: int) -> PerChunk[Array]:
    """Return blocks that hold whole strips, with about as many pixels as the labels' chunks."""
    *depth, height, width = map(max, labels.chunks)
    n_strips = max(1, height * width // (labels.shape[-1] * rows_a_strip))
    labels = labels.rechunk((*depth, n_strips * rows_a_strip, -1), method="tasks")
    return from_array(labels, grid_of(labels.ndim, labels))


def _write_block(block: Array, box: Box, folder: Path) -> OSError | None:
    import zarr

    if not folder.is_dir():
        return OSError("the workers cannot see the output's folder; write to one that they share")
    try:
        with _writers:
            array = zarr.open_array(zarr.storage.LocalStore(folder), mode="r+")
            array[box.slices[-array.ndim :]] = block.reshape(block.shape[-array.ndim :])
    except OSError as error:
        return error.with_traceback(None)  # which would keep the block in memory
    return None


@atexit.register
def _stop_writers() -> None:
    """On Ctrl-C, let no task write into a draft while it is being removed."""
    for _ in range(_MOST_WRITERS):
        _writers.acquire()


def _encode_segments(
    block: Array, dtype: DTypeLike, shape: tuple[int, int], are_tiles: bool
) -> list[list[list[bytes]]]:
    """Return the compressed tiles or strips of a block, by slice, row and column."""
    import imagecodecs

    def encode(z: int, y: int, x: int) -> bytes:
        part = block[z, y : y + shape[0], x : x + shape[1]]
        segment = np.zeros(shape if are_tiles else part.shape, dtype)  # only tiles are padded
        segment[: part.shape[0], : part.shape[1]] = part
        return bytes(imagecodecs.deflate_encode(segment.tobytes(), level=1))

    ys, xs = (range(0, length, step) for length, step in zip(block.shape[1:], shape, strict=True))
    return [[[encode(z, y, x) for x in xs] for y in ys] for z in range(len(block))]


def _in_file_order(tiles: PerChunk[list[list[list[bytes]]]]) -> Iterator[bytes]:
    """Yield tiles by slice and row, holding only the chunks that one row or slice spans."""
    depths, heights, widths = tiles.grid.chunks
    chunks = stream(tiles)
    for depth in depths:
        bands = (list(itertools.islice(chunks, len(widths))) for _ in heights)
        slab = bands if depth == 1 else list(bands)
        for z in range(depth):
            for band in slab:
                for row in zip(*(chunk[z] for chunk in band), strict=True):
                    yield from itertools.chain(*row)
