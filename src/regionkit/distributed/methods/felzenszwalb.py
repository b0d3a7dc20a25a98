"""``felzenszwalb`` of a Dask array."""

import functools
import itertools
from typing import NamedTuple

import dask.array as da
import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.box import Box
from regionkit._core.threads import spans
from regionkit._core.workspace import Workspace
from regionkit.distributed.engine.chunks import map_chunks
from regionkit.distributed.engine.numbering import number_regions
from regionkit.distributed.engine.paged import is_paged, paged_empty
from regionkit.distributed.engine.pieces import Pieces, pack_labels
from regionkit.distributed.engine.raster import LazyRaster
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.tree import sweep_tree
from regionkit.distributed.engine.windows import Tile
from regionkit.image.raster import Raster
from regionkit.segmentation.felzenszwalb.block import FelzenszwalbPlan, ImageBlock, sweep_block
from regionkit.segmentation.felzenszwalb.seams import NodeMap, Seam, join_seams
from regionkit.segmentation.felzenszwalb.sweeps import MergeRule


class _JoinRecord(NamedTuple):
    node_map: NodeMap
    n_nodes: list[int]
    """In the seam of each part."""


def run(raster: LazyRaster, plan: FelzenszwalbPlan) -> da.Array:
    """Let seams rise through a tree until all is decided, and each region's name come back down."""
    seams, pieces, closed = map_chunks(_sweep, raster.tiles(plan.margins), plan).split(3)
    join = functools.partial(_join, plan.rule)
    seam_names = sweep_tree(seams, join, _pass_down, at_root=_own_names, store_memos=False)
    return number_regions(pieces, map_chunks(_name_pieces, seam_names, closed))


def _sweep(tile: Tile[Raster], plan: FelzenszwalbPlan) -> tuple[Seam, Pieces, Stored[Array]]:
    block = ImageBlock(tile.box, tile.window, tile.data.samples, tile.data.valid)
    seam, labels, closed = sweep_block(block, plan, paged_empty)
    return seam, pack_labels(labels, seam.nodes.size + closed.size - 1, tile.box), Stored(closed)


def _join(
    rule: MergeRule, _: Box, parts: list[Seam]
) -> tuple[Seam, _JoinRecord | Stored[_JoinRecord]]:
    seam, node_map = join_seams(parts, rule, Workspace(paged_empty))
    memo = _JoinRecord(node_map, [part.nodes.size for part in parts])
    # Storing would pull an array that is in a file already through memory.
    return seam, memo if any(map(is_paged, node_map)) else Stored(memo)


def _own_names(root: Seam) -> Array:
    return root.first_pixels


def _pass_down(memo: _JoinRecord | Stored[_JoinRecord], seam_names: Array) -> list[Array]:
    (components, closed), n_nodes = memo.load() if isinstance(memo, Stored) else memo
    names = paged_empty(seam_names.size + closed.size, np.int64)
    np.concatenate([seam_names, closed], out=names)
    bounds = itertools.pairwise(itertools.accumulate(n_nodes, initial=0))
    node_names = paged_empty(components.size, np.int64)
    for span in spans(components.size):
        node_names[span] = names[components[span]]
    return [node_names[start:stop] for start, stop in bounds]


def _name_pieces(seam_names: Array, closed: Stored[Array]) -> Array:
    return np.concatenate([seam_names, closed.load()])
