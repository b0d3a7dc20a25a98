"""Meng-Hee Heng's variant of k-means, which finds k."""

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.checks import check_count
from regionkit.cluster.kmeans.farthest_pair import farthest_pair
from regionkit.cluster.kmeans.lloyd import Solution, assign, converge, mean_shifts
from regionkit.cluster.kmeans.method import MAX_ROUNDS
from regionkit.cluster.kmeans.result import Clustering, as_clustering
from regionkit.cluster.points import WeightedCloud, as_cloud

MAX_K = 64


def heng(points: ArrayLike, *, max_k: int = MAX_K, weights: ArrayLike | None = None) -> Clustering:
    """Add centres for as long as some point lies far from its own.

    The first two are the farthest pair of points. After each round, the point farthest from its
    mean becomes a centre if that distance exceeds half the average distance between means. At the
    end k-means settles the labels.

    Parameters
    ----------
    points : (N, D) or (N,) array_like
    max_k : int
        The most clusters.
    weights : (N,) array_like, optional
        How many points each row stands for.

    Returns
    -------
    Clustering

    Examples
    --------
    >>> heng([(0, 0), (10, 0), (4, 7)]).k
    2
    """
    return as_clustering(fit_heng(as_cloud(points, weights), max_k))


def fit_heng(cloud: WeightedCloud, max_k: int) -> Solution:
    """Run the method that `heng` describes, on checked points."""
    max_k = check_count("max_k", max_k)
    points = cloud.points
    centres = points[sorted(set(farthest_pair(points)))][:max_k]
    rounds = 0
    while 1 < len(centres) < max_k:
        rounds += 1
        assigned = assign(cloud, centres)
        centres = centres + mean_shifts(assigned.tallies)
        offsets = centres.take(assigned.labels, axis=0) - points
        squares = np.einsum("ij,ij->i", offsets, offsets)
        between = np.linalg.norm(centres[:, None] - centres, axis=2)
        average = between.sum() / (len(centres) * (len(centres) - 1))
        if np.sqrt(squares.max()) <= average / 2:
            break
        centres = np.vstack([centres, points[squares.argmax()]])
    solution = converge(cloud, centres, MAX_ROUNDS, ordered=True, overshoot=True)
    return solution._replace(rounds=rounds + solution.rounds)
