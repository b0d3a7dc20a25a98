"""Open a ring at its two farthest points.

Rotating calipers find them. On a long ring, bounds on blocks of consecutive points first rule most
points out: for 200,000 of them that took 0.7 ms, against 10 for calipers alone and 32 for Qhull.
"""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Points, frozen
from regionkit._core.jit import inline, kernel
from regionkit.cluster.kmeans.farthest_pair import farthest_pair, squared_gap
from regionkit.regions.polygons.farthest import chord_between, scaled_distance
from regionkit.shapes.curves.points import to_complex

# All but the last were chosen by trial.
_BLOCKS = 160
_FEW_POINTS = 1024
_WORTHWHILE_SHARE = 0.7  # a filter that keeps more points is not repeated
_NEARLY_ROUND = 1e-5  # for the cross ratio of four points
_ROUND = 1e-6  # on a circle, a pair within this share of the greatest distance will do
_MARGIN = 1 - 1e-9  # for rounding


class _Blocks(NamedTuple):
    """Runs of consecutive points. Each lies close to the chord from its head to the next head."""

    bounds: Array
    heads: Points
    widths: Array
    """How far each block strays from its chord."""
    outer: Points
    """Each block's point that is farthest from the middle of the curve."""
    radii: Array
    """How far that is."""


def open_ring(ring: Points) -> tuple[Points, int, int]:
    """Cut a closed curve at one of its two mutually farthest points, whatever its own start.

    Return the path from there round to there again, the index in the ring at which it starts, and
    the index in the path of the other point.
    """
    start, other = _farthest_on_curve(ring)
    return np.concatenate([ring[start:], ring[: start + 1]]), start, (other - start) % len(ring)


def _farthest_on_curve(points: Points) -> tuple[int, int]:
    """Narrow the points down for as long as that pays."""
    if len(points) > _FEW_POINTS:
        if pair := _across_circle(frozen(points)):  # on a circle, no bound rules a point out
            return pair
        rows = _candidates(frozen(points))
        if len(rows) < len(points) * _WORTHWHILE_SHARE:
            first, second = _farthest_on_curve(points.take(rows, axis=0))
            return int(rows[first]), int(rows[second])
    return farthest_pair(points)


def _across_circle(points: Points) -> tuple[int, int] | None:
    """Return two opposite points, if no other leaves the circle through them."""
    a, b, c, d = to_complex(points)[np.arange(4) * len(points) // 4]
    cross_ratio = (a - c) * (b - d) * ((a - d) * (b - c)).conjugate()
    if abs(cross_ratio.imag) > _NEARLY_ROUND * abs(cross_ratio):  # these four are on no circle
        return None
    second, diameter = _farthest_from(points, a.real, a.imag)
    x, y = (points[0] + points[second]) / 2
    _, radius = _farthest_from(points, x, y)
    return (0, second) if 2 * radius <= diameter * (1 + _ROUND) else None


@kernel
def _farthest_from(points: Points, x: float, y: float) -> tuple[int, float]:
    """Return the row of the point farthest from (x, y), and its distance."""
    best, most = 0, 0.0
    for i in range(len(points)):
        squared = (points[i, 0] - x) ** 2 + (points[i, 1] - y) ** 2
        best, most = i if squared > most else best, squared if squared > most else most
    return best, math.sqrt(most)


def _candidates(points: Points) -> Array:
    """Return the rows of the points that could beat the best pair of outer points."""
    bounds = np.arange(_BLOCKS + 1) * len(points) // _BLOCKS
    heads = points.take(bounds, axis=0, mode="clip")
    widths, radii = np.empty((2, _BLOCKS))
    blocks = _Blocks(bounds, heads, widths, np.empty((_BLOCKS, 2)), radii)
    rows = np.empty(len(points), np.int64)
    x, y = heads[:-1].mean(axis=0)
    return rows[: _list_candidates(points, x, y, blocks, rows)]


@kernel
def _list_candidates(points: Points, x: float, y: float, blocks: _Blocks, rows: Array) -> int:
    """Fill ``rows`` with the points that may end a diameter, and return their number.

    By the triangle inequality, the ends' distances from (x, y) add up to at least the diameter.
    """
    bounds, outer, lower_bound = blocks.bounds, blocks.outer, 0.0
    for index in range(len(outer)):
        _bound_block(points[bounds[index] : bounds[index + 1]], x, y, blocks, index)
        for other in range(index):
            lower_bound = max(lower_bound, squared_gap(outer[index], outer[other]))
    lower_bound, count = math.sqrt(lower_bound) * _MARGIN, 0
    for index in range(len(outer)):
        least = max(lower_bound - _partner_radius(blocks, index, lower_bound), 0.0)
        if least <= blocks.radii[index]:
            for i in range(bounds[index], bounds[index + 1]):
                rows[count] = i
                count += (points[i, 0] - x) ** 2 + (points[i, 1] - y) ** 2 >= least * least
    return count


@inline
def _bound_block(points: Points, mid_x: float, mid_y: float, blocks: _Blocks, index: int) -> None:
    """Fill in the width, outer point and radius of one block."""
    head, tail = blocks.heads[index], blocks.heads[index + 1]
    chord = chord_between(head[0], head[1], tail[0], tail[1])
    outer, most, widest = 0, 0.0, 0.0
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        width, squared = scaled_distance(chord, x, y), (x - mid_x) ** 2 + (y - mid_y) ** 2
        widest = width if width > widest else widest
        outer, most = i if squared > most else outer, squared if squared > most else most
    blocks.widths[index], blocks.radii[index] = math.sqrt(widest / chord.scale), math.sqrt(most)
    blocks.outer[index, 0], blocks.outer[index, 1] = points[outer, 0], points[outer, 1]


@inline
def _partner_radius(blocks: _Blocks, own: int, reach: float) -> float:
    """Return the greatest radius among the blocks that may lie ``reach`` from this one."""
    heads, most, to_tail = blocks.heads, -math.inf, 0.0
    for i in range(len(heads) - 1, -1, -1):
        to_head = max(squared_gap(heads[own], heads[i]), squared_gap(heads[own + 1], heads[i]))
        if i < len(blocks.radii):
            needed = max(reach - blocks.widths[own] - blocks.widths[i], 0.0)
            if max(to_head, to_tail) >= needed * needed:
                most = max(most, blocks.radii[i])
        to_tail = to_head
    return most
