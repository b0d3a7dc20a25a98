"""Clustering by the leading eigenvectors of the affinity matrix itself."""

from collections.abc import Callable

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.checks import check_count, check_number
from regionkit.cluster.cuts.cluster_count import MAX_K, count_clusters, with_outliers_tied
from regionkit.cluster.cuts.graph import (
    Affinity,
    AffinityGraph,
    as_graph,
    check_k,
    find_components,
    keep_largest,
    numbered,
)
from regionkit.cluster.cuts.k_way import discretise
from regionkit.cluster.cuts.multilevel import ncut
from regionkit.cluster.cuts.spectrum import (
    Component,
    affinity_eigenvectors,
    component_spectra,
    pooled_values,
)
from regionkit.cluster.points import Floats, Indices

THRESHOLD = 0.5
_LEAST_ENTRY = 1e-7  # of a unit eigenvector; the solvers resolve no less


def eigenvector(
    affinity: Affinity, *, k: int | None = None, threshold: float = THRESHOLD, max_k: int = MAX_K
) -> Labels:
    """Take each cluster from the large entries of one leading eigenvector of the affinity.

    Vertices left over join the cluster with which their mean affinity is highest. Clusters of
    equal strength share their eigenvectors, and a large one can crowd out a small one's. So those
    of D^-½WD^-½, where D holds the row sums of the affinity W, are also rotated apart, and the
    partition with the lower Ncut is kept.

    Parameters
    ----------
    affinity : (N, N) array_like or sparse matrix
        Symmetric and non-negative.
    k : int, optional
        The number of clusters. By default the number of eigenvalues of D^-½WD^-½ before their
        largest clear gap, or 1 if there is none, and at least one for each component.
    threshold : float
        The share of an eigenvector's largest free entry that an entry must exceed.
    max_k : int
        How far to look for the gap.

    Returns
    -------
    (N,) ndarray of int32
        Labels from 1, in order of first vertex.

    Examples
    --------
    >>> blocks = np.zeros((5, 5))
    >>> blocks[:3, :3] = blocks[3:, 3:] = 1
    >>> eigenvector(blocks).tolist()
    [1, 1, 1, 2, 2]
    """
    graph = as_graph(affinity)
    count = None if k is None else check_k(k, graph)
    threshold, max_k = check_threshold(threshold), check_count("max_k", max_k)
    pieces, n_pieces = find_components(graph)
    if n_pieces >= (count or max_k):
        return numbered(keep_largest(pieces, count or n_pieces))
    tied = with_outliers_tied(graph, count or max_k)
    parts = component_spectra(tied, count or max_k + 1, normalized=True)
    count = count or min(count_clusters(pooled_values(parts, max_k + 1), graph.n), max_k)

    def own_vectors(part: Component, n_vectors: int) -> Floats | None:
        as_given = part.graph._replace(loops=graph.loops[part.vertices])
        return affinity_eigenvectors(as_given, n_vectors)

    return numbered(_cluster_components(parts, count, threshold, own_vectors))


def cluster_scaled_graph(graph: AffinityGraph, k: int, threshold: float) -> Indices:
    """Return k groups from 0, of a graph whose weights are those of D^-½WD^-½ already."""
    threshold = check_threshold(threshold)
    pieces, n_pieces = find_components(graph)
    if n_pieces >= k:
        return keep_largest(pieces, k)
    parts = component_spectra(graph, k, normalized=False)
    return _cluster_components(parts, k, threshold, lambda part, n: part.vectors[:, :n])


def check_threshold(threshold: float) -> float:
    return check_number("threshold", threshold, least=0, most=1)


def _cluster_components(
    parts: list[Component],
    k: int,
    threshold: float,
    vectors_to_threshold: Callable[[Component, int], Floats | None],
) -> Indices:
    """Part each component both by thresholds and by rotation, and keep the lower Ncut."""
    groups, total = np.empty(sum(part.graph.n for part in parts), np.int32), 0
    for part, count in zip(parts, _clusters_per_component(parts, k), strict=True):
        found = np.zeros(part.graph.n, np.int32)
        if count > 1:
            found = _by_rotation(part.graph, part.vectors[:, :count])
            vectors = vectors_to_threshold(part, count)
            taken = None if vectors is None else _by_thresholds(part.graph, vectors, threshold)
            if taken is not None and ncut(part.graph, taken) <= ncut(part.graph, found):
                found = taken
        groups[part.vertices], total = total + found, total + count
    return groups


def _clusters_per_component(parts: list[Component], k: int) -> Array:
    """Give each component one cluster, and one more for each further leading eigenvalue."""
    values = np.concatenate([part.values for part in parts])
    owners = np.repeat(np.arange(len(parts)), [len(part.values) for part in parts])
    values[np.searchsorted(owners, np.arange(len(parts)))] = np.inf
    leading = np.argsort(-values, kind="stable")[: max(k, len(parts))]
    return np.bincount(owners[leading])


def _by_thresholds(graph: AffinityGraph, vectors: Floats, threshold: float) -> Indices | None:
    """Take a cluster from each vector in turn, or return None if one has nothing left to give."""
    groups = np.full(graph.n, -1, np.int32)
    for group, vector in enumerate(vectors.T):
        free = np.where(groups < 0, vector, 0)
        if free.max() <= 0:
            return None
        groups[(free > 0) & (free >= threshold * free.max())] = group
    return _place_leftovers(graph, groups)


def _by_rotation(graph: AffinityGraph, vectors: Floats) -> Indices:
    """Rotate the vectors onto the axes. Vertices whose entries are mere rounding are left over."""
    is_clear = np.abs(vectors).max(axis=1) > _LEAST_ENTRY
    groups, rows = np.full(graph.n, -1, np.int32), vectors[is_clear]
    groups[is_clear] = discretise(rows, int(rows[:, 0].argmax()))
    return _place_leftovers(graph, groups)


def _place_leftovers(graph: AffinityGraph, groups: Indices) -> Indices:
    """Give each vertex of group -1 to the cluster with which its mean affinity is highest."""
    if groups.min() >= 0:
        return groups
    from scipy import sparse

    matrix, placed = graph.to_scipy(), np.flatnonzero(groups >= 0)
    shares = 1 / np.bincount(groups[placed])[groups[placed]]
    means = matrix @ sparse.csr_array(
        (shares, (placed, groups[placed])), shape=(graph.n, groups.max() + 1)
    )
    touches = np.diff(means.indptr) > 0
    groups = np.where((groups < 0) & touches, means.argmax(axis=1), groups).astype(np.int32)
    if groups.min() < 0:  # those that touch no cluster join the one that is fewest edges away
        sources = sparse.csgraph.dijkstra(
            matrix,
            indices=np.flatnonzero(groups >= 0),
            unweighted=True,
            min_only=True,
            return_predecessors=True,
        )[2]
        groups = groups[sources]
    return groups
