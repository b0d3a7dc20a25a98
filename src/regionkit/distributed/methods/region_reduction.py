"""Measure and trace regions across chunks, each at the lowest node of a tree that holds all of it.

That node is the lowest common ancestor of the region's chunks. A first pass finds its level for
every id. Each chunk then finishes the regions that lie in it alone, and hands up the totals and
boundary corners of the rest. So the nodes hold only regions that cross their seams, and the image
is read once.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Table
from regionkit._core.box import Box, Triple
from regionkit._core.ids import to_slots
from regionkit.distributed.engine.chunks import PerChunk, from_values, map_chunks
from regionkit.distributed.engine.pieces import Pieces, pack_labels, unpack
from regionkit.distributed.engine.raster import raster_of
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.streaming import stream
from regionkit.distributed.engine.tally import ANYWHERE, Tally, combine_by_id
from regionkit.distributed.engine.tree import sweep_tree
from regionkit.distributed.engine.windows import Tile, tiles
from regionkit.distributed.methods.chunk_corners import highest_near, own_corners
from regionkit.image.image import Image
from regionkit.image.raster import Raster
from regionkit.regions.measure.measurement import MeasureOptions
from regionkit.regions.measure.totals import Totals, merge_totals, total_regions
from regionkit.regions.polygons.corners import Corners, join_corners
from regionkit.regions.polygons.method import assemble_polygons
from regionkit.regions.polygons.result import Polygons


class Products(NamedTuple):
    """What to make of each region."""

    table: MeasureOptions | None
    """None for no table."""
    tolerance: float | None
    """None for no polygons."""

    @property
    def margin(self) -> int:
        """How far from its pixels a region's results depend on other labels."""
        return 1 + math.ceil(2 * (self.tolerance or 0))


class RegionBatch(NamedTuple):
    """Finished regions, by ascending id."""

    ids: Labels
    table: Table | None
    polygons: Polygons | None


class _SurveyedChunk(NamedTuple):
    """What a chunk keeps from the first pass."""

    window: Pieces
    """Its slots, halo included."""
    ids: Labels
    occurs: Array
    """Whether each slot is a region with pixels in the window."""
    totals: Totals | None


class _Unfinished(NamedTuple):
    """What a chunk or node knows of the regions that are not finished below it."""

    level: int
    ids: Labels
    levels: Array
    """Where each of those ids is finished."""
    totals: Totals | None
    corners: Corners | None
    corner_levels: Array
    """The highest level that needs each corner."""


def reduce_regions(
    labels: PerChunk[Labels], image: Image | None, products: Products
) -> Iterator[RegionBatch]:
    """Yield every region once. There is always a batch, even if it has no region."""
    grid, windows = labels.grid, tiles(labels, products.margin)
    rasters = (
        None if image is None else raster_of(image, grid=grid).tiles(filled=False, after=windows)
    )
    indices = from_values(grid, {index: index for index in grid.boxes})
    surveys = map_chunks(_survey, windows, rasters, indices, products)
    kept, tallies = surveys.split(2)
    reaches = combine_by_id(tallies, np.maximum)
    own, rest = map_chunks(_finish_chunk, kept, reaches, grid, products).split(2)
    from_above = sweep_tree(
        rest, functools.partial(_finish_node, products), _pass_down, at_root=_no_batches, fan_in=2
    )
    stored = itertools.chain.from_iterable(stream(map_chunks(_prepend, own, from_above)))
    batches = (batch.load() for batch in stored)
    first = next(batches)
    filled = (batch for batch in itertools.chain([first], batches) if len(batch.ids))
    yield next(filled, first)
    yield from filled


def _survey(
    tile: Tile[Labels], raster: Tile[Raster] | None, index: Triple, products: Products
) -> tuple[Stored[_SurveyedChunk], Tally]:
    """Total a chunk, put its window aside, and tell each id in that where the chunk lies."""
    slots, ids = to_slots(tile.data)
    pieces, totals = pack_labels(slots, len(ids) - 1, tile.window), None
    occurs = np.bincount(pieces.runs.load()[0], minlength=len(ids)) * (ids > 0) > 0
    if products.table is not None:
        totals = total_regions(
            tile.data, raster and raster.data, products.table, tile.box, tile.window
        )
    count = int(occurs.sum())
    # Negated, the least index of a region's chunks is a maximum too.
    reach = np.tile(np.r_[np.negative(index), index].astype(np.int32), (count, 1))
    tally = Tally(tile.box, ids[occurs], reach, np.full(count, ANYWHERE, np.uint8))
    return Stored(_SurveyedChunk(pieces, ids, occurs, totals)), tally


def _finish_chunk(
    kept: Stored[_SurveyedChunk], reach: Array, box: Box, products: Products
) -> tuple[Stored[RegionBatch], _Unfinished]:
    pieces, ids, occurs, totals = kept.load()
    # Two chunks first share a node at the level of the highest bit in which their indices differ.
    differences = np.bitwise_or.reduce(-reach[:, :3] ^ reach[:, 3:], axis=1)
    levels = np.zeros(len(ids), np.uint8)
    levels[occurs] = np.frexp(differences)[1]
    corners, corner_levels = None, levels[:0]
    if products.tolerance is not None:
        corners = own_corners(unpack(pieces, ids)[0], pieces.box, box)
        corner_levels = highest_near(
            unpack(pieces, levels)[0], pieces.box, corners, products.margin
        )
    return _finish(
        _Unfinished(0, ids[occurs], levels[occurs], totals, corners, corner_levels), box, products
    )


def _finish_node(
    products: Products, box: Box, parts: list[_Unfinished]
) -> tuple[_Unfinished, tuple[Stored[RegionBatch], int]]:
    ids, firsts = np.unique(np.concatenate([part.ids for part in parts]), return_index=True)
    levels = np.concatenate([part.levels for part in parts])[firsts]
    totals = corners = None
    corner_levels = np.concatenate([part.corner_levels for part in parts])
    if products.table is not None:
        totals = merge_totals([part.totals for part in parts if part.totals])
    if products.tolerance is not None:
        corners = join_corners([part.corners for part in parts if part.corners])
        x, y = corners.points.T
        order = np.argsort(y.astype(np.int64) << 32 | x, kind="stable")
        corners, corner_levels = corners.take(order), corner_levels[order]
    joined = _Unfinished(parts[0].level + 1, ids, levels, totals, corners, corner_levels)
    batch, rest = _finish(joined, box, products)
    return rest, (batch, len(parts))


def _finish(
    known: _Unfinished, box: Box, products: Products
) -> tuple[Stored[RegionBatch], _Unfinished]:
    """Return the regions that end at this level, and what the levels above need."""
    is_due = known.levels == known.level
    ids, table, polygons = known.ids[is_due], None, None
    rest = known._replace(ids=known.ids[~is_due], levels=known.levels[~is_due])
    if known.totals is not None and products.table is not None:
        is_due = np.isin(known.totals.ids, ids)
        table = known.totals.take(np.flatnonzero(is_due)).report(products.table)
        rest = rest._replace(totals=known.totals.take(np.flatnonzero(~is_due)))
    if known.corners is not None and products.tolerance is not None:
        below = known.corners.below
        due = known.corners._replace(below=below * np.isin(below, ids))
        polygons = assemble_polygons(due, products.tolerance, box.image_shape[1:])
        needed = np.flatnonzero(known.corner_levels > known.level)
        rest = rest._replace(
            corners=known.corners.take(needed), corner_levels=known.corner_levels[needed]
        )
    return Stored(RegionBatch(ids, table, polygons)), rest


def _no_batches(_: _Unfinished) -> list[Stored[RegionBatch]]:
    return []


def _pass_down(
    memo: tuple[Stored[RegionBatch], int], from_above: list[Stored[RegionBatch]]
) -> list[list[Stored[RegionBatch]]]:
    """Send a node's batch out with its last chunk."""
    batch, n_parts = memo
    return [[]] * (n_parts - 1) + [_prepend(batch, from_above)]


def _prepend(
    batch: Stored[RegionBatch], others: list[Stored[RegionBatch]]
) -> list[Stored[RegionBatch]]:
    return [batch, *others]
