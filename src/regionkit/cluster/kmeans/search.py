"""Move centres from where they help least to where the error is highest.

This follows Fritzke's breathing k-means (2020). One breath adds a few centres, runs some rounds,
takes away as many, and keeps the outcome if it is better. Which centres come and go is partly
random, so that a breath that failed is not repeated.
"""

import numpy as np

from regionkit.cluster.kmeans.lloyd import Lloyd, Solution, improve
from regionkit.cluster.kmeans.nearest import UTILITY
from regionkit.cluster.kmeans.starts import distinct_rows, split
from regionkit.cluster.points import Floats, WeightedCloud

# All were chosen by trial. A breath's depth is how many centres it adds, for each 50 there are.
_DEPTHS = 5, 4, 3, 2, 1
_CENTRES_PER_DEPTH = 50
_ROUNDS_IN = 5
_ROUNDS_OUT = 16
# The standard deviations of the logarithms of the random factors on errors and on utilities.
_ERROR_NOISE = 0.7
_UTILITY_NOISE = 0.35


def breathe(
    cloud: WeightedCloud, centres: Floats, n_breaths: int, rng: np.random.Generator
) -> Solution:
    """Find centres whose error is no higher, and is seldom far above the least possible."""
    k, scale = len(centres), max(1, len(centres) // _CENTRES_PER_DEPTH)
    best = improve(cloud, centres, _ROUNDS_OUT, overshoot=True)
    room = len(distinct_rows(cloud.points, 2 * k)) - k
    for breath in range(n_breaths if room and k > 1 else 0):
        depth = min(scale * _DEPTHS[(breath - n_breaths) % len(_DEPTHS)], room)
        grown = Lloyd(cloud, split(best, depth, rng, _ERROR_NOISE))
        grown.run(_ROUNDS_IN, overshoot=True)
        noise = rng.lognormal(0, _UTILITY_NOISE, k + depth)
        utilities = grown.solution().tallies[:, UTILITY] * noise
        kept = _without_least_useful(grown.centres, utilities, depth)
        trial = improve(cloud, kept, _ROUNDS_OUT, overshoot=True)
        if trial.error < best.error:
            best = trial
    return best


def _without_least_useful(centres: Floats, utilities: Floats, count: int) -> Floats:
    """Drop centres of low utility. Each one's nearest neighbour, which takes over, is spared."""
    is_kept = np.ones(len(centres), np.bool_)
    for _ in range(count):
        cluster = utilities.argmin()
        is_kept[cluster] = False
        distances = np.square(centres - centres[cluster]).sum(axis=1)
        utilities[[cluster, np.where(is_kept, distances, np.inf).argmin()]] = np.inf
    return centres[is_kept]
