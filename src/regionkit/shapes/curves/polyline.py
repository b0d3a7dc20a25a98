"""Polylines with few vertices, and their lengths and turns."""

import math
from typing import Literal

import numpy as np

from regionkit._core.arrays import Array, Mask, Points, frozen
from regionkit._core.checks import check_choice, check_count, check_number
from regionkit._core.jit import kernel
from regionkit.regions.polygons.splitting import split_to_count, split_to_tolerance
from regionkit.shapes.curves.batch import as_curve, find_edges
from regionkit.shapes.curves.diameter import open_ring
from regionkit.shapes.curves.moments import line_error, no_moments, with_point
from regionkit.shapes.curves.points import CurveLike, as_points, ends_meet

_SMALLEST_ERROR = 1e-14  # rounding swamps errors below this share of a run's largest
_BISECTIONS = 15  # they narrow that range to 0.1%


def simplify(
    points: CurveLike,
    tolerance: float | None = None,
    *,
    n_vertices: int | None = None,
    closed: bool | None = None,
    method: Literal["split", "least_squares"] = "split",
) -> Points:
    """Approximate a curve by some of its points.

    Parameters
    ----------
    points : (N, 2) array_like or Shapely geometry
    tolerance : float
        For ``"split"``, the farthest that any point may lie from the result. For
        ``"least_squares"``, the largest sum of squared distances from a run of points to its line.
    n_vertices : int
        The number of vertices to keep, in place of a tolerance.
    closed : bool, optional
        By default the curve is open, unless it ends where it began, as a Shapely polygon does.
        A closed curve is opened at its two farthest points, so its start does not matter.
    method : {"split", "least_squares"}
        Recursive splitting (Ramer 1972; Douglas and Peucker 1973), or a running line fit.

    Returns
    -------
    (M, 2) ndarray
        The vertices in their order. The first is repeated at the end only if the input's was.

    Examples
    --------
    >>> simplify([(0, 0), (1, 0.1), (2, 0), (2, 2)], 0.5)
    array([[0., 0.],
           [2., 0.],
           [2., 2.]])
    """
    check_choice("method", method, ["split", "least_squares"])
    if (tolerance is None) == (n_vertices is None):
        raise TypeError("simplify needs either a tolerance or n_vertices, and not both")
    rows = as_points(points)
    if len(rows) < 2:
        raise ValueError(f"points has too few points: a curve needs at least 2, not {len(rows)}")
    repeats_end = ends_meet(rows)
    is_closed = bool(repeats_end if closed is None else closed)
    path, start, breaks = rows, 0, [0, len(rows) - 1]
    if is_closed:
        rows = rows[: len(rows) - repeats_end]
        path, start, opposite = open_ring(rows)
        breaks = [0, opposite, len(rows)]

    if n_vertices is None:
        split = split_to_tolerance if method == "split" else _running_fit
        keep = split(path, breaks, check_number("tolerance", tolerance, least=0))
    else:
        count = check_count("n_vertices", n_vertices, least=2 + is_closed) + is_closed
        if method == "least_squares":
            # No threshold need give the count exactly, so splitting adds what is missing.
            breaks = np.flatnonzero(_running_fit_to_count(path, breaks, count)).tolist()
        keep = split_to_count(path, breaks, count)
    vertices = rows.compress(np.roll(keep[:-1], start) if is_closed else keep, axis=0)
    return np.vstack([vertices, vertices[:1]]) if is_closed and repeats_end else vertices


def segment_lengths(points: CurveLike, *, closed: bool | None = None) -> Array:
    """Return the length of each segment of a polyline, from the one that leaves its first point.

    Repeated points are dropped first, and ``closed`` is as for ``simplify``.

    Examples
    --------
    >>> segment_lengths([(0, 0), (4, 0), (0, 3)], closed=True)
    array([4., 5., 3.])
    """
    curve = as_curve(points, closed)
    lengths = find_edges(curve).lengths
    return lengths if curve.closed else lengths[:-1]


def turning_angles(points: CurveLike, *, closed: bool | None = None) -> Array:
    """Return the turn in radians at each vertex of a polyline, the ends of an open one aside.

    A turn from the x axis towards the y axis is positive. Repeated points are dropped first, and
    ``closed`` is as for ``simplify``.

    Examples
    --------
    >>> np.degrees(turning_angles([(0, 0), (1, 0), (1, 1), (2, 1)]))
    array([ 90., -90.])
    """
    curve = as_curve(points, closed)
    turns = find_edges(curve).turns
    return turns if curve.closed else turns[1:-1]


def _running_fit(path: Points, breaks: list[int], tolerance: float) -> Mask:
    keep = np.zeros(len(path), np.bool_)
    keep[breaks] = True
    _mark_breaks(frozen(path), tolerance, keep)
    return keep


def _running_fit_to_count(path: Points, breaks: list[int], count: int) -> Mask:
    """Bisect for a low threshold that keeps at most ``count`` points."""
    high = len(path) * float(np.ptp(path, axis=0).max()) ** 2
    low, best = high * _SMALLEST_ERROR, _running_fit(path, breaks, high)
    for _ in range(_BISECTIONS):
        middle = math.sqrt(low) * math.sqrt(high)
        keep = _running_fit(path, breaks, middle)
        if np.count_nonzero(keep) > count:
            low = middle
        else:
            high, best = middle, keep
    return best


@kernel
def _mark_breaks(path: Points, threshold: float, keep: Mask) -> None:
    """Grow a line fit point by point, and set ``keep`` before the point that makes it too poor."""
    first, sums = 0, with_point(no_moments(), 0.0, 0.0, 1.0)
    for i in range(1, len(path)):
        sums = with_point(sums, path[i, 0] - path[first, 0], path[i, 1] - path[first, 1], 1.0)
        rounding = _SMALLEST_ERROR * (sums.xx + sums.yy)
        if i - first > 1 and (keep[i - 1] or line_error(sums) > threshold + rounding):
            first, keep[i - 1] = i - 1, True
            sums = with_point(no_moments(), 0.0, 0.0, 1.0)
            sums = with_point(sums, path[i, 0] - path[first, 0], path[i, 1] - path[first, 1], 1.0)
