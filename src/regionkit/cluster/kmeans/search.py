"""Move centres from where they help least to where the error is highest.

This follows Fritzke's breathing k-means (2020). One breath adds a few centres, runs some rounds,
takes away as many, and keeps the outcome if it is better. Which centres come and go is partly
random, so that a breath that failed is not repeated.
"""

import numpy as np

from regionkit.cluster.kmeans.lloyd import Lloyd, Solution, nearest
from regionkit.cluster.kmeans.nearest import UTILITY
from regionkit.cluster.kmeans.neighbourhoods import NeighbourhoodLloyd
from regionkit.cluster.kmeans.starts import distinct_rows, split
from regionkit.cluster.points import Floats, Indices, WeightedCloud

# All were chosen by trial. A breath's depth is how many centres it adds, for each 50 there are.
_DEPTHS = 5, 4, 3, 2, 1
_CENTRES_PER_DEPTH = 50
_ROUNDS_IN = 5
_ROUNDS_OUT = 16
# Among so many centres a point tries only those near its own, unless with more axes all are near.
MANY_CENTRES = 400
_MOST_AXES = 12
# The standard deviations of the logarithms of the random factors on errors and on utilities.
_ERROR_NOISE = 0.7
_UTILITY_NOISE = 0.35


def breathe(
    cloud: WeightedCloud, centres: Floats, n_breaths: int, rng: np.random.Generator
) -> Solution:
    """Find centres whose error is no higher, and is seldom far above the least possible."""
    k, scale = len(centres), max(1, len(centres) // _CENTRES_PER_DEPTH)
    has_many = k >= MANY_CENTRES and centres.shape[1] <= _MOST_AXES

    def run(start: Floats, labels: Indices | None, rounds: int) -> Lloyd:
        lloyd = Lloyd(cloud, start) if labels is None else NeighbourhoodLloyd(cloud, start, labels)
        lloyd.run(rounds, overshoot=True)
        return lloyd

    def settle(start: Floats, labels: Indices | None) -> Solution:
        lloyd = run(start, labels, _ROUNDS_OUT)
        return lloyd.running_solution() or lloyd.solution()

    best = settle(centres, nearest(cloud.points, centres)[0] if has_many else None)
    room = len(distinct_rows(cloud.points, 2 * k)) - k
    for breath in range(n_breaths if room and k > 1 else 0):
        depth = min(scale * _DEPTHS[(breath - n_breaths) % len(_DEPTHS)], room)
        more = split(best, depth, rng, _ERROR_NOISE)
        grown = run(more, best.labels if has_many else None, _ROUNDS_IN).solution()
        noise = rng.lognormal(0, _UTILITY_NOISE, k + depth)
        kept = _without_least_useful(grown.centres, grown.tallies[:, UTILITY] * noise, depth)
        trial = settle(kept, nearest(grown.centres, kept)[0][grown.labels] if has_many else None)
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
