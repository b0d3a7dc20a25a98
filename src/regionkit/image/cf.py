"""Axes, missing data, calibration and place, as the CF conventions and rioxarray record them.

xarray objects and Zarr folders share these, so the functions take plain values.
"""

import base64
import math
import re
import struct
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_DIMENSION_NAMES = {
    "T": "t time times date frame frames",
    "Z": "z depth plane planes pln slice slices level lev",
    "Y": "y lat latitude rlat northing row rows height line lines",
    "X": "x lon long longitude rlon easting col cols column columns width",
    "C": "c s ch channel channels band bands variable wavelength rgb rgba color colour samples",
}
_LETTERS = {name: letter for letter, names in _DIMENSION_NAMES.items() for name in names.split()}
NODATA_KEYS = ("_FillValue", "missing_value", "fill_value", "nodata", "nodatavals")
_CRS_KEYS = ("crs_wkt", "spatial_ref", "crs")
_LARGEST_MISFIT = 0.01  # of a pixel, between a coordinate and its place on an even grid


def axis_letter(dimension_name: Hashable) -> str | None:
    """Return the one of T, Z, Y, X and C that a dimension's name stands for, if any."""
    return _LETTERS.get(str(dimension_name).lower())


def axis_letters(dimension_names: Sequence[Hashable]) -> str | None:
    """Return one of T, Z, Y, X and C for each dimension, or None if the names do not tell.

    Beside rows and columns, one dimension of an unknown name holds the channels.
    """
    letters = "".join(axis_letter(name) or "C" for name in dimension_names)
    is_clear = {"Y", "X"} <= set(letters) and len(set(letters)) == len(letters)
    return letters if is_clear else None


def place(
    x: ArrayLike | None, y: ArrayLike | None, grid_mapping_attributes: Mapping[str, Any]
) -> tuple[tuple[float, ...] | None, str | None]:
    """Return the affine map from pixel corners to the map, and the reference system.

    ``x`` and ``y`` locate pixel centres. They outrank the stored ``GeoTransform``, which slicing
    leaves stale. Uneven coordinates give no transform.
    """
    crs = next(filter(None, map(grid_mapping_attributes.get, _CRS_KEYS)), None)
    return _transform(x, y, _stored_transform(grid_mapping_attributes)), crs and str(crs)


def even_step(centres: ArrayLike) -> float | None:
    """Return the step between coordinates, if it is even."""
    grid = _even_grid(np.ravel(centres), math.nan, math.nan)
    return grid[1] if grid else None


def nodata_of(attributes: Mapping[str, Any]) -> float | None:
    """Return the stored value that stands for "not measured"."""
    for key in NODATA_KEYS:
        values = np.ravel(attributes.get(key, ())).tolist()
        if values and values[0] is not None:
            return _number(values[0])
    return None


def calibration_of(attributes: Mapping[str, Any]) -> tuple[float, float]:
    """Return the scale and offset that turn stored values into measured ones."""
    scale, offset = attributes.get("scale_factor", 1), attributes.get("add_offset", 0)
    return float(np.ravel(scale)[0]), float(np.ravel(offset)[0])


def _number(value: str | float) -> float:
    if isinstance(value, str) and value.endswith("="):  # how xarray keeps a float in Zarr 3
        return float(struct.unpack("<d", base64.b64decode(value))[0])
    return float(value)


def _stored_transform(attributes: Mapping[str, Any]) -> tuple[float, ...] | None:
    if (stored := attributes.get("GeoTransform")) is None:
        return None
    c, a, b, f, d, e = map(
        float, re.split(r"[\s,]+", stored.strip()) if isinstance(stored, str) else stored
    )
    return a, b, c, d, e, f


def _transform(
    x: ArrayLike | None, y: ArrayLike | None, stored: tuple[float, ...] | None
) -> tuple[float, ...] | None:
    if x is None or y is None:
        return stored
    a, b, c, d, e, f = stored or (math.nan, 0.0, math.nan, 0.0, math.nan, math.nan)
    if b or d:  # two rows of coordinates cannot describe a rotated grid
        return stored
    columns, rows = _even_grid(np.ravel(x), c, a), _even_grid(np.ravel(y), f, e)
    if columns is None or rows is None:
        return None
    return columns[1], 0.0, columns[0], 0.0, rows[1], rows[0]


def _even_grid(
    centres: np.ndarray[Any, Any], stored_edge: float, stored_step: float
) -> tuple[float, float] | None:
    """Return the first edge and the step of evenly spaced pixel centres.

    Where the centres lie on the stored grid, its numbers are used, as they are free of rounding.
    """
    if centres.dtype.kind not in "iuf" or centres.size == 0:
        return None
    rounding = 2 * float(np.spacing(np.abs(centres).max())) if centres.dtype.kind == "f" else 0.0
    centres = centres.astype(np.float64)
    step = (centres[-1] - centres[0]) / (centres.size - 1) if centres.size > 1 else stored_step
    if not math.isfinite(step) or step == 0:
        return None
    steps = np.arange(centres.size) + 0.5
    if stored_step:
        edge = stored_edge + np.round((centres[0] - stored_edge) / stored_step - 0.5) * stored_step
        if np.abs(edge + steps * stored_step - centres).max() <= max(rounding, 1e-6 * abs(step)):
            return float(edge), stored_step
    edge = centres[0] - step / 2
    misfit = np.abs(edge + steps * step - centres).max()
    return (
        (float(edge), float(step)) if misfit <= max(rounding, _LARGEST_MISFIT * abs(step)) else None
    )
