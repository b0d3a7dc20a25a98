"""Number regions 1..n in raster order of their first pixel, with no table of all of them.

The chunk that holds a region's first pixel owns it. Owners count their regions row by row, a tree
turns those counts into each row's first number, and the owners then tell the other chunks.
"""

from typing import NamedTuple

import dask.array as da
import numpy as np

from regionkit._core.arrays import Array, label_dtype
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import PerChunk, map_chunks
from regionkit.distributed.engine.pieces import NOWHERE, Pieces, paint
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.tally import ANYWHERE, Tally, combine_by_id, group
from regionkit.distributed.engine.tree import sweep_tree

# Row counts are small, so a wide tree saves tasks.
_FAN_IN = 8


class _RowCounts(NamedTuple):
    box: Box
    counts: Array
    """(Z, H): how many regions begin in each of the box's rows."""


class _ChunkRegions(NamedTuple):
    """The regions of one chunk."""

    tally: Tally
    """Each region's first pixel in this chunk."""
    pieces: Array
    """The pieces that belong to a region."""
    rows: Array
    """The tally's row for each of those."""
    n_pieces: int


def number_regions(
    pieces: PerChunk[Pieces], ids: PerChunk[Array], *, connected: bool = True
) -> da.Array:
    """Return labels in raster order, given each chunk's table of the region that each piece is in.

    A region's id is any int64 that is the same in every chunk. Piece 0, and pieces with a negative
    id, get label 0. Unless regions are ``connected``, at least by corners, one task lists them all.
    """
    tallies, waiting = map_chunks(_find_regions, pieces, ids, connected).split(2)
    firsts = combine_by_id(tallies, np.minimum)
    counts, owned = map_chunks(_count_owned, waiting, firsts).split(2)
    offsets = sweep_tree(counts, _add_rows, _share_rows, at_root=_row_offsets, fan_in=_FAN_IN)
    numbers = combine_by_id(map_chunks(_number_owned, waiting, owned, offsets), np.maximum)
    tables = map_chunks(_label_pieces, waiting, numbers)
    return paint(pieces, tables, label_dtype(pieces.grid.size))


def _find_regions(
    pieces: Pieces, ids: Array, connected: bool
) -> tuple[Tally, Stored[_ChunkRegions]]:
    first, seams = pieces.outline.load()
    used = 1 + np.flatnonzero((first[1:] != NOWHERE) & (ids[1:] >= 0))
    order, starts, rows = group(ids[used])
    by_region = used[order]
    tally = Tally(
        pieces.box,
        ids[by_region[starts]],
        np.minimum.reduceat(first[by_region], starts),
        np.bitwise_or.reduceat(seams[by_region], starts) | (0 if connected else ANYWHERE),
    )
    return tally, Stored(_ChunkRegions(tally, used, rows, len(first)))


def _count_owned(
    waiting: Stored[_ChunkRegions], firsts: Array
) -> tuple[_RowCounts, Stored[tuple[Array, Array]]]:
    """Count the regions that begin in each row of a chunk, and list them in raster order."""
    tally = waiting.load().tally
    owned = np.flatnonzero(tally.values == firsts)
    owned = owned[np.argsort(firsts[owned], kind="stable")]
    depth, height, width = tally.box.shape
    row_starts = tally.box.to_image(np.arange(depth * height) * width)
    counts = np.diff(np.searchsorted(firsts[owned], row_starts), append=len(owned))
    counted = _RowCounts(tally.box, counts.reshape(depth, height))
    return counted, Stored((owned, counts))


def _add_rows(
    box: Box, parts: list[_RowCounts]
) -> tuple[_RowCounts, list[tuple[tuple[slice, ...], Array]]]:
    """Add up the parts' rows. The memo has, for each part, the counts of those to its left."""
    counts, memo = np.zeros(box.shape[:2], np.int64), []
    for part in parts:
        rows = part.box.within(box)[:2]
        memo.append((rows, counts[rows].copy()))
        counts[rows] += part.counts
    return _RowCounts(box, counts), memo


def _row_offsets(whole: _RowCounts) -> Array:
    offsets: Array = np.cumsum(whole.counts).reshape(whole.counts.shape) - whole.counts
    return offsets


def _share_rows(memo: list[tuple[tuple[slice, ...], Array]], offsets: Array) -> list[Array]:
    return [offsets[rows] + to_the_left for rows, to_the_left in memo]


def _number_owned(
    waiting: Stored[_ChunkRegions], listed: Stored[tuple[Array, Array]], offsets: Array
) -> Tally:
    tally = waiting.load().tally
    owned, counts = listed.load()
    elsewhere = offsets.reshape(-1) - (np.cumsum(counts) - counts)
    numbers = np.zeros(len(tally.ids), np.int64)
    numbers[owned] = np.repeat(elsewhere, counts) + np.arange(1, len(owned) + 1)
    return tally._replace(values=numbers)


def _label_pieces(waiting: Stored[_ChunkRegions], numbers: Array) -> Array:
    regions = waiting.load()
    table = np.zeros(regions.n_pieces, np.int64)
    table[regions.pieces] = numbers[regions.rows]
    return table
