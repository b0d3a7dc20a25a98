"""A tile of the coarsest level as small cells that follow the edges, merged part of the way."""

import math
from typing import Any

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, frozen
from regionkit._core.box import Box, Triple
from regionkit._core.ids import look_up, renumber
from regionkit._core.jit import kernel
from regionkit.cluster.trees.merging import groups_after
from regionkit.image.planes import Planes
from regionkit.segmentation.superpixels.cost import SITES
from regionkit.segmentation.superpixels.graph import (
    Graph,
    describe,
    empty_graph,
    fit_models,
    merge_pairs,
    regroup,
    sum_rows,
)
from regionkit.segmentation.superpixels.levels import colours_and_texture, enlarged, valid_in
from regionkit.segmentation.superpixels.plan import Plan
from regionkit.segmentation.superpixels.refine import Canvas, reach, refine
from regionkit.segmentation.superpixels.rings import ring_tables

_TILE_SIZE = {2: 1 << 18, 3: 1 << 21}
_CELLS_PER_TILE = {2: 1 << 15, 3: 1 << 18}  # merging slows down once they outgrow the cache
_ROUNDS = 2
# A tile keeps this many times its share of regions, so that the last merges can favour busy parts.
_SPARE_REGIONS = 2


def cell_tiles(plan: Plan) -> list[Box]:
    """Return the tiles of the coarsest level. They depend on nothing but the plan."""
    size = min(_TILE_SIZE[plan.ndim], int(_CELLS_PER_TILE[plan.ndim] * _mean_cell(plan)))
    return plan.box(plan.top).tiles(size)


def source_level(plan: Plan) -> int:
    """Return the level that cells are made from: the last but one, whose pixels show texture."""
    return max(plan.top - 1, 0)


def source_window(plan: Plan, tile: Box) -> Box:
    """Return the window of that level which a tile needs."""
    level = source_level(plan)
    return enlarged(cell_window(plan, tile), plan.step(level), plan.box(level).shape)


def cell_window(plan: Plan, tile: Box) -> Box:
    """Return a tile with its halo."""
    return tile.grown(_halo(plan))


def cell_features(planes: Planes, plan: Plan) -> Planes:
    """Turn the planes of a `source_window` into the features of its `cell_window`."""
    return colours_and_texture(planes, plan, plan.step(source_level(plan)))


def sketch(features: Planes, plan: Plan, tile: Box) -> tuple[Labels, Graph]:
    """Return a tile's regions, as rows of its graph. Those on a seam are cells, in both tiles."""
    window = cell_window(plan, tile)
    if plan.is_masked and not valid_in(features[1]).any():
        return np.zeros(tile.shape, np.int32), empty_graph(len(features))
    canvas, ids, sites = _lay_cells(plan, window)
    if plan.is_masked:
        canvas.labels *= valid_in(features[1])
    spacing = plan.spacing_at(plan.top)
    rings = ring_tables(plan.weights.cell_smoothness, spacing, window.shape[0] > 1)
    for _ in range(_ROUNDS if max(plan.cell_shape) > 1 else 0):
        rows = sum_rows(canvas.labels, features, len(ids))
        models = fit_models(rows, slice(0, len(features)), plan.weights.variance_floor)
        refine(canvas, features, models, rings, passes=1)
    kept, core = tile.overlapping.within(window), tile.within(tile.overlapping)
    labels = frozen(canvas.labels[kept])
    graph = describe(labels, features[:, *kept], ids, spacing, tuple(it.start for it in core))
    graph.rows[:, SITES] = sites * graph.rows[:, :1]
    if tile.is_whole:
        return labels, graph
    groups, firsts = _merge_inside(graph, plan, _rows_on_seams(labels[core], tile))
    return look_up(groups, labels[core]), regroup(graph, groups, ids[firsts])


def _mean_cell(plan: Plan) -> float:
    return math.prod(plan.box(plan.top).shape) / math.prod(plan.cells)


def _halo(plan: Plan) -> Triple:
    """Return how far the end of a window can disturb the cells, plus the pixel before a tile."""
    moves = reach(plan.box(plan.top).shape, passes=1)
    # Each round refits the cells, which have by then spread both ways, and then moves pixels.
    return tuple(
        2 + _ROUNDS * side + _ROUNDS**2 * move
        for side, move in zip(plan.cell_shape, moves, strict=True)
    )


def _lay_cells(plan: Plan, window: Box) -> tuple[Canvas, Array, Array]:
    """Label a window's cells from 1. Also return each one's id and site, after a row for 0."""
    along = [
        np.arange(start, stop) * count // size
        for start, stop, size, count in zip(*window, plan.cells, strict=True)
    ]
    z, y, x = ((cells - cells[0]).astype(np.int32) for cells in along)
    counts = z[-1] + 1, y[-1] + 1, x[-1] + 1
    canvas = Canvas(window)
    np.add((z[:, None, None] * counts[1] + y[:, None]) * counts[2] + 1, x, out=canvas.labels)
    places = np.indices(counts).reshape(3, -1) + [cells[:1] for cells in along]
    ids = np.concatenate([[-1], np.ravel_multi_index(tuple(places), plan.cells)])
    sites = np.zeros((len(ids), 3), np.float32)
    sites[1:] = places.T * plan.sites // plan.cells
    return canvas, ids, sites


def _rows_on_seams(labels: Labels, tile: Box) -> list[Any]:
    return [labels.take(end, axis) for axis, end in tile.seams()]


def _merge_inside(graph: Graph, plan: Plan, on_seams: list[Labels]) -> tuple[Labels, Array]:
    """Group the rows by merging the whole tile, and then undoing all that touches a seam.

    A cell that is best off with one on the seam thus waits for it, and the seam leaves no trace.
    Return each row's group and each group's first row. Rows that play no part go into group 0.
    """
    has_pixels = graph.rows[:, 0] > 0
    has_pixels[0] = False
    is_inside = has_pixels.copy()
    for rows in on_seams:
        is_inside[rows] = False
    is_own = has_pixels[graph.edges[:, 0]] & has_pixels[graph.edges[:, 1]]
    own = graph._replace(
        edges=graph.edges.compress(is_own, 0), lengths=graph.lengths.compress(is_own, 0)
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


def _share_to_keep(plan: Plan) -> float:
    """Return the share of its cells that a tile keeps. It leaves n, however large they are."""
    largest_cell = math.prod(plan.cell_shape)
    return max(_SPARE_REGIONS * _mean_cell(plan), largest_cell) / plan.area_at(plan.top)


@kernel
def _undo_others(pairs: Array, is_kept: Mask, most: int) -> None:
    for i in range(len(pairs)):
        node = is_kept.size - len(pairs) + i
        if most > 0 and is_kept[pairs[i, 0]] and is_kept[pairs[i, 1]]:
            is_kept[node] = True
            most -= 1
        else:
            pairs[i, 0] = pairs[i, 1] = node
