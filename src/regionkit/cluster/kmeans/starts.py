"""The ways to place the first centres of k-means: one function for each value of ``init``.

Three take their centres from the points. The others place them in the unit cube, which the caller
stretches over the points' bounding box or the image's range of values. After the default start,
``search.py`` also tries moving centres to where they are needed.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from regionkit._core.arrays import Array, frozen
from regionkit._core.jit import kernel, sum_kernel
from regionkit.cluster.kmeans.lloyd import Solution, improve, nearest
from regionkit.cluster.kmeans.nearest import ERROR, WEIGHT
from regionkit.cluster.points import Floats, Indices, WeightedCloud

Start: TypeAlias = Literal["k-means++", "random", "grey-line", "cube", "data", "splitting"]

_NUDGE = 0.01  # of a cluster's radius: enough to part two copies of its centre
_SPLITTING_ROUNDS = 300  # chosen by trial
_MOST_LATTICE_POINTS = 1 << 16  # beyond which listing them takes too long
_CENTRES_PER_GROUP = 100  # chosen by trial


class _Groups(NamedTuple):
    """Points in the order of their groups."""

    planes: Floats
    weights: Floats
    bounds: Array
    """Where each group starts, and then where the last ends."""
    errors: Floats
    """One a group."""
    closest: Floats
    """Each point's squared distance to its nearest centre."""
    work: Floats


def plus_plus(
    cloud: WeightedCloud, k: int, rng: np.random.Generator, *, in_groups: bool = False
) -> Floats:
    """``"k-means++"``: draw each centre with a chance in proportion to a point's squared error.

    This is the greedy form of Arthur and Vassilvitskii (2007). It draws 2 + ln k candidates for
    each centre, and keeps the one that lowers the error most.

    With ``in_groups``, the first few centres part the points, and a candidate is judged by its own
    group alone. That is far quicker, but wastes some centres on the groups' borders.
    """
    points, weights = cloud
    draws = np.sort(rng.random((k, 2 + int(math.log(k)))), axis=1)
    first = np.cumsum(weights).searchsorted(rng.random() * weights.sum(), "right")
    centres = points[[min(first, len(points) - 1)]]
    for count in (k // _CENTRES_PER_GROUP, k) if in_groups else (k,):
        added = _add_centres(cloud, centres, draws[len(centres) : count])
        centres = np.concatenate([centres, added])
    return centres


def _add_centres(cloud: WeightedCloud, centres: Floats, draws: Floats) -> Floats:
    """Return a new centre for each row of draws. It gains points from one old centre only."""
    groups, closest = nearest(cloud.points, centres)
    order = np.argsort(groups, kind="stable")
    state = _Groups(
        frozen(cloud.points[order].T),
        frozen(cloud.weights[order]),
        frozen(groups[order].searchsorted(np.arange(len(centres) + 1))),
        np.bincount(groups, cloud.weights * closest, len(centres)).astype(np.float64),
        closest[order],
        np.empty((2, len(order))),
    )
    return cloud.points[order[[_add_centre(state, draw) for draw in draws]]]


def _splitting(cloud: WeightedCloud, k: int, rng: np.random.Generator) -> Floats:
    """``"splitting"``: from the mean, double the centres and run k-means, until there are k.

    This follows Linde, Buzo and Gray (1980). The last doubling takes only the worst clusters.
    """
    solution = improve(cloud, cloud.points[:1], 1)
    centres = solution.centres
    while len(centres) < k:
        centres = split(solution, k - len(centres), rng)
        if len(centres) < k:
            solution = improve(cloud, centres, _SPLITTING_ROUNDS)
    return centres


def _from_data(cloud: WeightedCloud, k: int, rng: np.random.Generator) -> Floats:
    """``"data"``: take k distinct points at random."""
    # Sorting by exponential waiting times shuffles in proportion to weight.
    order = np.argsort(rng.exponential(size=len(cloud.weights)) / cloud.weights)
    shuffled = cloud.points[order]
    return shuffled[distinct_rows(shuffled, k)]


def _random(n_axes: int, k: int, rng: np.random.Generator) -> Floats:
    """``"random"``: draw k places uniformly from the cube."""
    return rng.random((k, n_axes))


def _grey_line(n_axes: int, k: int, rng: np.random.Generator) -> Floats:
    """``"grey-line"``: space k places evenly along the diagonal, from black to white."""
    return np.repeat((np.arange(k)[:, None] + 0.5) / k, n_axes, axis=1)


def _cube(n_axes: int, k: int, rng: np.random.Generator) -> Floats:
    """``"cube"``: keep k cells of the smallest lattice that has so many, farthest first."""
    side = next(side for side in range(1, k + 1) if side**n_axes >= k)
    if side**n_axes <= max(_MOST_LATTICE_POINTS, 2 * k):
        cells = np.arange(side**n_axes)[:, None] // side ** np.arange(n_axes)[::-1] % side
    else:  # many bands have too many cells to list
        cells = rng.integers(side, size=(max(_MOST_LATTICE_POINTS // 16, 8 * k), n_axes))
    lattice = frozen(cells, np.float64)
    kept, distances = [0], np.full(len(lattice), np.inf)
    while len(kept) < k:
        np.minimum(distances, nearest(lattice, lattice[kept[-1], None])[1], out=distances)
        kept.append(int(distances.argmax()))
    return (lattice[kept] + 0.5) / side


FROM_DATA: dict[str, Callable[[WeightedCloud, int, np.random.Generator], Floats]] = {
    "k-means++": plus_plus,
    "data": _from_data,
    "splitting": _splitting,
}
IN_UNIT_CUBE: dict[str, Callable[[int, int, np.random.Generator], Floats]] = {
    "random": _random,
    "grey-line": _grey_line,
    "cube": _cube,
}
STARTS = (*FROM_DATA, *IN_UNIT_CUBE)


def split(solution: Solution, count: int, rng: np.random.Generator, noise: float = 0) -> Floats:
    """Add a slightly moved copy of each of the ``count`` centres with the highest error.

    ``noise`` is the standard deviation of a random term in the logarithm of each error.
    """
    centres, errors = solution.centres, solution.tallies[:, ERROR]
    worst = np.argsort(-errors * rng.lognormal(0, noise, len(errors)), kind="stable")[:count]
    radii = np.sqrt(errors[worst] / np.maximum(solution.tallies[worst, WEIGHT], 1e-300))
    nudges = rng.standard_normal((len(worst), centres.shape[1])) * (_NUDGE * radii[:, None])
    return np.concatenate([centres, centres[worst] + nudges])


def distinct_rows(points: Floats, most: int) -> Indices:
    """Return the rows at which new values first appear, stopping at ``most`` of them."""
    rows = np.empty(min(most, len(points)), np.int32)
    return rows[: _find_distinct(frozen(points), rows)]


@kernel
def _find_distinct(points: Floats, rows: Indices) -> int:
    """Fill ``rows`` with the first row of each distinct value, and return their count."""
    count = match = 0
    for row in range(len(points)):
        is_new = True
        for _ in range(count):  # from the last match on, because equal values come in runs
            axis = 0
            while axis < points.shape[1] and points[row, axis] == points[rows[match], axis]:
                axis += 1
            if axis == points.shape[1]:
                is_new = False
                break
            match = match + 1 if match + 1 < count else 0
        if is_new:
            rows[count], match = row, count
            count += 1
            if count == rows.size:
                break
    return count


@sum_kernel
def _add_centre(groups: _Groups, draws: Floats) -> int:
    """Try the points at these ascending quantiles of error, and return the row of the best."""
    planes, weights, bounds, errors, closest, work = groups
    total = 0.0
    for error in errors:
        total += error
    trial, kept = work[0], work[1]
    best_row, best_group, best_error, most = 0, 0, 0.0, -math.inf
    group, before, row, running = 0, 0.0, -1, 0.0
    for draw in draws:
        while before + errors[group] <= draw * total and group + 1 < errors.size:
            before += errors[group]
            group += 1
            row, running = bounds[group] - 1, before
        start, stop = bounds[group], bounds[group + 1]
        while running <= draw * total and row + 1 < stop:
            row += 1
            running += weights[row] * closest[row]
        own_weights, own_closest = weights[start:stop], closest[start:stop]
        trial[: stop - start] = 0.0
        for axis in range(len(planes)):
            plane, centre = planes[axis, start:stop], planes[axis, row]
            for i in range(plane.size):
                trial[i] += (plane[i] - centre) * (plane[i] - centre)
        error = 0.0
        for i in range(own_weights.size):
            trial[i] = trial[i] if trial[i] < own_closest[i] else own_closest[i]
            error += own_weights[i] * trial[i]
        if errors[group] - error > most:
            best_row, best_group, best_error, most = row, group, error, errors[group] - error
            trial, kept = kept, trial
    errors[best_group] = best_error
    own_closest = closest[bounds[best_group] : bounds[best_group + 1]]
    for i in range(own_closest.size):
        own_closest[i] = kept[i]
    return best_row
