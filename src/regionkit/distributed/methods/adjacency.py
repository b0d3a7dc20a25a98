"""``adjacency`` of a Dask array."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Labels
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import map_chunks
from regionkit.distributed.engine.labels import as_lazy_labels
from regionkit.distributed.engine.raster import raster_of
from regionkit.distributed.engine.stitching import overlapping
from regionkit.distributed.engine.tally import group, parted
from regionkit.distributed.engine.tree import reduce_tree
from regionkit.distributed.engine.windows import Tile
from regionkit.distributed.methods.settling import narrowed
from regionkit.image.foreign import ChannelAxis
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_image_of
from regionkit.image.raster import Raster, as_spacing
from regionkit.regions.graph.adjacency import (
    GraphSums,
    RegionGraph,
    spacing_of,
    sum_graph,
    to_graph,
)
from regionkit.regions.graph.boundaries import Boundaries, sum_repeated
from regionkit.regions.sums import BandSums


def adjacency(
    labels: ImageLike,
    image: ImageLike | None = None,
    *,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> RegionGraph:
    """The twin of :func:`regionkit.adjacency`. It computes the graph at once."""
    checked = as_lazy_labels(labels, "labels", image, mask=mask)
    blocks, grid, shape = checked.blocks, checked.grid, checked.array.shape
    pixel_size = as_spacing(spacing_of(spacing, image, labels), grid.ndim)
    rasters = None
    if image is not None:
        raster = raster_of(as_image_of(image, shape, channel_axis), grid=grid)
        rasters = raster.tiles(1, filled=False, after=blocks)
    parts = map_chunks(_sum_chunk, overlapping(blocks), rasters, pixel_size)
    sums: GraphSums = reduce_tree(parts, _join).compute()
    return to_graph(sums._replace(ids=narrowed(sums.ids)), pixel_size)


def _sum_chunk(
    labels: Tile[Labels], image: Tile[Raster] | None, spacing: tuple[float, float, float]
) -> GraphSums:
    raster = None
    if image is not None:
        part, whole = labels.window.within(image.window), image.data
        valid = None if whole.valid is None else whole.valid[part]
        raster = dataclasses.replace(whole, bands=whole.bands[part], valid=valid)
    z, y, x = (part.start for part in labels.core)
    ids, nodes, boundaries = sum_graph(labels.data, raster, spacing, (z, y, x))
    # Each chunk must say where samples are known, as another may lack some.
    n_unsaid = 2 * nodes.sums.shape[1] - boundaries.sums.shape[1]
    totals = np.column_stack([boundaries.totals, *[boundaries.lengths(spacing)] * n_unsaid])
    is_used = nodes.sizes > 0
    is_used[0] = is_used[boundaries.edges] = True
    edges = (np.cumsum(is_used) - 1)[boundaries.edges]
    return GraphSums(
        ids[is_used], BandSums(*(column[is_used] for column in nodes)), Boundaries(edges, totals)
    )


def _join(_: Box, parts: list[GraphSums]) -> GraphSums:
    ids = np.concatenate([part.ids for part in parts])
    order, starts, rows = group(ids)
    columns = zip(*(part.nodes for part in parts), strict=True)
    nodes = BandSums(*(np.add.reduceat(np.concatenate(each)[order], starts) for each in columns))
    slots = parted(rows.astype(np.int64), [len(part.ids) for part in parts])
    edges = [slot[part.boundaries.edges] for slot, part in zip(slots, parts, strict=True)]
    totals = np.concatenate([part.boundaries.totals for part in parts])
    return GraphSums(ids[order[starts]], nodes, sum_repeated(np.concatenate(edges), totals))
