"""Convex hulls of regions' pixel corners in 2-D, with their areas and Feret diameters."""

import math

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.hull import extend_chain
from regionkit._core.jit import inline, kernel

# The columns of a table of extents. STOP is one past the last pixel.
REGION, Z, Y, START, STOP = range(5)
# The rows of a table of results.
HULL_AREA, FERET_MIN, FERET_MAX = range(3)


def measure_planar_hulls(extents: Array, offsets: Array, sizes: Array, feret: bool) -> Array:
    """Return (3, regions) results. Each region has its extents and its row of pixel sizes."""
    results = np.zeros((3, len(offsets) - 1))
    hull = np.empty((hull_capacity(int(np.diff(offsets).max(initial=0))), 2))
    _measure_hulls(extents, offsets, sizes, feret, hull, results)
    return results


def hull_capacity(n_extents: int) -> int:
    """Return how many points ``planar_hull`` needs room for."""
    return 2 * n_extents + 4


@inline
def planar_hull(extents: Array, hull: Array) -> int:
    """Write (y, x) of the hull of one slice's extents, anticlockwise on screen. Return how many.

    This is Andrew's monotone chain: down the left side, then up the right.
    """
    count = floor = 0
    for i in range(4 * len(extents)):
        going_up = i >= 2 * len(extents)
        corner = 4 * len(extents) - 1 - i if going_up else i
        extent = extents[np.uintp(corner >> 1)]
        y, x = float(extent[Y] + (corner & 1)), float(extent[STOP if going_up else START])
        if i == 2 * len(extents):
            floor = count
        count = extend_chain(hull, floor, count, y, x)
    return count


@inline
def diameter(points: Array, spacing: Array) -> float:
    """Return the greatest distance between any two points."""
    greatest = 0.0
    for i in range(len(points)):
        for j in range(i):
            squared = 0.0
            for axis in range(len(spacing)):
                squared += ((points[i, axis] - points[j, axis]) * spacing[axis]) ** 2
            greatest = max(greatest, squared)
    return math.sqrt(greatest)


@kernel
def _measure_hulls(
    extents: Array, offsets: Array, sizes: Array, feret: bool, room: Array, results: Array
) -> None:
    """Fill in each region's area by the shoelace formula, and with ``feret`` its diameters."""
    for region in range(len(offsets) - 1):
        hull = room[: planar_hull(extents[offsets[region] : offsets[region + 1]], room)]
        spacing, twice_area = sizes[region], 0.0
        for i in range(2, len(hull)):
            twice_area += _cross(hull[0], hull[i - 1], hull[i])
        results[HULL_AREA, region] = twice_area / 2 * (spacing[0] * spacing[1])
        if feret:
            results[FERET_MIN, region] = _width(hull, spacing)
            results[FERET_MAX, region] = diameter(hull, spacing)


@inline
def _width(hull: Array, spacing: Array) -> float:
    """Return the least distance between two parallel lines that hold a hull. One lies on a side."""
    least = math.inf
    for i in range(len(hull)):
        start, end, height = hull[i - 1], hull[i], 0.0
        for j in range(len(hull)):
            height = max(height, _cross(start, end, hull[j]))
        side = ((end[0] - start[0]) * spacing[0]) ** 2 + ((end[1] - start[1]) * spacing[1]) ** 2
        least = min(least, height * height / side)
    return math.sqrt(least) * float(spacing[0] * spacing[1])


@inline
def _cross(origin: Array, first: Array, second: Array) -> float:
    dy, dx = first[0] - origin[0], first[1] - origin[1]
    return float(dy * (second[1] - origin[1]) - dx * (second[0] - origin[0]))
