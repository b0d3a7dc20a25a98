"""The one boundary tracer: walk a boundary graph into rings, each with its region on the right.

A face is a connected piece of a region. One sweep in raster order meets every walk at its top left
corner, from where an exterior leaves to the east and a hole to the south.
"""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import spans
from regionkit.regions.polygons.corners import (
    EAST,
    EDGES,
    NORTH,
    PARTING_TURNS,
    SOUTH,
    BoundaryGraph,
    column_table,
    neighbour,
)

_RING_COUNT, _FRONT, _BACK = range(3)


class Rings(NamedTuple):
    """Rings by label, then by face in raster order, with each face's exterior before its holes."""

    vertices: Array
    """Indices into the graph. A ring does not repeat its first."""
    starts: Array
    stops: Array
    """Where each ring lies in ``vertices``."""
    labels: Labels
    is_exterior: Mask
    traced: Array
    """For each vertex of the graph, other than 0 if a ring passes through it."""


class _RingSweep(NamedTuple):
    turns: Array
    starts: Array
    """For each vertex, its edges to the east and south that have a region on their right."""
    walked: Array
    """For each vertex, the headings on which a walk has left it."""
    face_below: Array
    """For each vertex, the face to the east of its south edge, or -1. The last entry is scratch."""
    face_in_column: Array
    """The same for the vertex that the sweep last met in each column."""
    touched_at: Array
    """For each vertex with four edges, its last place in a walk. Empty to leave loops uncut."""
    vertices: Array
    """Walks fill this from the front, and the loops cut off them from the back."""
    rings: Array
    """Rows of start, stop, and twice the face's first vertex plus one for a hole."""
    cursors: Array


def trace_rings(
    graph: BoundaryGraph, below: Labels, turns: Array = PARTING_TURNS, *, simple: bool = True
) -> Rings:
    """Trace the rings of all labels above 0, given the labels below each corner.

    With ``simple``, a walk that touches itself at a corner is cut there into an exterior and holes,
    as valid polygons need.
    """
    count = len(graph.codes)
    half_edges = int(np.bitwise_count(graph.codes & EDGES).sum(dtype=np.int64))
    west, east = (below > 0).view(np.uint8).T
    sweep = _RingSweep(
        turns=turns,
        starts=graph.codes & (east << EAST | west << SOUTH),
        walked=np.zeros(count, np.uint8),
        face_below=np.full(count + 1, -1, np.int32),
        face_in_column=column_table(graph.points),
        touched_at=np.zeros(count * simple, np.uint32),
        vertices=np.empty(half_edges, np.int32),
        rings=np.empty((half_edges // 4, 3), np.int64),
        cursors=np.array([0, 0, half_edges]),
    )
    for span in spans(count, span_size=1 << 22):
        _sweep_vertices(graph, sweep, span.start, span.stop)
    starts, stops, keys = sweep.rings[: sweep.cursors[_RING_COUNT]].T
    labels = below[:, 1][keys >> 1]
    order = np.lexsort((keys, labels))
    is_exterior = keys[order] & 1 == 0
    return Rings(
        sweep.vertices, starts[order], stops[order], labels[order], is_exterior, sweep.walked
    )


@kernel
def _sweep_vertices(graph: BoundaryGraph, sweep: _RingSweep, start: int, stop: int) -> None:
    """Walk each ring that begins at vertices ``start`` to ``stop``, and add it to ``sweep``."""
    for index in range(start, stop):
        vertex = np.uintp(index)
        x = graph.points[vertex, 0]
        unwalked = sweep.starts[vertex] & ~sweep.walked[vertex]
        if unwalked:
            for heading in range(EAST, SOUTH + 1):
                if unwalked >> heading & 1:
                    face = index if heading == EAST else _face_west_of(sweep, x)
                    _walk(graph, sweep, index, heading, face)
        sweep.face_in_column[np.uintp(x)] = sweep.face_below[vertex]


@inline
def _face_west_of(sweep: _RingSweep, x: int) -> int:
    """Return the face around a hole: the nearest boundary to its west is of the same face."""
    column = x - 1
    while sweep.face_in_column[column] < 0:
        column -= 1
    return int(sweep.face_in_column[column])


@inline
def _walk(graph: BoundaryGraph, sweep: _RingSweep, first: int, heading: int, face: int) -> None:
    """Follow a boundary from a vertex until it returns there."""
    start = end = sweep.cursors[_FRONT]
    key = 2 * face + (heading == SOUTH)
    vertex, scratch = first, len(graph.codes)
    while True:
        sweep.vertices[np.uintp(end)] = vertex
        sweep.walked[np.uintp(vertex)] |= 1 << heading
        end += 1
        vertex = neighbour(graph, vertex, heading)
        sweep.face_below[np.uintp(vertex if heading == NORTH else scratch)] = face
        if vertex == first:
            break
        code = graph.codes[np.uintp(vertex)]
        heading = int(sweep.turns[code, np.uintp(heading)])
        if code & EDGES == EDGES and len(sweep.touched_at):
            end = _cut_loop(sweep, vertex, start, end, face)
    _add_ring(sweep, start, end, key)
    sweep.cursors[_FRONT] = end


@inline
def _cut_loop(sweep: _RingSweep, vertex: int, start: int, end: int, face: int) -> int:
    """If the walk has been at this vertex before, make a hole of the rest. Return the new end."""
    before = start + int(sweep.touched_at[vertex])
    if before >= end or sweep.vertices[before] != vertex:
        sweep.touched_at[vertex] = end - start
        return end
    stop = sweep.cursors[_BACK]
    for i in range(1, end - before + 1):  # backwards, as the two places may overlap
        sweep.vertices[stop - i] = sweep.vertices[end - i]
    sweep.cursors[_BACK] = stop - (end - before)
    _add_ring(sweep, sweep.cursors[_BACK], stop, 2 * face + 1)
    return int(before)


@inline
def _add_ring(sweep: _RingSweep, start: int, stop: int, key: int) -> None:
    ring = sweep.rings[sweep.cursors[_RING_COUNT]]
    ring[0], ring[1], ring[2] = start, stop, key
    sweep.cursors[_RING_COUNT] += 1
