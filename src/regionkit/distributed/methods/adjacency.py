"""``adjacency`` of a Dask array."""

import dataclasses

import numpy as np

from regionkit._core.arrays import Labels
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import map_chunks
from regionkit.distributed.engine.labels import LazyLabels, narrow_ids
from regionkit.distributed.engine.raster import raster_of
from regionkit.distributed.engine.stitching import overlapping
from regionkit.distributed.engine.tree import reduce_tree
from regionkit.distributed.engine.windows import Tile
from regionkit.image.image import Image
from regionkit.image.raster import Raster
from regionkit.regions.boundaries import Boundaries
from regionkit.regions.graph.adjacency import sum_graph
from regionkit.regions.sums import RegionSums


def run(labels: LazyLabels, image: Image | None, spacing: tuple[float, float, float]) -> RegionSums:
    """Sum each chunk with a pixel of overlap, and join the graphs up a tree, at once."""
    rasters = None
    if image is not None:
        rasters = raster_of(image, grid=labels.grid).tiles(1, filled=False, after=labels.blocks)
    parts = map_chunks(_sum_chunk, overlapping(labels.blocks), rasters, spacing)
    sums: RegionSums = reduce_tree(parts, _join).compute()
    return sums._replace(ids=narrow_ids(sums.ids))


def _sum_chunk(
    labels: Tile[Labels], image: Tile[Raster] | None, spacing: tuple[float, float, float]
) -> RegionSums:
    raster = None
    if image is not None:
        part, whole = labels.window.within(image.window), image.data
        valid = None if whole.valid is None else whole.valid[part]
        raster = dataclasses.replace(whole, bands=whole.bands[part], valid=valid)
    z, y, x = (part.start for part in labels.core)
    sums = sum_graph(labels.data, raster, spacing, (z, y, x))
    # Each chunk must say where samples are known, as another may lack some.
    n_unsaid = sums.regions.shape[1] - 1 - Boundaries(sums.edges, sums.boundaries).sums.shape[1]
    boundaries = np.column_stack([sums.boundaries, *[sums.lengths(spacing)] * n_unsaid])
    is_used = sums.sizes > 0
    is_used[0] = is_used[sums.edges] = True
    edges = (np.cumsum(is_used) - 1)[sums.edges]
    return RegionSums(sums.ids[is_used], sums.regions[is_used], edges, boundaries)


def _join(_: Box, parts: list[RegionSums]) -> RegionSums:
    return RegionSums.join(parts)
