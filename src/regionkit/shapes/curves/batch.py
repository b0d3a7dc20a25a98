"""Many curves in one array, cleaned of repeated points: the form that descriptors work on."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask, Points, frozen
from regionkit._core.jit import inline, kernel
from regionkit.shapes.curves.points import (
    LARGEST_COORDINATE,
    SAME_POINT,
    CurveLike,
    as_points,
    check_finite,
    ends_meet,
    list_curves,
    to_complex,
    to_points,
    to_rows,
)

_NOT_FINITE = -1
_HALF_TURN_ROUNDING = 1e-9


class Curves(NamedTuple):
    """Curve i is ``points[offsets[i]:offsets[i + 1]]``. No point repeats its neighbour."""

    points: Points
    offsets: Array
    closed: bool
    is_many: bool
    """Whether the caller passed a collection, and so expects one back."""

    @property
    def n_curves(self) -> int:
        return len(self.offsets) - 1

    def each(self) -> Iterator[Points]:
        bounds = self.offsets.tolist()
        return (self.points[bounds[i] : bounds[i + 1]] for i in range(self.n_curves))

    def total(self, values: Array) -> Array:
        """Add up one value a point, curve by curve."""
        return np.add.reduceat(values, self.offsets[:-1])

    def spread(self, values: Array) -> Array:
        """Repeat one value a curve for each of its points."""
        return np.repeat(values, np.diff(self.offsets))

    def as_given(self, results: Any) -> Any:
        """Return the results of all curves, or the only one if the caller passed one curve."""
        return results if self.is_many else results[0]


class Edges(NamedTuple):
    """The edges of all curves. Edge i leaves point i; an open curve's last has length 0."""

    steps: Array
    """dx + i dy."""
    lengths: Array
    turns: Array
    """From the edge before, in (-π, π]. 0 at the ends of an open curve."""


def as_curves(
    curves: CurveLike,
    name: str = "points",
    *,
    closed: bool = True,
    orient: bool = True,
    least: int | None = None,
) -> Curves:
    """Check one curve or many. With ``orient``, closed curves get a positive area.

    A curve needs ``least`` distinct points: by default 3 if it is closed, and 2 if not.
    """
    listed, is_many = list_curves(curves)
    least = least or (3 if closed else 2)
    points = _join(listed, name, is_many)
    counts = np.fromiter(map(len, listed), np.int64, len(listed))
    _pack_curves(points, counts, closed, closed and orient)
    for index in np.flatnonzero(counts < least)[:1]:
        which = f"{name}[{index}]" if is_many else name
        check_finite(to_rows(listed[index], which), which)
        raise ValueError(
            f"{which} has too few points: {'a closed' if closed else 'an open'} curve needs at "
            f"least {least} distinct ones, not {counts[index]}"
        )
    offsets = np.concatenate([[0], np.cumsum(counts)])
    return Curves(frozen(points[: offsets[-1]]), frozen(offsets), closed, is_many)


def as_curve(points: CurveLike, closed: bool | None, *, least: int | None = None) -> Curves:
    """Check one curve, keeping its direction. By default it is closed if it ends where it began."""
    rows = as_points(points)
    is_closed = ends_meet(rows) if closed is None else bool(closed)
    return as_curves(rows, closed=is_closed, orient=False, least=least)


def find_edges(curves: Curves) -> Edges:
    """Return the steps, lengths and turns of all curves."""
    vertices = to_complex(curves.points)
    firsts, lasts = curves.offsets[:-1], curves.offsets[1:] - 1
    steps = np.roll(vertices, -1) - vertices
    steps[lasts] = vertices[firsts] - vertices[lasts] if curves.closed else 0
    before = np.roll(steps, 1)
    before[firsts] = steps[lasts]
    turns = np.angle(steps * before.conj())
    turns[turns < _HALF_TURN_ROUNDING - np.pi] = np.pi
    if not curves.closed:
        turns[firsts] = turns[lasts] = 0
    return Edges(steps, np.abs(steps), turns)


def resample_evenly(points: Points, count: int, closed: bool) -> Points:
    """Return points at equal distances along a polyline, beginning with its first."""
    path, along = _arc_lengths(points, closed)
    stops = np.linspace(0, along[-1], count, endpoint=not closed)
    return np.column_stack([np.interp(stops, along, axis) for axis in path.T])


def subdivide(vertices: Array, steps: Array, parts: Array, phase: float) -> tuple[Points, Mask]:
    """Cut each edge into parts. Return a point ``phase`` along each, and which begin an edge."""
    counts = parts.astype(np.int64)
    edge = np.repeat(np.arange(len(counts)), counts)
    part = np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge]
    return to_points(vertices[edge] + steps[edge] * ((part + phase) / parts[edge])), part == 0


def length_of(points: Points, closed: bool) -> float:
    """Return the length of a polyline."""
    return float(_arc_lengths(points, closed)[1][-1])


def _arc_lengths(points: Points, closed: bool) -> tuple[Points, Array]:
    """Return the points from the start to the end, and the distance travelled up to each."""
    path = np.vstack([points, points[:1]]) if closed else points
    return path, np.concatenate([[0], np.cumsum(np.abs(np.diff(to_complex(path))))])


def _join(listed: Sequence[Any], name: str, is_many: bool) -> Points:
    """Copy all curves into one array."""
    if not all(type(c) is np.ndarray and c.shape[1:] == (2,) and c.dtype == float for c in listed):
        listed = [to_rows(c, f"{name}[{i}]" if is_many else name) for i, c in enumerate(listed)]
    joined = np.empty((sum(map(len, listed)), 2))
    return np.concatenate(listed, out=joined) if len(listed) else joined


@kernel
def _pack_curves(points: Points, counts: Array, closed: bool, orient: bool) -> None:
    """Drop repeated points in place, give curves a positive area, and update ``counts``."""
    source = target = 0
    for index in range(len(counts)):
        curve, packed = points[source : source + counts[index]], points[target:]
        source += counts[index]
        counts[index] = count = _drop_repeats(curve, packed, closed)
        if count == _NOT_FINITE:
            continue
        if orient and twice_area(packed[:count]) < 0:
            _reverse(packed[1:count])
        target += count


@inline
def _drop_repeats(curve: Points, packed: Points, closed: bool) -> int:
    """Copy a curve's distinct points to ``packed``, and return their number."""
    largest, is_finite = 0.0, True
    for i in range(len(curve)):
        x, y = abs(curve[i, 0]), abs(curve[i, 1])
        largest = max(largest, max(x, y))
        is_finite &= (x <= LARGEST_COORDINATE) & (y <= LARGEST_COORDINATE)
    if not is_finite:
        return _NOT_FINITE
    reach, count = SAME_POINT * largest, 0
    for i in range(len(curve)):
        x, y = curve[i, 0], curve[i, 1]
        if count == 0 or not _is_near(packed[count - 1], x, y, reach):
            packed[count, 0], packed[count, 1] = x, y
            count += 1
    if closed and count > 1 and _is_near(packed[count - 1], packed[0, 0], packed[0, 1], reach):
        count -= 1
    return count


@inline
def _is_near(point: Array, x: float, y: float, reach: float) -> bool:
    return bool((abs(point[0] - x) <= reach) & (abs(point[1] - y) <= reach))


@inline
def twice_area(curve: Points) -> float:
    """Return twice the signed area, summed about the first point to keep its precision."""
    total = 0.0
    for i in range(1, len(curve) - 1):
        x, y = curve[i, 0] - curve[0, 0], curve[i, 1] - curve[0, 1]
        total += x * (curve[i + 1, 1] - curve[0, 1]) - y * (curve[i + 1, 0] - curve[0, 0])
    return total


@inline
def _reverse(points: Points) -> None:
    for i in range(len(points) // 2):
        j = len(points) - 1 - i
        for axis in range(2):
            points[i, axis], points[j, axis] = points[j, axis], points[i, axis]
