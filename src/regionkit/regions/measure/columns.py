"""The columns of a table of regions, from their totals."""

import itertools
import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Table
from regionkit._core.threads import parallel_map, spans
from regionkit.image.georeference import pixel_sizes
from regionkit.regions.measure.crossings import edge_perimeters, smooth_perimeters
from regionkit.regions.measure.extents import group_extents
from regionkit.regions.measure.hulls import FERET_MAX, FERET_MIN, HULL_AREA, measure_flat_hulls
from regionkit.regions.measure.solid_hulls import measure_solid_hulls
from regionkit.regions.measure.spreads import Spread
from regionkit.regions.measure.totals import Totals

_EXTENTS_PER_TASK = 1 << 14


class Request(NamedTuple):
    """What to measure, and in which units."""

    groups: Collection[str]
    spacing: Array
    """One pixel size for each axis of the labels."""
    transform: tuple[float, ...] | None
    globe_radius: float | None
    """Set if the transform gives degrees, so that pixels narrow towards the poles."""


def to_table(totals: Totals, request: Request) -> Table:
    """Derive the columns of the groups asked for."""
    groups, coordinates = request.groups, totals.coordinates
    pixels, sizes = coordinates.counts[0], _pixel_sizes(coordinates, request)
    areas = pixels * sizes.prod(axis=0)
    table = {"label": totals.ids}
    if "area" in groups:
        table |= {"n_pixels": pixels.astype(np.int64), "area": areas}
    if "bbox" in groups:
        table |= _by_axis("bbox_min", coordinates.low.astype(np.int64))
        table |= _by_axis("bbox_max", coordinates.high.astype(np.int64) + 1)
    if "centroid" in groups:
        table |= _centroid_columns(coordinates.means() + 0.5, request)
    if totals.crossings is not None:
        table |= _perimeter_columns(totals.crossings, areas, sizes)
    if "moments" in groups:
        table |= (_ellipse_columns if len(sizes) == 2 else _ellipsoid_columns)(
            coordinates.variances() * sizes**2,
            coordinates.covariances() * (sizes * np.roll(sizes, -1, axis=0)),
        )
    if totals.extents is not None:
        hulls = _measure_hulls(totals.extents, len(areas), sizes, "feret" in groups)
        if "convex" in groups:
            table |= {"convex_area": hulls[HULL_AREA], "solidity": areas / hulls[HULL_AREA]}
        if "feret" in groups:
            table |= {"feret_min": hulls[FERET_MIN], "feret_max": hulls[FERET_MAX]}
    if totals.bands is not None:
        table |= _band_columns(totals.bands)
    return table


def _pixel_sizes(coordinates: Spread, request: Request) -> Array:
    """Return (axes, 1) sizes, or on a globe (2, regions): those at each region's own latitude."""
    if not (request.globe_radius and request.transform):
        return request.spacing[:, None]
    sizes = pixel_sizes(request.transform, request.globe_radius, *coordinates.means() + 0.5)
    # The mean cosine over a range of latitudes is less than the cosine of its middle.
    degrees = abs(request.transform[4]) * (coordinates.high[0] - coordinates.low[0] + 1)
    sizes[1] *= np.sinc(degrees / 360)
    return sizes


def _by_axis(name: str, values: Array) -> Table:
    """Name rows in array order by their axes, x first."""
    return {f"{name}_{axis}": row for axis, row in zip("xyz", values[::-1], strict=False)}


def _centroid_columns(centres: Array, request: Request) -> Table:
    columns = _by_axis("centroid", centres * request.spacing[:, None])
    if request.transform is not None:
        (a, b, c, d, e, f), (y, x) = request.transform, centres[-2:]
        columns |= {"map_x": a * x + b * y + c, "map_y": d * x + e * y + f}
    return columns


def _perimeter_columns(crossings: Array, areas: Array, sizes: Array) -> Table:
    smooth = smooth_perimeters(crossings[:-1], sizes)
    # The boundary of a disc or ball of the same size, against the region's own.
    if len(sizes) == 2:
        roundness = 4 * math.pi * areas / smooth**2
    else:
        roundness = np.cbrt(36 * math.pi * areas**2) / smooth
    return {
        "perimeter": smooth,
        "edge_perimeter": edge_perimeters(crossings[:-1], sizes),
        "circularity": np.minimum(roundness, 1),
        "euler_number": np.ascontiguousarray(crossings[-1]),
    }


def _ellipse_columns(variances: Array, covariances: Array) -> Table:
    (yy, xx), xy = variances, covariances[0]
    middle, radius = (xx + yy) / 2, np.sqrt(((xx - yy) / 2) ** 2 + xy**2)
    major, minor = middle + radius, np.maximum(middle - radius, 0)
    return {
        "axis_major": 4 * np.sqrt(major),
        "axis_minor": 4 * np.sqrt(minor),
        "orientation": np.arctan2(2 * xy + 0.0, xx - yy) / 2,  # -0.0 would turn π/2 into -π/2
        "eccentricity": _eccentricity(major, minor),
    }


def _ellipsoid_columns(variances: Array, covariances: Array) -> Table:
    (zz, yy, xx), (zy, yx, xz) = variances, covariances
    tensors = np.stack([zz, zy, xz, zy, yy, yx, xz, yx, xx], axis=1).reshape(-1, 3, 3)
    solved = parallel_map(lambda span: np.linalg.eigh(tensors[span]), spans(len(tensors), 9))
    minor, middle, major = np.maximum(np.vstack([values for values, _ in solved]), 0).T
    directions = np.vstack([vectors[:, :, -1] for _, vectors in solved])
    largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
    return {
        "axis_major": np.sqrt(20 * major),
        "axis_middle": np.sqrt(20 * middle),
        "axis_minor": np.sqrt(20 * minor),
        **_by_axis("orientation", np.ascontiguousarray((directions * np.sign(largest) + 0.0).T)),
        "eccentricity": _eccentricity(major, minor),
    }


def _eccentricity(major: Array, minor: Array) -> Array:
    eccentricity: Array = np.sqrt((major - minor) / np.where(major > 0, major, 1))
    return eccentricity


def _measure_hulls(extents: Array, n_regions: int, sizes: Array, feret: bool) -> Array:
    grouped, offsets = group_extents(extents, n_regions)
    measure = measure_flat_hulls if len(sizes) == 2 else measure_solid_hulls
    rows = np.broadcast_to(sizes.T, (n_regions, len(sizes))).copy()
    marks = np.searchsorted(offsets, np.arange(_EXTENTS_PER_TASK, offsets[-1], _EXTENTS_PER_TASK))
    bounds = itertools.pairwise([0, *np.unique(marks), n_regions])
    tasks = [(offsets[start : stop + 1], rows[start:stop]) for start, stop in bounds]
    return np.hstack(parallel_map(lambda task: measure(grouped, task[0], task[1], feret), tasks))


def _band_columns(bands: Spread) -> Table:
    has_samples = bands.counts > 0
    statistics = {
        "mean": bands.means(),
        "std": np.sqrt(bands.variances()),
        "min": np.where(has_samples, bands.low, np.nan),
        "max": np.where(has_samples, bands.high, np.nan),
    }
    return {
        f"{name}_{band}": values[band]
        for band in range(len(bands.counts))
        for name, values in statistics.items()
    }
