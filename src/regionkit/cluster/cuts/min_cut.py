"""Global minimum cuts, applied recursively."""

import heapq
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels
from regionkit._core.checks import check_number
from regionkit._core.jit import kernel
from regionkit._core.tournament import NEVER, Tournament, cheapest, empty_tournament, set_cost
from regionkit._core.union_find import Parents, singletons, unite
from regionkit.cluster.cuts.flow_cut import lighter_cut
from regionkit.cluster.cuts.graph import (
    Affinity,
    AffinityGraph,
    as_graph,
    check_k,
    contract,
    find_components,
    keep_largest,
    number_sets,
    numbered,
    split_graph,
)
from regionkit.cluster.points import Floats, Indices, WeightedCloud, as_vectors, make_cloud

_VARIANCE_SHARE = 0.1  # the default limit, as a share of all vertices' variance; chosen by trial
# Flows take over a large, sparse graph once its phases have stalled. All were chosen by trial.
_STALLED_SHARE = 0.98  # of the vertices, which a stalled phase leaves
_MOST_STALLS = 4
_MANY_VERTICES = 300
_SPARSE_SHARE = 0.05  # of all pairs


class _Split(NamedTuple):
    """A part, with its minimum cut. Splits order by weight."""

    weight: float
    first_vertex: int
    vertices: Array
    graph: AffinityGraph
    sides: Indices


def min_cut(
    affinity: Affinity,
    *,
    k: int | None = None,
    features: ArrayLike | None = None,
    max_variance: float | None = None,
) -> Labels:
    """Part a graph into its components, and then along its lightest cuts.

    With no options, a connected graph is cut once. Minimum cuts tend to cut off single vertices,
    which `normalized_cut` does not.

    Parameters
    ----------
    affinity : (N, N) array_like or sparse matrix
        Symmetric and non-negative.
    k : int, optional
        Stop at this many clusters, always taking the lightest cut of any part next. If the graph
        has more components, the smallest share one cluster.
    features : (N, D) or (N,) array_like, optional
        Values at the vertices. A part is cut only while their variance is above ``max_variance``.
    max_variance : float, optional
        The mean squared distance from a part's mean. By default a tenth of that of all vertices.

    Returns
    -------
    (N,) ndarray of int32
        Labels from 1, in order of first vertex.

    Examples
    --------
    >>> min_cut([[0, 5, 0], [5, 0, 1], [0, 1, 0]]).tolist()
    [1, 1, 2]
    """
    graph = as_graph(affinity)
    count = None if k is None else check_k(k, graph)
    if features is None:
        if max_variance is not None:
            raise ValueError("max_variance needs features, whose variance it limits")
        count = count or max(2, find_components(graph)[1])
        return numbered(cut_lightest(graph, count, None, None))
    cloud = make_cloud(as_vectors(features, "features"))
    if len(cloud.points) != graph.n:
        raise ValueError(
            f"features must have a row for each of {graph.n} vertices, not {len(cloud.points)}"
        )
    return numbered(cut_lightest(graph, count, cloud, max_variance))


def cut_lightest(
    graph: AffinityGraph, k: int | None, features: WeightedCloud | None, max_variance: float | None
) -> Indices:
    """Return groups from 0, as `min_cut` describes."""
    if max_variance is not None:
        limit = check_number("max_variance", max_variance, least=0)
    else:
        limit = 0 if features is None else _VARIANCE_SHARE * _variance(features)
    groups, count = find_components(graph)
    if k is not None and count >= k:
        return keep_largest(groups, k)
    queue: list[_Split] = []
    parts = split_graph(graph, groups)
    while count != k:
        for vertices, part in parts:
            if part.n > 1 and (features is None or _variance(features.take(vertices)) > limit):
                weight, sides = lightest_cut(part)
                heapq.heappush(queue, _Split(weight, int(vertices[0]), vertices, part, sides))
        if not queue:
            break
        split = heapq.heappop(queue)
        parts = [(split.vertices[at], half) for at, half in split_graph(split.graph, split.sides)]
        groups[parts[1][0]], count = count, count + 1
    return groups


def lightest_cut(graph: AffinityGraph) -> tuple[float, Indices]:
    """Return the weight of a connected graph's minimum cut, and each vertex's side, 0 or 1.

    This is Stoer and Wagner's method. As Nagamochi and Ibaraki do, each phase contracts every edge
    that it shows no lighter cut to cross, so a few phases are usually enough. Where all vertices
    are alike, as on an even ring, a phase joins only a few, and flows finish the search.
    """
    places = np.arange(graph.n, dtype=np.int32)
    least, sides, stalls = math.inf, places, 0
    while graph.n > 1:
        lightest = graph.outward.argmin()
        if graph.outward[lightest] < least:
            least, sides = float(graph.outward[lightest]), (places == lightest).astype(np.int32)
        parents = singletons(graph.n)
        _join_by_adjacency(graph, least, np.zeros(graph.n), empty_tournament(graph.n), parents)
        _join_dominant_edges(graph, np.zeros(graph.n, np.bool_), parents)
        groups, count = number_sets(parents)
        stalls += count > max(_STALLED_SHARE * graph.n, _MANY_VERTICES)
        if stalls >= _MOST_STALLS and len(graph.weights) < _SPARSE_SHARE * graph.n**2:
            least, side = lighter_cut(graph, least)
            return least, sides if side is None else side[places].astype(np.int32)
        graph, places = contract(graph, groups, count), groups[places]
    return least, sides


def _variance(cloud: WeightedCloud) -> float:
    offsets = cloud.points - cloud.points[0]  # so that equal values have none at all
    offsets -= np.average(offsets, axis=0, weights=cloud.weights)
    return float(np.average(np.square(offsets).sum(axis=1), weights=cloud.weights))


@kernel
def _join_by_adjacency(
    graph: AffinityGraph, least: float, adjacency: Floats, queue: Tournament, parents: Parents
) -> None:
    """Run one phase, and unite the ends of each edge that no cut below ``least`` crosses.

    Always visit the vertex with the most weight to the visited ones. That weight is a lower bound
    on every cut across the edge that last raised it.
    """
    set_cost(queue, np.uint32(0), 0.0)
    previous = vertex = np.uint32(0)
    for _ in range(adjacency.size):
        previous, vertex = vertex, cheapest(queue)
        set_cost(queue, vertex, NEVER)
        adjacency[vertex] = -1.0
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            other = graph.neighbours[edge]
            if adjacency[other] >= 0:
                adjacency[other] += graph.weights[edge]
                set_cost(queue, other, -adjacency[other])
                if adjacency[other] >= least:
                    unite(parents, vertex, other)
    unite(parents, previous, vertex)


@kernel
def _join_dominant_edges(graph: AffinityGraph, is_taken: Array, parents: Parents) -> None:
    """Unite vertices along edges that carry half their weight (Padberg and Rinaldi's test).

    No cut gets heavier when such a vertex follows its edge. This halves a ring.
    """
    for vertex in range(is_taken.size):
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            other = graph.neighbours[edge]
            is_free = not (is_taken[vertex] or is_taken[other])
            if is_free and 2 * graph.weights[edge] >= graph.outward[vertex]:
                is_taken[vertex] = is_taken[other] = True
                unite(parents, vertex, other)
