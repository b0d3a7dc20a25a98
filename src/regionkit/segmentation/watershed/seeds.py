"""Exactly n seeds: one in each cell of a grid, where the image is smoothest."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, frozen, label_dtype
from regionkit._core.box import Box, Triple
from regionkit._core.jit import inline, kernel
from regionkit._core.neighbours import strides_of
from regionkit.segmentation.watershed.seed_grid import SeedGrid
from regionkit.segmentation.watershed.weights import row_of_edges

_NO_MASK = frozen(np.empty(0, np.bool_))
_ROUGHEST = 1e6  # caps an edge's weight, and is what a missing edge counts as
_OFF_CENTRE = 1e7  # more than a pixel's six edges can total
_CENTRE_BIAS = 4e-3  # a squared half pixel, against contrast: enough to break ties


class SeedCandidates(NamedTuple):
    """The best place for a seed in each of some cells, in ascending order of cell."""

    cells: Array
    pixels: Array
    """Flat indices in the image."""
    scores: Array
    """The least is best."""
    areas: Array
    """Valid pixels in the cell."""

    def rows_of(self, cells: Array) -> Array:
        """Return each cell's row. An empty cell gets another's, but it has no edges either."""
        return np.searchsorted(self.cells, cells).clip(max=len(self.cells) - 1)


class _EdgePatch(NamedTuple):
    """Flat views of the edge weights and valid pixels around a box."""

    weights: Array
    strides: Array
    valid: Mask
    box: Box


class _SeededCells(NamedTuple):
    """Cells with their candidates."""

    bounds: Array
    pixels: Array
    seeds: Array
    """0 where the candidate was not chosen."""


class SeedPlan(NamedTuple):
    """Where the seeds are, and how strongly pixels are drawn to them."""

    seed_grid: SeedGrid
    candidates: SeedCandidates
    is_seed: Mask
    """For each candidate."""
    compactness: float


def occupied_cells(seed_grid: SeedGrid, box: Box, valid: Mask | None) -> Array:
    """Return the ids of the cells that have valid pixels in a box."""
    if valid is None:
        return seed_grid.cells(box).ids
    return find_seed_candidates(
        seed_grid, box, np.empty((0, valid.size), np.float32), valid, box
    ).cells


def find_seed_candidates(
    seed_grid: SeedGrid, box: Box, weights: Array, valid: Mask | None, around: Box
) -> SeedCandidates:
    """Search a box, given the weights and valid pixels of one ``around`` it by a pixel."""
    ids, bounds = seed_grid.cells(box)
    found = SeedCandidates(ids, np.zeros_like(ids), np.full(len(ids), np.inf), np.zeros_like(ids))
    patch = _EdgePatch(
        frozen(weights).reshape(-1, math.prod(around.shape)),
        strides_of(around.shape, len(weights)),
        _NO_MASK if valid is None else valid.reshape(-1),
        around,
    )
    _search_cells(bounds, box, patch, found)
    found = found._replace(pixels=around.to_image(found.pixels))
    return (
        found if valid is None else SeedCandidates(*(column[found.areas > 0] for column in found))
    )


def best_candidates(parts: Sequence[SeedCandidates]) -> SeedCandidates:
    """Keep the best candidate of each cell that several boxes have searched."""
    cells, pixels, scores, areas = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.argsort(cells, kind="stable")
    cells, pixels, scores, areas = cells[order], pixels[order], scores[order], areas[order]
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    least = np.minimum.reduceat(scores, starts)
    is_best = scores == np.repeat(least, np.diff(starts, append=len(cells)))
    first = np.minimum.reduceat(np.where(is_best, pixels, np.iinfo(np.intp).max), starts)
    return SeedCandidates(cells[starts], first, least, np.add.reduceat(areas, starts))


def choose_seeds(candidates: SeedCandidates, n: int, pieces: Labels, n_pieces: int) -> Mask:
    """Pick the candidates of the fullest cells, and the best in each piece of the mask.

    ``pieces`` says where each candidate lies. A piece without one will be a region by itself.
    """
    scattered = candidates.cells * (math.sqrt(5) - 1) / 2 % 1  # so that ties leave no large gap
    order = np.lexsort((scattered, -candidates.areas))
    _, first_in_piece = np.unique(pieces[order], return_index=True)
    chosen = np.zeros(len(order), np.bool_)
    chosen[order[first_in_piece]] = True
    chosen[order[~chosen[order]][: max(0, n - n_pieces)]] = True
    return chosen


def weights_and_seeds(
    weights: Array, around: Box, box: Box, seed_plan: SeedPlan
) -> tuple[Array, Labels]:
    """Return a box's weights and seeds, from the weights of a box around it.

    Each edge is made heavier by its distance from the candidate of its cell.
    """
    seed_grid, candidates, is_seed, compactness = seed_plan
    ids, bounds = seed_grid.cells(box)
    rows = candidates.rows_of(ids)
    seed_ids = (candidates.cells[rows] + 1) * is_seed[rows]
    z, y, x = (compactness / 2 / seed_grid.step * size for size in seed_grid.spacing)
    squares, seeds = (
        np.empty(box.shape, np.float32),
        np.zeros(box.shape, label_dtype(seed_grid.n_cells)),
    )
    _fill_cells(
        _SeededCells(bounds, candidates.pixels[rows], seed_ids), box, (z, y, x), squares, seeds
    )
    heavier = np.empty((len(weights), *box.shape), np.float32)
    z, y, x = (part.start for part in box.within(around))
    _add_distances(weights, (z, y, x), squares, heavier)
    return heavier, seeds


@inline
def _clipped(bounds: Array, box: Box, axis: int) -> tuple[int, int]:
    return max(bounds[axis, 0], box.start[axis]), min(bounds[axis, 1], box.stop[axis])


@inline
def _middle(bounds: Array, axis: int) -> tuple[int, int]:
    margin = (bounds[axis, 1] - bounds[axis, 0] + 1) // 4
    return bounds[axis, 0] + margin, bounds[axis, 1] - margin


@inline
def _squared_from_centre(bounds: Array, axis: int, at: int) -> int:
    half_pixels = 2 * at + 1 - bounds[axis, 0] - bounds[axis, 1]
    return int(half_pixels * half_pixels)


@kernel
def _search_cells(cells: Array, box: Box, patch: _EdgePatch, found: SeedCandidates) -> None:
    """Find the smoothest pixel in the middle half of each cell, or else the nearest valid one."""
    corner, end, _ = patch.box
    for cell in range(len(cells)):
        bounds = cells[cell]
        x0, x1 = _clipped(bounds, box, 2)
        (z_from, z_to), (y_from, y_to) = _middle(bounds, 0), _middle(bounds, 1)
        x_from, x_to = _middle(bounds, 2)
        for z in range(*_clipped(bounds, box, 0)):
            for y in range(*_clipped(bounds, box, 1)):
                row = (z - corner[0]) * (end[1] - corner[1]) + y - corner[1]
                origin = row * (end[2] - corner[2]) - corner[2]
                is_middle_row = z_from <= z < z_to and y_from <= y < y_to
                squared = _squared_from_centre(bounds, 0, z) + _squared_from_centre(bounds, 1, y)
                first, stop = x0, x1
                if patch.valid.size == 0:
                    first, stop = max(x0, x_from), min(x1, x_to) * is_middle_row
                found.areas[cell] += x1 - x0
                for x in range(first, stop):
                    if patch.valid.size and not patch.valid[origin + x]:
                        found.areas[cell] -= 1
                        continue
                    score = _CENTRE_BIAS * (squared + _squared_from_centre(bounds, 2, x))
                    is_middle = is_middle_row and x_from <= x < x_to
                    score += _roughness(patch, origin + x) if is_middle else _OFF_CENTRE
                    if score < found.scores[cell]:
                        found.scores[cell], found.pixels[cell] = score, origin + x


@inline
def _roughness(patch: _EdgePatch, pixel: int) -> float:
    """Return the total weight of a pixel's edges."""
    total = 0.0
    for axis in range(len(patch.weights)):
        # A negative index lands at the end of the axis, where there is no edge either.
        before, after = patch.weights[axis, pixel - patch.strides[axis]], patch.weights[axis, pixel]
        total += min(before, _ROUGHEST) + min(after, _ROUGHEST)
    return total


@kernel
def _fill_cells(
    cells: _SeededCells, box: Box, scales: tuple[float, float, float], out: Array, seeds: Labels
) -> None:
    """Fill ``seeds``, and ``out`` with each pixel's squared, scaled distance to its candidate."""
    (z0, y0, x0), (z1, y1, x1), (_, height, width) = box
    per_column = np.float32(scales[2])
    for cell in range(len(cells.bounds)):
        row, seed_x = divmod(cells.pixels[cell], width)
        seed_z, seed_y = divmod(row, height)
        if z0 <= seed_z < z1 and y0 <= seed_y < y1 and x0 <= seed_x < x1:
            seeds[seed_z - z0, seed_y - y0, seed_x - x0] = cells.seeds[cell]
        first, stop = _clipped(cells.bounds[cell], box, 2)
        for z in range(*_clipped(cells.bounds[cell], box, 0)):
            for y in range(*_clipped(cells.bounds[cell], box, 1)):
                squares = np.float32(
                    ((z - seed_z) * scales[0]) ** 2 + ((y - seed_y) * scales[1]) ** 2
                )
                line = out[z - z0, y - y0, first - x0 :]
                for x in range(stop - first):
                    dx = np.float32(np.int32(x + first - seed_x)) * per_column
                    line[x] = squares + dx * dx


@kernel
def _add_distances(weights: Array, corner: Triple, squares: Array, heavier: Array) -> None:
    """Add to each edge the roots of the squares at both its ends. None leaves the box."""
    for along in range(len(heavier)):
        for z in range(heavier.shape[1]):
            for y in range(heavier.shape[2]):
                target, (dz, dy, dx) = row_of_edges(heavier, along, z, y)
                if target.size:
                    source = weights[along, z + corner[0], y + corner[1], corner[2] :]
                    here, there = squares[z, y], squares[z + dz, y + dy, dx:]
                    for x in range(target.size):
                        target[x] = source[x] + (np.sqrt(here[x]) + np.sqrt(there[x]))
