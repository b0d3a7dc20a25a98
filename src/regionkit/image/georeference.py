"""Where pixels lie on the map, and how large they are on the ground."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array
from regionkit.image.crs import map_unit

Transform: TypeAlias = tuple[float, ...]
"""``(a, b, c, d, e, f)``: pixel corner (x, y) lies at (ax + by + c, dx + ey + f) on the map."""

_ECCENTRICITY_SQUARED = 0.00669437999  # of WGS 84
_LARGEST_MISFIT = 0.5  # pixels


class ControlPoint(NamedTuple):
    """A place in the image whose place on the map is known."""

    row: float
    column: float
    x: float
    y: float
    z: float = 0.0


def as_transform(transform: Any) -> Transform:
    """Check six numbers, or an ``Affine``, which adds the three of its last row."""
    terms = tuple(map(float, transform))
    if terms[6:] not in ((), (0, 0, 1)) or len(terms) < 6 or not np.isfinite(terms).all():
        raise ValueError(f"transform must be an Affine or its six numbers, not {transform!r}")
    a, b, c, d, e, f = terms[:6]
    if len(terms) == 6 and c == e == 0 and a and b and d and f:
        raise ValueError(
            f"transform {terms} looks like GDAL's order, but must be (a, b, c, d, e, f) as in "
            "rasterio; pass Affine.from_gdal(*transform)"
        )
    if a * e == b * d:
        raise ValueError(f"transform {terms[:6]} gives pixels no area")
    return a, b, c, d, e, f


def as_matrix(transform: Transform) -> Array:
    """Return the 3 × 3 matrix that takes (x, y, 1) to the map."""
    return np.reshape([*transform, 0, 0, 1], (3, 3))


def window_transform(transform: Transform, rows: range, columns: range) -> Transform:
    """Return the transform of some of an image's rows and columns."""
    window = as_matrix((columns.step, 0, columns.start, 0, rows.step, rows.start))
    return tuple((as_matrix(transform) @ window)[:2].ravel().tolist())


def ground_spacing(
    transform: Transform, crs: str | None, shape: Sequence[int]
) -> tuple[float, ...]:
    """Return the pixels' height and width. Degrees become metres, at the centre of the image."""
    radius = map_unit(crs).globe_radius
    return tuple(pixel_sizes(transform, radius, shape[-2] / 2, shape[-1] / 2).tolist())


def pixel_sizes(transform: Transform, radius: float | None, y: ArrayLike, x: ArrayLike) -> Array:
    """Return the height and width of the pixels at some places. Their product is the area."""
    a, b, _, d, e, f = map(np.float64, transform)
    if radius:
        latitude = np.radians(np.multiply(d, x) + np.multiply(e, y) + f)
        squeeze = 1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2
        degree = np.radians(radius) / np.sqrt(squeeze)
        east = degree * np.abs(np.cos(latitude))
        north = degree * (1 - _ECCENTRICITY_SQUARED) / squeeze
        a, b, d, e = a * east, b * east, d * north, e * north
    height, width = np.hypot(b, e), np.hypot(a, d)
    with np.errstate(invalid="ignore"):
        return np.array([height * (abs(a * e - b * d) / (height * width)), width])


def fit_transform(points: Sequence[ControlPoint]) -> Transform | None:
    """Return the affine map that meets all control points within half a pixel, if there is one."""
    pixels = np.array([(point.column, point.row, 1) for point in points])
    places = np.array([(point.x, point.y) for point in points])
    matrix, _, rank, _ = np.linalg.lstsq(pixels, places)
    if rank < 3 or np.linalg.det(matrix[:2]) == 0:
        return None
    misfit = (pixels @ matrix - places) @ np.linalg.inv(matrix[:2])
    return tuple(matrix.T.ravel().tolist()) if np.abs(misfit).max() <= _LARGEST_MISFIT else None
