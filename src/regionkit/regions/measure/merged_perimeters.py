"""The perimeter's sums for the nodes of a 2-D hierarchy, whose inner boundaries vanish."""

import numpy as np

from regionkit._core.arrays import Array
from regionkit.cluster.trees.hierarchy import Hierarchy
from regionkit.regions.measure.measurement import MeasureOptions
from regionkit.regions.measure.properties.perimeter import step_tally
from regionkit.regions.measure.spreads import Spread
from regionkit.regions.measure.staircase import LONGEST_RUN, total_staircases


def perimeter_changes(tree: Hierarchy, coordinates: Spread, options: MeasureOptions) -> Array:
    """Return, as (sums, nodes), how each node's sums differ from those of its leaves added up.

    A merge changes only pixels that are near both its regions. Those are totalled twice: with the
    regions apart, and as one. ``coordinates`` are those of all nodes.
    """
    tally, (firsts, counts) = step_tally(options), _leaf_ranges(tree)
    ranks = np.r_[-1, firsts[: tree.n_leaves]].astype(np.int32)[tree.leaves]
    starts = coordinates.low.T[tree.merges].max(axis=1).astype(np.int64) - LONGEST_RUN
    stops = coordinates.high.T[tree.merges].min(axis=1).astype(np.int64) + 1 + LONGEST_RUN
    starts, stops = starts.clip(0), np.minimum(stops, ranks.shape)
    corners = (starts - LONGEST_RUN).clip(0)
    changes = np.zeros((len(firsts), int(tally.columns.max()) + 1), np.int64)
    merges = zip(tree.merges.tolist(), corners, starts - corners, stops - corners, strict=True)
    for node, ((first, second), (top, left), start, stop) in enumerate(merges, tree.n_leaves):
        changes[node] = changes[first] + changes[second]
        if (start < stop).all():
            near = ranks[top:, left:][: stop[0] + LONGEST_RUN, : stop[1] + LONGEST_RUN]
            united = ((near >= firsts[node]) & (near < firsts[node] + counts[node])).astype("i4")
            apart = united << (near >= firsts[second])
            rows, columns = map(slice, start, stop)
            changes[node] += total_staircases(united, rows, columns, 2, tally).sum(axis=0)
            changes[node] -= total_staircases(apart, rows, columns, 3, tally).sum(axis=0)
    return changes.T


def _leaf_ranges(tree: Hierarchy) -> tuple[list[int], list[int]]:
    """Rank the leaves so that each node's are in a row. Return each node's first, and how many."""
    merges, counts = tree.merges.tolist(), [1] * tree.n_leaves
    for first, second in merges:
        counts.append(counts[first] + counts[second])
    firsts, n_ranked = [-1] * len(counts), 0
    for node in reversed(range(len(counts))):
        if firsts[node] < 0:  # a root
            firsts[node], n_ranked = n_ranked, n_ranked + counts[node]
        if node >= tree.n_leaves:
            first, second = merges[node - tree.n_leaves]
            firsts[first], firsts[second] = firsts[node], firsts[node] + counts[first]
    return firsts, counts
