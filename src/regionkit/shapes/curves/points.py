"""Turn what callers pass (arrays, Shapely geometries, ``Polygons``) into checked points."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Points, frozen
from regionkit.image.foreign import without_tensor

if TYPE_CHECKING:
    from shapely import Geometry


class GeometryTable(Protocol):
    """Anything that holds many geometries, as ``Polygons`` does."""

    def to_shapely(self) -> Any: ...


CurveLike: TypeAlias = "ArrayLike | Geometry | Sequence[Geometry] | GeometryTable"
ManyCurves: TypeAlias = "Sequence[Array] | Sequence[Geometry] | GeometryTable"

SAME_POINT = 1e-13
"""Points coincide when they differ by no more than this share of the largest coordinate."""
LARGEST_COORDINATE = 1e30
"""Fits raise coordinates to high powers, which must not overflow."""


def as_points(points: CurveLike, name: str = "points", *, any_width: bool = False) -> Points:
    """Return finite, read-only float64 rows of (x, y), or of any length with ``any_width``."""
    curves, is_many = ([points], False) if _is_plain(points) else list_curves(points)
    if is_many and len(curves) != 1:
        raise ValueError(
            f"{name} must be one curve of shape (N, 2), not {len(curves)} curves; pass one of them"
        )
    rows = frozen(to_rows(curves[0], name, any_width=any_width), np.float64)
    check_finite(rows, name)
    return rows


def list_curves(curves: Any) -> tuple[Sequence[Any], bool]:
    """Return the curves in an argument, and whether it is a collection rather than one curve."""
    if hasattr(curves, "to_shapely"):
        return _main_rings(curves.to_shapely()), True
    if _is_geometry(curves):
        return _main_rings([curves]), False
    if not isinstance(curves, Sequence):
        curves = np.asarray(without_tensor(curves))
        if curves.ndim == 0:
            return [curves], False
    if len(curves) == 0:
        is_many = np.ndim(curves) != 2
    elif all(map(_is_geometry, curves)):
        if all(curve.geom_type == "Point" for curve in curves):
            return [np.vstack(_main_rings(curves))], False
        return _main_rings(curves), True
    else:
        # OpenCV holds one contour as (N, 1, 2).
        is_many = np.ndim(curves[0]) > 1 and getattr(curves, "shape", ())[1:] != (1, 2)
        is_many |= _is_geometry(curves[0])
        if is_many and any(kind is not np.ndarray for kind in set(map(type, curves))):
            curves = [_main_rings([it])[0] if _is_geometry(it) else it for it in curves]
    return (curves if is_many else [curves]), is_many


def to_rows(curve: Any, name: str, *, any_width: bool = False) -> Array:
    """Return one curve as a 2-D array of real numbers."""
    try:
        rows = np.asarray(without_tensor(curve))
    except ValueError:
        raise ValueError(f"{name} must have shape (N, 2), but its rows differ in length") from None
    if rows.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be real numbers or a Shapely geometry, not {rows.dtype}")
    if rows.ndim == 2 and (any_width or rows.shape[1] == 2):
        return rows
    if rows.shape[1:] == (1, 2):
        return rows[:, 0]
    if rows.ndim == 1 and any_width:
        return rows[:, None]
    raise ValueError(f"{name} must have shape (N, 2), one (x, y) a row, not {rows.shape}")


def check_finite(rows: Points, name: str) -> None:
    """Raise unless every coordinate is a number that can be worked with."""
    if rows.size and not -LARGEST_COORDINATE <= rows.min() <= rows.max() <= LARGEST_COORDINATE:
        row = int(np.argmin((np.abs(rows) <= LARGEST_COORDINATE).all(axis=1)))
        raise ValueError(
            f"{name} must be finite (no NaN or infinity, and within ±{LARGEST_COORDINATE:g}), "
            f"but row {row} is {tuple(rows[row].tolist())}"
        )


def ends_meet(points: Points) -> bool:
    """Tell whether the last point repeats the first."""
    if len(points) < 3:
        return False
    gap = np.abs(points[-1] - points[0]).max()
    landmarks = points[:: len(points) // 3]
    return bool(gap <= SAME_POINT * np.abs(landmarks).max())


def shoelace(curve: Points) -> float:
    """Return a closed curve's signed area."""
    x, y = (curve - curve[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def to_complex(points: Points) -> Array:
    """View (N, 2) points as x + iy."""
    return np.ascontiguousarray(points).view(np.complex128)[..., 0]


def to_points(values: Array) -> Points:
    """View x + iy as points, on a new last axis."""
    return np.ascontiguousarray(np.asarray(values, np.complex128)[..., None]).view(np.float64)


def _is_plain(points: Any) -> bool:
    return isinstance(points, np.ndarray) and points.dtype != object and points.ndim <= 2


def _is_geometry(value: object) -> bool:
    return hasattr(type(value), "geom_type") and not hasattr(value, "__len__")


def _main_rings(geometries: Any) -> list[Points]:
    """Return the coordinates of each geometry's largest part, or of that one's exterior."""
    import shapely

    shapes = np.array(geometries, dtype=object)
    kinds = shapely.get_type_id(shapes)
    for index in np.flatnonzero(kinds >= shapely.GeometryType.MULTILINESTRING):
        parts = shapely.get_parts(shapely.get_parts(shapes[index]))
        shapes[index] = max(parts, key=lambda it: (it.area, it.length), default=shapely.Polygon())
    is_area = shapely.get_type_id(shapes) == shapely.GeometryType.POLYGON
    shapes[is_area] = shapely.get_exterior_ring(shapes[is_area])
    ends = np.cumsum(shapely.get_num_coordinates(shapes))
    return np.split(shapely.get_coordinates(shapes), ends)[:-1]
