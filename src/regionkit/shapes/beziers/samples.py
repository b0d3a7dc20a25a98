"""Points along each arc: one for each pixel side, moved across it to where the boundary lies."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit.shapes.beziers.arcs import Arcs
from regionkit.shapes.beziers.plane import Track, squared

_LEAST_STEP = 0.5  # pixels; nearer samples become one, or their direction would be noise


class Sides(NamedTuple):
    """The pixel sides of all arcs in turn. Points and directions are complex: x + iy."""

    middles: Array
    normals: Array
    """Of length 1, to the right of the arc."""
    offsets: Array
    """Where each arc's sides begin."""


class Edge(NamedTuple):
    """What is known of the true boundary."""

    shifts: Array
    """For each side, how far along its normal the boundary lies. NaN where the side cannot tell."""
    tolerances: Array
    """For each arc, how far its curves may stray."""
    blur: float
    """The width, in pixels, over which a sharp corner is rounded."""


class Samples(NamedTuple):
    points: Array
    offsets: Array
    tolerances: Array
    is_loop: Array
    blur: float


def list_sides(arcs: Arcs) -> Sides:
    corners = arcs.places
    steps = np.diff(corners, append=0)
    steps[arcs.offsets[1:] - 1] = 0
    counts = np.abs(steps).astype(np.int64)
    firsts = np.cumsum(counts) - counts
    directions = np.repeat(steps * (1 / counts.clip(1)), counts)
    along = np.arange(len(directions)) - np.repeat(firsts - 0.5, counts)
    offsets = np.append(firsts[arcs.offsets[:-1]], len(directions))
    return Sides(np.repeat(corners, counts) + along * directions, 1j * directions, offsets)


def sample_edge(arcs: Arcs, sides: Sides, edge: Edge) -> Samples:
    points, offsets = np.empty_like(sides.middles), np.zeros_like(sides.offsets)
    _gather(sides, edge.shifts, points, offsets)
    return Samples(
        points[: offsets[-1]], offsets, edge.tolerances, arcs.junctions[:, 0] < 0, edge.blur
    )


@inline
def track_of(samples: Samples, arc: int) -> Track:
    points = samples.points[samples.offsets[arc] : samples.offsets[arc + 1]]
    return Track(points, samples.is_loop[arc], samples.tolerances[arc], samples.blur)


@kernel
def _gather(sides: Sides, shifts: Array, points: Array, offsets: Array) -> None:
    """Fill in each arc's points. One with too few sides that tell keeps the sides' middles."""
    count = 0
    for arc in range(len(offsets) - 1):
        start, stop, known = sides.offsets[arc], sides.offsets[arc + 1], 0
        for side in range(start, stop):
            known += int(shifts[side] == shifts[side])
        keeps_all = known < min(4, stop - start)
        least_step = _LEAST_STEP if known > 8 else 0.0
        may_merge = False
        for side in range(start, stop):
            is_known = shifts[side] == shifts[side]
            if is_known or keeps_all:
                point = (
                    sides.middles[side] + (shifts[side] if is_known else 0) * sides.normals[side]
                )
                may_merge = not (may_merge and squared(point - points[count - 1]) < least_step**2)
                if may_merge:
                    points[count] = point
                    count += 1
                else:
                    points[count - 1] = (point + points[count - 1]) * 0.5
        offsets[arc + 1] = count
