"""Sum up many points as a few thousand weighted means, on which a search for centres is cheap.

The means are those of the cells of a k-d tree, which is grown on a sample.
"""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, frozen
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit._core.tournament import NEVER, Tournament, cheapest, empty_tournament, set_cost
from regionkit.cluster.kmeans.lloyd import nearest
from regionkit.cluster.points import Floats, Indices, WeightedCloud, make_cloud

_SAMPLES_PER_CELL = 4  # chosen by trial
_BLOCK = 256  # points that descend the tree together, within the cache
# The columns of the table of nodes. A leaf is its own low child, and no point goes high from it.
_START, _STOP, _AXIS, _LOW_CHILD, _DEPTH = range(5)


class _KdTree(NamedTuple):
    """One row a node. A point above the threshold goes to the node after the low child."""

    axes: Array
    thresholds: Floats
    low_children: Array
    depth: int


def summarise(cloud: WeightedCloud, n_cells: int) -> WeightedCloud:
    """Return at most ``n_cells`` weighted means. Few points are returned as they are."""
    points, weights = cloud
    if len(points) <= 2 * n_cells:
        return cloud
    sample = _sample(cloud, _SAMPLES_PER_CELL * n_cells)
    nodes, thresholds = np.zeros((2 * n_cells, 5), np.int32), np.empty(2 * n_cells)
    _grow(sample, nodes, thresholds, empty_tournament(len(nodes)))
    thresholds[nodes[:, _LOW_CHILD] == np.arange(len(nodes))] = np.inf
    axes, children = (frozen(nodes[:, column], np.uint32) for column in (_AXIS, _LOW_CHILD))
    tree = _KdTree(axes, thresholds, children, int(nodes[:, _DEPTH].max()))
    origin = points[0]  # sums of offsets keep their digits when the data lies far from 0

    def sum_cells(span: slice) -> Floats:
        sums, at = np.zeros((len(nodes), 1 + points.shape[1])), np.empty(_BLOCK, np.uint32)
        _sum_cells(points[span], weights[span], origin, tree, at, sums)
        return sums

    sums = np.sum(parallel_map(sum_cells, spans(len(points), span_size=16 * n_cells)), axis=0)
    sums = sums[sums[:, 0] > 0]
    return make_cloud(origin + sums[:, 1:] / sums[:, :1], sums[:, 0])


def _sample(cloud: WeightedCloud, size: int) -> Floats:
    """Return rows of a point and the weight that it stands for.

    Half are drawn evenly and half by error, so that far points count.
    """
    points, weights = cloud
    middle = points[:: max(1, len(points) // _BLOCK)].mean(axis=0, keepdims=True)
    chances = nearest(points, middle)[1]
    chances *= weights
    chances += chances.mean() or 1
    chances *= size / chances.sum()
    sample = np.empty((size + 1, points.shape[1] + 1))
    return sample[: _draw(points, weights, chances, sample)]


@kernel
def _draw(points: Floats, weights: Floats, chances: Floats, sample: Floats) -> int:
    """Fill ``sample`` with a point each time the sum of chances gains 1, and return the count."""
    count, owed = 0, 0.5
    for row in range(len(points)):
        owed += min(chances[row], 1.0)
        if owed >= 1:
            for axis in range(points.shape[1]):
                sample[count, axis] = points[row, axis]
            sample[count, -1] = weights[row] / min(chances[row], 1.0)
            count, owed = count + 1, owed - 1
    return count


@kernel
def _grow(sample: Floats, nodes: Indices, thresholds: Floats, queue: Tournament) -> None:
    """Fill the nodes by splitting, again and again, the leaf that varies most, at its mean."""
    nodes[0, _STOP], count, surveyed = len(sample), 1, 0
    while True:
        for leaf in range(surveyed, count):
            rows = sample[nodes[leaf, _START] : nodes[leaf, _STOP]]
            nodes[leaf, _AXIS], thresholds[leaf], error = _widest_axis(rows)
            nodes[leaf, _LOW_CHILD] = leaf
            set_cost(queue, np.uint32(leaf), -error)
        node, surveyed = cheapest(queue), count
        start, stop, depth = nodes[node, _START], nodes[node, _STOP], nodes[node, _DEPTH] + 1
        middle = start + _partition(sample[start:stop], nodes[node, _AXIS], thresholds[node])
        if count + 2 > len(nodes) or middle in (start, stop):
            return
        set_cost(queue, node, NEVER)
        nodes[node, _LOW_CHILD] = count
        low, high = nodes[count], nodes[count + 1]
        low[_START], low[_STOP], low[_DEPTH] = start, middle, depth
        high[_START], high[_STOP], high[_DEPTH] = middle, stop, depth
        count += 2


@inline
def _widest_axis(rows: Floats) -> tuple[int, float, float]:
    """Return the axis of the highest squared error, with its mean and that error."""
    widest, its_mean, its_error, last = 0, 0.0, -1.0, rows.shape[1] - 1
    for axis in range(last):
        total = squares = weight = 0.0
        for row in rows:
            offset = row[axis] - rows[0, axis]
            weight += row[last]
            total += row[last] * offset
            squares += row[last] * offset * offset
        error = squares - total * (total / weight)
        if axis == 0 or error > its_error:
            widest, its_mean, its_error = axis, rows[0, axis] + total / weight, error
    return widest, its_mean, its_error


@inline
def _partition(rows: Floats, axis: int, threshold: float) -> int:
    """Move the rows at or below a threshold to the front, and count them."""
    low = 0
    for i in range(len(rows)):
        is_low = rows[i, np.uintp(axis)] <= threshold
        for column in range(rows.shape[1]):  # swapping always is faster than guessing when
            front = rows[np.uintp(low), column]
            rows[np.uintp(low), column] = rows[i, column]
            rows[i, column] = front
        low += is_low
    return low


@kernel
def _sum_cells(
    points: Floats, weights: Floats, origin: Floats, tree: _KdTree, at: Array, sums: Floats
) -> None:
    """Add each point's weight, and its weighted offset from the origin, to its leaf's ``sums``."""
    axes, thresholds, children, depth = tree
    for start in range(0, len(points), _BLOCK):
        block, block_weights = points[start : start + _BLOCK], weights[start:]
        at[:] = 0
        for _ in range(depth):  # a level at a time, so that no load waits for the one before
            for i in range(len(block)):
                node = at[i]
                at[i] = children[node] + (block[i, axes[node]] > thresholds[node])
        for i in range(len(block)):
            sums[at[i], 0] += block_weights[i]
            for axis in range(block.shape[1]):
                sums[at[i], 1 + axis] += block_weights[i] * (block[i, axis] - origin[axis])
