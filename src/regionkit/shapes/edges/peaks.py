"""The edges of an image at one scale: chains of peaks of the gradient."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask, Points
from regionkit.image.planes import Planes
from regionkit.image.smoothing import gaussian
from regionkit.regions.components.method import components
from regionkit.shapes.edges.gradient import (
    Gradient,
    bends_along_edge,
    gradient_at,
    gradient_magnitudes,
    slopes_at,
)
from regionkit.shapes.edges.jpeg_blocks import BLOCK_SIDE
from regionkit.shapes.edges.noise import gradient_noise, greatest_around

# A pixel's own width and a central difference blur too. This is their variance across an edge.
_SAMPLING_VARIANCE = 1 / 12 + 1 / 3
# The rest were chosen by trial.
FLANK_SIGMAS = 2  # a peak's height counts from the slope this far to either side
_LEAST_HEIGHT = 3.0  # of a peak, in deviations of the noise
_LEAST_MEAN_HEIGHT = 5.5  # of a chain's peaks, likewise
_LEAST_PEAKEDNESS = 0.2  # a peak's height over its magnitude; shading has less
_LEAST_CHAIN_SIGMAS = 11  # the ring around a speck is shorter
_LEAST_OF_NEIGHBOUR = 0.1  # of the strongest peak nearby; fainter ones are its ringing


class Edges(NamedTuple):
    """Points on edges, with one row each."""

    points: Points
    normals: Points
    """Unit vectors across the edge, of either sign."""
    chains: Array
    """A number that the points of one unbroken edge share."""


def find_edges(planes: Planes, valid: Mask | None, sigma: float, least_steps: Array) -> Edges:
    """Return points on the edges that rise, in some plane, by at least that plane's least step."""
    margin = round(FLANK_SIGMAS * sigma) + 2
    blurred = _blur_with_margin(planes, valid, sigma, margin)
    magnitudes = gradient_magnitudes(blurred)
    least_slopes = least_steps / math.sqrt(2 * math.pi * (sigma**2 + _SAMPLING_VARIANCE))
    noise_blocks, side = gradient_noise(planes[:, 0], valid, blurred, sigma)

    least = max(least_slopes.min(), _LEAST_HEIGHT * noise_blocks.min())
    rows, columns = np.divmod(np.flatnonzero(_may_peak(magnitudes, least)), magnitudes.shape[1])
    noise = noise_blocks[(rows - margin) // side, (columns - margin) // side]
    is_strong = magnitudes[rows, columns] > _LEAST_HEIGHT * noise
    rows, columns, noise = rows[is_strong], columns[is_strong], noise[is_strong]

    gradient = gradient_at(blurred, rows, columns)
    heights = _heights(blurred, rows, columns, gradient, sigma)
    offsets = _offsets_to_peak(magnitudes, rows, columns, gradient)
    offsets += _curvature_offsets(blurred, rows, columns, gradient, sigma)
    is_edge = (
        np.isfinite(offsets).all(axis=0)
        & (heights > _LEAST_HEIGHT * noise)
        & (heights > _LEAST_PEAKEDNESS * gradient.magnitudes)
        & (heights > _LEAST_OF_NEIGHBOUR * _strongest_nearby(heights, rows, columns))
        & (np.abs(gradient.blend) * heights > least_slopes[:, None]).any(axis=0)
    )
    rows, columns, offsets = rows[is_edge], columns[is_edge], offsets[:, is_edge]
    chains = _clear_chains(rows, columns, (heights - _LEAST_MEAN_HEIGHT * noise)[is_edge], sigma)
    points: Points = np.column_stack([columns, rows]) + (0.5 - margin) + offsets.T
    is_kept = chains > 0
    return Edges(points[is_kept], gradient.normals.T[is_edge][is_kept], chains[is_kept])


def _blur_with_margin(planes: Planes, valid: Mask | None, sigma: float, margin: int) -> Array:
    """Return (C, H, W) planes with NaN around them, and in their missing pixels."""
    blurred = gaussian(planes, (0, sigma, sigma), valid)[:, 0]
    if valid is not None:
        blurred = np.where(valid, blurred, np.float32(np.nan))
    return np.pad(blurred, [(0, 0), (margin, margin), (margin, margin)], constant_values=np.nan)


def _may_peak(magnitudes: Array, least: float) -> Mask:
    """Tell which pixels exceed a limit, and peak along their row or their column."""
    may_peak, centre = np.zeros(magnitudes.shape, np.bool_), magnitudes[1:-1, 1:-1]
    in_row = (centre > magnitudes[1:-1, :-2]) & (centre >= magnitudes[1:-1, 2:])
    in_column = (centre > magnitudes[:-2, 1:-1]) & (centre >= magnitudes[2:, 1:-1])
    may_peak[1:-1, 1:-1] = (in_row | in_column) & (centre > least)
    return may_peak


def _heights(
    blurred: Array, rows: Array, columns: Array, gradient: Gradient, sigma: float
) -> Array:
    """Return how far each slope exceeds those on its flanks, which uneven light shares."""
    right, down = np.rint(gradient.normals * max(FLANK_SIGMAS * sigma, 2)).astype(np.intp)
    ahead = slopes_at(blurred, rows + down, columns + right, gradient)
    behind = slopes_at(blurred, rows - down, columns - right, gradient)
    # Where one flank is missing, the other counts twice.
    flanks = (np.fmin(ahead, behind) + np.fmax(ahead, behind)) / 2
    heights: Array = gradient.magnitudes - np.fmax(flanks, 0)
    return heights


def _offsets_to_peak(magnitudes: Array, rows: Array, columns: Array, gradient: Gradient) -> Array:
    """Return the x and y to the top of a Gaussian through three magnitudes, or NaN off a peak.

    They lie along the row or the column, whichever is nearer to the normal.
    """
    right = (np.abs(gradient.normals[0]) >= np.abs(gradient.normals[1])).astype(np.intp)
    down = 1 - right
    before, centre, after = (
        magnitudes[rows + it * down, columns + it * right] for it in (-1, 0, 1)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        rise, fall = (np.log(centre / np.maximum(it, centre / 1000)) for it in (before, after))
        shifts = np.where((rise > 0) & (fall >= 0), (rise - fall) / (rise + fall) / 2, np.nan)
    return np.array([right * shifts, down * shifts], np.float64)


def _curvature_offsets(
    blurred: Array, rows: Array, columns: Array, gradient: Gradient, sigma: float
) -> Array:
    """Undo the blur's pull on a curved edge, which is σ² / 2R towards its centre."""
    curvatures = bends_along_edge(blurred, rows, columns, gradient) / gradient.magnitudes
    shifts = np.clip(curvatures * (sigma**2 + _SAMPLING_VARIANCE) / 2, -sigma / 2, sigma / 2)
    offsets: Array = gradient.normals * shifts
    return offsets


def _strongest_nearby(heights: Array, rows: Array, columns: Array) -> Array:
    blocks = rows // BLOCK_SIDE, columns // BLOCK_SIDE
    strongest = np.zeros([it.max(initial=0) + 1 for it in blocks], heights.dtype)
    np.fmax.at(strongest, blocks, heights)
    nearby: Array = greatest_around(strongest)[blocks]
    return nearby


def _clear_chains(rows: Array, columns: Array, surplus: Array, sigma: float) -> Array:
    """Return each peak's chain, or 0 if that is short or its surplus does not sum to over 0."""
    is_peak = np.zeros((rows.max(initial=0) + 1, columns.max(initial=0) + 1), np.bool_)
    is_peak[rows, columns] = True
    chains = components(is_peak)[rows, columns]
    is_long = np.bincount(chains) >= _LEAST_CHAIN_SIGMAS * max(sigma, 1)
    is_clear = is_long & (np.bincount(chains, surplus) > 0)
    return np.where(is_clear[chains], chains, 0)
