"""``segment`` of a Dask array.

Chunks make the leaves and their sums. One task then merges the leaves, so it holds memory for each
leaf but for no pixel.
"""

import functools
import itertools

import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed

from regionkit._core.arrays import Labels, Mask
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import PerChunk, map_chunks, to_array
from regionkit.distributed.engine.labels import as_lazy_labels
from regionkit.distributed.engine.pieces import pack_ids, paint
from regionkit.distributed.engine.raster import LazyRaster
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.tree import reduce_tree
from regionkit.distributed.engine.windows import Tile, tiles
from regionkit.distributed.methods.components import components
from regionkit.distributed.methods.evidence import gather_evidence
from regionkit.distributed.methods.superpixels import superpixels
from regionkit.image.raster import Raster
from regionkit.segmentation.segment.graph import Part, add_up, band_part
from regionkit.segmentation.segment.learned.linkage import link_learned
from regionkit.segmentation.segment.learned.model import load_model
from regionkit.segmentation.segment.learned.tables import make_tables
from regionkit.segmentation.segment.method import link_bands
from regionkit.segmentation.segment.options import Recipe


def run(raster: LazyRaster, recipe: Recipe) -> tuple[da.Array, None]:
    if not isinstance(n_leaves := recipe.leaves, int):
        raise ValueError("on a Dask array leaves must be a count of superpixels, not other labels")
    is_learned = recipe.linkage == "learned"
    labels = superpixels(raster.image, n_leaves, learned=is_learned)
    if raster.n_valid == 0:
        return labels, None
    blocks = as_lazy_labels(labels).blocks
    parts = map_chunks(_band_part, tiles(blocks, 1, after=0), raster.tiles(after=blocks))
    seen = _gather(gather_evidence(raster, blocks, n_leaves)) if is_learned else None
    merge = functools.partial(_merge_leaves, recipe, raster.spacing, raster.value_range)
    regions = delayed(merge)(_gather(parts), seen)
    pieces, ids = map_chunks(pack_ids, blocks, blocks.grid).split(2)
    return paint(pieces, map_chunks(np.take, regions, ids), np.int32), None


def count_islands(raster: LazyRaster) -> int:
    if raster.n_valid == raster.grid.size:
        return 1
    valid = to_array(map_chunks(_valid, raster.tiles(filled=False)), np.bool_)
    return int(components(valid, connectivity=2 * raster.ndim).max().compute())


def _valid(tile: Tile[Raster]) -> Mask:
    return np.ones(tile.box.shape, np.bool_) if tile.data.valid is None else tile.data.valid


def _band_part(leaves: Tile[Labels], pixels: Tile[Raster]) -> Part:
    return band_part(leaves.data, pixels.data.samples, [part.start for part in leaves.core])


def _gather(parts: PerChunk[Part]) -> Delayed:
    """List the parts, which may wait on disk."""
    return reduce_tree(map_chunks(_store, parts), _collect, fan_in=8)


def _store(part: Part) -> list[Stored[Part]]:
    return [Stored(part)]


def _collect(_: Box, lists: list[list[Stored[Part]]]) -> list[Stored[Part]]:
    return list(itertools.chain(*lists))


def _merge_leaves(
    recipe: Recipe,
    spacing: tuple[float, float, float],
    value_range: tuple[float, float],
    parts: list[Stored[Part]],
    seen: list[Stored[Part]] | None,
) -> Labels:
    """Return the region of each leaf. Both are numbered by first pixel."""
    count = max(int(part.load().ids[-1]) for part in parts)
    leaves = np.arange(1, count + 1, dtype=np.int32)
    graph = add_up(map(Stored.load, parts), count)
    if seen is None:
        tree = link_bands(leaves, graph, recipe, spacing, value_range)
    else:
        tables = make_tables(add_up(map(Stored.load, seen), count), graph, value_range)
        tree = link_learned(leaves, tables, load_model().scorer, recipe.evenness)
    return np.append(np.int32(0), tree.cut(recipe.n_regions, level=recipe.level))
