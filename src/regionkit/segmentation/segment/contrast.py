"""A merge cost with no training, for any bands in 2-D or 3-D.

Two regions stay apart if their means differ, the step along their boundary is steep, and they are
large beside that boundary. The last is Mumford and Shah's trade of squared error against length.
"""

import math
from typing import Any

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline
from regionkit.cluster.trees.merging import Merges, merger

# The constants were chosen by comparing results on BSDS500 train photographs and microscope images.
# The cost is a product of five quantities, each to its power.
_DIFFERENCE_POWER = 0.7
_STEP_POWER = 0.3
_AREA_POWER = 0.5
_LENGTH_POWER = -0.44
_EVENNESS_POWER = 0.7
# A level is the cost measured against the image's mean step between leaves, to this power.
_NOISE_POWER = 0.75
_LEAST_NOISE = 0.003
_NOISE_GAIN = 0.83
_DARKEST = 0.02  # of the range; keeps the square root from being steepest in the dark noise
_SPECK_AREA = 0.06  # of a mean leaf; such a region merges at half the cost
# Gives size a say among equal regions, so that none swallows the others one by one.
_LEAST_CONTRAST = 1e-3


def merge_by_contrast(
    sizes: Array, means: Array, edges: Array, lengths: Array, evenness: float
) -> Merges:
    """Merge leaves whose means span a distance of about 1. Costs lie between 0 and 1."""
    spread = math.sqrt(means.shape[1])
    # Roots even out photon noise, so that faint objects count beside bright ones.
    means = np.sqrt((spread * means).clip(0) + _DARKEST) / spread
    steps = np.sqrt(sum((band[edges[:, 0]] - band[edges[:, 1]]) ** 2 for band in means.T))
    areas = sizes[:, None] / sizes.mean()
    lengths = lengths * (len(lengths) / (lengths.sum() or 1))
    boundaries = np.column_stack([lengths, lengths * steps])
    noise = max(boundaries[:, 1].sum() / (len(lengths) or 1), _LEAST_NOISE)
    pairs, costs = _merge(np.column_stack([areas, areas * means]), edges, boundaries, evenness)
    return Merges(pairs, costs / (costs + _NOISE_GAIN * noise**_NOISE_POWER))


@inline
def _cost(regions: Array, boundaries: Array, a: Any, b: Any, edge: Any, evenness: float) -> Any:
    """A region's row is its area and sums, and a boundary's its length and summed step."""
    first, second, length = regions[a], regions[b], boundaries[edge, 0]
    squares = 0.0
    for band in range(1, first.size):
        squares += (first[band] / first[0] - second[band] / second[0]) ** 2
    product, smaller = first[0] * second[0], min(first[0], second[0])
    return (
        smaller
        / (smaller + _SPECK_AREA)
        * math.exp(
            _DIFFERENCE_POWER * math.log(math.sqrt(squares) + _LEAST_CONTRAST)
            + _STEP_POWER * math.log(boundaries[edge, 1] / length + _LEAST_CONTRAST)
            + _AREA_POWER * math.log(2 * product / (first[0] + second[0]))
            + _LENGTH_POWER * math.log(length)
            + _EVENNESS_POWER * evenness * math.log(product) / 2
        )
    )


_merge = merger(_cost, allowance=24)
