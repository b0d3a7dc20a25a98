"""Bring what the merging tiles of ``segment`` need from the chunks, which lie on another grid.

Where leaves are small, the pixels themselves travel. Else a tile may span very many of them, so
each chunk sums and resamples its own first.
"""

import dataclasses
import functools
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box, Triple
from regionkit.distributed.engine.chunks import Layer, PerChunk, map_chunks
from regionkit.distributed.engine.grid import ChunkGrid
from regionkit.distributed.engine.raster import LazyRaster
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.windows import Tile, tiles
from regionkit.image.raster import Raster
from regionkit.regions.sums import RegionSums
from regionkit.segmentation.segment.costs import Cost, LearnedCost
from regionkit.segmentation.segment.leaf_sums import LeafSource, sum_leaves
from regionkit.segmentation.segment.learned import resampling
from regionkit.segmentation.segment.learned.pooling import HALO, Pooling
from regionkit.segmentation.segment.merging import FAN_IN

_LARGEST_RAW_LEAF = 512  # pixels; about here the sums and colours become smaller than the pixels


class TilePart(NamedTuple):
    """What one chunk adds to one tile."""

    sums: RegionSums | None
    """None if the chunk lies only in the network's halo."""
    resampled: tuple[tuple[slice, ...], Array, Labels] | None
    """A place in the network's window, with its colours and its leaves."""


_Travelling = Stored[TilePart | LeafSource]
_OfChunk = dict[Triple, _Travelling]
PartsOfBlock = dict[Triple, list[_Travelling]]


def parts_by_block(
    raster: LazyRaster, leaves: PerChunk[Labels], cost: Cost
) -> PerChunk[PartsOfBlock]:
    """Return, for each block of tiles, the parts of each of its tiles by the tile's index."""
    halo = _resampling_halo(cost.pooling) if isinstance(cost, LearnedCost) else 0
    windows = tiles(leaves, 1, after=0)
    parts = map_chunks(_cut_chunk, windows, raster.tiles(halo, after=leaves), cost)
    layer, inputs = Layer("regroup", parts), defaultdict(list)
    for chunk, box in leaves.grid.boxes.items():
        for block in sorted(set(map(_block_of, _tiles_near(box, cost)))):
            pick = functools.partial(_pick, block)
            inputs[block].append(layer.add((*chunk, *block), pick, parts.key(chunk)))
    for block, keys in inputs.items():
        layer.add(block, _collect, *keys)
    return layer.per_chunk(ChunkGrid.of(cost.grid.coarser(FAN_IN), raster.ndim))


def join_parts(
    stored: list[_Travelling], cost: Cost, index: Triple
) -> tuple[RegionSums, RegionSums | None]:
    """Return what `Merger.merge_tile` takes."""
    loaded = (part.load() for part in stored)
    parts = [it if isinstance(it, TilePart) else _part_of(it, cost, index) for it in loaded]
    sums = RegionSums.join(part.sums for part in parts if part.sums)
    if not isinstance(cost, LearnedCost):
        return sums, None
    shape = cost.pooling.window(index).shape[1:]
    lab, leaves = np.empty((3, *shape), np.float32), np.empty(shape, np.int32)
    for place, own_lab, own_leaves in (part.resampled for part in parts if part.resampled):
        lab[:, *place], leaves[place] = own_lab, own_leaves
    return sums, cost.pooling.pool(cost.pooling.maps(lab), leaves, index)


def _resampling_halo(pooling: Pooling) -> Triple:
    return (0, *(math.ceil(np.diff(along).max() / 2) for along in pooling.borders))


def _resampled(chunk: Box, pooling: Pooling) -> Box:
    """Return the resampled pixels whose centres lie in a chunk. There may be none."""
    ends = zip(pooling.borders, chunk.start[1:], chunk.stop[1:], strict=True)
    (top, bottom), (left, right) = (
        np.searchsorted(resampling.centres(along), span).tolist() for along, *span in ends
    )
    return Box((0, top, left), (1, bottom, right), pooling.grid.shape)


def _tiles_near(chunk: Box, cost: Cost) -> set[Triple]:
    near = set(cost.grid.under(chunk.grown(0, 1)))
    if isinstance(cost, LearnedCost) and min((own := _resampled(chunk, cost.pooling)).shape) > 0:
        near.update(cost.pooling.grid.under(own.grown(HALO)))
    return near


def _cut_chunk(leaves: Tile[Labels], pixels: Tile[Raster], cost: Cost) -> _OfChunk:
    source = LeafSource(leaves.box, leaves.data, leaves.window, pixels.data, pixels.window)
    is_bulky = cost.setting.n_pixels > _LARGEST_RAW_LEAF * cost.setting.n_leaves
    return {
        index: Stored(_part_of(source, cost, index) if is_bulky else _cropped(source, cost, index))
        for index in _tiles_near(source.box, cost)
    }


def _cropped(source: LeafSource, cost: Cost, index: Triple) -> LeafSource:
    """Keep only what a tile reads."""
    needed = cost.grid.boxes[index].overlapping
    if isinstance(cost, LearnedCost):
        rows, columns = cost.pooling.borders.of_box(cost.pooling.window(index)).covered()[0]
        needed = Box(
            (0, rows.start, columns.start), (1, rows.stop, columns.stop), needed.image_shape
        )
    of_leaves, of_raster = (
        needed.grown(1).overlap(it) for it in (source.leaves_window, source.raster_window)
    )
    raster, part = source.raster, of_raster.within(source.raster_window)
    valid = None if raster.valid is None else raster.valid[part]
    raster = dataclasses.replace(raster, bands=raster.samples[part], valid=valid, nodata=None)
    leaves = source.leaves[of_leaves.within(source.leaves_window)]
    return LeafSource(source.box, leaves, of_leaves, raster, of_raster)


def _part_of(source: LeafSource, cost: Cost, index: Triple) -> TilePart:
    tile, sums, resampled = cost.grid.boxes[index], None, None
    if min(source.box.overlap(tile.overlapping).shape) > 0:
        sums = sum_leaves(source, tile, cost.squared)
    if isinstance(cost, LearnedCost):
        pooling, window = cost.pooling, cost.pooling.window(index)
        if min((shared := _resampled(source.box, pooling).overlap(window)).shape) > 0:
            borders = pooling.borders.of_box(shared)
            in_raster = borders.moved(*source.raster_window.start[1:])
            lab = resampling.resample_colours(source.raster, pooling.projection, in_raster)
            in_leaves = borders.moved(*source.leaves_window.start[1:])
            leaves = resampling.resample_labels(source.leaves[0], in_leaves)
            resampled = shared.within(window)[1:], lab, leaves
    return TilePart(sums, resampled)


def _block_of(index: Triple) -> Triple:
    return tuple(at // FAN_IN for at in index)


def _pick(block: Triple, parts: _OfChunk) -> _OfChunk:
    return {index: part for index, part in parts.items() if _block_of(index) == block}


def _collect(*of_chunks: _OfChunk) -> PartsOfBlock:
    collected = defaultdict(list)
    for parts in of_chunks:
        for index, part in parts.items():
            collected[index].append(part)
    return collected
