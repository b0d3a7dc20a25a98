"""K-means on points."""

import functools
import warnings
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.checks import check_choice, check_count
from regionkit.cluster.kmeans.choosing_k import choose_centres
from regionkit.cluster.kmeans.lloyd import Solution, ascending, assign, converge
from regionkit.cluster.kmeans.result import Clustering, as_clustering
from regionkit.cluster.kmeans.search import MANY_CENTRES, breathe
from regionkit.cluster.kmeans.starts import (
    FROM_DATA,
    IN_UNIT_CUBE,
    STARTS,
    Start,
    distinct_rows,
    plus_plus,
)
from regionkit.cluster.kmeans.summary import summarise
from regionkit.cluster.points import Floats, WeightedCloud, as_cloud, as_vectors

MAX_ROUNDS = 1000
# The size of the summary and the length of the search, chosen by trial. The more points there are,
# the less a finer summary and a longer search add to the whole time.
_LEAST_CELLS = 1280
_POINTS_PER_CELL = 96
_USUAL_MOST_CELLS = 4096
_CELLS_PER_CLUSTER = 32
_LEAST_BREATHS = 12
_POINTS_PER_BREATH = 50_000
_MOST_BREATHS = 30

FromUnitCube: TypeAlias = Callable[[Floats], Floats]


def kmeans(
    points: ArrayLike,
    k: int | Literal["auto"],
    *,
    init: Start | ArrayLike = "k-means++",
    search: bool | None = None,
    weights: ArrayLike | None = None,
    max_rounds: int = MAX_ROUNDS,
    seed: int = 0,
) -> Clustering:
    """Find k centres that leave little squared distance from each point to the nearest.

    Rounds go on until the labels settle. An empty cluster takes the worst-fitted point.

    Parameters
    ----------
    points : (N, D) or (N,) array_like
    k : int or "auto"
        With fewer distinct points, there are fewer clusters and a warning. ``"auto"`` finds the
        number of well-separated groups, or else the least k that explains 95% of the variance.
    init : {"k-means++", "random", "grey-line", "cube", "data", "splitting"} or (k, D) array_like
        The first centres. Random, grey-line and cube place them in the points' bounding box.
        Given centres keep their order; others end in ascending order of their coordinates' sum.
    search : bool, optional
        Whether to improve the start by moving centres from where they help least to where the
        error is highest. By default only k-means++ is improved.
    weights : (N,) array_like, optional
        How many points each row stands for.
    max_rounds : int
        0 keeps the first centres.
    seed : int

    Returns
    -------
    Clustering

    Examples
    --------
    >>> result = kmeans([0, 1, 10, 11], 2)
    >>> result.labels, result.centers.ravel(), result.sse
    (array([1, 1, 2, 2], dtype=int32), array([ 0.5, 10.5]), 1.0)
    """
    method = check_kmeans(k, init, search, max_rounds, seed)
    result = as_clustering(method.fit(as_cloud(points, weights)))
    method.report(result)
    return result


class KMeans(NamedTuple):
    """The checked options of a run."""

    k: int | None
    """None is to be chosen from the data."""
    init: str | Floats
    search: bool
    max_rounds: int
    seed: int

    def fit(self, cloud: WeightedCloud, from_unit_cube: FromUnitCube | None = None) -> Solution:
        """Cluster points. With fewer distinct ones than k, each becomes a centre."""
        if self.k is not None and len(rows := distinct_rows(cloud.points, self.k)) < self.k:
            centres = cloud.points[rows]
            return assign(cloud, centres[ascending(centres)])._replace(converged=True)
        centres = self.first_centres(cloud, from_unit_cube)
        return converge(
            cloud,
            centres,
            self.max_rounds,
            ordered=isinstance(self.init, str),
            overshoot=self.search,
        )

    def first_centres(
        self, cloud: WeightedCloud, from_unit_cube: FromUnitCube | None = None
    ) -> Floats:
        """Place the start that ``init`` names. With ``search``, improve it on a summary."""
        rng = np.random.default_rng(self.seed)
        if self.k is None:
            return choose_centres(cloud, rng)
        place = from_unit_cube or functools.partial(_into_bounding_box, cloud.points)
        if not self.search:
            return self._start(cloud, self.k, place, rng)
        n_cells = min(max(len(cloud.points) // _POINTS_PER_CELL, _LEAST_CELLS), _USUAL_MOST_CELLS)
        summary = summarise(cloud, max(n_cells, _CELLS_PER_CLUSTER * self.k))
        if len(distinct_rows(summary.points, self.k)) < self.k:
            summary = cloud
        n_breaths = min(_LEAST_BREATHS + len(cloud.points) // _POINTS_PER_BREATH, _MOST_BREATHS)
        n_breaths = min(n_breaths, 2 * self.k)
        return breathe(summary, self._start(summary, self.k, place, rng), n_breaths, rng).centres

    def _start(
        self, cloud: WeightedCloud, k: int, place: FromUnitCube, rng: np.random.Generator
    ) -> Floats:
        n_axes = cloud.points.shape[1]
        if not isinstance(self.init, str):
            if self.init.shape[1] != n_axes:
                raise ValueError(
                    f"init must have shape ({k}, {n_axes}), one row a centre, not {self.init.shape}"
                )
            return self.init
        if self.init == "k-means++" and self.search:  # the search moves any wasted centres
            return plus_plus(cloud, k, rng, in_groups=k >= MANY_CENTRES)
        if self.init in FROM_DATA:
            return FROM_DATA[self.init](cloud, k, rng)
        return place(IN_UNIT_CUBE[self.init](n_axes, k, rng))

    def report(self, result: Clustering) -> None:
        """Warn, on behalf of the caller's caller, of a result that is not what was asked for."""
        if self.k is not None and result.k < self.k:
            warnings.warn(
                f"k is {self.k}, but the data has only {result.k} distinct "
                f"{'value' if result.k == 1 else 'values'}, and so as many clusters",
                stacklevel=3,
            )
        if not result.converged and self.max_rounds >= MAX_ROUNDS:
            warnings.warn(
                f"k-means had not settled after {result.rounds} rounds; raise max_rounds",
                stacklevel=3,
            )


def check_kmeans(
    k: int | str, init: Start | ArrayLike, search: bool | None, max_rounds: int, seed: int
) -> KMeans:
    """Check the options that k-means has on points and on images alike."""
    if isinstance(k, str) and k != "auto":
        raise ValueError(f"k must be a whole number of at least 1 or 'auto', not {k!r}")
    count = None if isinstance(k, str) else check_count("k", k)
    start = (
        check_choice("init", init, STARTS) if isinstance(init, str) else as_vectors(init, "init")
    )
    is_default = isinstance(start, str) and start == "k-means++"
    if count is None and not is_default:
        raise ValueError("k='auto' places its own centres; give a number for k, or leave init out")
    if not isinstance(start, str) and len(start) != count:
        raise ValueError(f"init must have one row for each of {count} centres, not {len(start)}")
    return KMeans(
        count,
        start,
        is_default if search is None else bool(search),
        check_count("max_rounds", max_rounds, least=0),
        check_count("seed", seed, least=0),
    )


def _into_bounding_box(points: Floats, unit: Floats) -> Floats:
    low, high = points.min(axis=0), points.max(axis=0)
    placed: Floats = low + unit * (high - low)
    return placed
