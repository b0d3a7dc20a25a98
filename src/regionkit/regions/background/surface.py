"""Smooth surfaces through some of the lattice's samples."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.box import Box
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.regions.background.lattice import lattice_of

_SAMPLES_A_CELL = 8  # along each axis
_LEAST_CELL = 16  # pixels
_TREND_POWERS = np.array([p for p in itertools.product(range(3), repeat=3) if sum(p) <= 2])
_TREND_STIFFNESS = 1e-4  # keeps flat what the samples leave open


class Surface(NamedTuple):
    """Values at the centres of a grid of cells, and linear between and beyond them."""

    knots: Array
    """(Z, Y, X) float32."""
    centres: Sequence[Array]
    """The knots' positions in pixels along each axis."""

    def at(self, positions: Sequence[Array]) -> Array:
        """Return the float32 values at all combinations of positions along the three axes."""
        z, y, x = positions
        return _interpolated(self._rows(z, x), 1, self.centres[1], y)

    def heights(self, values: Array, box: Box, *, is_below: bool = False) -> Array:
        """Replace a box's float32 values by how far they lie above the surface, or below it."""
        z, y, x = map(np.arange, box.start, box.stop)
        rows, sign = frozen(self._rows(z, x)), np.float32(-1 if is_below else 1)
        parallel_map(
            lambda span: _subtract_rows(rows, self.centres[1], box.start[1], sign, span, values),
            spans(len(z) * len(y), len(x), span_size=1 << 19),
        )
        return values

    def _rows(self, z: Array, x: Array) -> Array:
        """Interpolate along all axes but y, which comes last as whole rows vectorise."""
        sheets = _interpolated(self.knots, 0, self.centres[0], z)
        return _interpolated(sheets, 2, self.centres[2], x)

    def near(self, places: Sequence[Array]) -> Array:
        """Return the value of the nearest knot for each of some (z, y, x) pixels."""
        nearest = (
            ((centres[1:] + centres[:-1]) / 2).searchsorted(along)
            for centres, along in zip(self.centres, places, strict=True)
        )
        values: Array = self.knots[tuple(nearest)]
        return values


class Cells:
    """The grid of cells on which surfaces are fitted to an image's lattice."""

    def __init__(self, image_shape: tuple[int, ...]) -> None:
        self.lattice = lattice_of(image_shape)
        self._bounds, self._centres = [], []
        for size, along in zip(image_shape, self.lattice, strict=True):
            count = min(len(along) // _SAMPLES_A_CELL, size // _LEAST_CELL)
            count = max(count, min(len(along) // 4, 3), 1)  # a quadratic needs three
            bounds = np.arange(count + 1) * len(along) // count
            self._bounds.append(bounds)
            self._centres.append(np.add.reduceat(along, bounds[:-1]) / np.diff(bounds))
        self._shape = tuple(map(len, self._centres))
        axes = [2 * at / size - 1 for at, size in zip(self._centres, image_shape, strict=True)]
        places = np.reshape(np.meshgrid(*axes, indexing="ij"), (3, -1))
        powers = _TREND_POWERS[(self._shape > _TREND_POWERS).all(axis=1)]
        self._terms = np.prod(places ** powers[..., None], axis=1)

    def flat(self, value: float) -> Surface:
        """Return a level surface."""
        return Surface(np.full(self._shape, value, np.float32), self._centres)

    def add_trend(self, surface: Surface, residuals: Array, chosen: Mask) -> Surface:
        """Add to a surface the quadratic that fits the chosen residuals by least squares."""
        sums, counts = self._totals(residuals, chosen).reshape(2, -1)
        normal = (self._terms * counts) @ self._terms.T
        normal[1:, 1:] += _TREND_STIFFNESS * counts.sum() * np.eye(len(normal) - 1)
        trend = np.linalg.solve(normal, self._terms @ sums) @ self._terms
        return surface._replace(knots=surface.knots + trend.astype("f4").reshape(self._shape))

    def add_local_means(
        self, surface: Surface, residuals: Array, chosen: Mask, reach: float
    ) -> Surface:
        """Add to a surface the mean of the chosen residuals within about ``reach`` cells.

        The weights fall off slowly (Shepard's interpolation), so they bridge a gap of any size.
        """
        totals = self._totals(residuals, chosen)
        for count in self._shape:  # each turn takes the first axis, and makes it the last
            lines = totals.reshape(2, count, -1).swapaxes(1, 2)
            totals = np.einsum("tba,ad->tbd", lines, _shepard_weights(count, reach))
        means = (totals[0] / totals[1]).astype(np.float32).reshape(self._shape)
        return surface._replace(knots=surface.knots + means)

    def _totals(self, values: Array, chosen: Mask) -> Array:
        """Return the sum and the number of the chosen samples in each cell, as (2, Z, Y, X)."""
        totals = np.zeros((2, *self._shape))
        z, y, x = self._bounds
        _add_to_cells(frozen(values, np.float32), frozen(chosen), (z, y, x), totals)
        return totals


@functools.lru_cache(maxsize=8)
def cells_of(image_shape: tuple[int, ...]) -> Cells:
    """Return an image's cells, which every step of an estimate asks for."""
    return Cells(image_shape)


@functools.lru_cache(maxsize=32)
def _shepard_weights(count: int, reach: float) -> Array:
    distances = np.subtract.outer(np.arange(count), np.arange(count)) / reach
    return frozen((1 + distances**2) ** -2)


def _interpolated(values: Array, axis: int, centres: Array, positions: Array) -> Array:
    before, after = values.shape[:axis], values.shape[axis + 1 :]
    lines = frozen(values, np.float32).reshape(math.prod(before), len(centres), math.prod(after))
    result = np.empty((len(lines), len(positions), lines.shape[2]), np.float32)
    _interpolate(lines, centres, frozen(positions, np.intp), result)
    return result.reshape(*before, len(positions), *after)


@kernel
def _interpolate(lines: Array, centres: Array, positions: Array, result: Array) -> None:
    """Fill the result with the values at some positions along the middle axis."""
    for at in range(len(positions)):
        first, second, share = _between(centres, positions[at])
        for outer in range(len(lines)):
            for inner in range(lines.shape[2]):
                low, high = lines[outer, first, inner], lines[outer, second, inner]
                result[outer, at, inner] = low + share * (high - low)


@kernel
def _subtract_rows(
    rows: Array, centres: Array, top: int, sign: np.float32, span: slice, values: Array
) -> None:
    """Take the surface from a span of the values' rows, of which the first lies at ``top``."""
    for row in range(span.start, span.stop):
        z, y = divmod(row, values.shape[1])
        first, second, share = _between(centres, top + y)
        line, low, high = values[z, y], rows[z, first], rows[z, second]
        for x in range(line.size):
            line[x] = sign * (line[x] - (low[x] + share * (high[x] - low[x])))


@inline
def _between(centres: Array, position: int) -> tuple[int, int, np.float32]:
    """Return the two knots to interpolate from, and the share of the way between them."""
    first, second = 0, len(centres) - 1
    while second - first > 1:
        middle = (first + second) // 2
        first, second = (middle, second) if centres[middle] < position else (first, middle)
    gap = max(centres[second] - centres[first], 1)  # a lone knot is both
    return first, second, np.float32((position - centres[first]) / gap)


@kernel
def _add_to_cells(
    values: Array, chosen: Mask, bounds: tuple[Array, Array, Array], totals: Array
) -> None:
    """Add the chosen values to their cells in ``totals[0]``, and count them in ``totals[1]``."""
    z_bounds, y_bounds, x_bounds = bounds
    for layer in range(len(z_bounds) - 1):
        for z in range(z_bounds[layer], z_bounds[layer + 1]):
            for row in range(len(y_bounds) - 1):
                for y in range(y_bounds[row], y_bounds[row + 1]):
                    _add_line(values[z, y], chosen[z, y], x_bounds, totals[:, layer, row])


@inline
def _add_line(values: Array, chosen: Mask, bounds: Array, totals: Array) -> None:
    for cell in range(len(bounds) - 1):
        total, count = 0.0, 0
        for x in range(bounds[cell], bounds[cell + 1]):
            total += float(values[np.uintp(x)] * chosen[np.uintp(x)])
            count += int(chosen[np.uintp(x)])
        totals[0, cell] += total
        totals[1, cell] += count
