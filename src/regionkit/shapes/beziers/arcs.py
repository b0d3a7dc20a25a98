"""The rings around all regions, as sequences of arcs that neighbours share."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.jit import inline, kernel
from regionkit.regions.polygons.corners import (
    EAST,
    EDGES,
    JUNCTION,
    NORTH,
    PARTING_TURNS,
    SOUTH,
    WEST,
    BoundaryGraph,
    Corners,
    find_corners,
    link_corners,
    neighbour,
)
from regionkit.regions.polygons.rings import trace_rings
from regionkit.shapes.curves.points import to_complex

# Codes for a vertex at which one label passes diagonally between two pixels of another.
_FALLING, _RISING = 2 * JUNCTION | EDGES, 4 * JUNCTION | EDGES
_TURNS = np.resize(PARTING_TURNS, (_RISING + 1, 4))
_TURNS[_FALLING] = SOUTH, EAST, NORTH, WEST
_TURNS[_RISING] = NORTH, WEST, SOUTH, EAST
_UNSEEN = np.iinfo(np.int32).max


class Arcs(NamedTuple):
    """Stretches of boundary from one junction to the next, or loops that have none."""

    points: Array
    """(N, 2) int32: the pixel corners at which arcs begin, turn and end."""
    offsets: Array
    junctions: Array
    """(A, 2): a number for the junction at each end, or -1 for a loop."""

    @property
    def places(self) -> Array:
        """The points as complex numbers."""
        return to_complex(self.points.astype(np.float64))


class ArcRings(NamedTuple):
    """Rings by label and then by face, with each face's exterior before its holes."""

    arcs: Array
    """The arcs of each ring in turn. ``~arc`` stands for one that it follows backwards."""
    offsets: Array
    labels: Labels
    is_exterior: Mask
    first_vertices: Array
    """A ring's is greater than that of any ring around it."""


def find_arc_rings(labels: Labels, *, join_diagonals: bool) -> tuple[Arcs, ArcRings]:
    """Trace the labels above 0.

    With ``join_diagonals``, where two labels cross like a chessboard, the rarer one is connected.
    """
    corners = find_corners(labels)
    if join_diagonals:
        _join_diagonals(labels, corners)
    graph = link_corners(corners)
    rings = trace_rings(graph, corners.below, _TURNS, simple=False)
    most = int((rings.stops - rings.starts).sum())
    arcs = Arcs(
        np.empty((2 * most, 2), np.int32),
        np.zeros(most + 1, np.int64),
        np.empty((most, 2), np.int32),
    )
    listed = ArcRings(
        np.empty(most, np.int32),
        np.zeros(len(rings.starts) + 1, np.int64),
        rings.labels,
        rings.is_exterior,
        rings.vertices[rings.starts],
    )
    leaving = np.full((len(graph.codes), 4), _UNSEEN, np.int32)
    count = _cut_rings(
        graph, rings.vertices, rings.starts, rings.stops, leaving, arcs, listed.arcs, listed.offsets
    )
    return (
        Arcs(arcs.points[: arcs.offsets[count]], arcs.offsets[: count + 1], arcs.junctions[:count]),
        listed._replace(arcs=listed.arcs[: listed.offsets[-1]]),
    )


def _join_diagonals(labels: Labels, corners: Corners) -> None:
    """Recode the vertices where a thin stroke runs diagonally, so that it stays in one piece."""
    crossings = np.flatnonzero(corners.codes == JUNCTION | EDGES)
    x, y = corners.points[crossings].T[..., None]
    rows, columns = np.indices((4, 4)).reshape(2, -1) - 2
    height, width = labels.shape
    around = labels[(y + rows).clip(0, height - 1), (x + columns).clip(0, width - 1)]
    north_west, north_east, south_west, south_east = around[:, [5, 6, 9, 10]].T
    falls, rises = north_west == south_east, north_east == south_west
    excess = ((around == north_west[:, None]) * 1 - (around == north_east[:, None])).sum(axis=1)
    corners.codes[crossings[falls & (excess < 0)]] = _FALLING
    corners.codes[crossings[rises & (excess > 0)]] = _RISING


@kernel
def _cut_rings(
    graph: BoundaryGraph,
    vertices: Array,
    starts: Array,
    stops: Array,
    leaving: Array,
    arcs: Arcs,
    ring_arcs: Array,
    ring_offsets: Array,
) -> int:
    """Fill ``arcs`` and the rings' lists of them, and return the number of arcs.

    ``leaving`` holds, by vertex and heading, the reverse of each arc that is known.
    """
    n_arcs = n_listed = 0
    for index in range(len(starts)):
        ring = vertices[starts[index] : stops[index]]
        size, first = len(ring), 0
        while first < size and not graph.codes[ring[first]] & JUNCTION:
            first += 1
        is_loop, at, stop = first == size, first, first + size
        while at < stop:
            end = at + 1
            while end < stop and not graph.codes[ring[end % size]] & JUNCTION:
                end += 1
            head, tail = ring[at % size], ring[end % size]
            arc = leaving[head, _heading(graph, head, ring[(at + 1) % size])]
            if arc == _UNSEEN:
                arc, place = n_arcs, arcs.offsets[n_arcs] - at
                for step in range(at, end + 1):
                    for axis in range(2):
                        arcs.points[place + step, axis] = graph.points[ring[step % size], axis]
                arcs.offsets[arc + 1] = place + end + 1
                arcs.junctions[arc, 0] = -1 if is_loop else head
                arcs.junctions[arc, 1] = -1 if is_loop else tail
                leaving[tail, _heading(graph, tail, ring[(end - 1) % size])] = ~arc
                n_arcs += 1
            ring_arcs[n_listed] = arc
            at, n_listed = end, n_listed + 1
        ring_offsets[index + 1] = n_listed
    return n_arcs


@inline
def _heading(graph: BoundaryGraph, vertex: int, towards: int) -> int:
    if graph.points[vertex, 1] == graph.points[towards, 1]:
        return EAST if towards > vertex else WEST
    return SOUTH if towards == neighbour(graph, vertex, SOUTH) else NORTH
