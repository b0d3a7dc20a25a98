"""The sums that the learned merge cost reads, from a Dask array.

Each chunk resamples its own pixels. The result is then pooled in the same tiles as in memory.
"""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import DTypeLike

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import PerChunk, from_array, map_chunks, to_array
from regionkit.distributed.engine.grid import ChunkGrid
from regionkit.distributed.engine.raster import LazyRaster
from regionkit.distributed.engine.windows import Tile, tiles
from regionkit.image.raster import Raster
from regionkit.regions.sums import RegionSums
from regionkit.segmentation.segment.learned import maps, resampling
from regionkit.segmentation.segment.learned.model import load_model
from regionkit.segmentation.segment.learned.pooling import HALO, TILE, pool_tile
from regionkit.segmentation.segment.learned.resampling import PixelBorders, centres


def pool_chunks(
    raster: LazyRaster, leaves: PerChunk[Labels], n_leaves: int
) -> PerChunk[RegionSums]:
    """Return what each resampled tile adds to the leaves' graph. The palette is made now."""
    borders = resampling.borders_for(raster, n_leaves)
    halo = (0, *(math.ceil(np.diff(along).max() / 2) for along in borders))

    def colours(after: PerChunk[Labels] | None) -> Any:
        parts = map_chunks(_colours, raster.tiles(halo, after=after), raster.value_range, borders)
        return _join(parts, borders, 3, np.float32)

    palette = maps.choose_palette(maps.palette_samples(colours(None)).compute())
    grid = ChunkGrid(((1,), *da.core.normalize_chunks(TILE, borders.shape)), 2)
    lab = from_array(colours(leaves).transpose(1, 2, 0), grid)
    sampled = _join(map_chunks(_labels, leaves, leaves.grid, borders), borders, 1, np.int32)
    resampled = from_array(sampled[0], grid)
    return map_chunks(_pool, tiles(lab, HALO), tiles(resampled, HALO), palette)


def _join(parts: PerChunk[Array], borders: PixelBorders, depth: int, dtype: DTypeLike) -> Any:
    """Join the chunks' resampled parts, some of which may be empty."""
    chunks = (
        tuple(np.diff(np.searchsorted(centres(along), np.cumsum([0, *lengths]))).tolist())
        for along, lengths in zip(borders, parts.grid.chunks[1:], strict=True)
    )
    return to_array(dataclasses.replace(parts, grid=ChunkGrid(((depth,), *chunks), 3)), dtype)


def _part_of(borders: PixelBorders, box: Box, origin: Sequence[int]) -> PixelBorders:
    """Return the resampled pixels whose centres lie in a chunk, measured from an origin."""
    parts = []
    for axis, along in enumerate(borders, 1):
        first, last = np.searchsorted(centres(along), (box.start[axis], box.stop[axis]))
        parts.append(along[first : last + 1] - origin[axis])
    return PixelBorders(*parts)


def _colours(tile: Tile[Raster], value_range: tuple[float, float], borders: PixelBorders) -> Array:
    part = _part_of(borders, tile.box, tile.window.start)
    return resampling.resample_colours(tile.data, value_range, part)


def _labels(leaves: Labels, box: Box, borders: PixelBorders) -> Labels:
    return resampling.resample_labels(leaves[0], _part_of(borders, box, box.start))


def _pool(lab: Tile[Array], leaves: Tile[Labels], palette: Array) -> RegionSums:
    colours = np.moveaxis(lab.data[0], -1, 0)
    tile_maps = maps.make_maps(load_model().network, palette, colours)
    return pool_tile(tile_maps, leaves.data[0], leaves.core[1:])
