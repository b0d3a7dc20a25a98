"""A lattice with an exact number of cells, all of about one size."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.box import Box, Triple
from regionkit._core.jit import inline, kernel

_SPARE_CELLS = 1.3
_FITTING_ROUNDS = 4
_BISECTIONS = 16


class Cells(NamedTuple):
    """Cells, in ascending order of id."""

    ids: Array
    bounds: Array
    """(K, 3, 2): the start and stop along each axis."""


class Lattice(NamedTuple):
    """Slabs cut into strips, and strips into cells. Strips differ by at most one cell."""

    whole: tuple[int, ...]
    spacing: tuple[float, float, float]
    n_cells: int
    n_slabs: int
    n_strips: int
    """In each slab."""
    step: float
    """The side of a cell."""

    @classmethod
    def of(
        cls, whole: tuple[int, ...], spacing: tuple[float, float, float], count: int
    ) -> "Lattice":
        """Lay out ``count`` cells that are as near to cubes as the image and its pixels allow.

        A very narrow volume may get a few more.
        """
        extents = np.multiply(whole, spacing)
        low, high = min(spacing) / 2, float(extents.max())
        for _ in range(_BISECTIONS):
            step = math.sqrt(low * high)
            along = [
                min(max(extent / step, 1), size)
                for extent, size in zip(extents.tolist(), whole, strict=True)
            ]
            low, high = (step, high) if math.prod(along) > count else (low, step)
        depth, height, width = whole
        n_slabs = min(max(round(along[0]), -(-count // (height * width))), depth, count)
        n_strips = round(math.sqrt(count / n_slabs * along[1] / along[2]))
        n_strips = min(max(n_strips, 1), count // n_slabs)
        n_strips = min(max(n_strips, -(-count // (n_slabs * width))), height)
        return cls(whole, spacing, max(count, n_slabs * n_strips), n_slabs, n_strips, step)

    def cells(self, box: Box) -> Cells:
        """Return the cells that overlap a box."""
        n_rows = self.n_slabs * self.n_strips
        most_along = self.n_slabs, self.n_strips, -(-self.n_cells // n_rows)
        sides = zip(box.shape, most_along, self.whole, strict=True)
        most = math.prod(side * count // size + 3 for side, count, size in sides)
        cells = Cells(np.empty(most, np.int64), np.empty((most, 3, 2), np.int64))
        count = _list_cells(self, box.start, box.stop, cells)
        return Cells(cells.ids[:count], cells.bounds[:count])


def fit_lattice(
    box: Box,
    spacing: tuple[float, float, float],
    n: int,
    n_valid: int,
    count_occupied: Callable[[Lattice], int],
) -> Lattice:
    """Return a lattice in which at least ``n`` cells, and not many more, hold valid pixels."""
    size = math.prod(box.image_shape)
    count = -(-n * size // n_valid)
    best = Lattice.of(box.image_shape, spacing, count)
    if n_valid == size:
        return best
    least_occupied, rounds = math.inf, 0
    while least_occupied > _SPARE_CELLS * n and (rounds < _FITTING_ROUNDS or least_occupied > size):
        lattice = Lattice.of(box.image_shape, spacing, count)
        occupied = count_occupied(lattice)
        if n <= occupied < least_occupied:
            best, least_occupied = lattice, occupied
        rounds += 1
        count = min(max(n, math.ceil(count * n / occupied * (1 + rounds / 10))), size)
    return best


@kernel
def _list_cells(lattice: Lattice, start: Triple, stop: Triple, cells: Cells) -> int:
    whole, _, n_cells, n_slabs, n_strips, _ = lattice
    count = 0
    for slab in range(*_overlap(start[0], stop[0], n_slabs, whole[0])):
        for strip in range(*_overlap(start[1], stop[1], n_strips, whole[1])):
            first, end = _part(slab * n_strips + strip, n_slabs * n_strips, n_cells)
            for column in range(*_overlap(start[2], stop[2], end - first, whole[2])):
                cells.ids[count], bounds = first + column, cells.bounds[count]
                bounds[0, 0], bounds[0, 1] = _part(slab, n_slabs, whole[0])
                bounds[1, 0], bounds[1, 1] = _part(strip, n_strips, whole[1])
                bounds[2, 0], bounds[2, 1] = _part(column, end - first, whole[2])
                count += 1
    return count


@inline
def _part(index: int, count: int, size: int) -> tuple[int, int]:
    """Return the range of one of ``count`` even parts of ``range(size)``."""
    return index * size // count, (index + 1) * size // count


@inline
def _overlap(start: int, stop: int, count: int, size: int) -> tuple[int, int]:
    """Return the range of those parts that overlap a range."""
    return ((start + 1) * count - 1) // size, (stop * count - 1) // size + 1
