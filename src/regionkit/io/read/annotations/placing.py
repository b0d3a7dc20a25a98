"""From a file's coordinates to those of an image's pixels."""

import functools
import math

import numpy as np
import shapely

from regionkit._core.arrays import Array, Points
from regionkit.image.crs import gdal_crs
from regionkit.image.georeference import Transform, as_matrix
from regionkit.image.regridding import MapGrid
from regionkit.io.read.annotations.features import Features

WGS84 = "EPSG:4326"

# A projection serves part of the globe, so a wider feature is cut to the image's surroundings.
_WIDEST_DEGREES = 20
_DEGREES_A_SEGMENT = 0.1


class OutsideError(ValueError):
    """No feature lies on the image."""


def system_of(features: Features, grid: MapGrid | None) -> str | None:
    """Return the features' reference system, and refuse them if they cannot be placed."""
    name, crs = features.name, features.crs
    if features.coordinates == "pixels":
        return None
    if grid is None:
        if crs:
            raise ValueError(
                f"{name} lies on a map ({crs[:40]}), but the image has no georeferencing"
            )
        return None
    if crs or not _is_on_earth(grid.crs):
        return crs or grid.crs
    advice = f"assign one, as `ogr2ogr -a_srs {str(grid.crs)[:40]}` does if it is the image's"
    if features.coordinates != "geojson":
        raise ValueError(f"{name} has no coordinate reference system (CRS); {advice}")
    if (np.abs(np.nan_to_num(shapely.bounds(features.geometries))) > [360, 90, 360, 90]).any():
        raise ValueError(
            f"{name} names no coordinate reference system (CRS), and is not in longitude and "
            f"latitude, as GeoJSON then must be; {advice}"
        )
    return WGS84


def in_pixels(features: Features, grid: MapGrid | None) -> Array:
    """Return the geometries in pixel coordinates. Those far from the image may become None."""
    crs, geometries = system_of(features, grid), features.geometries
    if not np.isfinite(shapely.get_coordinates(geometries)).all():
        raise ValueError(f"{features.name} has a coordinate that is not a finite number")
    if grid is None or features.coordinates == "pixels":
        return geometries
    to_pixels = functools.partial(_to_pixels, grid.transform)
    if crs == grid.crs or not (_is_on_earth(crs) and _is_on_earth(grid.crs)):
        placed = shapely.transform(geometries, to_pixels)
    else:
        systems = str(crs), str(grid.crs)
        placed = shapely.transform(
            _near(geometries, systems[0], grid),
            lambda points: to_pixels(project(points, *systems, features.name)),
        )
    return _wrapped(placed, grid) if grid.turn else placed


def window_around(features: Features, grid: MapGrid) -> tuple[range, range]:
    """Return the rows and columns that hold all features, with one more on each side."""
    bounds = shapely.bounds(in_pixels(features, grid))
    size = grid.shape[::-1]
    bounds = bounds[((bounds[:, :2] < size) & (bounds[:, 2:] >= 0)).all(axis=1)]
    if not len(bounds):
        raise outside_error(features, grid)
    left, top = np.floor(bounds[:, :2].min(axis=0) - 1).clip(0).astype(int).tolist()
    right, bottom = np.ceil(bounds[:, 2:].max(axis=0) + 1).clip(0, size).astype(int).tolist()
    return range(top, bottom), range(left, right)


def outside_error(features: Features, grid: MapGrid | None) -> ValueError:
    """Say where the features are, and where the image is."""
    if not shapely.get_num_coordinates(features.geometries).any():
        return ValueError(f"{features.name} holds no polygons, lines or points")
    own = _extent(shapely.total_bounds(features.geometries), system_of(features, grid))
    places = f"it spans {own}"
    if grid and features.coordinates != "pixels":
        places += f", and the image {_extent(_bounds(grid), grid.crs)}"
    else:
        places += " in pixels, from the top left corner"
    return OutsideError(f"every feature of {features.name} lies outside the image: {places}")


def project(points: Points, source: str, target: str, name: str) -> Points:
    """Return points in another reference system."""
    import rasterio
    from rasterio import warp

    failure = f"part of {name} has no place in {target[:40]}; is its CRS really {source[:40]}?"
    try:
        with rasterio.Env():
            moved = warp.transform(gdal_crs(source), gdal_crs(target), *points.T.tolist())
    except MemoryError:
        raise
    except Exception as error:  # rasterio gives GDAL's errors no public base class
        raise ValueError(f"{failure} ({error})") from error
    if not np.isfinite(projected := np.column_stack(moved)).all():
        raise ValueError(failure)
    return projected


def _is_on_earth(crs: str | None) -> bool:
    """A local system, as of a microscope's stage or a building site, has no projection."""
    return bool(crs and (gdal_crs(crs).is_geographic or gdal_crs(crs).is_projected))


def _to_pixels(transform: Transform, points: Points) -> Points:
    a, b, c, d, e, f = transform
    x, y = points[:, 0] - c, points[:, 1] - f
    return np.column_stack([e * x - b * y, a * y - d * x]) / (a * e - b * d)


def _near(geometries: Array, crs: str, grid: MapGrid) -> Array:
    """Leave out what is far from the image, as the image's projection may fail there."""
    import rasterio
    from rasterio import warp

    with rasterio.Env():
        box = warp.transform_bounds(gdal_crs(str(grid.crs)), gdal_crs(crs), *_bounds(grid))
    if not all(map(math.isfinite, box)):
        return geometries
    west, south, east, north = box
    is_geographic = gdal_crs(crs).is_geographic
    east += 360 * (is_geographic and west > east)
    margin = max(east - west, north - south) / 10
    bounds, near = shapely.bounds(geometries), np.full(len(geometries), None, object)
    turns = (-360, 0, 360) if is_geographic else (0,)
    boxes = shapely.box(
        np.add(turns, west - margin), south - margin, np.add(turns, east + margin), north + margin
    )
    for box in shapely.bounds(boxes):
        meets = ((bounds[:, :2] <= box[2:]) & (bounds[:, 2:] >= box[:2])).all(axis=1)
        near[meets] = geometries[meets]
    if is_geographic:
        is_wide = bounds[:, 2] - bounds[:, 0] > _WIDEST_DEGREES
        parts = shapely.intersection(shapely.make_valid(near[is_wide]), shapely.union_all(boxes))
        near[is_wide] = shapely.segmentize(parts, _DEGREES_A_SEGMENT)
    return near


def _wrapped(placed: Array, grid: MapGrid) -> Array:
    """Add a copy a full turn away where that meets the image: longitudes run from −180° or 0°."""
    left, _, right, _ = shapely.bounds(placed).T
    for turn in (-grid.turn, grid.turn):
        meets = (left + turn < grid.shape[1]) & (right + turn > 0)
        copies = shapely.transform(placed[meets], functools.partial(np.add, [turn, 0]))
        stays = (left[meets] < grid.shape[1]) & (right[meets] > 0)
        both = np.asarray(shapely.geometrycollections(np.column_stack([placed[meets], copies])))
        placed[meets] = np.where(stays, both, copies)
    return placed


def _bounds(grid: MapGrid) -> list[float]:
    height, width = grid.shape
    corners = as_matrix(grid.transform)[:2] @ [
        [0, width, 0, width],
        [0, 0, height, height],
        [1] * 4,
    ]
    return [*corners.min(axis=1).tolist(), *corners.max(axis=1).tolist()]


def _extent(bounds: Array | list[float], crs: str | None) -> str:
    west, south, east, north = (f"{it:.7g}" for it in bounds)
    return f"x {west} to {east} and y {south} to {north}" + (f" in {crs[:40]}" if crs else "")
