"""A tile of the coarsest level as small cells that follow the edges, merged part of the way."""

import math

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, frozen
from regionkit._core.box import Box, Triple
from regionkit._core.ids import look_up, renumber
from regionkit._core.jit import kernel
from regionkit.cluster.trees.merging import groups_after
from regionkit.image.planes import Planes
from regionkit.regions.sums import RegionSums
from regionkit.segmentation.superpixels.cost import FIRST_FEATURE, SITES
from regionkit.segmentation.superpixels.graph import (
    fit_models,
    merge_pairs,
    sum_features,
    tile_graph,
)
from regionkit.segmentation.superpixels.plan import PyramidPlan
from regionkit.segmentation.superpixels.pyramid import colours_and_texture, enlarged
from regionkit.segmentation.superpixels.refine import FramedLabels, move_boundaries, reach
from regionkit.segmentation.superpixels.rings import ring_tables

_TILE_SIZE = {2: 1 << 18, 3: 1 << 21}  # by the number of axes; chosen by trial
_CELLS_PER_TILE = {2: 1 << 15, 3: 1 << 18}  # merging slows down once they outgrow the cache
# A tile keeps this many times its share of regions, so that the last merges can favour busy parts.
_SPARE_REGIONS = 2


def cell_tiles(plan: PyramidPlan) -> list[Box]:
    """Return the tiles of the coarsest level. They depend on nothing but the plan."""
    size = min(_TILE_SIZE[plan.ndim], int(_CELLS_PER_TILE[plan.ndim] * _mean_cell(plan)))
    return plan.box(plan.top).tiles(size)


def source_level(plan: PyramidPlan) -> int:
    """Return the level that cells are made from: the last but one, whose pixels show texture."""
    return max(plan.top - 1, 0)


def source_window(plan: PyramidPlan, tile: Box) -> Box:
    """Return the window of that level which a tile needs."""
    level = source_level(plan)
    return enlarged(cell_window(plan, tile), plan.step(level), plan.box(level).shape)


def cell_window(plan: PyramidPlan, tile: Box) -> Box:
    """Return a tile with its halo."""
    return tile.grown(halo(plan))


def cell_features(planes: Planes, plan: PyramidPlan) -> Planes:
    """Turn the planes of a `source_window` into the features of its `cell_window`."""
    return colours_and_texture(planes, plan, plan.step(source_level(plan)))


def fit_cells(features: Planes, plan: PyramidPlan, tile: Box) -> tuple[Labels, RegionSums]:
    """Return a tile's regions, as rows of its graph. Those on a seam are cells, in both tiles."""
    window = cell_window(plan, tile)
    if plan.is_masked and np.isnan(features[1]).all():
        rows = np.zeros((1, FIRST_FEATURE + 2 * len(features)), np.float32)
        empty = RegionSums(np.array([-1]), rows, boundaries=np.empty((0, 1), np.float32))
        return np.zeros(tile.shape, np.int32), empty
    framed, ids, sites = shape_cells(features, plan, window)
    spacing = plan.spacing_at(plan.top)
    kept, core = tile.overlapping.within(window), tile.within(tile.overlapping)
    labels = frozen(framed.labels[kept])
    graph = tile_graph(labels, features[:, *kept], ids, spacing, tuple(it.start for it in core))
    graph.regions[:, SITES] = sites * graph.regions[:, :1]
    if tile.is_whole:
        return labels, graph
    on_seams = [labels[core].take(end, axis) for axis, end in tile.seams()]
    groups, firsts = _merge_inside(graph, plan, on_seams)
    graph = graph.regroup(groups, ids[firsts])
    lengths = graph.boundaries.astype(np.float32)  # they wait in memory for the other tiles
    return look_up(groups, labels[core]), graph._replace(boundaries=lengths)


def shape_cells(
    features: Planes, plan: PyramidPlan, window: Box
) -> tuple[FramedLabels, Array, Array]:
    """Lay a window's cells as `_lay_cells` does, and fit their boundaries to the edges."""
    framed, ids, sites = _lay_cells(plan, window)
    if plan.is_masked:
        framed.labels *= ~np.isnan(features[1])
    rings = ring_tables(
        plan.weights.cell_smoothness, plan.spacing_at(plan.top), window.shape[0] > 1
    )
    for _ in range(plan.rounds if max(plan.cell_shape) > 1 else 0):
        rows = sum_features(framed.labels, features, len(ids))
        models = fit_models(rows, slice(0, len(features)), plan.weights.variance_floor)
        move_boundaries(framed, features, models, rings, passes=1)
    return framed, ids, sites


def _mean_cell(plan: PyramidPlan) -> float:
    return math.prod(plan.box(plan.top).shape) / math.prod(plan.cells)


def halo(plan: PyramidPlan) -> Triple:
    """Return how far the end of a window can disturb the cells, plus the pixel before a tile."""
    moves = reach(plan.box(plan.top).shape, passes=1)
    # Each round refits the cells, which have by then spread both ways, and then moves pixels.
    return tuple(
        2 + plan.rounds * side + plan.rounds**2 * move
        for side, move in zip(plan.cell_shape, moves, strict=True)
    )


def _lay_cells(plan: PyramidPlan, window: Box) -> tuple[FramedLabels, Array, Array]:
    """Label a window's cells from 1. Also return each one's id and site, after a row for 0."""
    along = [
        np.arange(start, stop) * count // size
        for start, stop, size, count in zip(*window, plan.cells, strict=True)
    ]
    z, y, x = ((cells - cells[0]).astype(np.int32) for cells in along)
    counts = z[-1] + 1, y[-1] + 1, x[-1] + 1
    framed = FramedLabels(window)
    np.add((z[:, None, None] * counts[1] + y[:, None]) * counts[2] + 1, x, out=framed.labels)
    places = np.indices(counts).reshape(3, -1) + [cells[:1] for cells in along]
    ids = np.concatenate([[-1], np.ravel_multi_index(tuple(places), plan.cells)])
    sites = np.zeros((len(ids), 3), np.float32)
    sites[1:] = places.T * plan.sites // plan.cells
    return framed, ids, sites


def _merge_inside(
    graph: RegionSums, plan: PyramidPlan, on_seams: list[Labels]
) -> tuple[Labels, Array]:
    """Group the rows by merging the whole tile, and then undoing all that touches a seam.

    A cell that is best off with one on the seam thus waits for it, and the seam leaves no trace.
    Return each row's group and each group's first row. Rows that play no part go into group 0.
    """
    has_pixels = graph.sizes > 0
    has_pixels[0] = False
    is_inside = has_pixels.copy()
    for rows in on_seams:
        is_inside[rows] = False
    is_own = has_pixels[graph.edges[:, 0]] & has_pixels[graph.edges[:, 1]]
    own = graph._replace(
        edges=graph.edges.compress(is_own, 0), boundaries=graph.boundaries.compress(is_own, 0)
    )
    share, n_inside = _share_to_keep(plan), int(is_inside.sum())
    pairs = merge_pairs(own, plan, plan.top, math.ceil(share * has_pixels.sum()))
    is_kept = np.concatenate([is_inside, np.zeros(len(pairs), np.bool_)])
    _undo_others(pairs, is_kept, n_inside - math.ceil(share * n_inside))
    groups, count = groups_after(pairs, len(is_inside))
    has_pixels[graph.edges.compress(~is_own, 0)] = True  # if only in the next tile
    groups *= has_pixels
    renumber(groups, count)
    return groups, np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))


def _share_to_keep(plan: PyramidPlan) -> float:
    """Return the share of its cells that a tile keeps. It leaves n, however large they are."""
    largest_cell = math.prod(plan.cell_shape)
    return max(_SPARE_REGIONS * _mean_cell(plan), largest_cell) / plan.area_at(plan.top)


@kernel
def _undo_others(pairs: Array, is_kept: Mask, most: int) -> None:
    """Keep up to ``most`` merges of two kept nodes, and mark them. Make the other pairs void."""
    for i in range(len(pairs)):
        node = is_kept.size - len(pairs) + i
        if most > 0 and is_kept[pairs[i, 0]] and is_kept[pairs[i, 1]]:
            is_kept[node] = True
            most -= 1
        else:
            pairs[i, 0] = pairs[i, 1] = node
