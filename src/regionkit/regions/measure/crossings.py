"""Perimeters, surfaces and Euler numbers, from which of its earlier neighbours a pixel matches.

A pixel has 4 neighbours before it in raster order, and a voxel 13: one on each line of the grid
through it. Where such a neighbour differs, that line enters the region. Crofton's formula turns the
number of entries into a length or an area.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen
from regionkit._core.jit import kernel


class Framed(NamedTuple):
    """Slots with a frame of neighbouring pixels, on the sides where the image goes on."""

    slots: Labels
    """(Z, H, W), frame included."""
    start: tuple[int, int, int]
    """Where the inside begins."""
    shape: tuple[int, int, int]
    """The shape of the inside."""


def count_crossings(framed: Framed, n_slots: int, rows: slice, ndim: int) -> Array:
    """Return for each slot its entries along each line, then its Euler number, over some rows."""
    steps, contributions = _earlier_steps(ndim), _contributions(ndim)
    table = np.zeros((n_slots, len(steps) + 1), np.int64)
    width = framed.shape[2]
    scratch = np.empty(width, np.uint16), np.empty(width, np.uint32)
    _add_crossings(framed, rows.start, rows.stop, steps, contributions, *scratch, table)
    return table


def smooth_perimeters(entries: Array, sizes: Array) -> Array:
    """Estimate perimeters or surfaces from (lines, regions) entries, without bias by direction.

    Pixel sizes are (axes, 1), or in a flat image (axes, regions).
    """
    ndim = len(sizes)
    steps = _earlier_steps(ndim)[:, -ndim:, None] * sizes
    line_spacing = sizes.prod(axis=0) / np.linalg.norm(steps, axis=1)
    # Cauchy: a convex body's boundary is π times its mean width, or 4 times its mean shadow.
    factor = math.pi if ndim == 2 else 4
    return _weighted(factor * _direction_shares(steps) * line_spacing, entries)


def edge_perimeters(entries: Array, sizes: Array) -> Array:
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
    steps = itertools.product((-1, 0, 1) if ndim == 3 else (0,), (-1, 0, 1), (-1, 0, 1))
    return frozen([step for step in steps if step < (0, 0, 0)])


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
    framed: Framed,
    start: int,
    stop: int,
    steps: Array,
    contributions: Array,
    patterns: Array,
    on_boundary: Array,
    table: Array,
) -> None:
    slots, (_, height, width), left = framed.slots, framed.shape, framed.start[2]
    for row in range(start, stop):
        z, y = framed.start[0] + row // height, framed.start[1] + row % height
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
