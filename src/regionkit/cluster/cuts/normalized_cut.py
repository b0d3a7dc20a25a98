"""Normalized cuts, recursive and k-way: coarsen, solve densely, and refine."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels
from regionkit._core.checks import check_count, check_number
from regionkit._core.jit import kernel
from regionkit.cluster.cuts.graph import (
    Affinity,
    Graph,
    as_graph,
    find_components,
    keep_largest,
    numbered,
    split_graph,
)
from regionkit.cluster.cuts.multilevel import coarsen, ncut, refine, refine_up
from regionkit.cluster.cuts.spectrum import MOST_DENSE_VERTICES, discretise, lowest_modes
from regionkit.cluster.points import Floats, Indices

MAX_NCUT, STABILITY = 0.04, 0.06
_BINS = 10
_COARSE_VERTICES, _COARSE_VERTICES_PER_CLUSTER = 256, 4
# With fewer coarse vertices than this, a part's histogram says nothing about its stability.
_LEAST_COARSE_VERTICES = 64
_MOST_TRIALS, _TRIAL_BUDGET = 6, 256


class Limits(NamedTuple):
    """When the recursive method accepts a split."""

    max_ncut: float
    stability: float
    n_modes: int = 1
    """How many eigenvectors may be tried, while those before them are unstable."""


def normalized_cut(
    affinity: Affinity,
    *,
    k: int | None = None,
    max_ncut: float = MAX_NCUT,
    stability: float = STABILITY,
    seed: int = 0,
) -> Labels:
    """Cut a graph where its ties are weak in relation to the parts that result.

    Without ``k``, parts are split in two for as long as a split is good and stable (Shi and Malik).
    With it, they are found at once from k eigenvectors (Yu and Shi). A large graph is coarsened
    first, and boundary vertices then move while that lowers the Ncut.

    Parameters
    ----------
    affinity : (N, N) array_like or sparse matrix
        Symmetric and non-negative. A vertex that stands for a region should carry the region's
        inner affinity on the diagonal.
    k : int, optional
        The number of clusters. If the graph has more components, the smallest share one.
    max_ncut : float
        Recursion goes on while a split's Ncut is below this.
    stability : float
        A split is refused when its eigenvector varies smoothly: when, of 10 bins of its values,
        the emptiest holds more than this share of the fullest. 1 turns the test off.
    seed : int

    Returns
    -------
    (N,) ndarray of int32
        Labels from 1, in order of first vertex.

    Examples
    --------
    >>> weights = [[0, 1, 0, 0], [1, 0, 0.01, 0], [0, 0.01, 0, 1], [0, 0, 1, 0]]
    >>> normalized_cut(weights).tolist()
    [1, 1, 2, 2]
    """
    limits = check_limits(max_ncut, stability)
    rng = np.random.default_rng(check_count("seed", seed, least=0))
    graph = as_graph(affinity)
    if k is None:
        return numbered(cut_recursively(graph, limits, rng))
    return numbered(cut_k_ways(graph, check_k(k, graph), rng))


def ncut_value(affinity: Affinity, labels: ArrayLike) -> float:
    """Score a partition: the sum, over its clusters, of cut(A, rest) / assoc(A). Lower is better.

    Parameters
    ----------
    affinity : (N, N) array_like or sparse matrix
    labels : array_like
        One label a vertex.

    Returns
    -------
    float

    Examples
    --------
    >>> ncut_value([[3, 1], [1, 3]], [1, 2])
    0.5
    """
    graph = as_graph(affinity)
    if np.size(labels) != graph.n:
        raise ValueError(
            f"labels must be one for each of {graph.n} vertices, not {np.size(labels)}"
        )
    return ncut(graph, np.unique(np.ravel(labels), return_inverse=True)[1].astype(np.int32))


def check_limits(max_ncut: float, stability: float) -> Limits:
    return Limits(
        check_number("max_ncut", max_ncut, least=0),
        check_number("stability", stability, least=0, most=1),
    )


def check_k(k: int, graph: Graph) -> int:
    """Return a count that the graph can give, and warn the caller's caller if it is less."""
    if (count := check_count("k", k)) > graph.n:
        vertices = "1 vertex" if graph.n == 1 else f"{graph.n} vertices"
        warnings.warn(
            f"k is {count}, but the graph has only {vertices}, and so as many clusters",
            stacklevel=3,
        )
    return min(count, graph.n)


def cut_k_ways(graph: Graph, k: int, rng: np.random.Generator) -> Indices:
    """Return exactly k groups, from 0."""
    pieces, n_pieces = find_components(graph)
    if n_pieces >= k:
        return keep_largest(pieces, k)
    if k == graph.n:
        return np.arange(k, dtype=np.int32)
    size = max(_COARSE_VERTICES, _COARSE_VERTICES_PER_CLUSTER * k)
    if min(size, graph.n) > MOST_DENSE_VERTICES:
        raise ValueError(
            f"k must be at most {MOST_DENSE_VERTICES // _COARSE_VERTICES_PER_CLUSTER:,} on a graph "
            f"this large, not {k:,}; superpixels and felzenszwalb make many regions"
        )
    levels, coarse = coarsen(graph, size, least=size // 2)
    vectors = np.column_stack([np.ones(coarse.n), lowest_modes(coarse, k - 1)])
    first_rows = rng.integers(coarse.n, size=min(1 + _TRIAL_BUDGET // k, _MOST_TRIALS))
    trials = [refine(coarse, discretise(vectors, row), rng) for row in first_rows]
    return refine_up(levels, min(trials, key=lambda trial: trial[1])[0], rng)


def cut_recursively(
    graph: Graph, limits: Limits, rng: np.random.Generator, sizes: Floats | None = None
) -> Indices:
    """Return connected groups, from 0. ``sizes`` says that the graph is coarse, and how."""
    groups, count = np.empty(graph.n, np.int32), 0
    pending = split_graph(graph, find_components(graph)[0])
    while pending:
        vertices, part = pending.pop()
        sides = None
        if part.n > _COARSE_VERTICES:
            sides = _cut_coarsely(part, limits, rng)
        elif part.n >= (2 if sizes is None else _LEAST_COARSE_VERTICES):
            sides = _bisect(part, limits, None if sizes is None else sizes[vertices])
        if sides is None or not sides.any():
            groups[vertices], count = count, count + 1
        else:
            halves = split_graph(part, find_components(part, sides)[0])
            pending += [(vertices[within], half) for within, half in halves]
    return groups


def _cut_coarsely(graph: Graph, limits: Limits, rng: np.random.Generator) -> Indices:
    """Make all the splits that a coarse version of the graph shows."""
    levels, coarse = coarsen(graph, _COARSE_VERTICES, least=_COARSE_VERTICES // 2)
    sizes = np.ones(graph.n)
    for level in levels:
        sizes = np.bincount(level.groups, sizes).astype(np.float64)
    groups = cut_recursively(coarse, limits, rng, sizes)
    return refine_up(levels, groups, rng) if groups.any() else np.zeros(graph.n, np.int32)


def _bisect(graph: Graph, limits: Limits, sizes: Floats | None) -> Indices | None:
    """Threshold the second eigenvector where Ncut is least, unless that is poor or unstable."""
    modes = lowest_modes(graph, min(limits.n_modes, graph.n - 1)).T
    mode = next((it for it in modes if _is_stable(it, sizes, limits.stability)), None)
    if mode is None:
        return None
    order = np.argsort(mode, kind="stable")
    cuts, volumes = np.zeros(graph.n), graph.degrees[order]
    _cuts_after(graph, np.argsort(order), cuts)
    values = cuts[:-1] / np.cumsum(volumes)[:-1] + cuts[:-1] / np.cumsum(volumes[::-1])[-2::-1]
    if not values.min() < limits.max_ncut:
        return None
    sides = np.zeros(graph.n, np.int32)
    sides[order[values.argmin() + 1 :]] = 1
    return sides


def _is_stable(mode: Floats, sizes: Floats | None, stability: float) -> bool:
    bins = np.minimum((mode - mode.min()) / np.ptp(mode) * _BINS, _BINS - 1).astype(np.intp)
    counts = np.bincount(bins, sizes, _BINS)
    return bool(counts.min() <= stability * counts.max())


@kernel
def _cuts_after(graph: Graph, ranks: Array, cuts: Floats) -> None:
    """Add each edge to every threshold that it crosses. A running sum would lose the faint cuts."""
    for vertex in range(ranks.size):
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            crossed = cuts[ranks[vertex] : ranks[graph.neighbours[edge]]]
            for i in range(crossed.size):
                crossed[i] += graph.weights[edge]
