"""Measure the regions of every cut of a 2-D hierarchy, from one pass over its pixels.

The leaves are totalled as any labels are, and their totals are merged up the tree. Only the
perimeter needs more, since the boundary between two merged regions vanishes.
"""

import numpy as np

from regionkit._core.arrays import Array, Mask, Table
from regionkit._core.box import Box
from regionkit._core.ids import look_up
from regionkit.cluster.trees.hierarchy import Hierarchy
from regionkit.image.raster import Raster
from regionkit.regions.measure.measurement import Measurement, MeasureOptions
from regionkit.regions.measure.node_perimeters import perimeter_changes
from regionkit.regions.measure.planar_hulls import REGION, START, STOP, Y
from regionkit.regions.measure.properties.convex_hull import ConvexHull, _unite_extents
from regionkit.regions.measure.properties.perimeter import Perimeter
from regionkit.regions.measure.spreads import Spread, merge_spreads
from regionkit.regions.measure.totals import Totals, merge_totals, total_regions

_WORTHWHILE_SHARE = 0.1  # of extents that a pass must drop for another to follow


def measure_nodes(
    tree: Hierarchy, raster: Raster | None, options: MeasureOptions, most_regions: int
) -> tuple[Array, Table]:
    """Return the nodes of all cuts of up to ``most_regions``, and a row for each, with no label."""
    nodes, tree = _top_of(tree, most_regions)
    whole = Box.of((1, *tree.leaves.shape))
    leaves = total_regions(tree.leaves, raster, options, whole, whole)
    totals = _merge_upwards(leaves._replace(ids=np.arange(tree.n_leaves)), _parents(tree))
    for each in totals.measurements:
        if isinstance(each, Perimeter) and len(tree.merges):
            changes = perimeter_changes(tree, Spread(*totals.coordinates), options)
            each.sums[:, tree.n_leaves :] += changes
    table = totals.report(options)
    del table["label"]
    return nodes, table


def _top_of(tree: Hierarchy, most_leaves: int) -> tuple[Array, Hierarchy]:
    """Return the nodes that remain if a cut is taken for the leaves, and their hierarchy."""
    n_early = max(tree.n_leaves - most_leaves, 0)
    remains = np.ones(tree.n_leaves + len(tree.merges), np.bool_)
    remains[tree.merges[:n_early]] = False
    nodes = np.flatnonzero(remains)
    if not n_early:
        return nodes, tree
    positions, leaves = np.cumsum(remains) - 1, np.arange(tree.n_leaves)
    above = _nearest_ancestors(_parents(tree), remains)[leaves]
    labels = np.r_[0, positions[np.where(remains[leaves], leaves, above)] + 1].astype(np.int32)
    merges, levels = positions[tree.merges[n_early:]], tree.levels[n_early:]
    return nodes, Hierarchy(look_up(labels, tree.leaves), merges, levels)


def _parents(tree: Hierarchy) -> Array:
    """Return each node's parent, or -1 for a root."""
    parents = np.full(tree.n_leaves + len(tree.merges), -1)
    parents[tree.merges] = tree.n_leaves + np.arange(len(tree.merges))[:, None]
    return parents


def _nearest_ancestors(parents: Array, is_marked: Mask) -> Array:
    """Return the first marked node above each node, or -1, by pointer jumping."""
    above, stops = parents.copy(), np.append(is_marked, True)
    while len(climbing := np.flatnonzero(~stops[above])):
        above[climbing] = above[above[climbing]]
    return above


def _merge_upwards(leaves: Totals, parents: Array) -> Totals:
    """Total all nodes in a logarithmic number of rounds, even if the tree is one long chain.

    Halve the sequence of merges again and again. A node is totalled in the round that first parts
    its own merge from its parent's. It is then a union of known nodes, which no other node of that
    round contains.
    """
    beyond = 1 << len(parents).bit_length()
    _, rounds = np.frexp(np.arange(len(parents)) ^ np.where(parents < 0, beyond, parents))
    rounds[leaves.ids] = rounds.max(initial=0) + 1
    known = [_with_lean_hulls(leaves)]
    for current in np.unique(rounds)[::-1][1:]:
        above = _nearest_ancestors(parents, rounds >= current)
        is_needed = np.append(rounds, 0)[above] == current
        parts = [part.take(np.flatnonzero(is_needed[part.ids])) for part in known]
        known.append(_with_lean_hulls(_unite(parts, above)))
    return merge_totals(known)


def _unite(parts: list[Totals], owners: Array) -> Totals:
    """Merge the totals of all nodes that have the same owner."""
    ids, rows = np.unique(owners[np.concatenate([it.ids for it in parts])], return_inverse=True)
    coordinates = merge_spreads([part.coordinates for part in parts], rows, len(ids))
    by_kind = zip(*(part.measurements for part in parts), strict=True)
    return Totals(ids, coordinates, [same[0].merge(same, rows, len(ids)) for same in by_kind])


def _with_lean_hulls(totals: Totals) -> Totals:
    def lean(each: Measurement) -> Measurement:
        if not isinstance(each, ConvexHull):
            return each
        return ConvexHull(_outer_extents(_unite_extents(each.sums)), each.n_regions)

    return totals._replace(measurements=list(map(lean, totals.measurements)))


def _outer_extents(extents: Array) -> Array:
    """Drop rows that lie within the hull of the rows before and after. Few are left of many."""
    while len(extents) > 2:
        steps: Array = np.diff(extents.astype(np.int64), axis=0)
        before, after = steps[:-1], steps[1:]
        left, right = (
            before[:, side] * after[:, Y] - after[:, side] * before[:, Y] for side in (START, STOP)
        )
        is_inner = (before[:, REGION] == 0) & (after[:, REGION] == 0) & (left >= 0) & (right <= 0)
        extents = extents[np.r_[True, ~is_inner, True]]
        if is_inner.mean() < _WORTHWHILE_SHARE:
            break
    return extents
