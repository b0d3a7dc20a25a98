"""Holes in objects: the stains that are filled, and the bores that are no reason to split."""

import math

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.ids import look_up
from regionkit.regions.components.method import label_classes

# Roundness is an area over that of the ellipse with its second moments. It is 1 for an ellipse and
# 0.95 for a rectangle, but under 0.85 for the pointed gap between touching discs.
_ROUND = 0.92
_LARGE_HOLE = 150  # pixels; a blur rounds any smaller gap
# Waviness is an outline's length in pixel sides over that of its bounding box. It is 1 if convex,
# and about 1.5 around a raft of discs.
_SMOOTH = 1.06
_SCALLOPED = 1.25
_PIXEL_VARIANCE = 1 / 12


class Holes:
    """The gaps in a (z, y, x) foreground that reach neither the border nor a missing pixel."""

    def __init__(self, foreground: Mask, valid: Mask | None, ndim: int) -> None:
        self._foreground = foreground
        self._gaps, count = label_classes(foreground, 1, None, 1)
        self._is_hole = np.arange(count + 1) > 0
        for axis in range(3 - ndim, 3):
            self._is_hole[self._gaps.take([0, -1], axis)] = False
        if valid is not None and self._is_hole.any():
            self._is_hole[self._gaps[~valid]] = False
        self._pixels = np.empty(0, np.intp)
        if self._is_hole.any():
            self._pixels = np.flatnonzero(look_up(self._is_hole, self._gaps))
        self._holes = self._gaps.reshape(-1)[self._pixels]

    def filled(self) -> Mask:
        """Return the foreground with all holes filled."""
        return self._with(self._is_hole)

    def filled_above(self, heights: Array, floor: float) -> Mask:
        """Return the foreground with the holes filled that nowhere sink to a floor."""
        is_shallow = self._is_hole.copy()
        is_shallow[self._holes[heights.reshape(-1)[self._pixels] < floor]] = False
        return self._with(is_shallow)

    def bores_filled(self) -> Mask:
        """Return the foreground with the holes filled that lie in one object, not between several.

        In a 2-D image those are all holes within a smooth outline, and round or rectangular ones.
        """
        if len(self._gaps) > 1 or not len(self._pixels):
            return self._foreground
        areas, roundness = _roundness(self._holes, *np.divmod(self._pixels, self._gaps.shape[2]))
        clumps, count = label_classes(self.filled(), 0, None, 3)
        clump_of_hole = np.zeros(len(areas), np.intp)
        clump_of_hole[self._holes] = clumps.reshape(-1)[self._pixels]
        has_hole = np.bincount(clump_of_hole[areas > 0], minlength=count + 1) > 0
        around = _waviness(clumps, np.flatnonzero(look_up(has_hole, clumps)))[clump_of_hole]
        is_trusted = (areas >= _LARGE_HOLE) | (around < _SCALLOPED)
        return self._with((around <= _SMOOTH) | (is_trusted & (roundness >= _ROUND)))

    def _with(self, is_filled: Mask) -> Mask:
        foreground = self._foreground.copy()
        foreground.reshape(-1)[self._pixels[is_filled[self._holes]]] = True
        return foreground


def _roundness(ids: Labels, y: Array, x: Array) -> tuple[Array, Array]:
    """Return the area and the roundness of each id, given the ids and places of the pixels."""
    areas = np.bincount(ids)

    def mean(values: Array) -> Array:
        means: Array = np.bincount(ids, values) / areas.clip(min=1)
        return means

    y, x = y - mean(y)[ids], x - mean(x)[ids]
    spread = (mean(y * y) + _PIXEL_VARIANCE) * (mean(x * x) + _PIXEL_VARIANCE) - mean(x * y) ** 2
    return areas, areas / (4 * math.pi * np.sqrt(spread))


def _waviness(clumps: Labels, pixels: Array) -> Array:
    """Return how often a row or a column that meets a clump enters it, given the clumps' pixels."""
    flat, width = clumps.reshape(-1), clumps.shape[2]
    ids, (y, x) = flat[pixels], np.divmod(pixels, width)
    n_ids = int(ids.max()) + 1
    n_entries, n_lines = np.zeros((2, n_ids))
    for line, place, stride in ((y, x, 1), (x, y, width)):
        is_entry = (place == 0) | (flat.take(pixels - stride, mode="clip") == 0)
        met = np.unique(line[is_entry] * n_ids + ids[is_entry]) % n_ids
        n_entries += np.bincount(ids[is_entry], minlength=n_ids)
        n_lines += np.bincount(met, minlength=n_ids)
    waviness: Array = n_entries / n_lines.clip(min=1)
    return waviness
