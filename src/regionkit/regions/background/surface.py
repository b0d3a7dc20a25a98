"""Smooth surfaces through some of the lattice's samples."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.box import Box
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
        values = self.knots
        for axis in (0, 2, 1):  # whole rows are the quickest to copy, so they come last
            centres, along = self.centres[axis], positions[axis]
            if len(centres) == 1:
                values = values.repeat(len(along), axis)
                continue
            before = centres[1:-1].searchsorted(along)
            shares = (along - centres[before]) / np.diff(centres)[before]
            between = np.diff(values, axis=axis).take(before, axis)
            between *= shares.astype(np.float32).reshape(-1, *[1] * (2 - axis))
            between += values.take(before, axis)
            values = between
        return values

    def over(self, box: Box) -> Array:
        """Return the value at each pixel of a box."""
        return self.at(list(map(np.arange, box.start, box.stop)))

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
        self._starts, self._centres = [], []
        for size, along in zip(image_shape, self.lattice, strict=True):
            count = min(len(along) // _SAMPLES_A_CELL, size // _LEAST_CELL)
            count = max(count, min(len(along) // 4, 3), 1)  # a quadratic needs three
            starts = np.arange(count) * len(along) // count
            self._starts.append(starts)
            self._centres.append(np.add.reduceat(along, starts) / np.diff([*starts, len(along)]))
        self._shape = tuple(map(len, self._starts))
        axes = [2 * at / size - 1 for at, size in zip(self._centres, image_shape, strict=True)]
        places = np.reshape(np.meshgrid(*axes, indexing="ij"), (3, -1))
        powers = _TREND_POWERS[(self._shape > _TREND_POWERS).all(axis=1)]
        self._terms = np.prod(places ** powers[..., None], axis=1)

    def flat(self, value: float) -> Surface:
        """Return a level surface."""
        return Surface(np.full(self._shape, value, np.float32), self._centres)

    def add_trend(self, surface: Surface, residuals: Array, chosen: Mask) -> Surface:
        """Add to a surface the quadratic that fits the chosen residuals by least squares."""
        sums, counts = (self._sum(it).ravel() for it in (residuals * chosen, chosen))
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
        totals = np.array([self._sum(residuals * chosen), self._sum(chosen)])
        for count in self._shape:
            distances = np.subtract.outer(np.arange(count), np.arange(count)) / reach
            totals = np.einsum("tabc,ad->tbcd", totals, (1 + distances**2) ** -2)
        return surface._replace(knots=surface.knots + (totals[0] / totals[1]).astype(np.float32))

    def _sum(self, values: Array) -> Array:
        for axis in (2, 1, 0):
            values = np.add.reduceat(values, self._starts[axis], axis, np.float32)
        return values.astype(np.float64)
