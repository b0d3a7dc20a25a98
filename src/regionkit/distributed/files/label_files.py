"""Dask labels as Zarr, TIFF and NPY files. Each writer has the name of the one in ``io``."""

import atexit
import threading
from pathlib import Path
from typing import Any

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import PerChunk, from_array, grid_of, map_chunks
from regionkit.distributed.engine.streaming import stream
from regionkit.distributed.files.lazy_export import LazyExport
from regionkit.io.write.label_files import tiff_dtype
from regionkit.io.write.tiff_options import place_tiff, tiff_options

_MOST_IMAGEJ_PIXELS = 2**31 - 1  # in a slice, which is one Java array
_MOST_WRITERS = 1024
_writers = threading.Semaphore(_MOST_WRITERS)


def write_zarr(path: Path, export: LazyExport) -> None:
    from regionkit.io.write import zarr_labels

    zarr_labels.write_zarr(path, export, _store_zarr)


def write_tiff(path: Path, export: LazyExport) -> None:
    """Write strips, since ImageJ opens no tiles, or tiles if a slice is too large for it anyway."""
    import tifffile

    from regionkit.distributed.files import tiff_segments

    labels, dtype = export.labels, tiff_dtype(export.largest)
    height, width = labels.shape[-2:]
    options = tiff_options(
        path, labels.shape, "ZYX"[-labels.ndim :], dtype, export.reference, export.class_names
    )
    if height * width > _MOST_IMAGEJ_PIXELS:
        options["tile"] = tile = (tiff_segments.TILE, tiff_segments.TILE)
        segments = tiff_segments.encoded_tiles(_aligned(labels, (1, *tile)[-labels.ndim :]), dtype)
    else:
        options["rowsperstrip"] = tiff_segments.rows_per_strip(export.runs.grid)
        segments = tiff_segments.encoded_strips(export.runs, dtype)
    tifffile.imwrite(path, segments, shape=labels.shape, dtype=dtype, **options)
    place_tiff(path, export.reference, nodata=0)


def write_npy(path: Path, export: LazyExport) -> None:
    """Write row by row. Through a memory map, a full disk would kill the process."""
    labels = export.labels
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
