"""Build the convex hull of a region's voxel corners.

This is the incremental algorithm: each point removes the faces that it sees, and is joined to their
rim. Corners are whole numbers, so every test of which side a point lies on is exact. Qhull took 15
times as long on nuclei and supervoxels, which would slow `measure` of a volume severalfold.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit.regions.measure.planar_hulls import Z, hull_capacity, planar_hull

Vector: TypeAlias = tuple[float, float, float]

# A prime above any number of points. Striding by it scatters them, so that few faces are wasted.
_STRIDE = 2_654_435_761
_CORNERS_PER_EXTENT = 8  # a row of voxels is a box


class Polyhedron(NamedTuple):
    """A hull of triangles, in arrays with room to spare."""

    points: Array
    """(N, 3): z, y and x."""
    faces: Array
    """(F, 3) indices of each triangle's points, anticlockwise from outside."""
    planes: Array
    """(4, F): each face's outward normal, and that normal's product with its points."""
    heights: Array
    """(F,) scratch."""
    rim: Array
    """(3 F, 2) scratch: edges."""
    marks: Array
    """(N,) scratch."""


def hull_candidates(extents: Array, offsets: Array) -> tuple[Array, Array]:
    """List the points that can lie on each region's hull, and where each region's points start.

    They are the 2-D hull of each slice, at its floor and at its ceiling.
    """
    outline = np.empty((hull_capacity(int(np.diff(offsets).max(initial=0))), 2))
    candidates = np.empty((_CORNERS_PER_EXTENT * (offsets[-1] - offsets[0]), 3), np.int32)
    starts = np.zeros(len(offsets), np.int64)
    _list_candidates(extents, offsets, outline, candidates, starts)
    return candidates, starts


def room_for_hull(n_points: int) -> Polyhedron:
    """Return room for the hull of so many points."""
    most_faces = 2 * n_points
    return Polyhedron(
        points=np.empty((n_points, 3)),
        faces=np.empty((most_faces, 3), np.int32),
        planes=np.empty((4, most_faces)),
        heights=np.empty(most_faces),
        rim=np.empty((3 * most_faces, 2), np.int32),
        marks=np.empty(n_points, np.int32),
    )


@inline
def build_hull(candidates: Array, hull: Polyhedron) -> tuple[int, int]:
    """Build one region's hull around its first point. Return its numbers of points and faces."""
    for point in range(len(candidates)):
        for axis in range(3):
            hull.points[point, axis] = candidates[point, axis] - candidates[0, axis]
    n_faces = _add_points(hull, len(candidates))
    return _drop_inner_points(hull, len(candidates), n_faces), n_faces


@inline
def point_of(hull: Polyhedron, point: int) -> Vector:
    row = hull.points[np.uintp(point)]
    return row[0], row[1], row[2]


@inline
def between(hull: Polyhedron, start: int, end: int) -> Vector:
    (z, y, x), (far_z, far_y, far_x) = point_of(hull, start), point_of(hull, end)
    return far_z - z, far_y - y, far_x - x


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def _list_candidates(
    extents: Array, offsets: Array, outline: Array, candidates: Array, starts: Array
) -> None:
    """Fill in what `hull_candidates` returns. ``outline`` is room for one slice's hull."""
    count = 0
    for region in range(len(offsets) - 1):
        start, end = offsets[region], offsets[region + 1]
        for stop in range(start + 1, end + 1):
            z = extents[start, Z]
            if stop < end and extents[stop, Z] == z:
                continue
            for i in range(2 * planar_hull(extents[start:stop], outline)):
                point = candidates[count]
                point[0], point[1], point[2] = z + (i & 1), outline[i >> 1, 0], outline[i >> 1, 1]
                count += 1
            start = stop
        starts[region + 1] = count


@inline
def _add_points(hull: Polyhedron, n_points: int) -> int:
    """Build the hull by adding one point at a time, and return its number of faces."""
    for face, (first, second, third) in enumerate(((0, 4, 2), (0, 2, 1), (2, 4, 1), (4, 0, 1))):
        _set_face(hull, face, first, second, third)  # three floor corners, and one above them
    n_faces = 4
    for turn in range(n_points):
        point = turn * _STRIDE % n_points
        n_faces, n_edges = _remove_faces_in_sight(hull, n_faces, point)
        for edge in range(n_edges):
            start, end, is_shared = hull.rim[edge, 0], hull.rim[edge, 1], False
            for other in range(n_edges):
                is_shared |= (hull.rim[other, 0] == end) & (hull.rim[other, 1] == start)
            if not is_shared:
                _set_face(hull, n_faces, int(start), int(end), point)
                n_faces += 1
    return n_faces


@inline
def _remove_faces_in_sight(hull: Polyhedron, n_faces: int, point: int) -> tuple[int, int]:
    """Move the edges of the faces that a point is above to the rim. Count the faces and those."""
    (z, y, x), planes, heights = point_of(hull, point), hull.planes, hull.heights
    along_z, along_y, along_x, levels = planes[0], planes[1], planes[2], planes[3]
    in_sight = 0
    for face in range(n_faces):
        heights[face] = along_z[face] * z + along_y[face] * y + along_x[face] * x - levels[face]
        in_sight += heights[face] > 0
    face = n_faces
    for removed in range(in_sight):
        face -= 1
        while heights[np.uintp(face)] <= 0:
            face -= 1
        n_faces -= 1
        corners = hull.faces[face]
        for i in range(3):
            hull.rim[3 * removed + i, 0], hull.rim[3 * removed + i, 1] = corners[i - 1], corners[i]
        for i in range(3):
            corners[i] = hull.faces[n_faces, i]
        for i in range(4):
            planes[i, face] = planes[i, n_faces]
    return n_faces, 3 * in_sight


@inline
def _set_face(hull: Polyhedron, face: int, first: int, second: int, third: int) -> None:
    hull.faces[face, 0], hull.faces[face, 1], hull.faces[face, 2] = first, second, third
    normal = cross(between(hull, first, second), between(hull, first, third))
    hull.planes[0, face], hull.planes[1, face], hull.planes[2, face] = normal
    hull.planes[3, face] = dot(normal, point_of(hull, first))


@inline
def _drop_inner_points(hull: Polyhedron, n_points: int, n_faces: int) -> int:
    """Keep only the points that faces use, and return how many they are."""
    hull.marks[:n_points] = 0
    for point in hull.faces[:n_faces].flat:
        hull.marks[point] = 1
    count = 0
    for point in range(n_points):
        hull.points[count, 0], hull.points[count, 1], hull.points[count, 2] = point_of(hull, point)
        hull.marks[point], count = count, count + hull.marks[point]
    for face in range(n_faces):
        for i in range(3):
            hull.faces[face, i] = hull.marks[hull.faces[face, i]]
    return count
