"""The sums that the learned merge cost reads, from a Dask array.

Each chunk makes its part of the model's view, which is then read in the same tiles as in memory.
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
from regionkit.segmentation.segment.graph import Part
from regionkit.segmentation.segment.learned import evidence, view
from regionkit.segmentation.segment.learned.linkage import HALO, TILE, shrinking_for
from regionkit.segmentation.segment.learned.model import load_model


def gather_evidence(raster: LazyRaster, leaves: PerChunk[Labels], n_leaves: int) -> PerChunk[Part]:
    """Return what each tile of the view adds to the leaves' graph. The palette is made now."""
    shrinking = shrinking_for(raster.shape, raster.n_valid, n_leaves)
    lattice = view.view_lattice(raster.shape, raster.spacing, shrinking)
    halo = (0, *(math.ceil(np.diff(borders).max() / 2) for borders in lattice))

    def colours(after: PerChunk[Labels] | None) -> Any:
        parts = map_chunks(_colours, raster.tiles(halo, after=after), raster.value_range, lattice)
        return _join(parts, lattice, 3, np.float32)

    palette = evidence.choose_palette(evidence.palette_samples(colours(None)).compute())
    grid = ChunkGrid(((1,), *da.core.normalize_chunks(TILE, lattice.shape)), 2)
    lab = from_array(colours(leaves).transpose(1, 2, 0), grid)
    sampled = _join(map_chunks(_labels, leaves, leaves.grid, lattice), lattice, 1, np.int32)
    seen = from_array(sampled[0], grid)
    return map_chunks(_read_tile, tiles(lab, HALO), tiles(seen, HALO), palette)


def _join(parts: PerChunk[Array], lattice: view.Lattice, depth: int, dtype: DTypeLike) -> Any:
    """Join the chunks' parts of the view, some of which may be empty."""
    chunks = (
        tuple(np.diff(np.searchsorted(view.centres(borders), np.cumsum([0, *lengths]))).tolist())
        for borders, lengths in zip(lattice, parts.grid.chunks[1:], strict=True)
    )
    return to_array(dataclasses.replace(parts, grid=ChunkGrid(((depth,), *chunks), 3)), dtype)


def _part_of(lattice: view.Lattice, box: Box, origin: Sequence[int]) -> view.Lattice:
    """Return the pixels of the view whose centres lie in a chunk, measured from an origin."""
    parts = []
    for axis, borders in enumerate(lattice, 1):
        first, last = np.searchsorted(view.centres(borders), (box.start[axis], box.stop[axis]))
        parts.append(borders[first : last + 1] - origin[axis])
    return view.Lattice(*parts)


def _colours(tile: Tile[Raster], value_range: tuple[float, float], lattice: view.Lattice) -> Array:
    return view.view_colours(tile.data, value_range, _part_of(lattice, tile.box, tile.window.start))


def _labels(leaves: Labels, box: Box, lattice: view.Lattice) -> Labels:
    return view.view_labels(leaves[0], _part_of(lattice, box, box.start))


def _read_tile(lab: Tile[Array], leaves: Tile[Labels], palette: Array) -> Part:
    maps = evidence.read_maps(load_model().network, palette, np.moveaxis(lab.data[0], -1, 0))
    return evidence.pool(maps, leaves.data[0], leaves.core[1:])
