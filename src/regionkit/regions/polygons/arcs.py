"""Cut a boundary graph into arcs: the stretches between junctions, each listed once."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import spans
from regionkit.regions.polygons.corners import (
    EAST,
    JUNCTION,
    NORTH,
    PARTING_TURNS,
    SOUTH,
    WEST,
    BoundaryGraph,
    neighbour,
)


class Arcs(NamedTuple):
    """The arcs that have a corner between their ends, one after the other."""

    vertices: Array
    """Indices into the graph."""
    places: Array
    """For each corner of the graph that lies inside an arc, its index in ``vertices``; else 0."""
    is_fixed: Array
    """For each vertex of the graph, whether it ends an arc. A loop ends at two opposite corners."""


def find_arcs(graph: BoundaryGraph, traced: Array) -> Arcs:
    """List the arcs through the traced vertices. An arc's direction depends on its shape alone."""
    is_fixed = graph.codes >= JUNCTION
    most = 3 * (len(is_fixed) - np.count_nonzero(is_fixed))  # a corner and two ends, at worst
    arcs = Arcs(np.empty(most, np.int32), np.zeros(len(is_fixed), np.uint32), is_fixed)
    length = 0
    for span in spans(len(is_fixed), span_size=1 << 22):
        length = _list_arcs(graph, traced, arcs, span.start, span.stop, length)
    return arcs._replace(vertices=arcs.vertices[:length])


@inline
def next_heading(graph: BoundaryGraph, vertex: int, heading: int) -> int:
    """Return the heading on which an arc goes on from a corner."""
    way = PARTING_TURNS[graph.codes[np.uintp(vertex)], np.uintp(heading)]
    return int(way)


@kernel
def _list_arcs(
    graph: BoundaryGraph, traced: Array, arcs: Arcs, start: int, stop: int, length: int
) -> int:
    """Append the arcs through vertices ``start`` to ``stop``, and return their new total length."""
    for index in range(start, stop):
        vertex = np.uintp(index)
        if (arcs.places[vertex] != 0) | arcs.is_fixed[vertex] | (traced[vertex] == 0):
            continue
        first = length
        arcs.vertices[first] = index
        code = graph.codes[vertex]
        length = _follow(graph, arcs, index, EAST if code >> EAST & 1 else WEST, first + 1)
        if arcs.vertices[length - 1] == index:  # an island, which no junction holds
            _start_at_extreme(graph, arcs.vertices[first:length])
        else:
            _reverse(arcs.vertices[first:length])
            length = _follow(graph, arcs, index, SOUTH if code >> SOUTH & 1 else NORTH, length)
        arc = arcs.vertices[first:length]
        if arc[0] == arc[-1]:
            arcs.is_fixed[arc[0]] = arcs.is_fixed[arc[_farthest_from_start(graph, arc)]] = True
        for place in range(first + 1, length - 1):
            arcs.places[np.uintp(arcs.vertices[np.uintp(place)])] = place
    return length


@inline
def _follow(graph: BoundaryGraph, arcs: Arcs, origin: int, heading: int, length: int) -> int:
    """Append the vertices up to the next junction, or back to the origin."""
    vertex = origin
    while True:
        vertex = neighbour(graph, vertex, heading)
        arcs.vertices[np.uintp(length)] = vertex
        length += 1
        if (graph.codes[np.uintp(vertex)] >= JUNCTION) | (vertex == origin):
            return length
        heading = next_heading(graph, vertex, heading)


@inline
def _start_at_extreme(graph: BoundaryGraph, loop: Array) -> None:
    """Rotate a closed list, whose top left corner may lie in the middle of a gently sloped side."""
    pivot = _farthest_from_start(graph, loop)
    _reverse(loop[: pivot + 1])
    _reverse(loop[pivot + 1 : -1])
    loop[-1] = loop[0]


@inline
def _farthest_from_start(graph: BoundaryGraph, loop: Array) -> int:
    origin, best, greatest = graph.points[loop[0]], 0, np.int64(0)
    for i in range(len(loop)):
        point = graph.points[loop[i]]
        dx, dy = np.int64(point[0] - origin[0]), np.int64(point[1] - origin[1])
        if dx * dx + dy * dy > greatest:
            best, greatest = i, dx * dx + dy * dy
    return best


@inline
def _reverse(values: Array) -> None:
    for i in range(len(values) // 2):
        mirror = np.uintp(len(values) - 1 - i)
        values[i], values[mirror] = values[mirror], values[i]
