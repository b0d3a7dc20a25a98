"""Polygons in longitude and latitude, as RFC 7946 wants them."""

import dataclasses
import math

import numpy as np
import shapely
import shapely.affinity
from rasterio import warp

from regionkit._core.arrays import Array, Points
from regionkit.image.georeference import Transform
from regionkit.regions.polygons.result import Polygons

_WGS84 = "EPSG:4326"
_DECIMALS = 9  # a tenth of a millimetre
_LONGEST_EDGE = 16  # pixels; a longer straight edge could bend visibly on the globe
_WIDEST_EDGE = 0.5  # degrees of longitude, which near a pole is far less than that


def to_wgs84(polygons: Polygons, transform: Transform, crs: str) -> Array:
    """Return one valid geometry a region, by the right-hand rule and cut at the antimeridian."""
    is_projected = crs != _WGS84
    placed = dataclasses.replace(polygons, transform=transform)
    placed = _follow_projection(placed, crs) if is_projected else placed.on_map()
    shapes = dataclasses.replace(placed, points=placed.points.round(_DECIMALS)).to_shapely()

    west, _, east, _ = shapely.bounds(shapes).T
    wraps = (west < -180) | (east > 180) | (is_projected & (east - west > 180))
    shapes[wraps] = [_cut(shape, unwrap=is_projected) for shape in shapes[wraps]]
    bent = ~shapely.is_valid(shapes)  # edges that nearly touched on the map may cross on the globe
    shapes[bent] = shapely.make_valid(shapes[bent], method="structure", keep_collapsed=False)
    return shapely.orient_polygons(shapes)


def corners_to_wgs84(shapes: Array, crs: str) -> Array:
    """Move the corners of an input's own geometries, and add none but at the antimeridian."""
    if crs != _WGS84:
        shapes = shapely.transform(shapes, lambda points: _project(points, crs).round(_DECIMALS))
        west, _, east, _ = shapely.bounds(shapes).T
        wraps = (east - west > 180) & (shapely.get_dimensions(shapes) == 2)
        shapes[wraps] = [_cut(shape, unwrap=True) for shape in shapes[wraps]]
    return shapely.orient_polygons(shapes)


def _follow_projection(polygons: Polygons, crs: str) -> Polygons:
    """Project polygons, with vertices added where a straight edge becomes a curve."""
    lengths = np.hypot(*_steps(polygons.points).T)
    on_map = _split_edges(polygons, lengths / min(_LONGEST_EDGE, max(polygons.shape) / 8)).on_map()
    points = _project(on_map.points, crs)
    degrees = np.abs((_steps(points[:, 0]) + 180) % 360 - 180)
    finer = _split_edges(on_map, degrees / _WIDEST_EDGE)
    if len(finer.points) > len(points):
        points = _project(finer.points, crs)
    return dataclasses.replace(finer, points=points)


def _steps(values: Array) -> Array:
    steps: Array = np.roll(values, -1, axis=0) - values
    return steps


def _project(points: Points, crs: str) -> Points:
    advice = "write .gpkg, which keeps the image's own coordinates"
    try:
        projected = np.column_stack(warp.transform(crs, _WGS84, points[:, 0], points[:, 1]))
    except (ValueError, MemoryError):
        raise
    except Exception as error:  # rasterio gives GDAL's errors no public base class
        raise ValueError(f"GeoJSON needs longitude and latitude ({error}); {advice}") from error
    if not np.isfinite(projected).all():
        raise ValueError(f"part of the image lies off the Earth, where GeoJSON ends; {advice}")
    return projected


def _split_edges(polygons: Polygons, n_parts: Array) -> Polygons:
    """Split the edge after each point evenly, at points that are the same from either direction."""
    starts, ends = polygons.points, np.roll(polygons.points, -1, axis=0)
    parts = np.ceil(n_parts).astype(np.int64).clip(1)
    parts[polygons.ring_offsets[1:] - 1] = 1
    firsts = np.r_[0, np.cumsum(parts)]
    edge = np.repeat(np.arange(len(parts)), parts)
    done, whole = (np.arange(len(edge)) - firsts[edge])[:, None], parts[edge, None]
    return dataclasses.replace(
        polygons,
        points=starts[edge] * ((whole - done) / whole) + ends[edge] * (done / whole),
        junctions=polygons.junctions[edge] & (done[:, 0] == 0),
        ring_offsets=firsts[polygons.ring_offsets],
    )


def _cut(shape: shapely.Geometry, *, unwrap: bool) -> shapely.Geometry:
    pieces = []
    for polygon in shapely.get_parts(shape):
        outside, *holes = (_ring_area(ring, unwrap) for ring in shapely.get_rings(polygon))
        pieces.append(shapely.difference(outside, shapely.union_all(holes)) if holes else outside)
    return shapely.union_all(pieces)


def _ring_area(ring: shapely.LinearRing, unwrap: bool) -> shapely.Geometry:
    """Return what a ring encloses, with every part moved to between −180° and 180°."""
    points = shapely.get_coordinates(ring)
    if unwrap:
        points[:, 0] = np.unwrap(points[:, 0], period=360)
    if abs(points[-1, 0] - points[0, 0]) > 180:  # the ring goes round a pole
        pole = math.copysign(90, points[:, 1].mean())
        points = np.r_[points, [(points[-1, 0], pole), (points[0, 0], pole)]]
    area = shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False)
    first, last = (
        math.floor((end + 180) / 360) for end in (points[:, 0].min(), points[:, 0].max())
    )
    parts = []
    for turn in range(first, last + 1):
        moved = shapely.affinity.translate(area, -360 * turn)
        inside = shapely.intersection(moved, shapely.box(-180, -90, 180, 90))
        parts += [part for part in shapely.get_parts(inside) if part.area > 0]
    # Snapping joins the two ends of a polar cap, which rounding may have parted.
    return shapely.union_all(parts, grid_size=10.0**-_DECIMALS)
