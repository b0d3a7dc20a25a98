"""The pixels that polygons, lines and points cover."""

from collections.abc import Callable

import numpy as np
import shapely
from shapely import GeometryType

from regionkit._core.arrays import Array, Points
from regionkit._core.threads import parallel_map, spans
from regionkit.regions.footprints.result import Footprints

_PARTS_A_TASK = 4096  # whose crossings fit in the cache, and whose sort keys fit in 64 bits


def scan(geometries: Array, shape: tuple[int, ...]) -> Footprints:
    """Find the pixels of Shapely geometries, which are in pixel coordinates and may be None.

    A polygon covers the pixels whose centres it holds, or else the one pixel under it. A line
    covers those that it passes through, and a point its own.

    Examples
    --------
    >>> shapes = np.array([shapely.box(0, 0, 3, 2), shapely.Point(1.2, 0.7)])
    >>> scan(shapes, (2, 4)).paint(np.array([1, 2])).tolist()
    [[1, 2, 1, 0], [1, 1, 1, 0]]
    """
    parts, owners = _single_parts(geometries)
    is_area = shapely.get_type_id(parts) == GeometryType.POLYGON
    areas = _runs_of(_polygon_runs, parts[is_area], owners[is_area], shape)
    n_centres = np.bincount(areas[0], areas[3] - areas[2], len(geometries))
    small = np.flatnonzero(is_area & (n_centres[owners] == 0))
    small = small[np.argsort(-shapely.area(parts[small]), kind="stable")]
    small = small[np.unique(owners[small], return_index=True)[1]]  # each one's largest part
    tiny = _runs_of(_line_runs, shapely.point_on_surface(parts[small]), owners[small], shape)
    lines = _runs_of(_line_runs, parts[~is_area], owners[~is_area], shape)
    runs = areas
    if tiny.size or lines.size:
        runs = np.concatenate([areas, tiny, lines], axis=1)
        runs = runs[:, np.argsort(runs[0], kind="stable")]
    offsets = np.searchsorted(runs[0], np.arange(len(geometries) + 1))
    order = _largest_first(geometries, n_centres)
    rows, starts, stops = np.ascontiguousarray(runs[1:])
    return Footprints(shape, offsets, rows, starts, stops, order, tiny.shape[1])


def _largest_first(geometries: Array, n_centres: Array) -> Array:
    """Sort by area, and then by length."""
    lengths, areas = np.nan_to_num([shapely.length(geometries), shapely.area(geometries)])
    # The loops of a ring that crosses itself cancel, so its area falls short of its pixels.
    is_crossed = n_centres > areas + lengths + 1
    return np.lexsort([-lengths, -np.where(is_crossed, n_centres, areas)])


def _single_parts(geometries: Array) -> tuple[Array, Array]:
    """Return all polygons, lines and points, each with the position of its geometry."""
    owners = np.flatnonzero(~shapely.is_missing(geometries))
    parts = geometries[owners]
    while (is_multi := shapely.get_type_id(parts) >= GeometryType.MULTIPOINT).any():
        inner, of = shapely.get_parts(parts[is_multi], return_index=True)
        parts = np.concatenate([parts[~is_multi], inner])
        owners = np.concatenate([owners[~is_multi], owners[is_multi][of]])
    order = np.argsort(owners, kind="stable")
    order = order[~shapely.is_empty(parts[order])]
    return parts[order], owners[order]


def _runs_of(
    find: Callable[[Array, tuple[int, ...]], Array],
    parts: Array,
    owners: Array,
    shape: tuple[int, ...],
) -> Array:
    """Return four rows: each run's owner, row, first column and the column after its last."""

    def find_some(span: slice) -> Array:
        runs = find(parts[span], shape)
        runs[0] = owners[span][runs[0]]
        return runs.compress(runs[2] < runs[3], axis=1)

    return np.concatenate(
        parallel_map(find_some, spans(len(parts), span_size=_PARTS_A_TASK)), axis=1
    )


def _polygon_runs(polygons: Array, shape: tuple[int, ...]) -> Array:
    """Pair the places where edges cross the middle of each row, by the even-odd rule.

    A centre right on an edge goes to the polygon on its left or below it, and so never to two.
    """
    height, width = shape
    if shapely.get_num_interior_rings(polygons).any():
        rings, polygon_of = shapely.get_rings(polygons, return_index=True)
    else:
        rings, polygon_of = polygons, np.arange(len(polygons))
    points, ring_of = shapely.get_coordinates(rings, return_index=True)
    firsts = np.flatnonzero(ring_of[1:] == ring_of[:-1])
    x0, y0, x1, y1 = _downwards(points[firsts], points[firsts + 1])
    edge, row = _each_row(np.ceil(y0 - 0.5), np.ceil(y1 - 0.5), height)
    x = x0[edge] + (row + 0.5 - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    column = np.floor(x + 0.5).clip(0, width).astype(np.int64)
    keys = (polygon_of[ring_of[firsts]][edge] * height + row) * (width + 1) + column
    keys.sort()
    line, start = np.divmod(keys[::2], width + 1)
    return np.array([*np.divmod(line, height), start, start + keys[1::2] - keys[::2]])


def _line_runs(lines: Array, shape: tuple[int, ...]) -> Array:
    """Cut each segment at the sides of the rows. A point is a segment of no length."""
    height, width = shape
    points, line_of = shapely.get_coordinates(lines, return_index=True)
    has_next = np.append(line_of[1:] == line_of[:-1], False)[: len(points)]
    moves = has_next & (points != np.roll(points, -1, axis=0)).any(axis=1)
    is_point = np.bincount(line_of, moves, len(lines)) == 0
    firsts = np.flatnonzero(moves | is_point[line_of])
    x0, y0, x1, y1 = _downwards(points[firsts], points[firsts + moves[firsts]])
    edge, row = _each_row(np.floor(y0), np.maximum(np.ceil(y1), np.floor(y0) + 1), height)
    x0, y0, x1, y1 = x0[edge], y0[edge], x1[edge], y1[edge]
    slope = (x1 - x0) / np.where(y1 > y0, y1 - y0, 1)
    enters = x0 + slope * (row - y0).clip(0)
    leaves = np.where(y1 > row + 1, x0 + slope * (row + 1 - y0), x1)
    start = np.floor(np.minimum(enters, leaves))
    stop = np.maximum(np.ceil(np.maximum(enters, leaves)), start + 1)
    columns = np.clip([start, stop], 0, width).astype(np.int64)
    return np.array([line_of[firsts][edge], row, *columns])


def _downwards(starts: Points, ends: Points) -> tuple[Array, Array, Array, Array]:
    """Return x and y of the edges' upper and lower ends, so that neighbours round them alike."""
    rises = starts[:, 1] > ends[:, 1]
    return (
        np.where(rises, ends[:, 0], starts[:, 0]),
        np.minimum(starts[:, 1], ends[:, 1]),
        np.where(rises, starts[:, 0], ends[:, 0]),
        np.maximum(starts[:, 1], ends[:, 1]),
    )


def _each_row(tops: Array, bottoms: Array, height: int) -> tuple[Array, Array]:
    """Return an edge and a row for each row of the image that each edge spans."""
    tops, bottoms = np.clip([tops, bottoms], 0, height).astype(np.int64)
    counts = bottoms - tops
    edge = np.repeat(np.arange(len(counts)), counts)
    return edge, np.arange(len(edge)) + (bottoms - np.cumsum(counts))[edge]
