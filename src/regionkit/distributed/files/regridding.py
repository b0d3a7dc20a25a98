"""``resample`` of a Dask array, in which each new chunk gets the window that lies under it."""

from typing import Any

import dask.array as da

from regionkit._core.arrays import Array
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import from_array, grid_of, map_chunks, to_array
from regionkit.distributed.engine.windows import Tile, windows_for
from regionkit.distributed.files.read import usual_chunks
from regionkit.image import regridding
from regionkit.image.regridding import MapGrid


def resample(values: Any, source: MapGrid, target: MapGrid) -> Any:
    if values.ndim > 3:
        return da.stack([resample(volume, source, target) for volume in values])
    shape = values.shape[:-2] + target.shape
    grid = grid_of(len(shape), da.empty(shape, chunks=usual_chunks(shape)))
    blocks = from_array(values, grid_of(values.ndim, da.asarray(values)))

    def locate(box: Box) -> Box:
        rows, columns = (span or range(1) for span in source.under(_part(target, box)))
        start, stop = (rows.start, columns.start), (rows.stop, columns.stop)
        return Box((box.start[0], *start), (box.stop[0], *stop), blocks.grid.shape)

    moved = map_chunks(_resample_tile, windows_for(grid, blocks, locate), source, target)
    return to_array(moved, values.dtype)


def _resample_tile(tile: Tile[Array], source: MapGrid, target: MapGrid) -> Array:
    return regridding.resample(tile.data, _part(source, tile.window), _part(target, tile.box))


def _part(grid: MapGrid, box: Box) -> MapGrid:
    return grid.window(*map(range, box.start[1:], box.stop[1:]))
