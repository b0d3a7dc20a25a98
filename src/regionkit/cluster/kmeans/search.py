"""Move centres from where they help least to where the error is highest.

This follows Fritzke's breathing k-means: add a few centres, run some rounds, take away as many, and
keep the outcome if it is better. Chance has a say in which centres come and go, so that a breath
that failed is not repeated.
"""

import numpy as np

from regionkit.cluster.kmeans.lloyd import Lloyd, Solution, improve
from regionkit.cluster.kmeans.nearest import UTILITY
from regionkit.cluster.kmeans.starts import distinct_rows, split
from regionkit.cluster.points import Cloud, Floats

_DEPTHS = 5, 4, 3, 2, 1
_CENTRES_PER_DEPTH = 50
_ROUNDS_IN, _ROUNDS_OUT = 5, 16
# The standard deviations of the logarithms of the random factors on errors and on utilities.
_ERROR_NOISE, _UTILITY_NOISE = 0.7, 0.35


def breathe(cloud: Cloud, centres: Floats, n_breaths: int, rng: np.random.Generator) -> Solution:
    """Find centres whose error is no higher, and is seldom far above the least possible."""
    k, scale = len(centres), max(1, len(centres) // _CENTRES_PER_DEPTH)
    best = improve(cloud, centres, _ROUNDS_OUT, hurry=True)
    room = len(distinct_rows(cloud.points, 2 * k)) - k
    for breath in range(n_breaths if room and k > 1 else 0):
        depth = min(scale * _DEPTHS[(breath - n_breaths) % len(_DEPTHS)], room)
        grown = Lloyd(cloud, split(best, depth, rng, _ERROR_NOISE))
        grown.run(_ROUNDS_IN, hurry=True)
        utilities = grown.solution().tallies[:, UTILITY] * rng.lognormal(
            0, _UTILITY_NOISE, k + depth
        )
        kept = _without_least_useful(grown.centres, utilities, depth)
        trial = improve(cloud, kept, _ROUNDS_OUT, hurry=True)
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
