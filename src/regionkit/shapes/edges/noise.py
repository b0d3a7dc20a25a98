"""The noise in a blurred image's gradient, block by block, since it follows the light."""

import math

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.shapes.edges.gradient import bends_along_edge, gradient_at

_MEDIAN_MAGNITUDE = math.sqrt(2 * math.log(2))  # of two normal components: Rayleigh's distribution
_MEDIAN_BEND = 0.6745 * math.sqrt(3 / 2)  # of white noise, in gradient deviations for each σ
_MEDIAN_RESIDUAL = 0.6745 * 6  # of white noise, in deviations, under Immerkær's (1996) mask
# The rest were chosen by trial.
_BLOCK_SAMPLES = 12  # a side
_SIGMAS_APART = 4  # samples nearer than this tell the same
_FEWEST_SAMPLES = 30
_MOST_GRAIN = 2.5  # how far grain, as from JPEG or blur, may lift the gradient above its bends
_QUIET_PERCENTILE = 10  # of the blocks
_MOST_UNEVENNESS = 1.5  # how far grain may exceed that of the quiet blocks
_LEAST_LIMIT = 0.012  # of the range, for each σ; fainter texture counts as noise in any case


def gradient_noise(
    planes: Array, valid: Mask | None, blurred: Array, sigma: float
) -> tuple[Array, int]:
    """Return the deviation of the gradient's components in each block, and the blocks' side.

    The usual gradient measures noise of any grain, but also slopes and crowded edges. The bend
    along the edge is blind to those, and so sets a limit. Texture lifts both, and would hide the
    outlines in a photograph. So only what changes from pixel to pixel may far exceed the image's
    quiet parts. ``blurred`` is the (C, H, W) planes with a margin, inside which the blocks start.
    """
    shape, margin = planes.shape[1:], (blurred.shape[1] - planes.shape[1]) // 2
    step = max(min(round(_SIGMAS_APART * sigma), min(shape) // _BLOCK_SAMPLES), 1)
    rows, columns = np.meshgrid(*(np.arange(0, it, step) for it in shape), indexing="ij")
    places = rows.ravel() + margin, columns.ravel() + margin
    gradient = gradient_at(blurred, *places)
    bends = np.abs(bends_along_edge(blurred, *places, gradient))
    by_slope = _block_medians(gradient.magnitudes.reshape(rows.shape)) / _MEDIAN_MAGNITUDE
    by_bend = _block_medians(bends.reshape(rows.shape)) * sigma / _MEDIAN_BEND
    noise = np.minimum(by_slope, _MOST_GRAIN * by_bend)
    if (known := noise[np.isfinite(noise)]).size:
        white = _block_medians(_residuals(planes, valid, step)) / _MEDIAN_RESIDUAL
        grain = _MOST_UNEVENNESS * np.percentile(known, _QUIET_PERCENTILE)
        limit = np.fmax(
            white / (math.sqrt(8 * math.pi) * sigma**2), max(grain, _LEAST_LIMIT / sigma)
        )
        noise = np.minimum(noise, limit)
    return np.nan_to_num(greatest_around(noise)), step * _BLOCK_SAMPLES


def _residuals(planes: Array, valid: Mask | None, step: int) -> Array:
    """Return the size of the second difference along both axes, at every ``step``-th pixel."""
    values = planes if valid is None else np.where(valid, planes, np.float32(np.nan))
    for axis in 1, 2:
        places = np.arange(0, values.shape[axis], step)
        before, centre, after = (values.take(places + it, axis, mode="clip") for it in (-1, 0, 1))
        values = before - 2 * centre + after
    sizes: Array = np.linalg.norm(values, axis=0)
    return sizes


def greatest_around(values: Array, reach: int = 1) -> Array:
    """Return the greatest value in the square around each, passing over NaN."""
    for _ in range(2):
        wide = np.pad(values, ((reach, reach), (0, 0)), mode="edge")
        values = np.fmax.reduce([wide[at : at + len(values)] for at in range(2 * reach + 1)]).T
    return values


def _block_medians(samples: Array) -> Array:
    """Return each block's median, or NaN if it has far fewer samples than it needs."""
    side = _BLOCK_SAMPLES
    samples = np.pad(samples, [(0, -it % side) for it in samples.shape], constant_values=np.nan)
    blocks = samples.reshape(len(samples) // side, side, -1, side).swapaxes(1, 2)
    ordered = np.sort(blocks.reshape(*blocks.shape[:2], -1))
    counts = np.count_nonzero(ordered == ordered, axis=-1)
    medians = np.take_along_axis(ordered, counts[..., None] // 2, axis=-1)[..., 0]
    return np.where(counts >= min(_FEWEST_SAMPLES, counts.max()), medians, np.nan)
