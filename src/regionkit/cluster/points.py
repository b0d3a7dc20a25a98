"""Weighted points, the one form in which the methods on points see their data."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regionkit._core.arrays import Array, frozen
from regionkit.image.foreign import without_tensor

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int32]

# Squared distances between values up to this size still sum within float64.
LARGEST_VALUE = 1e140


class WeightedCloud(NamedTuple):
    """Points that each stand for ``weights`` equal ones."""

    points: Floats
    """(N, D), read-only and finite."""
    weights: Floats
    """(N,), read-only and above 0."""

    def take(self, rows: Array) -> "WeightedCloud":
        return make_cloud(self.points[rows], self.weights[rows])


def make_cloud(points: ArrayLike, weights: ArrayLike | None = None) -> WeightedCloud:
    """Bring points and weights that need no checking into the layout of the kernels."""
    rows = frozen(points, np.float64)
    return WeightedCloud(
        rows, frozen(np.ones(len(rows)) if weights is None else weights, np.float64)
    )


def as_cloud(points: ArrayLike, weights: ArrayLike | None = None) -> WeightedCloud:
    """Check a points argument and its weights."""
    rows = as_vectors(points)
    return make_cloud(rows, None if weights is None else as_point_weights(weights, len(rows)))


def as_vectors(points: ArrayLike, name: str = "points") -> Floats:
    """Check (N, D) points. A flat sequence is N points on a line."""
    if np.ma.is_masked(points):
        raise ValueError(f"{name} must not have masked values; drop those rows first")
    array = np.asarray(without_tensor(points))
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be real numbers, not {array.dtype}")
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"{name} must have shape (N, D) and not be empty, not {array.shape}")
    rows = frozen(array.reshape(len(array), -1), np.float64)
    if not -LARGEST_VALUE <= rows.min() <= rows.max() <= LARGEST_VALUE:
        row, column = np.argwhere(~(np.abs(rows) <= LARGEST_VALUE))[0]
        value = "NaN" if np.isnan(rows[row, column]) else rows[row, column]
        raise ValueError(
            f"{name} must be finite and within ±{LARGEST_VALUE:g}, but row {row} holds {value}"
        )
    return rows


def as_point_weights(weights: ArrayLike, count: int, name: str = "weights") -> Floats:
    """Check one positive number for each of ``count`` points."""
    array = as_vectors(weights, name)
    if array.shape != (count, 1):
        raise ValueError(f"{name} must have shape ({count},), not {np.shape(weights)}")
    if array.min() <= 0:
        raise ValueError(f"{name} must be above 0, but one is {array.min():g}")
    return array[:, 0]
