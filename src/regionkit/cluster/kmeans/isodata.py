"""ISODATA (Ball and Hall, 1965): k-means that dissolves, splits and merges its clusters."""

import math
import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.checks import check_count, check_number
from regionkit.cluster.kmeans.heng import MAX_K
from regionkit.cluster.kmeans.lloyd import Solution, assign, converge, nearest
from regionkit.cluster.kmeans.method import MAX_ROUNDS, KMeans, check_kmeans
from regionkit.cluster.kmeans.nearest import WEIGHT
from regionkit.cluster.kmeans.result import Clustering, as_clustering
from regionkit.cluster.kmeans.starts import Start, distinct_rows
from regionkit.cluster.points import Floats, WeightedCloud, as_cloud

MAX_CHANGES = 50
MIN_SIZE_SHARE = 0.001  # of all the points; chosen by trial
MAX_STD_SHARE = 0.35  # of the deviation along their widest axis; chosen by trial
MIN_DISTANCE_IN_STDS = 1.5  # the halves of a normal cluster lie 1.6 deviations apart
# An outlier lies this many times farther from the mean than nearly all points. Chosen by trial.
_OUTLIER_RATIO = 4
# A cluster within this share of its deviation from an earlier one is that again. Chosen by trial.
_SAME_CLUSTER = 0.25


class IsodataOptions(NamedTuple):
    """When to dissolve, split and merge. None is to be taken from the data."""

    min_size: float | None
    max_std: float | None
    min_distance: float | None
    max_k: int
    max_changes: int
    population: int | None = None
    """How many points there are in all, if those that are clustered may be only a sample."""


class _Thresholds(NamedTuple):
    min_size: float
    max_std: float
    min_distance: float
    max_k: int


def isodata(
    points: ArrayLike,
    k: int = 2,
    *,
    min_size: float | None = None,
    max_std: float | None = None,
    min_distance: float | None = None,
    max_k: int = MAX_K,
    max_changes: int = MAX_CHANGES,
    init: Start | ArrayLike = "k-means++",
    weights: ArrayLike | None = None,
    seed: int = 0,
) -> Clustering:
    """Run k-means while dissolving small clusters, splitting wide ones and merging close ones.

    Parameters
    ----------
    points : (N, D) or (N,) array_like
    k : int
        The number of clusters to start from.
    min_size : float, optional
        Smaller clusters dissolve. By default 0.1% of the points; 0 turns the rule off.
    max_std : float, optional
        A cluster splits along an axis on which it deviates more. By default 0.35 of the data's
        largest deviation along an axis; ``math.inf`` turns the rule off.
    min_distance : float, optional
        Closer centres merge. By default 1.5 times ``max_std``; 0 turns the rule off.
    max_k : int
        Splitting stops at this many clusters.
    max_changes : int
        The rules can undo one another for ever. After they have made this many changes, splitting
        stops, ``converged`` is False, and there is a warning.
    init, weights, seed
        As for `kmeans`.

    Returns
    -------
    Clustering

    Examples
    --------
    >>> isodata([0, 1, 10, 11, 20, 21], max_std=2).centers.ravel()
    array([ 0.5, 10.5, 20.5])
    """
    start = check_kmeans(check_count("k", k), init, None, MAX_ROUNDS, seed)
    options = IsodataOptions(min_size, max_std, min_distance, max_k, max_changes)
    return as_clustering(fit_isodata(as_cloud(points, weights), start, options))


def fit_isodata(everything: WeightedCloud, start: KMeans, options: IsodataOptions) -> Solution:
    """Apply the first rule that changes the centres, run k-means, and repeat until none does."""
    cloud = _without_outliers(everything, options.min_size)
    thresholds = _thresholds(cloud, options)
    max_changes = check_count("max_changes", options.max_changes)
    solution = start.fit(cloud)
    rounds, changes = solution.rounds, 0
    tried: list[Floats] = []
    while True:
        centres = (
            _dissolve(solution, thresholds.min_size)
            or _merge(solution, thresholds.min_distance)
            or (_split(cloud, solution, thresholds, tried) if changes < max_changes else [])
        )
        if not centres:
            break
        # Judging clusters only once they have settled keeps the rules from chasing one another.
        solution = converge(cloud, np.array(centres), MAX_ROUNDS, ordered=True, overshoot=True)
        rounds, changes = rounds + solution.rounds, changes + 1
    if changes >= max_changes:
        warnings.warn(
            f"ISODATA's rules were still changing the clusters after {max_changes} turns, so "
            "splitting stopped; raise max_std, or lower min_size or min_distance",
            stacklevel=3,
        )
    converged = solution.converged and changes < max_changes
    if cloud is not everything:
        solution = assign(everything, solution.centres)
    return solution._replace(rounds=rounds, converged=converged)


def _without_outliers(cloud: WeightedCloud, min_size: float | None) -> WeightedCloud:
    """Leave out very far points that are too few for a cluster, such as hot pixels.

    They would hold every deviation up, and have each split undone.
    """
    points, weights = cloud
    least = MIN_SIZE_SHARE * weights.sum()
    if min_size is not None:
        least = min(least, check_number("min_size", min_size, least=0))
    squares = nearest(points, np.average(points, axis=0, weights=weights)[None])[1]
    usual = np.quantile(squares, 1 - least / weights.sum(), weights=weights, method="inverted_cdf")
    is_kept = squares <= _OUTLIER_RATIO**2 * usual
    return cloud if is_kept.all() else cloud.take(np.flatnonzero(is_kept))


def _thresholds(cloud: WeightedCloud, options: IsodataOptions) -> _Thresholds:
    """Check the options, and take the missing ones from the data."""
    min_size, max_std, min_distance = options[:3]
    whole = converge(cloud, cloud.points[:1], 2)
    usual_std = MAX_STD_SHARE * float(_deviations(cloud, whole).max())
    if max_std is None:
        max_std = usual_std
    elif max_std != math.inf:
        max_std = check_number("max_std", max_std, least=0)
    total = float(cloud.weights.sum())
    if min_size is None:
        min_size = MIN_SIZE_SHARE * total
    else:
        population = options.population or total
        min_size = check_number("min_size", min_size, least=0) * total / population
    if min_distance is None:
        min_distance = MIN_DISTANCE_IN_STDS * (usual_std if max_std == math.inf else max_std)
    max_k = len(distinct_rows(cloud.points, check_count("max_k", options.max_k)))
    min_distance = check_number("min_distance", min_distance, least=0)
    return _Thresholds(min_size, max_std, min_distance, max_k)


def _deviations(cloud: WeightedCloud, solution: Solution) -> Floats:
    """Return each cluster's standard deviation along each axis."""
    labels, k = solution.labels.astype(np.intp), len(solution.centres)
    squares = [
        np.bincount(labels, cloud.weights * (values - centres[labels]) ** 2, k)
        for values, centres in zip(cloud.points.T, solution.centres.T, strict=True)
    ]
    sizes = solution.tallies[:, WEIGHT]
    deviations: Floats = np.sqrt(squares / np.where(sizes > 0, sizes, 1)).T
    return deviations


def _dissolve(solution: Solution, min_size: float) -> list[Floats]:
    """Return the centres that remain, or none if all do. The largest cluster always remains."""
    sizes = solution.tallies[:, WEIGHT]
    kept = (sizes >= min_size) & (sizes > 0)
    kept[sizes.argmax()] = True
    return [] if kept.all() else list(solution.centres[kept])


def _split(
    cloud: WeightedCloud, solution: Solution, thresholds: _Thresholds, tried: list[Floats]
) -> list[Floats]:
    """Return the centres after the widest clusters have split, or none if none does.

    ``tried`` gathers the centres that split. One that is back has had its split undone by the other
    rules, and would only start a cycle.
    """
    centres = list(solution.centres)
    deviations = _deviations(cloud, solution)
    for cluster in np.argsort(-deviations.max(axis=1), kind="stable"):
        axis, centre = deviations[cluster].argmax(), centres[cluster]
        widest = deviations[cluster, axis]
        if len(centres) >= thresholds.max_k or widest <= thresholds.max_std:
            break
        mark = np.append(centre, widest)
        is_new = all(np.linalg.norm(mark - other) > _SAME_CLUSTER * widest for other in tried)
        if is_new and solution.tallies[cluster, WEIGHT] >= 2 * thresholds.min_size:
            tried.append(mark)
            step = widest * (np.arange(len(centre)) == axis)
            centres[cluster] = centre - step
            centres.append(centre + step)
    return centres if len(centres) > len(solution.centres) else []


def _merge(solution: Solution, min_distance: float) -> list[Floats]:
    """Return the centres after close pairs have merged, closest first, or none if none does."""
    centres, sizes = solution.centres, solution.tallies[:, WEIGHT]
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    pairs = np.argwhere(np.triu(distances < min_distance, 1))
    merged, is_free = [], np.ones(len(centres), np.bool_)
    for pair in pairs[np.argsort(distances[tuple(pairs.T)], kind="stable")]:
        if is_free[pair].all():
            is_free[pair] = False
            merged.append(np.average(centres[pair], axis=0, weights=sizes[pair]))
    return merged and [*centres[is_free], *merged]
