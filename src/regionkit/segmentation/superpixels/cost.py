"""The cost of merging two regions on the way to superpixels.

For sizes a and b and a shared boundary of length l, it is

    (dissimilarity + regularity·distance² + evenness·(a + b)) · (ab / (a + b))^¾ / √l,

which resembles Ward's linkage. In photographs a tiny network corrects the dissimilarity, in bounds.
"""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, frozen
from regionkit._core.jit import inline
from regionkit._core.lanes import (
    Lanes,
    chain,
    load_4,
    load_16,
    pack,
    positive,
    root,
    rough_log,
    total,
    weigh,
)
from regionkit.cluster.trees.merging import merger

# A region's row: its size, the sums of its sites along z, y and x, and then for each four features
# their sums and their sums of squares.
SIZE = 0
SITES = slice(1, 4)
FIRST_FEATURE = 4

NETWORK_PATH = Path(__file__).parents[2] / "data" / "superpixel_model.npy"
N_INPUTS = 20
N_HIDDEN = 16
LEAST_POWER = np.float32(-1.5)
MOST_POWER = np.float32(3.5)
"""The correction lies between these powers of two. The lower keeps uniform regions in shape."""
NO_NETWORK = frozen(np.empty((0, N_HIDDEN), np.float32))

_ZERO, _ONE, _TWO = np.float32(0), np.float32(1), np.float32(2)
# Chosen by trial on the train split of BSDS500.
_VARIANCE_DAMPING = np.float32(0.01)
_LEAST_DIFFERENCE = np.float32(0.7)
_LEAST_SQUARED_MEAN = np.float32(50)


class CostWeights(NamedTuple):
    network: Array
    """A row of weights for each input, then the hidden biases and the output weights."""
    per_pixel: np.float32
    short_boundary: np.float32
    regularity: np.float32


@functools.cache
def trained_network() -> Array:
    return frozen(np.load(NETWORK_PATH), np.float32)


@inline
def dissimilarity(first: Array, second: Array) -> Any:
    """Return how far apart two rows are in mean and spread, less so where they vary much."""
    squares = _ZERO
    for at in range(FIRST_FEATURE, first.size, 8):
        (mean, variance), (other_mean, other_variance) = _moments(first, at), _moments(second, at)
        both = variance + other_variance
        spread = positive(both - _TWO * root(variance * other_variance))
        apart = (mean - other_mean) * (mean - other_mean) + _TWO * spread
        squares += total(apart / (_ONE + _VARIANCE_DAMPING * both))
    return np.sqrt(squares) + _LEAST_DIFFERENCE


@inline
def correction_inputs(
    small: Array, large: Array, length: Any, dissimilar: Any
) -> tuple[Lanes, Lanes]:
    """Return logarithms: sixteen of texture and colour, and four of size and dissimilarity."""
    mean, variance = _moments(small, FIRST_FEATURE)
    other_mean, other_variance = _moments(large, FIRST_FEATURE)
    difference, both = mean - other_mean, mean + other_mean
    colours = chain(
        chain(difference * difference + _TWO, both * both + _LEAST_SQUARED_MEAN),
        chain(variance + _TWO, other_variance + _TWO),
    )
    return rough_log(colours), rough_log(pack((small[SIZE], large[SIZE], length, dissimilar)))


@inline
def _moments(row: Array, at: int) -> tuple[Lanes, Lanes]:
    per_pixel = _ONE / row[SIZE]
    mean = load_4(row, at) * per_pixel
    return mean, positive(load_4(row, at + 4) * per_pixel - mean * mean)


@inline
def _correction(network: Array, colours: Lanes, sizes: Lanes) -> Any:
    hidden = weigh(colours, network, 0) + weigh(sizes, network, 16 * N_HIDDEN)
    hidden = positive(hidden + load_16(network, N_INPUTS * N_HIDDEN))
    power = total(hidden * load_16(network, (N_INPUTS + 1) * N_HIDDEN))
    power = min(max(power, LEAST_POWER), MOST_POWER)
    bits = np.int32((power + np.float32(127)) * np.float32(2**23))
    return bits.view(np.float32)  # about 2**power, as the inverse of `rough_log`


@inline
def _cost(regions: Array, lengths: Array, a: Any, b: Any, edge: Any, weights: CostWeights) -> Any:
    swap = np.uintp(regions[b, SIZE] < regions[a, SIZE]) * np.uintp(a ^ b)  # without a branch
    small, large, length = regions[a ^ swap], regions[b ^ swap], lengths[edge, 0]
    cost = dissimilarity(small, large)
    if len(weights.network):
        colours, sizes = correction_inputs(small, large, length, cost)
        cost *= _correction(weights.network, colours, sizes)
    per_small, per_large = _ONE / small[SIZE], _ONE / large[SIZE]
    # The first lane holds the size, and so cancels.
    sites_apart = load_4(small, 0) * per_small - load_4(large, 0) * per_large
    cost += weights.regularity * total(sites_apart * sites_apart)
    cost += weights.per_pixel * (small[SIZE] + large[SIZE])
    size = _ONE / (per_small + per_large)
    return cost * np.sqrt(size * np.sqrt(size) / (length + weights.short_boundary))


merge_by_cost = merger(_cost)
