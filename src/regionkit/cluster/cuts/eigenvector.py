"""Clustering by the leading eigenvectors of the affinity matrix itself."""

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.checks import check_count, check_number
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
    component_spectra,
    count_before_gap,
)
from regionkit.cluster.points import Floats, Indices

THRESHOLD = 0.5
MAX_K = 20


def eigenvector(
    affinity: Affinity, *, k: int | None = None, threshold: float = THRESHOLD, max_k: int = MAX_K
) -> Labels:
    """Take each cluster from the large entries of one leading eigenvector of the affinity.

    Vertices left over join the cluster with which their mean affinity is highest. Clusters of
    equal strength share their eigenvectors, so these are also rotated apart, and the partition with
    the lower Ncut is kept.

    Parameters
    ----------
    affinity : (N, N) array_like or sparse matrix
        Symmetric and non-negative.
    k : int, optional
        The number of clusters. By default the number of eigenvalues before the largest gap, and a
        component that no cluster reaches becomes one more.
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
    return numbered(cluster_by_eigenvectors(graph, count, threshold, max_k))


def cluster_by_eigenvectors(
    graph: AffinityGraph, k: int | None, threshold: float, max_k: int
) -> Indices:
    """Return groups from 0, as `eigenvector` describes."""
    threshold = check_number("threshold", threshold, least=0, most=1)
    max_k = check_count("max_k", max_k)
    pieces, n_pieces = find_components(graph)
    if k is not None and n_pieces >= k:
        return keep_largest(pieces, k)
    parts = component_spectra(graph, k or max_k + 1, normalized=False)
    groups, total = np.empty(graph.n, np.int32), 0
    for part, count in zip(parts, _clusters_per_component(parts, graph.n, k, max_k), strict=True):
        found = _cluster_component(part.graph, part.vectors[:, :count], threshold)
        groups[part.vertices], total = total + found, total + count
    return groups


def _clusters_per_component(
    parts: list[Component], n_vertices: int, k: int | None, max_k: int
) -> Array:
    """Give each component one cluster, and one more for each further leading eigenvalue."""
    values = np.concatenate([part.values for part in parts])
    owners = np.repeat(np.arange(len(parts)), [len(part.values) for part in parts])
    if k is None:
        k = min(count_before_gap(np.sort(values)[::-1][: max_k + 1], n_vertices), max_k)
    else:
        values[np.searchsorted(owners, np.arange(len(parts)))] = np.inf
    leading = np.argsort(-values, kind="stable")[:k]
    return np.maximum(np.bincount(owners[leading], minlength=len(parts)), 1)


def _cluster_component(graph: AffinityGraph, vectors: Floats, threshold: float) -> Indices:
    """Threshold each vector in turn, rotate them all, and keep the partition of lower Ncut."""
    groups = np.full(graph.n, -1, np.int32)
    if vectors.shape[1] == 1:
        return groups + 1
    rotated = discretise(vectors, int(vectors[:, 0].argmax()))
    for group, vector in enumerate(vectors.T):
        free = np.where(groups < 0, vector, 0)
        if free.max() <= 0:
            return rotated
        groups[(free > 0) & (free >= threshold * free.max())] = group
    return min(_place_leftovers(graph, groups), rotated, key=lambda it: ncut(graph, it))


def _place_leftovers(graph: AffinityGraph, groups: Indices) -> Indices:
    """Give each vertex of group -1 to the cluster with which its mean affinity is highest."""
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
