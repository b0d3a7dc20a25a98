"""Simplify all boundaries together, so that the regions still tile the image as valid polygons.

Each arc is split once, for the regions on both its sides. A chord is refused if any other corner
lies on it or between it and the boundary that it replaces. Two chords can only cross if one of them
passes over a corner of the other's boundary, so none do. The rule reads only the exact boundaries:
the order of the arcs does not matter, and neither do threads or chunks.
"""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.jit import inline
from regionkit._core.threads import parallel_map
from regionkit.regions.polygons.arcs import Arcs, find_arcs, next_heading
from regionkit.regions.polygons.corners import BoundaryGraph, neighbour
from regionkit.regions.polygons.farthest import chord_between, scaled_distance
from regionkit.regions.polygons.splitting import splitting_kernel, start_splitting, task_groups


class _Coverage(NamedTuple):
    graph: BoundaryGraph
    arcs: Arcs
    tolerance: float
    row_starts: Array
    """The first vertex of each row of corners."""
    crossings: Array
    """Scratch: for each row, the x of a crossing that still lacks its partner, or NaN."""


def corners_to_keep(graph: BoundaryGraph, traced: Array, tolerance: float) -> Mask:
    """Mark the vertices that the simplified rings keep.

    The graph must hold every corner within twice the tolerance of the traced ones.
    """
    arcs = find_arcs(graph, traced)
    if len(arcs.vertices) == 0:
        return arcs.is_fixed
    breaks = np.flatnonzero(arcs.is_fixed.take(arcs.vertices))
    state = start_splitting(graph.points.take(arcs.vertices, axis=0).astype(np.float64), breaks)
    rows = graph.points[:, 1]
    row_starts = np.searchsorted(rows, np.arange(rows[-1] + 2, dtype=rows.dtype))
    keep = arcs.is_fixed.copy()

    def split(group: Array) -> None:
        coverage = _Coverage(graph, arcs, tolerance, row_starts, np.empty(len(row_starts)))
        _split_keeping_topology(state, group, tolerance, 1, coverage)
        done = slice(group[0], group[-1])
        keep[arcs.vertices[done].compress(state.ranks[done] > 0)] = True

    parallel_map(split, task_groups(breaks))
    return keep


@inline
def _changes_topology(coverage: _Coverage, first: int, last: int) -> bool:
    return _passes_a_corner(coverage, first, last) or _has_parallel_arc(coverage, first, last)


@inline
def _passes_a_corner(coverage: _Coverage, first: int, last: int) -> bool:
    """Tell whether another corner lies in the outline that a chord forms with its part of an arc.

    The outline crosses each row an even number of times. Pairing the crossings as they come covers
    its inside, with no need to sort them.
    """
    points, stretch = coverage.graph.points, coverage.arcs.vertices[first : last + 1]
    top = bottom = y = points[np.uintp(stretch[0]), 1]
    for vertex in stretch:
        row = points[np.uintp(vertex), 1]
        top, bottom = min(top, row), max(bottom, row)
    x, (end_x, end_y) = points[np.uintp(stretch[0]), 0], points[np.uintp(stretch[-1])]
    if y == end_y and _has_other_corner(coverage, y, min(x, end_x), max(x, end_x), first, last):
        return True
    for row in range(top, bottom):
        on_chord = (y <= row) != (end_y <= row)
        crossing = x + np.int64(row - y) * (end_x - x) / (end_y - y) if on_chord else math.nan
        coverage.crossings[np.uintp(row)] = crossing
    for vertex in stretch[1:]:
        x, next_y = points[np.uintp(vertex), 0], points[np.uintp(vertex), 1]
        for row in range(min(y, next_y), max(y, next_y)):
            partner = coverage.crossings[np.uintp(row)]
            coverage.crossings[np.uintp(row)] = x if math.isnan(partner) else math.nan
            if abs(partner - x) >= 1:  # else no other pixel corner lies between them
                west, east = math.ceil(min(partner, x)), math.floor(max(partner, x))
                if _has_other_corner(coverage, row, west, east, first, last):
                    return True
        y = next_y
    return False


@inline
def _has_other_corner(
    coverage: _Coverage, row: int, west: int, east: int, first: int, last: int
) -> bool:
    points, arcs = coverage.graph.points, coverage.arcs
    start, stop = coverage.row_starts[np.uintp(row)], coverage.row_starts[np.uintp(row + 1)]
    count = stop - start
    while count > 1:  # a binary search without branches, which ends at most one vertex short
        half = count >> 1
        start += half * (points[np.uintp(start + half), 0] < west)
        count -= half
    for vertex in range(start, stop):
        x = points[np.uintp(vertex), 0]
        if x > east:
            break
        is_end = (vertex == arcs.vertices[first]) | (vertex == arcs.vertices[last])
        place = arcs.places[np.uintp(vertex)]
        if (x >= west) & ((place < first) | (place > last) | (place == 0)) & (not is_end):
            return True
    return False


@inline
def _has_parallel_arc(coverage: _Coverage, first: int, last: int) -> bool:
    """Tell whether another arc could become the same chord, and the region between them vanish."""
    graph, arcs = coverage.graph, coverage.arcs
    start, end = int(arcs.vertices[first]), int(arcs.vertices[last])
    if not (arcs.is_fixed[start] and arcs.is_fixed[end]):
        return False
    arrivals = 0
    for heading in range(4):
        if graph.codes[start] >> heading & 1:
            arrivals += _arrives_within_tolerance(coverage, start, end, heading)
    return arrivals > 1


@inline
def _arrives_within_tolerance(coverage: _Coverage, vertex: int, end: int, heading: int) -> bool:
    graph, points = coverage.graph, coverage.graph.points
    x, y = float(points[vertex, 0]), float(points[vertex, 1])
    chord = chord_between(x, y, float(points[end, 0]), float(points[end, 1]))
    while True:
        before, vertex = vertex, neighbour(graph, vertex, heading)
        # A graph of only some corners has edges that lead nowhere.
        across = 1 - (heading & 1)
        if not 0 <= vertex < len(points) or points[vertex, across] != points[before, across]:
            return False
        distance = scaled_distance(chord, float(points[vertex, 0]), float(points[vertex, 1]))
        if distance / chord.scale > coverage.tolerance * coverage.tolerance:
            return False
        if coverage.arcs.is_fixed[vertex]:
            return vertex == end
        heading = next_heading(graph, vertex, heading)


_split_keeping_topology = splitting_kernel(_changes_topology)
