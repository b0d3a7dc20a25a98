"""The two points that lie farthest apart, without comparing all pairs."""

import math

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.hull import extend_chain
from regionkit._core.jit import inline, kernel
from regionkit.cluster.kmeans.lloyd import nearest

_HOPS = 4  # chosen by trial
_MARGIN = 1 + 1e-10  # a pair that is farther only by rounding is not worth the search
_MOST_PAIRS = 1 << 26  # more than 10,000 points have
_PAIRS_AT_ONCE = 1 << 17  # a megabyte of distances
_ROW = 2  # the column of a hull's chain that holds each vertex's row among the points


def farthest_pair(points: Array) -> tuple[int, int]:
    """Return the rows of the two farthest of (N, D) float64 points.

    The pair is exact on a line or in a plane, and for up to 10,000 points. Otherwise it is exact
    unless the search reaches its limit on pairs, as it does on a hollow sphere.
    """
    return _in_plane(points) if points.shape[1] == 2 else _in_space(points)


def _in_plane(points: Array) -> tuple[int, int]:
    """Use rotating calipers (Shamos, 1978). The points' order has no say in a tie."""
    order = np.argsort(points[:, 0])
    if not np.diff(points[order, 0]).all():  # sorting on two keys is slower, so only ties pay
        both = points.take(order, axis=0).view(np.complex128)[:, 0]
        order = order[np.argsort(both, kind="stable")]
    first, second = _calipers(points.take(order, axis=0), np.empty((2, len(points), 3)))
    return int(order[first]), int(order[second])


def _in_space(points: Array) -> tuple[int, int]:
    """Hop to a far pair. Then, from the outside in, try the pairs whose radii add up to more."""
    first = second = 0
    for _ in range(_HOPS):
        distances = _distances(points, points[second])
        first, second = second, int(distances.argmax())
    known = float(distances[second]) * _MARGIN
    middles = (points[first] + points[second]) / 2, points.mean(axis=0)
    radii, middle = min(
        ((_distances(points, it), it) for it in middles), key=lambda it: it[0].max()
    )
    rows = np.flatnonzero(radii + radii.max() > known)
    rows = rows[np.argsort(-radii[rows], kind="stable")]
    centred, radii = points[rows] - middle, radii[rows]
    squares, inward = radii**2, -radii
    start = n_pairs = 0
    while n_pairs < _MOST_PAIRS and start < len(rows):
        if (reach := int(np.searchsorted(inward, radii[start] - known))) <= start:
            break
        own, others = slice(start, start + 1 + _PAIRS_AT_ONCE // reach), slice(start, reach)
        gaps = squares[own, None] + squares[others] - 2 * centred[own] @ centred[others].T
        if gaps.max() > known**2:
            row, other = divmod(int(gaps.argmax()), reach - start)
            first, second = int(rows[start + row]), int(rows[start + other])
            known = math.sqrt(gaps.max()) * _MARGIN
        start, n_pairs = own.stop, n_pairs + gaps.size
    return first, second


def _distances(points: Array, origin: Array) -> Array:
    return np.sqrt(nearest(points, origin[None])[1])


@kernel
def _calipers(points: Array, chains: Array) -> tuple[int, int]:
    """Return the farthest pair of points that are sorted by x and then y, the lower row first."""
    upper = chains[0, : _hull_chain(points, -1.0, chains[0]), _ROW]
    lower = chains[1, : _hull_chain(points, 1.0, chains[1]), _ROW]
    i, j, pair, most = 0, len(lower) - 1, (0, 0), 0.0
    while i < len(upper) - 1 or j > 0:
        top, bottom = int(upper[i]), int(lower[j])
        a, b = points[top], points[bottom]
        squared = squared_gap(a, b)
        if squared > most:
            pair, most = (min(top, bottom), max(top, bottom)), squared
        if j == 0 or (
            i < len(upper) - 1
            and _cross(points[int(lower[j - 1])], b, a, points[int(upper[i + 1])]) > 0
        ):
            i += 1
        else:
            j -= 1
    return pair


@inline
def _hull_chain(points: Array, side: float, chain: Array) -> int:
    """Write the hull's lower side, or with a ``side`` of -1 its upper, and return its length."""
    count = 0
    for i in range(len(points)):
        count = extend_chain(chain, 0, count, points[i, 0], side * points[i, 1])
        chain[count - 1, _ROW] = i
    return count


@inline
def _cross(a: Array, b: Array, c: Array, d: Array) -> float:
    """Return the cross product of the steps from a to b and from c to d."""
    return float((b[0] - a[0]) * (d[1] - c[1]) - (b[1] - a[1]) * (d[0] - c[0]))


@inline
def squared_gap(a: Array, b: Array) -> float:
    return float((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)
