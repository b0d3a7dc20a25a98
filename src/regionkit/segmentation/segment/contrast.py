"""A merge cost with no training, for any bands in 2-D or 3-D.

Two regions stay apart if their means differ, the step along their boundary is steep, and they are
large beside that boundary. The last is Mumford and Shah's trade of squared error against length.
"""

import math
from typing import Any

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline
from regionkit.cluster.trees.merging import merger
from regionkit.segmentation.segment.leaf_sums import TileLeaves
from regionkit.segmentation.segment.slopes import steepened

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
_NOISE_GAIN = 1.1
_DARKEST = 0.02  # of the range; keeps the square root from being steepest in the dark noise
_SPECK_AREA = 0.06  # of a mean leaf; such a region merges at half the cost
# Gives size a say among equal regions, so that none swallows the others one by one.
_LEAST_CONTRAST = 1e-3


def make_tables(leaves: TileLeaves, leaf_area: float) -> tuple[Array, Array]:
    """Return the rows of the leaves and of their edges."""
    means = np.column_stack([steepened(leaves, band) for band in range(leaves.means.shape[1])])
    # Roots even out photon noise, so that faint objects count beside bright ones.
    means = np.sqrt((means.clip(0) + _DARKEST) / means.shape[1])
    first, second = leaves.edges.T
    steps = np.sqrt(sum((band[first] - band[second]) ** 2 for band in means.T))
    areas = leaves.sizes[:, None] / leaf_area
    return np.hstack([areas, areas * means]), np.column_stack(
        [leaves.lengths, leaves.lengths * steps]
    )


def to_levels(costs: Array, n_edges: float, length: float, summed_step: float) -> Array:
    """Bring costs to between 0 and 1, given the totals over all edges between leaves."""
    costs = costs * (length / (n_edges or 1) or 1) ** -_LENGTH_POWER  # as if that were the unit
    noise = max(summed_step / (length or 1), _LEAST_NOISE)
    levels: Array = costs / (costs + _NOISE_GAIN * noise**_NOISE_POWER)
    return levels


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


merge_by_contrast = merger(_cost, allowance=24)
