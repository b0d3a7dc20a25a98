"""What tells objects from their background, estimated from a lattice of samples."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.box import Box
from regionkit.image.raster import RasterInfo
from regionkit.image.smoothing import axis_sigmas
from regionkit.segmentation.objects.samples import GreySamples

_ROUNDING = 1e-5  # of float32 sums, relative to the values
_MEAN_SECOND_DIFFERENCE = math.sqrt(12 / math.pi)  # of normal noise with deviation 1
# The rest were chosen by trial.
_FITTED_SAMPLES = 1 << 13
_FITTING_ROUNDS = 8
_BINS = 1024
_CLEAN_CONTRAST = 200  # times the noise: such an image is not blurred
_BLUR_PER_NOISE = 10  # pixels of sigma, for noise as large as the contrast
_MOST_BLUR = 3.0
_LEAST_THRESHOLD = 3  # deviations of the blurred noise: a lower one divides nothing but noise
_CERTAIN_PEAK = 8  # such deviations: a higher peak is no accident
_LEAST_RISE = 0.25  # a faint object must rise by this share of the threshold,
_CLEAR_OF_BACKGROUND = 15  # by so many deviations of the background,
_CLEAR_OF_NOISE = 60  # and by so many of the noise over the objects' width
_LOWERED = (1.0, 0.9, 0.8, 0.7, 0.6)  # shares of the threshold at which a valley is sought
_VALLEY_WIDTH = 0.15  # to either side, as a share of the threshold
_VALLEY_DEPTH = 0.8  # a valley has at most this share of the samples at the threshold


class Prefilter(NamedTuple):
    """The polarity and the blur, with the noise that decided the blur."""

    is_dark: bool
    sigma: float
    noise: float


class Levels(NamedTuple):
    """Heights count from the background."""

    background: Array
    """A quadratic surface: one coefficient for each of ``_POWERS``."""
    threshold: float
    """Infinite if there is no class of objects to speak of, but at most a few."""
    least_rise: float
    """The height of the faintest object."""
    width: float
    """The mean length in pixels of a row's way through an object."""


NO_PREFILTER = Prefilter(is_dark=False, sigma=0.0, noise=0.0)
_POWERS = np.array([p for p in itertools.product(range(3), repeat=3) if sum(p) <= 2])


def estimate_levels(
    raster: RasterInfo,
    sample: Callable[[Prefilter], GreySamples],
    dark: bool | None,
    sigma: float | None,
) -> tuple[Prefilter, Levels]:
    """Sample the image as it is to choose a prefilter, and then through that for the levels."""
    shape = raster.bands.shape[:3]
    prefilter = _choose_prefilter(sample(NO_PREFILTER), shape, dark, sigma)
    sigmas = axis_sigmas(prefilter.sigma, raster.spacing, raster.ndim)
    return prefilter, _choose_levels(sample(prefilter), shape, prefilter.noise, sigmas)


def _choose_prefilter(
    samples: GreySamples, shape: tuple[int, ...], dark: bool | None, sigma: float | None
) -> Prefilter:
    """Choose the polarity and the blur, from samples of the pixels as they are."""
    left, centre, right = samples.values.astype(np.float64)
    if centre.size == 0 or centre.min() == centre.max():
        return Prefilter(bool(dark), sigma or 0.0, 0.0)
    is_dark = _is_mostly_bright(samples.pixels, centre, shape) if dark is None else dark
    is_high = centre > otsu(centre)
    contrast = centre[is_high].mean() - centre[~is_high].mean()
    is_background = is_high == is_dark
    bends = np.abs(left + right - 2 * centre)[is_background]
    # Edges bend too, but in a drawing they are few, or the background has only one value.
    bend = min(bends.mean(), 4 * np.quantile(bends, 0.75), 2 * np.ptp(centre[is_background]))
    noise = float(bend) / _MEAN_SECOND_DIFFERENCE
    if sigma is None and contrast < _CLEAN_CONTRAST * noise:
        sigma = float(np.clip(round(_BLUR_PER_NOISE * noise / contrast, 1), 1, _MOST_BLUR))
    return Prefilter(is_dark, sigma or 0.0, noise)


def _choose_levels(
    samples: GreySamples, shape: tuple[int, ...], noise: float, sigmas: Sequence[float]
) -> Levels:
    """Choose the background and the threshold, from samples of the blurred pixels."""
    _, centre, right = samples.values.astype(np.float64)
    if centre.size == 0:
        return Levels(np.zeros(len(_POWERS)), np.inf, 0.0, 1.0)
    terms = _terms(samples.pixels, shape)
    blurred_noise = noise / math.prod(max(1, 2 * math.sqrt(math.pi) * s) for s in sigmas) ** 0.5
    background = _fit_background(terms, centre)
    ground = background @ terms
    heights, threshold = centre - ground, otsu(centre - ground)
    rounding = _ROUNDING * np.abs(centre).max()
    if threshold <= max(_LEAST_THRESHOLD * blurred_noise, rounding):
        return Levels(
            _fit_surface(terms, centre), np.inf, max(_CERTAIN_PEAK * blurred_noise, rounding), 1.0
        )
    threshold = _down_to_valley(heights, threshold)
    is_in = heights > threshold
    exits = np.count_nonzero(is_in & (right - ground <= threshold))
    width = min(is_in.sum() / max(exits, 1), shape[2])
    clear_rise = max(
        _CLEAR_OF_BACKGROUND * _median_and_deviation(heights[~is_in])[1],
        _CLEAR_OF_NOISE * noise / width,
    )
    least_rise = np.clip(clear_rise, _LEAST_RISE * threshold, threshold)
    return Levels(background, threshold, least_rise, width)


def background_in(levels: Levels, box: Box) -> Array:
    """Return the background's (z, y, x) float32 values."""
    z, y, x = (
        _powers(size)[:, part] for size, part in zip(box.image_shape, box.slices, strict=True)
    )
    by_row = np.zeros((3, *box.shape[:2], 1))
    for coefficient, (i, j, k) in zip(levels.background, _POWERS, strict=True):
        by_row[k, ..., 0] += coefficient * z[i, :, None] * y[j]
    constant, slope, curve = by_row.astype(np.float32)
    along = x[1].astype(np.float32)
    surface: Array = curve * along
    surface += slope
    surface *= along
    surface += constant
    return surface


def otsu(values: Array) -> float:
    """Return the level midway between the means of the two classes that differ most (Otsu)."""
    low, high = values.min(), values.max()
    if low == high:
        return float(high)
    shares = (values - low) / (high - low)
    bins = (shares * (_BINS - 1)).astype(np.intp)
    counts, sums = np.cumsum(np.bincount(bins)), np.cumsum(np.bincount(bins, shares))
    below, above = sums[:-1] / counts[:-1], (sums[-1] - sums[:-1]) / (counts[-1] - counts[:-1])
    best = np.argmax(counts[:-1] * (counts[-1] - counts[:-1]) * (above - below) ** 2)
    return float(low + (high - low) * (below[best] + above[best]) / 2)


def _down_to_valley(heights: Array, threshold: float) -> float:
    """Lower a threshold that cuts into textured objects, as a far emptier level below it shows."""
    counts = np.array(
        [np.sum(abs(heights / threshold - share) < _VALLEY_WIDTH) for share in _LOWERED]
    )
    emptiest = np.argmin(counts)
    is_emptier = counts[emptiest] + 3 * math.sqrt(counts[0]) < _VALLEY_DEPTH * counts[0]
    return threshold * _LOWERED[emptiest] if is_emptier else threshold


def _is_mostly_bright(pixels: Array, values: Array, shape: tuple[int, ...]) -> bool:
    """Tell whether both the image and its rim lie mostly in the upper half of its values."""
    is_bright = values > (values.min() + values.max()) / 2
    _, y, x = np.unravel_index(pixels, shape)
    on_rim = (y == y.min()) | (y == y.max()) | (x == x.min()) | (x == x.max())
    return bool(is_bright.mean() > 0.5 and is_bright[on_rim].mean() > 0.5)


def _powers(size: int) -> Array:
    """Return the powers 0, 1 and 2 of an axis that runs from -1 to 1."""
    along = (2 * np.arange(size) + 1) / size - 1
    return np.array([np.ones(size), along, along * along])


def _terms(pixels: Array, shape: tuple[int, ...]) -> Array:
    """Return one row for each of ``_POWERS``, with a column for each pixel."""
    terms = np.ones((len(_POWERS), len(pixels)))
    for powers, size, at in zip(_POWERS.T, shape, np.unravel_index(pixels, shape), strict=True):
        along = _powers(size)[1, at]
        for row in np.repeat(np.arange(len(terms)), powers):
            terms[row] *= along
    return terms


def _median_and_deviation(heights: Array) -> tuple[float, float]:
    """Return the median, and the deviation of the side below it, which objects do not touch."""
    low, middle = np.quantile(heights, [0.16, 0.5])
    return middle, middle - low


def _fit_background(terms: Array, values: Array) -> Array:
    """Fit a surface to the lower class, and divide the classes again by their height above it."""
    step = len(values) // _FITTED_SAMPLES | 1
    terms, values = terms[:, ::step].copy(), values[::step]
    heights = values
    for done in range(_FITTING_ROUNDS):
        is_background = heights <= otsu(heights)
        if done >= _FITTING_ROUNDS // 2:  # faint objects and haze are no background either
            middle, deviation = _median_and_deviation(heights[is_background])
            is_background &= heights <= middle + 3 * deviation
        background = _fit_surface(terms[:, is_background], values[is_background])
        heights = values - background @ terms
    return background


def _fit_surface(terms: Array, values: Array) -> Array:
    """Fit by least squares. What the samples leave open stays flat."""
    mean = values.mean()
    coefficients: Array = np.linalg.lstsq(terms @ terms.T, terms @ (values - mean), rcond=1e-6)[0]
    coefficients[0] += mean
    return coefficients
