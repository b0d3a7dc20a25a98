"""Tell the shading that runs through two superpixels from a step between them."""

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit.cluster.points import Floats
from regionkit.image.planes import Planes
from regionkit.regions.sums import sum_pixels

_SAMPLES_PER_SUPERPIXEL = 64  # chosen by trial
# A blurred edge leaves a slope on both its sides, so slopes count only if they explain most.
# Chosen by trial.
_UNEXPLAINED_FACTOR = 2.0
_RIDGE = 1e-3  # in squared samples: no slope is assumed along an axis on which nothing varies


def colour_steps(leaves: Labels, features: Planes, colours: Floats, edges: Array) -> Floats:
    """Return each pair's difference in colour, less what a slope within both accounts for.

    The slope is a least-squares fit of colour to position, pooled over the two superpixels.
    """
    n_slots, ndim = len(colours) + 1, leaves.ndim
    stride = max(1, round((leaves.size / n_slots / _SAMPLES_PER_SUPERPIXEL) ** (1 / ndim)))
    window = (slice(None, None, stride),) * 3
    sample = leaves[window[:ndim]]
    places = np.indices(sample.shape).reshape(ndim, -1).T
    rows = np.column_stack([places, *(plane[window].ravel() for plane in features)])
    sums = sum_pixels(sample, n_slots, rows)
    sizes = sums[:, 0]
    means = sums[:, 1:] / np.maximum(sizes, 1)[:, None]
    rows -= means[sample.ravel()]
    products = (rows * rows[:, axis, None] for axis in range(ndim))
    scatter = np.stack([sum_pixels(sample, n_slots, it)[:, 1:] for it in products], axis=1)
    first, second = edges.T + 1
    pooled = scatter[first] + scatter[second]
    slopes = np.linalg.solve(pooled[..., :ndim] + _RIDGE * np.eye(ndim), pooled[..., ndim:])
    offsets = means[first] - means[second]
    unexplained = offsets[:, ndim:] - np.einsum("ei,eic->ec", offsets[:, :ndim], slopes)
    whole = np.linalg.norm(colours[edges[:, 0]] - colours[edges[:, 1]], axis=1)
    is_sampled = (sizes[first] > 0) & (sizes[second] > 0)
    steps: Floats = np.minimum(whole, _UNEXPLAINED_FACTOR * np.linalg.norm(unexplained, axis=1))
    return np.where(is_sampled, steps, whole)
