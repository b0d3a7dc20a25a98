"""Volumes and Feret diameters of the convex hulls of regions in a volume."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit.regions.measure.planar_hulls import FERET_MAX, FERET_MIN, HULL_AREA, diameter
from regionkit.regions.measure.polyhedra import (
    Polyhedron,
    Vector,
    between,
    build_hull,
    cross,
    dot,
    hull_candidates,
    point_of,
    room_for_hull,
)

# The rows of a table of ridges at which each of their vectors starts.
_START, _ALONG, _LEFT_NORMAL, _RIGHT_NORMAL = range(0, 12, 3)


class _HullPoints(NamedTuple):
    """What `hull_candidates` returns, and each region's pixel sizes."""

    candidates: Array
    starts: Array
    sizes: Array


class _Ridges(NamedTuple):
    """The edges at which a hull bends."""

    vectors: Array
    """(12, E), so that loops over the edges vectorise."""
    is_candidate: Array
    """(E,) scratch."""


def measure_solid_hulls(extents: Array, offsets: Array, sizes: Array, feret: bool) -> Array:
    """Return (3, regions) results. Each region has its extents and its row of pixel sizes."""
    results = np.zeros((3, len(offsets) - 1))
    candidates, starts = hull_candidates(extents, offsets)
    hull = room_for_hull(int(np.diff(starts).max(initial=0)))
    most_edges = len(hull.rim) // 2
    ridges = _Ridges(np.empty((_RIGHT_NORMAL + 3, most_edges)), np.empty(most_edges, np.bool_))
    _measure_hulls(_HullPoints(candidates, starts, sizes), feret, hull, ridges, results)
    return results


@kernel
def _measure_hulls(
    regions: _HullPoints, feret: bool, hull: Polyhedron, ridges: _Ridges, results: Array
) -> None:
    """Fill in each region's volume, as a sum of tetrahedra, and with ``feret`` its diameters."""
    candidates, starts, sizes = regions
    for region in range(len(starts) - 1):
        n_points, n_faces = build_hull(candidates[starts[region] : starts[region + 1]], hull)
        spacing, six_volumes = sizes[region], 0.0
        for face in range(n_faces):
            six_volumes += hull.planes[3, face]
        results[HULL_AREA, region] = six_volumes / 6 * (spacing[0] * spacing[1] * spacing[2])
        if feret:
            results[FERET_MAX, region] = diameter(hull.points[:n_points], spacing)
            # The closest parallel planes lie on a face and a point, or on two edges.
            results[FERET_MIN, region] = min(
                _least_height(hull, n_points, n_faces, spacing),
                _least_gap(ridges, _list_ridges(hull, n_points, n_faces, ridges), spacing),
            )


@inline
def _least_height(hull: Polyhedron, n_points: int, n_faces: int, spacing: Array) -> float:
    """Return the least distance from a face to the point that is farthest from it."""
    depths = hull.heights[:n_faces]
    depths[:] = 0
    for point in range(n_points):
        place = point_of(hull, point)
        for face in range(n_faces):
            depth = hull.planes[3, face] - dot(_vector(hull.planes, 0, face), place)
            depths[face] = max(depths[face], depth)
    least = math.inf
    for face in range(n_faces):
        least = min(least, depths[face] / _normal_length(_vector(hull.planes, 0, face), spacing))
    return least


@inline
def _list_ridges(hull: Polyhedron, n_points: int, n_faces: int, ridges: _Ridges) -> int:
    """Pair up the sides of the faces, through a linked list of the sides that end at each point."""
    latest, sides, count = hull.marks[:n_points], hull.rim, 0
    latest[:] = -1
    for side in range(3 * n_faces):
        face = side // 3
        start, end = hull.faces[face, side % 3 - 1], hull.faces[face, side % 3]
        sides[side, 0], sides[side, 1], latest[end] = start, latest[end], side
        twin = latest[start]
        while twin >= 0 and sides[twin, 0] != end:
            twin = sides[twin, 1]
        if twin < 0:
            continue
        left, right = _vector(hull.planes, 0, face), _vector(hull.planes, 0, twin // 3)
        for i, vector in enumerate((point_of(hull, start), between(hull, start, end), left, right)):
            for axis in range(3):
                ridges.vectors[3 * i + axis, count] = vector[axis]
        bend = cross(left, right)
        count += dot(bend, bend) > 0
    return count


@inline
def _least_gap(ridges: _Ridges, count: int, spacing: Array) -> float:
    """Return the least gap between parallel planes that each touch the hull along one ridge."""
    vectors, least = ridges.vectors, math.inf
    for first in range(count):
        along = _vector(vectors, _ALONG, first)
        left, right = _vector(vectors, _LEFT_NORMAL, first), _vector(vectors, _RIGHT_NORMAL, first)
        for second in range(first):
            # Minkowski's test: the arcs of the one's normals and the other's reversed ones cross.
            other = _vector(vectors, _ALONG, second)
            own_left, own_right = dot(left, other), dot(right, other)
            far_left = dot(_vector(vectors, _LEFT_NORMAL, second), along)
            far_right = dot(_vector(vectors, _RIGHT_NORMAL, second), along)
            ridges.is_candidate[second] = (
                (own_left * own_right < 0) & (far_left * far_right < 0) & (own_left * far_left > 0)
            )
        for second in range(first):
            if ridges.is_candidate[second]:
                normal = cross(along, _vector(vectors, _ALONG, second))
                near, far = _vector(vectors, _START, first), _vector(vectors, _START, second)
                gap = abs(dot(normal, near) - dot(normal, far))
                least = min(least, gap / _normal_length(normal, spacing))
    return least


@inline
def _vector(table: Array, row: int, column: int) -> Vector:
    at = np.uintp(column)
    return table[row, at], table[row + 1, at], table[row + 2, at]


@inline
def _normal_length(normal: Vector, spacing: Array) -> float:
    """Return the length that a normal has once the axes are stretched to their spacing."""
    stretched = normal[0] / spacing[0], normal[1] / spacing[1], normal[2] / spacing[2]
    return math.sqrt(dot(stretched, stretched))
