"""Hierarchical clustering of points, from the bottom up and from the top down."""

import heapq

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array
from regionkit._core.checks import check_choice, check_count
from regionkit.cluster.cuts.graph import Affinity, as_graph
from regionkit.cluster.kmeans.lloyd import Solution
from regionkit.cluster.kmeans.method import MAX_ROUNDS, check_kmeans
from regionkit.cluster.kmeans.nearest import ERROR, WEIGHT
from regionkit.cluster.points import WeightedCloud, as_cloud, as_vectors
from regionkit.cluster.trees.hierarchy import Hierarchy
from regionkit.cluster.trees.linkage import LINKAGES, Linkage, link_neighbours

MOST_UNCONSTRAINED_POINTS = 16_000  # whose distances, with SciPy's copy of them, take 2 GB
MAX_LEAVES = 256


def agglomerative(
    points: ArrayLike, *, linkage: Linkage = "ward", graph: Affinity | None = None
) -> Hierarchy:
    """Start from single points, and keep joining the closest pair of clusters.

    Parameters
    ----------
    points : (N, D) or (N,) array_like
        At most 16,000, unless there is a ``graph``.
    linkage : {"ward", "single", "complete", "average", "centroid"}
        The distance between clusters, as in SciPy.
    graph : (N, N) array_like or sparse matrix, optional
        Only clusters that an edge of this symmetric graph links may join. Single, complete and
        average linkage then measure along its edges alone.

    Returns
    -------
    Hierarchy
        Cut it by count, by height or at its largest gap.

    Examples
    --------
    >>> tree = agglomerative([0, 1, 3, 7], linkage="single")
    >>> tree.levels.tolist(), tree.cut(2).tolist()
    ([1.0, 2.0, 4.0], [1, 1, 1, 2])
    """
    check_choice("linkage", linkage, LINKAGES)
    rows = as_vectors(points)
    leaves = np.arange(1, len(rows) + 1, dtype=np.int32)
    if graph is not None:
        links = as_graph(graph)
        if links.n != len(rows):
            raise ValueError(f"graph must have a row for each of {len(rows)} points, not {links.n}")
        edges = np.column_stack([links.sources(), links.neighbours])
        edges = edges[edges[:, 0] < edges[:, 1]]
        return link_neighbours(leaves, np.ones(len(rows)), rows - rows[0], edges, linkage)
    if len(rows) > MOST_UNCONSTRAINED_POINTS:
        raise ValueError(
            f"comparing all pairs of {len(rows):,} points would take "
            f"{8e-9 * len(rows) ** 2:,.1f} GB, and the limit is {MOST_UNCONSTRAINED_POINTS:,} "
            "points; pass graph=affinity(points, neighbors=10), or use divisive or kmeans"
        )
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import pdist

    matrix = hierarchy.linkage(pdist(rows), linkage) if len(rows) > 1 else np.empty((0, 4))
    return Hierarchy(leaves, matrix[:, :2], matrix[:, 2])


def divisive(
    points: ArrayLike,
    *,
    max_leaves: int = MAX_LEAVES,
    weights: ArrayLike | None = None,
    seed: int = 0,
) -> Hierarchy:
    """Start from one cluster, and keep splitting the one of highest squared error by 2-means.

    Parameters
    ----------
    points : (N, D) or (N,) array_like
    max_leaves : int
        Stop at this many clusters. Equal points are never parted.
    weights : (N,) array_like, optional
        How many points each row stands for.
    seed : int

    Returns
    -------
    Hierarchy
        A split's level is Ward's distance between its halves, or a later split's if that is higher.

    Examples
    --------
    >>> divisive([0, 1, 10, 11, 30]).cut(3).tolist()
    [1, 1, 2, 2, 3]
    """
    return divide(as_cloud(points, weights), check_count("max_leaves", max_leaves), seed)


def divide(cloud: WeightedCloud, max_leaves: int, seed: int) -> Hierarchy:
    """Run the method that `divisive` describes, on checked points."""
    two_means = check_kmeans(2, "k-means++", None, MAX_ROUNDS, seed)
    leaves = np.zeros(len(cloud.points), np.int32)
    # Each cluster keeps its number when it splits, and its other half takes the next free one.
    parents: list[int] = []
    heights: list[float] = []
    queue: list[tuple[float, int, Array]] = [(0, 0, np.arange(len(leaves)))]
    while queue and len(parents) + 1 < max_leaves:
        _, cluster, rows = heapq.heappop(queue)
        halves = two_means.fit(cloud.take(rows))
        if len(halves.centres) == 2:
            parents.append(cluster)
            heights.append(_ward_distance(halves))
            for half, number in enumerate((cluster, len(parents))):
                members = rows[halves.labels == half]
                leaves[members] = number
                heapq.heappush(queue, (-halves.tallies[half, ERROR], number, members))
    # Read backwards, the splits are merges.
    nodes, merges = list(range(len(parents) + 1)), []
    for child, parent in reversed(list(enumerate(parents, 1))):
        merges.append(sorted((nodes[parent], nodes[child])))
        nodes[parent] = len(parents) + len(merges)
    return Hierarchy(leaves + 1, np.array(merges), np.maximum.accumulate(heights[::-1]))


def _ward_distance(halves: Solution) -> float:
    first, second = halves.tallies[:, WEIGHT]
    gap = np.linalg.norm(halves.centres[0] - halves.centres[1])
    return float(np.sqrt(2 * first * second / (first + second)) * gap)
