"""The image's edge strength, computed only in a window around the snake."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask, Points, frozen
from regionkit._core.jit import inline, kernel
from regionkit.image.planes import Planes, Units, to_planes
from regionkit.image.raster import Raster
from regionkit.image.smoothing import gaussian, halo

# Chosen by trial. A field reaches so many pixels, and so many sigmas more, beyond the snake.
_MARGIN_PIXELS = 8
_MARGIN_SIGMAS = 3
_CLEAR_EDGE = 10  # on an edge, the squared gradient is this many times the window's median
_LEAST_EDGE = 1e-6  # above rounding


class ScalarField(NamedTuple):
    """One value for each pixel of a window."""

    values: Array
    corner: tuple[int, int]
    """The column and row of the window's first pixel."""
    trusted: tuple[float, float, float, float]
    """Left, top, right and bottom of the part that the window's own border does not affect."""
    size: tuple[int, int]
    """The width and height of the whole image."""


class BlurredWindow(NamedTuple):
    """The blurred image around a snake."""

    squared_gradient: ScalarField
    """Summed over channels."""
    planes: Planes
    valid: Mask | None


def blur_around(raster: Raster, points: Points, sigma: float) -> BlurredWindow:
    """Blur the part of an image that a snake can reach soon, and find its edges."""
    height, width = raster.shape
    margin = _MARGIN_PIXELS + _MARGIN_SIGMAS * sigma
    (left, top), (right, bottom) = points.min(axis=0) - margin, points.max(axis=0) + margin
    reach = halo([sigma])[0] + 3
    rows = slice(max(int(top) - reach, 0), math.ceil(bottom) + reach)
    columns = slice(max(int(left) - reach, 0), math.ceil(right) + reach)
    window = (slice(0, 1), rows, columns)

    low, high = raster.value_range
    units = Units(low, 1 / (high - low) if high > low else 0.0)
    planes = to_planes(raster.samples, window, units)
    np.clip(planes, 0, 1, out=planes)  # a hot pixel must not outshine the real edges
    valid = None if raster.valid is None else frozen(raster.valid[window])
    planes = gaussian(planes, (0, sigma, sigma), valid)

    squares = np.zeros(planes.shape[2:], np.float32)
    for plane in planes:
        _add_squared_gradient(frozen(plane[0]), squares)
    if valid is not None:
        around = np.pad(valid[0], 1, mode="edge")
        squares *= (
            valid[0] & around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:]
        )
    trusted = float(left), float(top), float(right), float(bottom)
    field = ScalarField(squares, (columns.start, rows.start), trusted, (width, height))
    return BlurredWindow(field, planes, valid)


def share_on_edges(raster: Raster, points: Points, sigma: float) -> float:
    """Return the share of a closed snake's length that lies on edges, clear of the noise."""
    field = blur_around(raster, points, sigma).squared_gradient
    ahead = np.roll(points, -1, axis=0)
    columns, rows = ((points + ahead) / 2 - field.corner).astype(np.intp).T
    height, width = field.values.shape
    under = field.values[rows.clip(max=height - 1), columns.clip(max=width - 1)]
    lengths = np.hypot(*(ahead - points).T)
    is_on_edge = under > max(_CLEAR_EDGE * np.median(field.values), _LEAST_EDGE)
    # A snake that has shrunk to a speck has found nothing.
    return float(lengths[is_on_edge].sum() / max(lengths.sum(), 4 * math.pi * sigma))


@inline
def sample(field: ScalarField, x: float, y: float) -> tuple[float, float, float]:
    """Return the value and gradient at a point, of the quadratic B-spline over the pixels."""
    values = field.values
    x, y = x - field.corner[0], y - field.corner[1]
    column, row = int(x), int(y)
    weights_x, slopes_x = _spline_weights(x - column)
    weights_y, slopes_y = _spline_weights(y - row)
    last_row, last_column = values.shape[0] - 1, values.shape[1] - 1
    left, right = max(min(column - 1, last_column), 0), max(min(column + 1, last_column), 0)
    middle = max(min(column, last_column), 0)
    value = along_x = along_y = 0.0
    for j in range(3):
        line = values[max(min(row + j - 1, last_row), 0)]
        centre = line[middle]
        # Written as differences, a constant field gives exactly its value and no gradient.
        to_left, to_right = np.float64(line[left] - centre), np.float64(line[right] - centre)
        blend = np.float64(centre) + weights_x[0] * to_left + weights_x[2] * to_right
        value += weights_y[j] * blend
        along_x += weights_y[j] * (slopes_x[0] * to_left + slopes_x[2] * to_right)
        along_y += slopes_y[j] * blend
    return value, along_x, along_y


@inline
def clamp(field: ScalarField, x: float, y: float) -> tuple[float, float]:
    """Return the nearest point inside the image."""
    return min(max(x, 0.0), field.size[0]), min(max(y, 0.0), field.size[1])


@inline
def has_strayed(field: ScalarField, x: float, y: float) -> bool:
    left, top, right, bottom = field.trusted
    return not (left <= x <= right and top <= y <= bottom)


@inline
def _spline_weights(t: float) -> tuple[tuple[float, float, float], tuple[float, float, float]]:
    """Return the weights of three pixels, and their slopes, at ``t`` across the middle one."""
    before, after = 0.5 * (1 - t) * (1 - t), 0.5 * t * t
    return (before, 1 - before - after, after), (t - 1, 1 - 2 * t, t)


@kernel
def _add_squared_gradient(plane: Array, squares: Array) -> None:
    """Add the squared central differences of one plane to ``squares``."""
    height, width = plane.shape
    for y in range(height):
        above, row, below = plane[max(y - 1, 0)], plane[y], plane[min(y + 1, height - 1)]
        target, inner, ahead = squares[y], squares[y, 1:], row[2:]
        for x in range(width):
            target[x] += (below[x] - above[x]) * (below[x] - above[x])
        for x in range(width - 2):
            inner[x] += (ahead[x] - row[x]) * (ahead[x] - row[x])
