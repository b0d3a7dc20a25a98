"""A grid with an exact number of cells, all of about one size."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.box import Box, Triple
from regionkit._core.jit import inline, kernel
from regionkit.image.raster import RasterInfo

_SPARE_CELLS = 1.3  # occupied cells for each seed that are near enough; chosen by trial
_FITTING_ROUNDS = 4  # each is a pass over the mask
_BISECTIONS = 16  # finds a cell's side to well within 0.1%


class Cells(NamedTuple):
    """Cells, in ascending order of id."""

    ids: Array
    bounds: Array
    """(K, 3, 2): the start and stop along each axis."""


class SeedGrid(NamedTuple):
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
    ) -> "SeedGrid":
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


def fit_seed_grid(
    raster: RasterInfo, n: int, count_occupied: Callable[[RasterInfo, SeedGrid], int]
) -> SeedGrid:
    """Return a grid in which at least ``n`` cells, and not many more, hold valid pixels."""
    shape, spacing, size = raster.bands.shape[:3], raster.spacing, math.prod(raster.shape)
    if raster.n_valid in (0, size):
        return SeedGrid.of(shape, spacing, min(n, size))
    count = -(-n * size // raster.n_valid)
    best = SeedGrid.of(shape, spacing, count)
    least_occupied, rounds = math.inf, 0
    while least_occupied > _SPARE_CELLS * n and (rounds < _FITTING_ROUNDS or least_occupied > size):
        seed_grid = SeedGrid.of(shape, spacing, count)
        occupied = count_occupied(raster, seed_grid)
        if n <= occupied < least_occupied:
            best, least_occupied = seed_grid, occupied
        rounds += 1
        count = min(max(n, math.ceil(count * n / occupied * (1 + rounds / 10))), size)
    return best


@kernel
def _list_cells(seed_grid: SeedGrid, start: Triple, stop: Triple, cells: Cells) -> int:
    """Fill ``cells`` with those that overlap the box from start to stop, and count them."""
    whole, _, n_cells, n_slabs, n_strips, _ = seed_grid
    count = 0
    for slab in range(*_parts_overlapping(start[0], stop[0], n_slabs, whole[0])):
        for strip in range(*_parts_overlapping(start[1], stop[1], n_strips, whole[1])):
            first, end = _even_part(slab * n_strips + strip, n_slabs * n_strips, n_cells)
            for column in range(*_parts_overlapping(start[2], stop[2], end - first, whole[2])):
                cells.ids[count], bounds = first + column, cells.bounds[count]
                bounds[0, 0], bounds[0, 1] = _even_part(slab, n_slabs, whole[0])
                bounds[1, 0], bounds[1, 1] = _even_part(strip, n_strips, whole[1])
                bounds[2, 0], bounds[2, 1] = _even_part(column, end - first, whole[2])
                count += 1
    return count


@inline
def _even_part(index: int, count: int, size: int) -> tuple[int, int]:
    """Return the range of one of ``count`` even parts of ``range(size)``."""
    return index * size // count, (index + 1) * size // count


@inline
def _parts_overlapping(start: int, stop: int, count: int, size: int) -> tuple[int, int]:
    """Return the range of those parts that overlap a range."""
    return ((start + 1) * count - 1) // size, (stop * count - 1) // size + 1
