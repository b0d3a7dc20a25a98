"""The minimum cut of a band of pixels, each tied to its eight neighbours."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, frozen
from regionkit._core.jit import inline, kernel
from regionkit.segmentation.cutout.max_flow import source_side

# Chosen by trial, on the train split of BSDS500. Colour distances are in CIELAB.
_SMOOTHNESS = 1.5
_LEAST_TIE = 0.2
_COLOUR_WEIGHT = 0.5
_MOST_LOG_RATIO = 4.0
_LEAST_NOISE = 2.0
_BANDWIDTH = 0.5
_TRUSTED_DEPTH = 3.0  # cells nearer the outline may be mixed or wrong, and count for less
_SAMPLE_REACH = 2

_UNIT = 256  # of whole-number capacities
_FORWARD = ((1, 0, 1.0), (-1, 1, 0.5**0.5), (0, 1, 1.0), (1, 1, 0.5**0.5))  # x, y and weight


class Band(NamedTuple):
    x: Labels
    y: Labels
    colours: Array
    """(N, K)"""
    priors: Array
    """Log-odds of the object, colour aside. Infinite where that is settled, as on the rim."""


class Guide(NamedTuple):
    """The mask so far, which tells what the object and its background look like at each place."""

    colours: Array
    """(h, w, K)"""
    depths: Array
    """(h, w): as `signed_depths` gives them, and 0 where cells are missing."""
    step: int
    """The band's pixels to a cell's side."""
    stride: int
    """The cells from one sample to the next."""


def cut_band(band: Band, guide: Guide) -> Mask:
    """Tell which of a band's pixels belong to the object."""
    x, y = frozen(band.x, np.int32), frozen(band.y, np.int32)
    band = Band(x, y, frozen(band.colours, np.float32), frozen(band.priors, np.float32))
    numbers = np.zeros((int(y.max()) + 2, int(x.max()) + 2), np.int32)  # mostly never touched
    numbers[y, x] = np.arange(1, len(x) + 1)
    edges, steps = np.empty((4 * len(x), 2), np.int32), np.empty((2, 4 * len(x)), np.float32)
    count = _list_edges(band, numbers, edges, steps)
    squares, weights = steps[:, :count]
    usual = float(squares.mean()) + _LEAST_NOISE**2 if count else 1.0
    ties = _UNIT * _SMOOTHNESS * weights * (_LEAST_TIE + 1 / (1 + squares / usual) ** 2)
    ratios = np.ones(len(x), np.float32)
    _fill_likelihood_ratios(band, guide, np.float32(_BANDWIDTH * usual), ratios)
    by_colour = _COLOUR_WEIGHT * np.log(ratios).clip(-_MOST_LOG_RATIO, _MOST_LOG_RATIO)
    return source_side(edges[:count], ties, (_UNIT * (band.priors + by_colour)).clip(-1e8, 1e8))


@inline
def _squared_distance(first: Array, second: Array) -> np.float32:
    total = np.float32(0)
    for channel in range(len(first)):
        total += (first[channel] - second[channel]) * (first[channel] - second[channel])
    return total


@kernel
def _list_edges(band: Band, numbers: Labels, edges: Labels, steps: Array) -> int:
    """List the neighbours that are not both settled, with their squared colour step and weight."""
    count = 0
    for pixel in range(len(band.x)):
        for across, down, weight in _FORWARD:
            x = band.x[pixel] + across
            other = numbers[band.y[pixel] + down, x] - 1 if x >= 0 else -1
            if other >= 0 and (np.isfinite(band.priors[pixel]) or np.isfinite(band.priors[other])):
                edges[count, 0], edges[count, 1] = pixel, other
                steps[0, count] = _squared_distance(band.colours[pixel], band.colours[other])
                steps[1, count] = weight
                count += 1
    return count


@kernel
def _fill_likelihood_ratios(band: Band, guide: Guide, bandwidth: np.float32, ratios: Array) -> None:
    """Compare kernel densities of each pixel's colour, among the cells around it on either side."""
    (height, width), reach = guide.depths.shape, _SAMPLE_REACH * guide.stride
    for pixel in range(len(ratios)):
        if not np.isfinite(band.priors[pixel]):
            continue
        row, column = band.y[pixel] // guide.step, band.x[pixel] // guide.step
        colour = band.colours[pixel]
        inside = outside = n_inside = n_outside = np.float32(0)
        for y in range(row - reach, row + reach + 1, guide.stride):
            for x in range(column - reach, column + reach + 1, guide.stride):
                if 0 <= y < height and 0 <= x < width and (y != row or x != column):
                    depth = guide.depths[np.uintp(y), np.uintp(x)]
                    if depth == 0:
                        continue
                    sample = guide.colours[np.uintp(y), np.uintp(x)]
                    likeness = bandwidth / (bandwidth + _squared_distance(colour, sample))
                    weight = min(abs(depth), np.float32(_TRUSTED_DEPTH))
                    if depth > 0:
                        inside += weight * likeness * likeness
                        n_inside += weight
                    else:
                        outside += weight * likeness * likeness
                        n_outside += weight
        if inside > 0 and outside > 0:
            ratios[pixel] = inside * n_outside / (outside * n_inside)
