"""The edit distance between closed polylines, by their segments' lengths and turns."""

import math

import numpy as np

from regionkit._core.arrays import Array, Points, frozen
from regionkit._core.jit import inline, kernel
from regionkit.regions.polygons.splitting import split_to_count, split_to_tolerance
from regionkit.shapes.curves.batch import as_curves, find_edges
from regionkit.shapes.curves.diameter import open_ring

# Chosen by trial.
_TOLERANCE = 0.02  # as a share of the shape's diameter
_MOST_SEGMENTS = 64
_GAP_PENALTY = 0.01
_LENGTH, _TURN = range(2)  # the columns of a description


def describe_polyline(ring: Points) -> Array:
    """Simplify a curve, and return each segment's share of the perimeter and its turn over π."""
    path, _, opposite = open_ring(ring)
    breaks = [0, opposite, len(ring)]
    keep = split_to_tolerance(path, breaks, _TOLERANCE * math.dist(path[0], path[opposite]))
    if np.count_nonzero(keep) > _MOST_SEGMENTS + 1:
        keep = split_to_count(path, breaks, _MOST_SEGMENTS + 1)
    edges = find_edges(as_curves(path[keep], orient=False, least=2))
    return frozen(np.column_stack([edges.lengths / edges.lengths.sum(), edges.turns / np.pi]))


def polyline_distances(query: Array, others: list[Array]) -> Array:
    """Return the distance from one description to each of the others."""
    costs = np.empty(_MOST_SEGMENTS + 1)
    return np.array([_least_over_starts(query, other, costs) for other in others])


@kernel
def _least_over_starts(a: Array, b: Array, costs: Array) -> float:
    """Return the least edit distance over all starts of ``a``. ``costs`` is scratch."""
    least = math.inf
    for start in range(len(a)):
        least = min(least, _edit_distance(a, start, b, costs))
    return least


@inline
def _edit_distance(a: Array, start: int, b: Array, costs: Array) -> float:
    costs[0] = 0.0
    for j in range(len(b)):
        costs[j + 1] = costs[j] + _gap(b[j])
    for i in range(len(a)):
        segment = a[(start + i) % len(a)]
        diagonal = costs[0]
        costs[0] += _gap(segment)
        for j in range(len(b)):
            paired = diagonal + abs(segment[_LENGTH] - b[j, _LENGTH])
            paired += abs(segment[_TURN] - b[j, _TURN])
            diagonal = costs[j + 1]
            costs[j + 1] = min(paired, min(diagonal + _gap(segment), costs[j] + _gap(b[j])))
    return float(costs[len(b)])


@inline
def _gap(segment: Array) -> float:
    """Return the cost of leaving a segment without a partner."""
    return float(segment[_LENGTH] + abs(segment[_TURN]) + _GAP_PENALTY)
