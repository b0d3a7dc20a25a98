"""How noisy a picture is, and which of its pixels lie in flat areas."""

import functools
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.threads import parallel_map, spans
from regionkit.shapes.trace.colours import Canvas, packed

_PIXELS_SAMPLED = 1 << 16
_LARGEST_RIPPLE = 60  # grey levels; more is a dot of ink
_LEAST_RIPPLES = 0.04  # for each edge between neighbours
_EDGE_STEP = 40
_RIPPLE_QUANTILE = 0.8
_GRAIN_QUANTILE, _HEIGHT_PER_DEVIATION = 0.4, 0.59  # in Gaussian noise
_LEAST_BALANCE = 0.04  # of peaks to pits; thin strokes make only one kind, and noise makes both
_PALE_STROKE, _PALE_STROKE_SHARE = 8, 0.3  # ripples of these levels and this share of all contrast
# Of four neighbours that count as flat:
_LEAST_RANGE, _RANGE_PER_NOISE, _RANGE_PER_GRAIN = 5, 1.5, 2.0


class Flatness(NamedTuple):
    is_flat: Mask
    """Whether a pixel lies in a flat square of 2 × 2. A blend between two areas does not."""
    is_interior: Mask
    """Whether all four squares around it are flat. No part of a thin line is."""


def as_canvas(pixels: Array) -> Canvas:
    """Measure a picture's noise by its slight peaks and pits, which antialiasing seldom makes."""
    stride = (pixels.size // 4 // _PIXELS_SAMPLED) | 1  # odd, to meet every row of a JPEG block
    middle, around = _neighbours(pixels[..., 1], stride)
    low, high = functools.reduce(np.minimum, around), functools.reduce(np.maximum, around)
    heights = np.abs(4 * middle - sum(around))
    is_slight = heights + 4 * (high - low) < 4 * _LARGEST_RIPPLE
    if pixels[::stride, :, 3].min() < 255:  # a dark stroke on nothing is slight in all but alpha
        alpha, alphas = _neighbours(pixels[..., 3], stride)
        is_slight &= np.abs(4 * alpha - sum(alphas)) < 4 * _LARGEST_RIPPLE
    peaks, pits = heights[is_slight & (middle > high)], heights[is_slight & (middle < low)]
    ripples, clean = np.append(peaks, pits), Canvas(frozen(pixels), 0.0, 0.0)
    if len(ripples) <= _LEAST_RIPPLES * np.count_nonzero(high - low > _EDGE_STEP) + 2 or min(
        len(peaks), len(pits)
    ) < _LEAST_BALANCE * len(ripples):
        return clean
    noise = float(np.quantile(ripples, _RIPPLE_QUANTILE)) / 4
    grain = float(np.quantile(heights[:, ::3], _GRAIN_QUANTILE)) / 4 / _HEIGHT_PER_DEVIATION
    if not grain and noise > _PALE_STROKE:
        contrast = max(np.ptp(pixels[::stride, :, band]) for band in range(4))
        if noise > _PALE_STROKE_SHARE * contrast:
            return clean
    return Canvas(clean.pixels, noise, grain)


def flat_range(canvas: Canvas) -> int:
    """Return by how many levels neighbours of one colour may differ."""
    return int(_LEAST_RANGE + _RANGE_PER_NOISE * canvas.noise + _RANGE_PER_GRAIN * canvas.grain)


def find_flat(canvas: Canvas, most_range: int) -> Flatness:
    pixels, (height, width) = canvas.pixels, canvas.pixels.shape[:2]
    squares = np.ones((height + 1, width + 1), np.bool_)

    def mark(rows: slice) -> None:
        upper, lower = pixels[rows], pixels[rows.start + 1 : rows.stop + 1]
        low, high = np.minimum(upper, lower), np.maximum(upper, lower)
        ranges = np.maximum(high[:, 1:], high[:, :-1]) - np.minimum(low[:, 1:], low[:, :-1])
        squares[rows.start + 1 : rows.stop + 1, 1:-1] = packed(ranges > most_range) == 0

    parallel_map(mark, spans(height - 1, width, span_size=1 << 16))
    if min(height, width) > 1:
        squares[[0, -1]] = squares[[1, -2]]
        squares[:, [0, -1]] = squares[:, [1, -2]]
    either, both = squares[1:] | squares[:-1], squares[1:] & squares[:-1]
    return Flatness(either[:, 1:] | either[:, :-1], both[:, 1:] & both[:, :-1])


def _neighbours(band: Array, stride: int) -> tuple[Array, tuple[Array, ...]]:
    """Return the inner pixels of every so many rows, and the four neighbours of each."""
    above, row, below = (
        band[start : start + max(len(band) - 2, 0) : stride].astype(np.int16) for start in range(3)
    )
    return row[:, 1:-1], (above[:, 1:-1], below[:, 1:-1], row[:, :-2], row[:, 2:])
