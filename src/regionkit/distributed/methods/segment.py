"""``segment`` of a Dask array.

Chunks make the leaves and their sums. One task then merges the leaves, so it holds memory for each
leaf but for no pixel.
"""

import functools
import itertools
from typing import Any

import numpy as np
from dask.delayed import Delayed, delayed

from regionkit._core.arrays import Labels
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import PerChunk, map_chunks
from regionkit.distributed.engine.labels import as_lazy_labels
from regionkit.distributed.engine.pieces import pack_ids, paint
from regionkit.distributed.engine.raster import LazyRaster
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.tree import reduce_tree
from regionkit.distributed.engine.windows import Tile, tiles
from regionkit.distributed.methods.segment_pooling import pool_chunks
from regionkit.distributed.methods.superpixels import label_pieces
from regionkit.image.raster import Raster
from regionkit.regions.sums import RegionSums, sum_regions
from regionkit.segmentation.segment.merging import link_leaves
from regionkit.segmentation.segment.plan import MergePlan
from regionkit.segmentation.superpixels.method import superpixels_of


def run(raster: LazyRaster, plan: MergePlan) -> tuple[Any, None]:
    if not isinstance(n_leaves := plan.leaves, int):
        raise ValueError("on a Dask array leaves must be a count of superpixels, not other labels")
    is_learned = plan.linkage == "learned"
    labels = superpixels_of(raster, n_leaves, learned=is_learned)
    if raster.n_valid == 0:
        return labels, None
    blocks = as_lazy_labels(labels).blocks
    bands = map_chunks(_sum_bands, tiles(blocks, 1, after=0), raster.tiles(after=blocks))
    pooled = _gather(pool_chunks(raster, blocks, n_leaves)) if is_learned else None
    merge = functools.partial(_merge_leaves, plan, raster.spacing, raster.value_range)
    regions = delayed(merge)(_gather(bands), pooled)
    pieces, ids = map_chunks(pack_ids, blocks, blocks.grid).split(2)
    return paint(pieces, map_chunks(np.take, regions, ids), np.int32), None


def count_islands(raster: LazyRaster) -> int:
    if raster.n_valid == raster.grid.size:
        return 1
    return int(label_pieces(map_chunks(_valid, raster.tiles(filled=False))).max().compute())


def _valid(tile: Tile[Raster]) -> Labels:
    valid = tile.data.valid
    return np.ones(tile.box.shape, np.int32) if valid is None else valid.astype(np.int32)


def _sum_bands(leaves: Tile[Labels], pixels: Tile[Raster]) -> RegionSums:
    return sum_regions(leaves.data, pixels.data.samples, [part.start for part in leaves.core])


def _gather(parts: PerChunk[RegionSums]) -> Delayed:
    """List the parts, which may wait on disk."""
    return reduce_tree(map_chunks(_store, parts), _collect, fan_in=8)


def _store(part: RegionSums) -> list[Stored[RegionSums]]:
    return [Stored(part)]


def _collect(_: Box, lists: list[list[Stored[RegionSums]]]) -> list[Stored[RegionSums]]:
    return list(itertools.chain(*lists))


def _merge_leaves(
    plan: MergePlan,
    spacing: tuple[float, float, float],
    value_range: tuple[float, float],
    band_parts: list[Stored[RegionSums]],
    pooled_parts: list[Stored[RegionSums]] | None,
) -> Labels:
    """Return the region of each leaf. Both are numbered by first pixel."""
    ids = np.arange(max(part.load().ids[-1] for part in band_parts) + 1, dtype=np.int32)
    bands = RegionSums.join(map(Stored.load, band_parts), ids)
    pooled = RegionSums.join(map(Stored.load, pooled_parts), ids) if pooled_parts else None
    tree = link_leaves(ids[1:], bands, pooled, plan, spacing, value_range)
    return np.append(np.int32(0), tree.cut(plan.n_regions, level=plan.level))
