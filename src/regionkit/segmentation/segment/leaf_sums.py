"""The leaves of one tile, with their sums of the image's own bands and their contacts."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.box import Box
from regionkit._core.ids import to_slots
from regionkit._core.threads import parallel_map
from regionkit.image.planes import to_planes
from regionkit.image.raster import Raster
from regionkit.image.scaling import Scaling
from regionkit.regions.boundaries import find_boundaries
from regionkit.regions.sums import RegionSums, slot_sizes, sum_pixels

# The columns of a leaf's row.
_OWN_PIXELS = 0
_ON_SIDES = slice(1, 7)  # pixels on the tile's first and last side along z, y and x
_WINDOW_PIXELS = 7  # with the line before the tile, as are the sums that follow
_FIRST_SUM = 8

# Squares are made piece by piece, each far larger than its table of sums.
_PIXELS_AT_ONCE = 1 << 18
_PIXELS_A_ROW = 16

MEAN_LIMITS = -1, 2
"""Scaled values are clipped to these, so that a cloud or a fill value is just far, not farther."""


class TileLeaves(NamedTuple):
    """One row for each leaf in a tile or in the line before it."""

    ids: Labels
    sizes: Array
    """Pixels in the tile itself."""
    on_sides: Mask
    """(N, 3, 2): whether it goes on beyond the first and the last side along each axis."""
    sums: Array
    """(N, C) of the bands, over those pixels."""
    means: Array
    """(N, K) of the scaled bands."""
    variances: Array
    """(N, K) of the same, if they were asked for."""
    edges: Labels
    faces: Array
    """(E,): how many pixel faces each pair shares."""
    lengths: Array


class LeafSource(NamedTuple):
    """A box of an image, with the leaves and the pixels of windows that cover it."""

    box: Box
    leaves: Labels
    """(Z, H, W), with the line before the box."""
    leaves_window: Box
    raster: Raster
    raster_window: Box


def sum_leaves(source: LeafSource, tile: Box, squared: Scaling | None = None) -> RegionSums:
    """Return what a box adds to a tile's graph. The graphs of several boxes can be joined.

    The squares of the bands are summed too if their scaling is given.
    """
    part, samples = source.box.overlap(tile.overlapping), source.raster.samples
    seen, own = part.overlapping.overlap(tile.overlapping), part.overlap(tile)
    slots, ids = tile_slots(source.leaves[seen.within(source.leaves_window)])
    inside, in_raster = slots[part.within(seen)], part.within(source.raster_window)
    sums = [sum_pixels(inside, len(ids), samples[in_raster])]
    if squared:

        def sum_squares(piece: Box) -> Array:
            planes = to_planes(samples, piece.within(source.raster_window), squared)
            np.square(planes.clip(*MEAN_LIMITS, out=planes), out=planes)
            return sum_pixels(slots[piece.within(seen)], len(ids), np.moveaxis(planes, 0, -1))

        pieces = part.tiles(max(_PIXELS_AT_ONCE, _PIXELS_A_ROW * len(ids)))
        sums.append(np.sum(parallel_map(sum_squares, pieces), axis=0)[:, 1:])
    counts = np.zeros((len(ids), _WINDOW_PIXELS))
    counts[:, _OWN_PIXELS] = (
        sums[0][:, 0] if own == part else slot_sizes(slots[own.within(seen)], len(ids))
    )
    for axis, end in tile.seams():
        if part.stop[axis] == tile.stop[axis] if end else part.start[axis] < tile.start[axis]:
            side = _ON_SIDES.start + 2 * axis - end
            counts[:, side] = np.bincount(inside.take(end, axis).ravel(), minlength=len(ids))
    z, y, x = (it.start for it in own.within(seen))
    boundaries = find_boundaries(slots, len(ids), start=(z, y, x))
    return RegionSums(ids, np.hstack([counts, *sums]), *boundaries)


def tile_leaves(
    graph: RegionSums, n_bands: int, scaling: Scaling, spacing: tuple[float, float, float]
) -> TileLeaves:
    """Read the joined graph of `sum_leaves`."""
    is_leaf = (graph.regions[:, _WINDOW_PIXELS] > 0) & (graph.ids > 0)
    rows = graph.regions.compress(is_leaf, axis=0)
    sums, squares = np.hsplit(rows[:, _FIRST_SUM:], [n_bands])
    n_pixels = rows[:, _WINDOW_PIXELS, None]
    means = scaling.apply(sums / n_pixels).clip(*MEAN_LIMITS)
    return TileLeaves(
        ids=graph.ids[is_leaf],
        sizes=rows[:, _OWN_PIXELS],
        on_sides=rows[:, _ON_SIDES].reshape(-1, 3, 2) > 0,
        sums=sums,
        means=means,
        variances=(squares / n_pixels - means[:, : squares.shape[1]] ** 2).clip(0),
        edges=(np.cumsum(is_leaf, dtype=np.int32) - 1)[graph.edges],
        faces=graph.lengths(),
        lengths=graph.lengths(spacing),
    )


def tile_slots(leaves: Labels) -> tuple[Labels, Labels]:
    """Return `to_slots` of a tile of leaves, whose labels lie close together however high."""
    skipped = int(leaves.min()) - 1
    if skipped < 0:
        skipped = int(leaves.min(initial=leaves.max(initial=1), where=leaves > 0)) - 1
    slots, ids = to_slots(np.maximum(leaves - skipped, 0) if skipped else leaves)
    return slots, np.where(ids > 0, ids + skipped, 0)
