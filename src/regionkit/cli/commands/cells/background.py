"""The background of a stain of whole cells, which may fill most of the image or all of it.

The nuclei show what a cell looks like, and that is what ``objects`` cannot know.
"""

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.sampling import sample_lattice
from regionkit.regions.background.statistics import deviation

# A cell ends where its stain has fallen to this share of that beside the nuclei. Otsu's level is
# about a half, and cuts off the thin edges of spread cells. Chosen by eye on two cell lines.
_EDGE_SHARE = 0.12
_LEVEL_ROUNDS = 30
_LIGHTING_ROUNDS = 8
_POWERS = [(0, 0), (0, 1), (1, 0), (0, 2), (1, 1), (2, 0)]  # of y and x


def find_background(values: Array, smooth: Array, valid: Mask, beside: Mask) -> tuple[Array, float]:
    """Return the background, and by how much a cell is brighter at the least.

    ``smooth`` is the blurred ``values``, and ``beside`` marks some valid pixels next to nuclei.
    """
    sampled = np.zeros_like(valid)
    sampled[sample_lattice(valid.shape)] = True
    sampled = sampled & valid if valid[sampled].any() else valid
    samples, rims = smooth[sampled].astype(np.float64), smooth[beside]
    # The noise of single pixels, which is over three times that of the smoothed ones.
    noise = deviation(np.abs(values[sampled] - samples))
    level, margin = _darkest_population(samples, float(np.median(rims)), noise)
    dark_share = np.mean(samples <= level + margin)
    if dark_share < 0.5 and np.mean(rims <= level + margin) > dark_share / 2:
        # What is as common beside the nuclei is dim cells, and the field has no background.
        return np.array(smooth[valid].min() - 2 * margin), margin
    return _lighting(samples, sampled, level, margin), margin


def _darkest_population(samples: Array, typical: float, noise: float) -> tuple[float, float]:
    """Descend from the cells' level: each round takes the median of what the last called dark."""
    level, margin = max(typical, float(samples.min())), 0.0
    for _ in range(_LEVEL_ROUNDS):
        level = float(np.median(samples[samples <= level + margin]))
        margin = max(_EDGE_SHARE * (typical - level), noise)
    return level, margin


def _lighting(samples: Array, sampled: Mask, level: float, margin: float) -> Array:
    """Fit a quadratic to the samples near the level, and in further rounds to those near that."""
    y, x = np.meshgrid(
        *(np.linspace(-1, 1, size) for size in sampled.shape[-2:]), sparse=True, indexing="ij"
    )
    *_, rows, columns = np.nonzero(sampled)
    terms = np.column_stack([y[rows, 0] ** i * x[0, columns] ** j for i, j in _POWERS])
    fitted, weights, limits = np.full(len(samples), level), np.eye(len(_POWERS))[0] * level, [level]
    for _ in range(_LIGHTING_ROUNDS):
        if not (is_near := np.abs(samples - fitted) < margin / 2).any():
            break
        weights = np.linalg.lstsq(terms[is_near], samples[is_near])[0]
        fitted = terms @ weights
        limits = fitted[is_near]
    surface = sum(weight * y**i * x**j for weight, (i, j) in zip(weights, _POWERS, strict=True))
    # Under a sheet of cells nothing holds the quadratic in check.
    return np.asarray(np.clip(surface, min(limits), max(limits)), np.float32)
