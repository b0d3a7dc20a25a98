"""Perimeters, surfaces and Euler numbers, from which of its earlier neighbours a pixel matches.

A pixel has 4 neighbours before it in raster order, and a voxel 13: one on each line of the grid
through it. Where such a neighbour differs, that line enters the region. Crofton's formula turns the
number of entries into a length or an area.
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


class Perimeter(Measurement):
    """Its sums are each region's entries along each line of the grid, then its Euler number."""

    groups = ("perimeter",)

    @classmethod
    def total(cls, strip: Strip) -> Self:
        steps, width = _earlier_steps(strip.ndim), strip.scan.width
        scratch = np.empty(width, np.uint16), np.empty(width, np.uint32)
        stencil = _CrossingStencil(steps, _contributions(strip.ndim), *scratch)
        table = np.zeros((strip.n_slots, len(steps) + 1), np.int64)
        _add_crossings(strip.scan, strip.framed, strip.margin, stencil, table)
        return cls(table.take(strip.used, axis=0).T)

    def report(self, geometry: RegionGeometry) -> Table:
        entries, areas, sizes = self.sums[:-1], geometry.areas, geometry.pixel_sizes
        smooth = _crofton_perimeters(entries, sizes)
        # The boundary of a disc or ball of the same size, against the region's own.
        if len(sizes) == 2:
            roundness = 4 * math.pi * areas / smooth**2
        else:
            roundness = np.cbrt(36 * math.pi * areas**2) / smooth
        return {
            "perimeter": smooth,
            "edge_perimeter": _edge_perimeters(entries, sizes),
            "circularity": np.minimum(roundness, 1),
            "euler_number": np.ascontiguousarray(self.sums[-1]),
        }


class _CrossingStencil(NamedTuple):
    steps: Array
    contributions: Array
    patterns: Array
    """Scratch: for each pixel of a row, a bit for each earlier neighbour that it matches."""
    on_boundary: Array
    """Scratch: the columns at which some bit is clear."""


def _crofton_perimeters(entries: Array, sizes: Array) -> Array:
    """Estimate perimeters or surfaces from (lines, regions) entries, without bias by direction."""
    ndim = len(sizes)
    steps = _earlier_steps(ndim)[:, -ndim:, None] * sizes
    line_spacing = sizes.prod(axis=0) / np.linalg.norm(steps, axis=1)
    # Cauchy: a convex body's boundary is π times its mean width, or 4 times its mean shadow.
    factor = math.pi if ndim == 2 else 4
    return _weighted(factor * _direction_shares(steps) * line_spacing, entries)


def _edge_perimeters(entries: Array, sizes: Array) -> Array:
    """Total the sides or faces of pixels. Each entry along an axis has an exit to match."""
    steps = np.abs(_earlier_steps(len(sizes))[:, -len(sizes) :])
    along_axis = steps.sum(axis=1) == 1
    return _weighted(2 * sizes.prod(axis=0) / (steps[along_axis] @ sizes), entries[along_axis])


def _weighted(weights: Array, counts: Array) -> Array:
    total = np.zeros(counts.shape[1])
    for weight, row in zip(weights, counts, strict=True):  # unlike BLAS, the same sum in any batch
        total += weight * row
    return total


def _direction_shares(steps: Array) -> Array:
    """Return the share of all directions that is nearest to each of (lines, axes, regions)."""
    if steps.shape[1] == 2:  # a diagonal, the column, the other diagonal, the row
        row = np.arctan2(*-steps[0]) / math.pi
        return np.array(np.broadcast_arrays(0.25, 0.5 - row, 0.25, row))
    from scipy.spatial import SphericalVoronoi

    directions = steps[..., 0] / np.linalg.norm(steps, axis=1)
    cells = SphericalVoronoi(np.vstack([directions, -directions]), threshold=1e-12)
    return cells.calculate_areas()[: len(directions), None] / (2 * math.pi)


@functools.cache
def _earlier_steps(ndim: int) -> Array:
    """Return (z, y, x) of the neighbours that come before a pixel."""
    return frozen(-later_steps(ndim, ndim)[::-1])


@functools.cache
def _contributions(ndim: int) -> Array:
    """Tabulate a pixel's entries and its change to the Euler number, by its matching neighbours.

    As a closed square or cube, it adds the vertices, edges and faces that none of those has added.
    """
    steps = _earlier_steps(ndim)[:, -ndim:]
    patterns = np.arange(1 << len(steps))
    euler = np.zeros(len(patterns), np.int8)
    for cell in itertools.product((-1, 0, 1), repeat=ndim):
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
