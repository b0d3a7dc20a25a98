"""``segment`` of a Dask array.

Chunks make the leaves, and hand their part of each merging tile to the block of tiles that holds
it. Blocks merge as they do in memory, and pass on only what their seams affect. One task then puts
the merges in order, for which it needs two labels and a cost of each.
"""

import functools
import itertools
from typing import Any

import numpy as np
from dask.delayed import delayed

from regionkit._core.arrays import Labels
from regionkit._core.box import Box
from regionkit.cluster.trees.hierarchy import Hierarchy
from regionkit.distributed.engine.chunks import map_chunks
from regionkit.distributed.engine.labels import as_lazy_labels
from regionkit.distributed.engine.pieces import pack_ids, paint
from regionkit.distributed.engine.raster import LazyRaster
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.tree import reduce_tree
from regionkit.distributed.engine.windows import Tile
from regionkit.distributed.methods.segment_tiles import PartsOfBlock, join_parts, parts_by_block
from regionkit.distributed.methods.superpixels import label_pieces
from regionkit.image.raster import Raster
from regionkit.segmentation.segment.leaves import plan_leaves
from regionkit.segmentation.segment.merging import FAN_IN, Merger, Record
from regionkit.segmentation.segment.plan import MergePlan
from regionkit.segmentation.segment.seams import Waiting

_Merged = tuple[Stored[Waiting], list[Stored[list[Record]]]]


def run(raster: LazyRaster, plan: MergePlan) -> tuple[Any, None]:
    leaf_plan = plan_leaves(raster, plan)
    if raster.n_valid == 0:
        return leaf_plan.make(), None
    merger = Merger.of(raster, plan, leaf_plan)
    leaves = as_lazy_labels(leaf_plan.make()).blocks
    parts = parts_by_block(raster, leaves, merger.cost)
    blocks = map_chunks(_merge_block, parts, parts.grid, merger)
    merged = reduce_tree(blocks, functools.partial(_merge_boxes, merger), fan_in=FAN_IN)
    regions = delayed(functools.partial(_cut, merger, plan))(merged)
    pieces, ids = map_chunks(pack_ids, leaves, leaves.grid).split(2)
    return paint(pieces, map_chunks(np.take, regions, ids), np.int32), None


def count_islands(raster: LazyRaster) -> int:
    if raster.n_valid == raster.grid.size:
        return 1
    return int(label_pieces(map_chunks(_valid, raster.tiles(filled=False))).max().compute())


def _valid(tile: Tile[Raster]) -> Labels:
    valid = tile.data.valid
    return np.ones(tile.box.shape, np.int32) if valid is None else valid.astype(np.int32)


def _merge_block(parts: PartsOfBlock, block: Box, merger: Merger) -> _Merged:
    grid = merger.cost.grid
    tiles = [
        merger.merge_tile(grid.boxes[index], *join_parts(parts[index], merger.cost, index))
        for index in grid.under(block)
    ]
    waiting, records = merger.merge_boxes(block, tiles)
    return Stored(waiting), [Stored(records)]


def _merge_boxes(merger: Merger, box: Box, parts: list[_Merged]) -> _Merged:
    waiting, own = merger.merge_boxes(box, [(waiting.load(), []) for waiting, _ in parts])
    return Stored(waiting), [*itertools.chain(*(records for _, records in parts)), Stored(own)]


def _cut(merger: Merger, plan: MergePlan, merged: _Merged) -> Labels:
    """Return the region of each leaf. Both are numbered by first pixel."""
    table, pairs, levels = merger.finish([it for part in merged[1] for it in part.load()])
    tree = Hierarchy(table[1:], pairs, levels, merger.cost.default_level)
    return np.append(np.int32(0), plan.cut(tree))
