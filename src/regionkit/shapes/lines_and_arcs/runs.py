"""A run of an outline's points, with the line or circle that stands for it.

One form serves for both: a point on it, its direction there, and its curvature. Points are x + iy,
and lengths are in tolerances. Left is the side to which a positive curvature turns.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline

CORNER, TANGENT, PINNED = range(3)
"""How a run joins the one before: where they cross, where they touch, or at a given point."""

RUN = np.dtype(
    [
        ("first", np.int64),  # points, which count on past the end of a closed outline
        ("last", np.int64),
        ("is_arc", np.bool_),
        ("point", np.complex128),
        ("direction", np.complex128),  # 0 until it is first fitted
        ("curvature", np.float64),
        ("join", np.int64),
        ("start", np.complex128),
        ("turn", np.float64),  # at its start, in radians
        ("rounded_first", np.int64),  # points at each end that belong to a rounded corner
        ("rounded_last", np.int64),
        ("turn_at_end", np.float64),
        ("length", np.float64),  # roughly
    ],
    align=True,
)
Run: TypeAlias = Any
"""One item of an array of ``RUN``."""


class Path(NamedTuple):
    """The points that runs are fitted to."""

    points: Array
    is_original: Array
    """False for points that were added along edges, and so lie inside an arc."""
    blur: float
    corner: float
    """The greatest length of a rounded corner, or 0 if corners are sharp."""
    origin: complex
    unit: float
    """With ``origin``, it gives the outline's own coordinates."""


@inline
def signed_distance(run: Run, point: complex) -> float:
    """Return how far a point lies to the left."""
    local = (point - run["point"]) * run["direction"].conjugate()
    height = local.imag - run["curvature"] / 2 * (local.real**2 + local.imag**2)
    return float(2 * height / (1 + math.sqrt(max(1 - 2 * run["curvature"] * height, 0.0))))


@inline
def direction_at(run: Run, point: complex) -> complex:
    """Return the direction at the place that is nearest to a point."""
    along = run["direction"] + 1j * run["curvature"] * (point - run["point"])
    size = math.sqrt(along.real**2 + along.imag**2)
    return complex(along * (1 / size) if size > 0 else run["direction"])


@inline
def nearest_on(run: Run, point: complex) -> complex:
    return point - 1j * direction_at(run, point) * signed_distance(run, point)


@inline
def turn_between(before: Run, after: Run, point: complex) -> float:
    """Return the angle from one run's direction to another's."""
    ratio = direction_at(after, point) * direction_at(before, point).conjugate()
    return math.atan2(ratio.imag, ratio.real)


@inline
def point_at(path: Path, index: int) -> complex:
    is_inside = 0 <= index < len(path.points)  # which saves a slow division
    return complex(path.points[np.uintp(index if is_inside else index % len(path.points))])


@inline
def fitted_indices(run: Run) -> range:
    """Return the indices of a run's points, less those of its rounded corners."""
    return range(run["first"] + run["rounded_first"], run["last"] - run["rounded_last"] + 1)


@inline
def freedoms_at(run: Run, point: complex) -> tuple[float, float, float]:
    """Return how far a run moves left at a point, for a unit of offset, angle and curvature."""
    local = (point - run["point"]) * run["direction"].conjugate()
    x, y = local.real, local.imag
    return 1 - run["curvature"] * y, x, (x * x + y * y) / 2 * run["is_arc"]
