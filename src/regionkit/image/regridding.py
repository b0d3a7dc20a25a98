"""Move an image onto another grid on the map, where each pixel takes the value under its centre."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from regionkit._core.arrays import Array
from regionkit.image.crs import gdal_crs, map_unit
from regionkit.image.georeference import Transform, as_matrix, window_transform
from regionkit.image.image import Image

_LARGEST_SHIFT = 1e-3  # pixels; grids that differ by less are one, written with other rounding
_ANY_PLANE = 'LOCAL_CS["unnamed"]'
_MARGIN = 2  # pixels, for the curve of an outline between the points at which it is projected


class MapGrid(NamedTuple):
    """The rows and columns of an image, and where they lie."""

    shape: tuple[int, ...]
    transform: Transform
    crs: str | None

    @staticmethod
    def of(image: Image) -> "MapGrid | None":
        return MapGrid(image.plane_shape, image.transform, image.crs) if image.transform else None

    def window(self, rows: range, columns: range) -> "MapGrid":
        transform = window_transform(self.transform, rows, columns)
        return MapGrid((len(rows), len(columns)), transform, self.crs)

    def matches(self, other: "MapGrid") -> bool:
        """Tell whether the two have the same pixels."""
        return self.shape == other.shape and self.pixels_from(other) <= _LARGEST_SHIFT

    def pixels_from(self, other: "MapGrid") -> float:
        """Return how far a pixel can lie from the other grid's of the same row and column."""
        if (matrix := self.matrix_to(other)) is None:
            return np.inf
        return float(np.abs(matrix @ self._corners - self._corners).max())

    def matrix_to(self, other: "MapGrid") -> Array | None:
        """Return the matrix from (x, y, 1) to the other grid's, unless that takes a projection.

        A grid with no reference system or a local one, as of a world file, is taken to share it.
        """
        if self.crs and other.crs and self.crs != other.crs and _moves(self, other.crs):
            return None
        return np.linalg.solve(as_matrix(other.transform), as_matrix(self.transform))

    def under(self, other: "MapGrid") -> tuple[range, range]:
        """Return rows and columns, perhaps none, that hold all that lies under another grid."""
        if (matrix := other.matrix_to(self)) is not None:
            corners, margin = matrix @ other._corners, 0
        else:
            corners, margin = self._projected_corners(other), _MARGIN
        (height, width), (x, y) = self.shape, corners[:2]
        wraps = any(_span(x + turn, width, margin) for turn in (self.turn, -self.turn) if turn)
        return _span(y, height, margin), range(width) if wraps else _span(x, width, margin)

    @property
    def turn(self) -> float:
        """The columns in 360° of longitude, or 0 if columns are no meridians."""
        a, b, _, d, _, _ = self.transform
        return 360 / abs(a) if map_unit(self.crs).globe_radius and b == d == 0 else 0.0

    @property
    def pixel_area(self) -> float:
        return abs(float(np.linalg.det(as_matrix(self.transform))))

    @property
    def _corners(self) -> Array:
        height, width = self.shape
        return np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])

    def _projected_corners(self, other: "MapGrid") -> Array:
        """Return the corners, in our pixels, of the box round a grid in another system."""
        import rasterio
        from rasterio import warp

        assert self.crs
        assert other.crs
        x, y, _ = as_matrix(other.transform) @ other._corners
        with rasterio.Env():
            systems = gdal_crs(other.crs), gdal_crs(self.crs)
            bounds = warp.transform_bounds(*systems, x.min(), y.min(), x.max(), y.max())
        west, south, east, north = bounds
        own_x = (as_matrix(self.transform) @ self._corners)[0]
        may_wrap = gdal_crs(self.crs).is_geographic and (west > east or np.abs(own_x).max() > 180)
        if may_wrap or not np.isfinite(bounds).all():
            return self._corners
        box = [[west, east, west, east], [south, south, north, north], [1, 1, 1, 1]]
        return np.linalg.solve(as_matrix(self.transform), box)


Resample: TypeAlias = Callable[[Array, MapGrid, MapGrid], Array]


def resample(values: Array, source: MapGrid, target: MapGrid) -> Array:
    """Return an array whose last two axes lie on one grid as it is on another, with 0 outside."""
    matrix = target.matrix_to(source)
    if matrix is None or np.abs(matrix[[0, 1], [1, 0]] * target.shape).max() > _LARGEST_SHIFT:
        return _warp(values, source, target)
    for axis, (step, start) in ((-2, matrix[1, 1:]), (-1, matrix[0, ::2])):
        # A centre right on a side belongs to the later pixel, whatever the rounding.
        places = start + step * (np.arange(target.shape[axis]) + 0.5) + 1e-6
        if axis == -1 and source.turn:  # longitudes run from −180° or from 0°
            places = np.where(
                (places < 0) | (places >= source.shape[1]), places % source.turn, places
            )
        at = np.floor(places).astype(np.intp)
        is_outside = (at < 0) | (at >= source.shape[axis])
        values = values.take(at, axis, mode="clip")
        np.moveaxis(values, axis, 0)[is_outside] = 0
    return values


def regrid(image: Image, target: MapGrid, resample: Resample = resample) -> Image:
    """Return a georeferenced image on another grid. Pixels that it does not reach are missing."""
    source = MapGrid.of(image)
    assert source
    if source.matches(target):
        return image
    rows, columns = source.under(target)
    if not rows or not columns:
        raise ValueError(
            f"{image.name or 'it'} lies elsewhere on the map, and covers no pixel of the image"
        )
    image, source = image.crop(rows, columns), source.window(rows, columns)

    def move(array: Array) -> Array:
        if array.ndim == len(image.axes.removesuffix("C")):
            return resample(array, source, target)
        return np.stack([move(array[..., band]) for band in range(array.shape[-1])], axis=-1)

    if image.stored_mask is None and not _covers(source, target):
        image = dataclasses.replace(image, stored_mask=np.ones_like(image.bands[..., 0], np.bool_))
    crs = target.crs or source.crs
    return image.map_arrays(move, transform=target.transform, crs=crs, spacing=None, unit=None)


@functools.lru_cache(maxsize=64)
def _moves(grid: MapGrid, crs: str) -> bool:
    """Tell whether a grid has other coordinates in another system, heights aside."""
    import rasterio
    from rasterio import warp

    systems = gdal_crs(str(grid.crs)), gdal_crs(crs)
    if systems[0] == systems[1] or not all(it.is_geographic or it.is_projected for it in systems):
        return False
    height, width = grid.shape
    pixels = np.array([[0.5, 0.25], [0.5, 0.25], [1, 1]]) * [[width], [height], [1]]
    with rasterio.Env(), contextlib.suppress(Exception):  # a point off the Earth has moved
        x, y = warp.transform(*systems, *(as_matrix(grid.transform) @ pixels)[:2])
        back = np.linalg.solve(as_matrix(grid.transform), [x, y, [1, 1]])
        return not np.abs(back - pixels).max() <= _LARGEST_SHIFT
    return True


def _covers(source: MapGrid, target: MapGrid) -> bool:
    if (matrix := target.matrix_to(source)) is None:
        return False
    corners = (matrix @ target._corners)[1::-1].T
    return bool(((corners >= -_LARGEST_SHIFT) & (corners - _LARGEST_SHIFT <= source.shape)).all())


def _warp(values: Array, source: MapGrid, target: MapGrid) -> Array:
    """Let GDAL move the pixels' numbers, so that values of any type stay exact."""
    import rasterio
    from rasterio import warp

    numbers = np.arange(1, np.prod(source.shape) + 1, dtype=np.uint32).reshape(source.shape)
    found = np.zeros(target.shape, np.uint32)
    is_affine = target.matrix_to(source) is not None
    systems = [_ANY_PLANE] * 2 if is_affine else [str(source.crs), str(target.crs)]
    with rasterio.Env():
        warp.reproject(
            numbers,
            found,
            src_transform=rasterio.Affine(*source.transform),
            src_crs=gdal_crs(systems[0]),
            dst_transform=rasterio.Affine(*target.transform),
            dst_crs=gdal_crs(systems[1]),
            dst_nodata=0,
        )
    moved = values.reshape(*values.shape[:-2], -1).take(found - 1, -1, mode="clip")
    moved[..., found == 0] = 0
    return moved


def _span(places: Array, length: int, margin: int) -> range:
    start = np.floor(places.min() + _LARGEST_SHIFT) - margin
    stop = np.ceil(places.max() - _LARGEST_SHIFT) + margin
    return range(int(np.clip(start, 0, length)), int(np.clip(stop, 0, length)))
