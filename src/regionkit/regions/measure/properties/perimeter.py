"""Perimeters, surfaces and Euler numbers.

In 2-D the perimeter is that of the pixel sides, less a saving at each step of their staircase.

A voxel has 13 neighbours before it in raster order: one on each line of the grid through it. Where
such a neighbour differs, that line enters the region. Crofton's formula turns the number of entries
into an area.
"""

import functools
import itertools
import math
from typing import NamedTuple, Self

import numpy as np

from regionkit._core.arrays import Array, Labels, Table, frozen
from regionkit._core.box import Triple
from regionkit._core.jit import kernel
from regionkit._core.neighbours import later_steps
from regionkit.regions.measure.measurement import Measurement, RegionGeometry, Strip
from regionkit.regions.measure.row_runs import RowScan
from regionkit.regions.measure.staircase import (
    EULER_NUMBER,
    FIRST_STEP_COLUMN,
    LEFT_SIDES,
    TOP_SIDES,
    total_staircases,
)
from regionkit.regions.measure.step_savings import tally_for, total_savings


class Perimeter(Measurement):
    """In 2-D, its sums are the columns of `total_staircases`.

    In a volume, they are each region's entries along each line of the grid, then its Euler number.
    """

    groups = ("perimeter",)

    @classmethod
    def total(cls, strip: Strip) -> Self:
        table = _total_in_plane(strip) if strip.ndim == 2 else _total_in_volume(strip)
        return cls(table.take(strip.used, axis=0).T)

    def report(self, geometry: RegionGeometry) -> Table:
        areas, sizes = geometry.areas, geometry.pixel_sizes
        # Roundness is the boundary of a disc or ball of the same size, against the region's own.
        # None is shorter than that, though the estimate for a few pixels may be.
        if len(sizes) == 2:
            edges = 2 * (self.sums[TOP_SIDES] * sizes[1] + self.sums[LEFT_SIDES] * sizes[0])
            smooth = edges - total_savings(self.sums[FIRST_STEP_COLUMN:], sizes)
            least = np.sqrt(4 * math.pi * areas)
            smooth = np.maximum(smooth, least)
            roundness, euler = (least / smooth) ** 2, self.sums[EULER_NUMBER]
        else:
            entries, euler = self.sums[:-1], self.sums[-1]
            edges, smooth = _face_areas(entries, sizes[:, 0]), _crofton_areas(entries, sizes[:, 0])
            least = np.cbrt(36 * math.pi * areas**2)
            smooth = np.maximum(smooth, least)
            roundness = least / smooth
        return {
            "perimeter": smooth,
            "edge_perimeter": edges,
            "circularity": roundness,
            "euler_number": np.ascontiguousarray(euler),
        }


def _total_in_plane(strip: Strip) -> Array:
    scan, (_, top, left), options = strip.scan, strip.margin, strip.options
    rows, columns = slice(top + scan.start, top + scan.stop), slice(left, left + scan.width)
    # On a globe, the pixels' size waits for the region's latitude.
    tally = tally_for(None if options.globe_radius else tuple(options.spacing.tolist()))
    return total_staircases(strip.framed[0], rows, columns, strip.n_slots, tally)


def _total_in_volume(strip: Strip) -> Array:
    steps, width = _earlier_steps(), strip.scan.width
    scratch = np.empty(width, np.uint16), np.empty(width, np.uint32)
    stencil = _CrossingStencil(steps, _contributions(), *scratch)
    table = np.zeros((strip.n_slots, len(steps) + 1), np.int64)
    _add_crossings(strip.scan, strip.framed, strip.margin, stencil, table)
    return table


class _CrossingStencil(NamedTuple):
    steps: Array
    contributions: Array
    patterns: Array
    """Scratch: for each pixel of a row, a bit for each earlier neighbour that it matches."""
    on_boundary: Array
    """Scratch: the columns at which some bit is clear."""


def _crofton_areas(entries: Array, sizes: Array) -> Array:
    """Estimate surfaces from (lines, regions) entries, without bias over all orientations."""
    from scipy.spatial import SphericalVoronoi

    steps = _earlier_steps() * sizes
    lengths = np.linalg.norm(steps, axis=1)
    directions = steps / lengths[:, None]
    cells = SphericalVoronoi(np.vstack([directions, -directions]), threshold=1e-12)
    shares = cells.calculate_areas()[: len(steps)] / (2 * math.pi)
    # Cauchy: a convex body's surface is 4 times its mean shadow.
    return _weighted(4 * shares * (sizes.prod() / lengths), entries)


def _face_areas(entries: Array, sizes: Array) -> Array:
    """Total the faces of voxels. Each entry along an axis has an exit to match."""
    steps = np.abs(_earlier_steps())
    along_axis = steps.sum(axis=1) == 1
    return _weighted(2 * sizes.prod() / (steps[along_axis] @ sizes), entries[along_axis])


def _weighted(weights: Array, counts: Array) -> Array:
    total = np.zeros(counts.shape[1])
    for weight, row in zip(weights, counts, strict=True):  # unlike BLAS, the same sum in any batch
        total += weight * row
    return total


@functools.cache
def _earlier_steps() -> Array:
    """Return (z, y, x) of the neighbours that come before a voxel."""
    return frozen(-later_steps(3, 3)[::-1])


@functools.cache
def _contributions() -> Array:
    """Tabulate a voxel's entries and its change to the Euler number, by its matching neighbours.

    As a closed cube, it adds the vertices, edges and faces that none of those has added.
    """
    steps = _earlier_steps()
    patterns = np.arange(1 << len(steps))
    euler = np.zeros(len(patterns), np.int8)
    for cell in itertools.product((-1, 0, 1), repeat=3):
        sharers = np.flatnonzero(((steps == 0) | (steps == cell)).all(axis=1))
        euler[patterns & (1 << sharers).sum() == 0] += (-1) ** cell.count(0)
    differs = patterns[:, None] >> np.arange(len(steps)) & 1 == 0
    return frozen(np.column_stack([differs, euler]))


@kernel
def _add_crossings(
    scan: RowScan, slots: Labels, margin: Triple, stencil: _CrossingStencil, table: Array
) -> None:
    """Add to each slot's row the contributions of its pixels, whose frame is in ``slots``."""
    steps, contributions, patterns, on_boundary = stencil
    height, width, left = scan.height, scan.width, margin[2]
    for row in range(scan.start, scan.stop):
        z, y = margin[0] + row // height, margin[1] + row % height
        here = slots[z, y, left : left + width]
        patterns[:] = 0
        for bit in range(len(steps)):
            near_z, near_y, near_x = z + steps[bit, 0], y + steps[bit, 1], left + steps[bit, 2]
            if near_z >= 0 and 0 <= near_y < slots.shape[1]:
                skip = int(near_x < 0)
                near = slots[near_z, near_y, near_x + skip : near_x + width]
                own, marks, flag = here[skip:], patterns[skip:], np.uint16(1 << bit)
                for x in range(len(near)):
                    marks[x] |= flag if own[x] == near[x] else np.uint16(0)
        count = 0
        for x in range(width):  # a pixel that matches all its neighbours adds nothing
            on_boundary[np.uintp(count)] = x
            count += (patterns[x] != len(contributions) - 1) & (here[x] != 0)
        for x in on_boundary[:count]:
            sums, terms = table[np.uintp(here[x])], contributions[patterns[x]]
            for column in range(len(terms)):
                sums[column] += terms[column]
