"""Weighted graphs, the one form in which the graph cuts see an affinity matrix."""

import warnings
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regionkit._core.arrays import Array, Labels
from regionkit._core.checks import check_count
from regionkit._core.ids import renumber
from regionkit._core.jit import kernel
from regionkit._core.union_find import Parents, find, singletons, unite
from regionkit.cluster.points import LARGEST_VALUE, Floats, Indices

Affinity: TypeAlias = ArrayLike | Any
"""A square array, or a SciPy sparse matrix."""

_ASYMMETRY = 1e-5  # what float32 arithmetic leaves behind
_NEGLIGIBLE = 1e-12  # of the largest weight: an asymmetry below it is rounding


class AffinityGraph(NamedTuple):
    """Compressed rows that list each edge from both its ends. All weights are above 0."""

    starts: NDArray[np.uint64]
    neighbours: NDArray[np.uint32]
    weights: Floats
    loops: Floats
    """Each vertex's affinity with itself."""
    outward: Floats
    """The sum of each vertex's edges, which is the cut around it."""

    @property
    def n(self) -> int:
        return len(self.loops)

    @property
    def degrees(self) -> Floats:
        """The matrix's row sums. A vertex that has nothing counts as the faintest loop."""
        return np.maximum(self.loops + self.outward, np.finfo(np.float64).smallest_subnormal)

    def sources(self) -> Array:
        """Return the vertex from which each edge is listed."""
        return np.repeat(np.arange(self.n), np.diff(self.starts).astype(np.intp))

    def to_dense(self) -> Floats:
        matrix = np.diag(self.loops)
        matrix[self.sources(), self.neighbours] = self.weights
        return matrix

    def to_scipy(self) -> Any:
        from scipy import sparse

        rows = self.weights, self.neighbours.astype(np.int64), self.starts.astype(np.int64)
        return sparse.csr_array(rows, shape=(self.n, self.n)) + sparse.diags_array(self.loops)


def as_graph(affinity: Affinity) -> AffinityGraph:
    """Check an affinity argument."""
    from scipy import sparse

    given: Any = affinity if sparse.issparse(affinity) else np.asarray(affinity)
    if given.dtype.kind not in "biuf":
        raise TypeError(f"affinity must be a matrix of real numbers, not of {given.dtype}")
    if given.ndim != 2 or given.shape[0] != given.shape[1] or given.shape[0] == 0:
        raise ValueError(
            f"affinity must be a square matrix with at least one row, not of shape {given.shape}; "
            "regionkit.cluster.affinity makes one from points"
        )
    matrix = sparse.csr_array(given.astype(np.float64))
    matrix.sum_duplicates()
    _check_weights(matrix)
    matrix = _symmetric(matrix)
    return _from_rows(matrix.indptr, matrix.indices, matrix.data)


def check_k(k: int, graph: AffinityGraph) -> int:
    """Return a count that the graph can give, and warn the caller's caller if it is less."""
    if (count := check_count("k", k)) > graph.n:
        vertices = "1 vertex" if graph.n == 1 else f"{graph.n} vertices"
        warnings.warn(
            f"k is {count}, but the graph has only {vertices}, and so as many clusters",
            stacklevel=3,
        )
    return min(count, graph.n)


def _from_rows(starts: Array, columns: Array, weights: Array) -> AffinityGraph:
    """Make a graph of a symmetric matrix in compressed rows."""
    n = len(starts) - 1
    rows = starts.astype(np.uint64), columns.astype(np.uint32), np.array(weights, np.float64)
    return contract(AffinityGraph(*rows, np.zeros(n), np.zeros(n)), np.arange(n, dtype=np.int32), n)


def from_edges(edges: Array, weights: Array, loops: Array) -> AffinityGraph:
    """Make a graph of (E, 2) pairs of vertices, each listed once."""
    vertices = np.arange(len(loops))
    sources = np.r_[edges[:, 0], edges[:, 1], vertices]
    order = np.argsort(sources, kind="stable")
    return _from_rows(
        np.r_[0, np.cumsum(np.bincount(sources))],
        np.r_[edges[:, 1], edges[:, 0], vertices][order],
        np.r_[weights, weights, loops][order],
    )


def contract(graph: AffinityGraph, groups: Indices, count: int) -> AffinityGraph:
    """Make each group one vertex, with its inner edges as its loop."""
    size = len(graph.weights)
    starts, neighbours = np.zeros(count + 1, np.uint64), np.empty(size, np.uint32)
    result = AffinityGraph(starts, neighbours, np.empty(size), np.zeros(count), np.zeros(count))
    firsts, nexts = np.full(count, -1, np.int32), np.empty(graph.n, np.int32)
    size = _contract(graph, np.array(groups, np.int32), firsts, nexts, np.full(count, -1), result)
    return result._replace(
        neighbours=neighbours[:size].copy(), weights=result.weights[:size].copy()
    )


def split_graph(graph: AffinityGraph, groups: Indices) -> list[tuple[Array, AffinityGraph]]:
    """Return each group's vertices, and the graph of the edges among them. Groups count from 0."""
    order = np.argsort(groups, kind="stable")
    places = np.empty(graph.n, np.uint32)
    ends = np.cumsum(np.bincount(groups))
    sizes = np.diff(ends, prepend=0)
    places[order] = np.arange(graph.n) - np.repeat(ends - sizes, sizes)
    size = len(graph.weights)
    rows = np.zeros(graph.n + 1, np.uint64), np.empty(size, np.uint32), np.empty(size)
    whole = AffinityGraph(*rows, graph.loops[order], np.zeros(graph.n))
    _keep_inner_edges(graph, np.array(groups, np.int32), order, places, whole)
    parts = []
    for start, stop in zip((ends - sizes).tolist(), ends.tolist(), strict=True):
        starts = whole.starts[start : stop + 1]
        edges, vertices = slice(int(starts[0]), int(starts[-1])), slice(start, stop)
        rows = starts - starts[0], whole.neighbours[edges], whole.weights[edges]
        parts.append(
            (order[vertices], AffinityGraph(*rows, whole.loops[vertices], whole.outward[vertices]))
        )
    return parts


def find_components(graph: AffinityGraph, within: Indices | None = None) -> tuple[Indices, int]:
    """Number the connected pieces from 0. With ``within``, only edges inside a group connect."""
    parents = singletons(graph.n)
    _join_neighbours(graph, np.zeros(graph.n, np.int32) if within is None else within, parents)
    return number_sets(parents)


def number_sets(parents: Parents) -> tuple[Indices, int]:
    """Number sets that ``unite`` has joined from 0, by first vertex."""
    groups = np.empty(len(parents), np.int32)
    return groups, _number_sets(parents, groups)


def keep_largest(pieces: Indices, count: int) -> Indices:
    """Bring pieces down to ``count`` groups: the largest stay apart, and the rest share one."""
    ranks = np.argsort(np.argsort(-np.bincount(pieces), kind="stable"))
    groups: Indices = np.minimum(ranks, count - 1).astype(np.int32)[pieces]
    return groups


def numbered(groups: Array) -> Labels:
    """Turn groups from 0 into labels from 1, in order of first vertex."""
    labels = (groups + 1).astype(np.int32)
    renumber(labels, int(labels.max()))
    return labels


def components(affinity: Affinity) -> Labels:
    """Label the connected components of a graph.

    Parameters
    ----------
    affinity : (N, N) array_like or sparse matrix
        Symmetric and non-negative. Any weight above 0 is an edge.

    Returns
    -------
    (N,) ndarray of int32
        Labels from 1, in order of first vertex.

    Examples
    --------
    >>> components([[0, 0, 1], [0, 0, 0], [1, 0, 0]]).tolist()
    [1, 2, 1]
    """
    return find_components(as_graph(affinity))[0] + 1


def _check_weights(matrix: Any) -> None:
    weights = matrix.data
    if weights.size and not 0 <= weights.min() <= weights.max() <= LARGEST_VALUE:
        at = np.flatnonzero(~((weights >= 0) & (weights <= LARGEST_VALUE)))[0]
        row = np.searchsorted(matrix.indptr, at, side="right") - 1
        wanted = "not be negative" if weights[at] < 0 else f"be finite and below {LARGEST_VALUE:g}"
        value = "NaN" if np.isnan(weights[at]) else f"{weights[at]:g}"
        raise ValueError(f"affinity must {wanted}, but [{row}, {matrix.indices[at]}] is {value}")


def find_asymmetry(matrix: Any) -> tuple[int, int] | None:
    """Return where a sparse matrix differs most from its transpose, if by more than rounding."""
    excess = (abs(matrix - matrix.T) - _ASYMMETRY * (matrix + matrix.T)).tocoo()
    if not excess.nnz or excess.data.max() <= _NEGLIGIBLE * matrix.data.max():
        return None
    row, column = (int(axis[excess.data.argmax()]) for axis in excess.coords)
    return row, column


def _symmetric(matrix: Any) -> Any:
    mirror = matrix.T.tocsr()
    if all(np.array_equal(getattr(matrix, n), getattr(mirror, n)) for n in ("indices", "data")):
        return matrix
    if pair := find_asymmetry(matrix):
        i, j = pair
        raise ValueError(
            f"affinity must be symmetric, but [{i}, {j}] is {matrix[i, j]:g} and [{j}, {i}] is "
            f"{matrix[j, i]:g}; pass (W + W.T) / 2"
        )
    return (matrix + mirror) / 2


@kernel
def _contract(
    graph: AffinityGraph,
    groups: Indices,
    firsts: Indices,
    nexts: Indices,
    places: Array,
    result: AffinityGraph,
) -> int:
    """Fill ``result`` with the graph of the groups, and return how many edges it lists.

    ``firsts`` and ``nexts`` chain each group's vertices. ``places`` holds where the last edge to
    each group was listed, so that parallel edges add up there.
    """
    for vertex in range(groups.size - 1, -1, -1):
        nexts[vertex], firsts[groups[vertex]] = firsts[groups[vertex]], vertex
    size = 0
    for group in range(firsts.size):
        start, vertex = size, firsts[group]
        while vertex >= 0:
            result.loops[group] += graph.loops[vertex]
            for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
                other, weight = np.uint32(groups[graph.neighbours[edge]]), graph.weights[edge]
                if other == group:
                    result.loops[group] += weight
                elif places[other] >= start:
                    result.weights[np.uintp(places[other])] += weight
                elif weight > 0:
                    result.neighbours[np.uintp(size)] = other
                    result.weights[np.uintp(size)] = weight
                    places[other] = size
                    size += 1
            vertex = nexts[vertex]
        result.starts[group + 1] = size
        for weight in result.weights[start:size]:
            result.outward[group] += weight
    return size


@kernel
def _keep_inner_edges(
    graph: AffinityGraph, groups: Indices, order: Array, places: Array, result: AffinityGraph
) -> None:
    """Fill ``result`` with the edges inside groups: rows in ``order``, and ends as ``places``."""
    size = 0
    for row, vertex in enumerate(order):
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            if groups[graph.neighbours[edge]] == groups[vertex]:
                result.neighbours[size] = places[graph.neighbours[edge]]
                result.weights[size] = graph.weights[edge]
                result.outward[row] += graph.weights[edge]
                size += 1
        result.starts[row + 1] = size


@kernel
def _join_neighbours(graph: AffinityGraph, groups: Indices, parents: Parents) -> None:
    """Unite the ends of each edge inside a group."""
    for vertex in range(groups.size):
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            other = graph.neighbours[edge]
            if other < vertex and groups[other] == groups[vertex]:
                unite(parents, other, vertex)


@kernel
def _number_sets(parents: Parents, groups: Indices) -> int:
    """Fill ``groups``, and return their count. Each root must be its set's first vertex."""
    count = 0
    for vertex in range(parents.size):
        root = find(parents, vertex)
        groups[vertex] = count if root == vertex else groups[root]
        count += root == vertex
    return count
