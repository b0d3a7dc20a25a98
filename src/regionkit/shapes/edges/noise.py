"""The noise in a blurred image's gradient, block by block, since it follows the light."""

import math

import numpy as np

from regionkit._core.arrays import Array
from regionkit.shapes.edges.gradient import bends_along_edge, gradient_at

_MEDIAN_MAGNITUDE = math.sqrt(2 * math.log(2))  # of two normal components: Rayleigh's distribution
_MEDIAN_BEND = 0.6745 * math.sqrt(3 / 2)  # of white noise, in gradient deviations for each σ
# The rest were chosen by trial.
_BLOCK_SAMPLES = 12  # a side
_SIGMAS_APART = 4  # samples nearer than this tell the same
_FEWEST_SAMPLES = 30
_MOST_GRAIN = 2.5  # how far grain, as from JPEG or blur, may lift the gradient above its bends


def gradient_noise(planes: Array, margin: int, sigma: float) -> tuple[Array, int]:
    """Return the deviation of the gradient's components in each block, and the blocks' side.

    The usual gradient measures noise of any grain, but also slopes and crowded edges. The bend
    along the edge is blind to those, and so sets a limit. Blocks start inside the planes' margin.
    """
    shape = np.subtract(planes.shape[1:], 2 * margin)
    step = max(min(round(_SIGMAS_APART * sigma), int(shape.min()) // _BLOCK_SAMPLES), 1)
    rows, columns = np.meshgrid(*(np.arange(0, it, step) + margin for it in shape), indexing="ij")
    gradient = gradient_at(planes, rows.ravel(), columns.ravel())
    bends = np.abs(bends_along_edge(planes, rows.ravel(), columns.ravel(), gradient))
    by_slope = _block_medians(gradient.magnitudes.reshape(rows.shape)) / _MEDIAN_MAGNITUDE
    by_bend = _block_medians(bends.reshape(rows.shape)) * sigma / _MEDIAN_BEND
    noise = greatest_around(np.minimum(by_slope, _MOST_GRAIN * by_bend))
    return np.nan_to_num(noise), step * _BLOCK_SAMPLES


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
