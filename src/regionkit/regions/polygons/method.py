"""Exact or simplified polygons of a label image."""

import dataclasses

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, Points
from regionkit._core.checks import check_number
from regionkit._core.jit import kernel
from regionkit._core.routing import on_dask
from regionkit._core.threads import parallel_map, spans
from regionkit.image.gate import takes_images
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_any_labels
from regionkit.regions.polygons.corners import (
    JUNCTION,
    BoundaryGraph,
    Corners,
    find_corners,
    link_corners,
)
from regionkit.regions.polygons.result import Polygons, offsets_of
from regionkit.regions.polygons.rings import trace_rings


@takes_images
def polygons(labels: ImageLike, *, tolerance: float = 0) -> Polygons:
    """Trace each region along the sides of its pixels.

    Every geometry is valid, holes included, and neighbours share their vertices. With no tolerance,
    a region's area is its pixel count, and rasterising gives the labels back.

    Parameters
    ----------
    labels : (H, W) array_like of int, or Image
        Region ids; 0 is no region. A georeferenced ``Image`` gives geometries on its map.
    tolerance : float
        How far, in pixels, simplifying may move a boundary. Neighbours still meet without gaps or
        overlaps, and no region, piece or hole vanishes.

    Returns
    -------
    Polygons
        One geometry for each id that has pixels, by ascending id. Pixels that touch only at a
        corner are separate pieces of it.

    Examples
    --------
    >>> traced = polygons([[1, 1, 7], [0, 0, 7]])
    >>> traced.ids.tolist(), [shape.area for shape in traced.to_shapely()]
    ([1, 7], [2.0, 2.0])
    """
    ids = as_any_labels(labels)
    transform = getattr(labels, "transform", None)
    traced = run(ids, check_polygon_options(ids.shape, tolerance), transform)
    return dataclasses.replace(traced, crs=getattr(labels, "crs", None)) if transform else traced


@on_dask("methods.polygons")
def run(labels: Labels, tolerance: float, transform: tuple[float, ...] | None) -> Polygons:
    return assemble_polygons(find_corners(labels), tolerance, labels.shape, transform)


def check_polygon_options(shape: tuple[int, ...], tolerance: float) -> float:
    """Refuse the labels of a volume, and return the checked tolerance."""
    if len(shape) != 2:
        raise ValueError(
            f"labels must be 2-D to have polygons, but are a volume of shape {shape}; pass one "
            "slice, such as labels[0], or use measure() for a table of the volume's regions"
        )
    # No boundary can move further than this, so a larger tolerance gives the same polygons.
    return min(check_number("tolerance", tolerance, least=0), float(sum(shape)))


def assemble_polygons(
    corners: Corners,
    tolerance: float,
    shape: tuple[int, ...],
    transform: tuple[float, ...] | None = None,
) -> Polygons:
    """Build the polygons of the labels above 0, all of whose corners must be among those given."""
    graph = link_corners(corners)
    rings = trace_rings(graph, corners.below)
    if tolerance > 0:
        from regionkit.regions.polygons.coverage import corners_to_keep

        keep = corners_to_keep(graph, rings.traced, tolerance)
        _drop_vertices(keep, rings.vertices, rings.starts, rings.stops)
    ring_offsets = offsets_of(rings.stops - rings.starts + 1)
    points, junctions = np.empty((ring_offsets[-1], 2)), np.empty(ring_offsets[-1], np.bool_)

    def write(span: slice) -> None:
        offsets = ring_offsets[span.start : span.stop + 1]
        _write_rings(graph, rings.vertices, rings.starts[span], offsets, points, junctions)

    parallel_map(write, spans(len(rings.starts), len(points) // max(len(rings.starts), 1)))
    exteriors = np.flatnonzero(rings.is_exterior)
    labels = rings.labels[exteriors]
    first_pieces = np.flatnonzero(np.diff(labels, prepend=0))
    return Polygons(
        ids=labels[first_pieces],
        points=points,
        ring_offsets=ring_offsets,
        polygon_offsets=np.append(exteriors, len(rings.starts)),
        region_offsets=np.append(first_pieces, len(exteriors)),
        junctions=junctions,
        shape=shape,
        transform=transform,
    )


@kernel
def _drop_vertices(keep: Mask, vertices: Array, starts: Array, stops: Array) -> None:
    """Move the vertices to keep to the start of their ring, and shorten ``stops`` to match."""
    for ring in range(len(starts)):
        end = starts[ring]
        for vertex in vertices[starts[ring] : stops[ring]]:
            vertices[np.uintp(end)] = vertex
            end += keep[np.uintp(vertex)]
        stops[ring] = end


@kernel
def _write_rings(
    graph: BoundaryGraph,
    vertices: Array,
    starts: Array,
    offsets: Array,
    points: Points,
    junctions: Mask,
) -> None:
    """Fill in each ring's points, closed by its first, and which of them are junctions."""
    for ring in range(len(starts)):
        source, count = vertices[starts[ring] :], offsets[ring + 1] - offsets[ring] - 1
        for i in range(count + 1):
            vertex, at = np.uintp(source[np.uintp(i * (i < count))]), np.uintp(offsets[ring] + i)
            points[at, 0], points[at, 1] = graph.points[vertex, 0], graph.points[vertex, 1]
            junctions[at] = graph.codes[vertex] >= JUNCTION
