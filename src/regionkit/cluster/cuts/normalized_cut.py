"""Normalized cuts (Shi and Malik).

For a split into A and B, with assoc(A) the sum of A's degrees,

    Ncut = cut(A, B) / assoc(A) + cut(A, B) / assoc(B).

`cut_recursively` splits each part in two until `_bisect` refuses, which takes these steps:

1. Solve (D − W)y = λDy for the second-smallest λ.
2. Refuse if y varies smoothly, so that no threshold stands out: the test of ``stability``.
3. Threshold y where Ncut is least.
4. Refuse unless that Ncut is below ``max_ncut``.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels
from regionkit._core.checks import check_count, check_number
from regionkit._core.jit import kernel
from regionkit.cluster.cuts.graph import (
    Affinity,
    AffinityGraph,
    as_graph,
    check_k,
    find_components,
    numbered,
    split_graph,
)
from regionkit.cluster.cuts.k_way import cut_k_ways
from regionkit.cluster.cuts.multilevel import COARSE_VERTICES, coarsen, ncut, refine_up
from regionkit.cluster.cuts.spectrum import lowest_eigenvectors
from regionkit.cluster.points import Floats, Indices

MAX_NCUT = 0.04  # Shi and Malik's
STABILITY = 0.06  # Shi and Malik's
_BINS = 10  # our choice
# With fewer coarse vertices, a part's histogram says nothing about its stability. Chosen by trial.
_LEAST_COARSE_VERTICES = 64


class SplitCriteria(NamedTuple):
    """When the recursive method accepts a split."""

    max_ncut: float
    stability: float
    n_eigenvectors: int = 1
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
    >>> normalized_cut(weights).tolist(), normalized_cut(weights, k=2).tolist()
    ([1, 1, 2, 2], [1, 1, 2, 2])
    """
    criteria = check_criteria(max_ncut, stability)
    rng = np.random.default_rng(check_count("seed", seed, least=0))
    graph = as_graph(affinity)
    if k is None:
        return numbered(cut_recursively(graph, criteria, rng))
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


def check_criteria(max_ncut: float, stability: float) -> SplitCriteria:
    return SplitCriteria(
        check_number("max_ncut", max_ncut, least=0),
        check_number("stability", stability, least=0, most=1),
    )


def cut_recursively(
    graph: AffinityGraph,
    criteria: SplitCriteria,
    rng: np.random.Generator,
    sizes: Floats | None = None,
) -> Indices:
    """Return connected groups, from 0. ``sizes`` says that the graph is coarse, and how."""
    groups, count = np.empty(graph.n, np.int32), 0
    pending = split_graph(graph, find_components(graph)[0])
    while pending:
        vertices, part = pending.pop()
        sides = None
        if part.n > COARSE_VERTICES:
            sides = _cut_coarsely(part, criteria, rng)
        elif part.n >= (2 if sizes is None else _LEAST_COARSE_VERTICES):
            sides = _bisect(part, criteria, None if sizes is None else sizes[vertices])
        if sides is None or not sides.any():
            groups[vertices], count = count, count + 1
        else:
            halves = split_graph(part, find_components(part, sides)[0])
            pending += [(vertices[within], half) for within, half in halves]
    return groups


def _bisect(graph: AffinityGraph, criteria: SplitCriteria, sizes: Floats | None) -> Indices | None:
    """Return each vertex's side of the best split, or None if that is unstable or too costly."""
    vectors = lowest_eigenvectors(graph, min(criteria.n_eigenvectors, graph.n - 1)).T
    vector = next((it for it in vectors if _is_stable(it, sizes, criteria.stability)), None)
    if vector is None:
        return None
    order = np.argsort(vector, kind="stable")
    cuts, degrees = np.zeros(graph.n), graph.degrees[order]
    _cuts_after(graph, np.argsort(order), cuts)
    assoc_below, assoc_above = np.cumsum(degrees)[:-1], np.cumsum(degrees[::-1])[-2::-1]
    ncuts = cuts[:-1] / assoc_below + cuts[:-1] / assoc_above
    if not ncuts.min() < criteria.max_ncut:
        return None
    sides = np.zeros(graph.n, np.int32)
    sides[order[ncuts.argmin() + 1 :]] = 1
    return sides


def _is_stable(vector: Floats, sizes: Floats | None, stability: float) -> bool:
    """Tell whether the histogram of an eigenvector has a nearly empty bin, in which to cut."""
    bins = np.minimum((vector - vector.min()) / np.ptp(vector) * _BINS, _BINS - 1).astype(np.intp)
    counts = np.bincount(bins, sizes, _BINS)
    return bool(counts.min() <= stability * counts.max())


def _cut_coarsely(
    graph: AffinityGraph, criteria: SplitCriteria, rng: np.random.Generator
) -> Indices:
    """Make all the splits that a coarse version of the graph shows."""
    levels, coarse = coarsen(graph, COARSE_VERTICES, least=COARSE_VERTICES // 2)
    sizes = np.ones(graph.n)
    for level in levels:
        sizes = np.bincount(level.groups, sizes).astype(np.float64)
    groups = cut_recursively(coarse, criteria, rng, sizes)
    return refine_up(levels, groups, rng) if groups.any() else np.zeros(graph.n, np.int32)


@kernel
def _cuts_after(graph: AffinityGraph, ranks: Array, cuts: Floats) -> None:
    """Fill ``cuts`` with the weight of the edges that cross a threshold after each rank."""
    # Each edge is added to all that it crosses, since a running sum would lose the faint cuts.
    for vertex in range(ranks.size):
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            crossed = cuts[ranks[vertex] : ranks[graph.neighbours[edge]]]
            for i in range(crossed.size):
                crossed[i] += graph.weights[edge]
