"""A graph in which a node can absorb a neighbour, in time that follows the neighbour's degree.

Edge e has the half-edges 2e and 2e + 1, one in the linked list of each end. A hash table finds the
edge between two nodes.
"""

from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel

_NONE = np.uint32(0xFFFFFFFF)
_ONE = np.uint32(1)
_MOST_EDGES = 2**31 - 1  # so that half-edges fit in 32 bits
_SCATTER = np.uint64(0x9E3779B1)  # Knuth's multiplier for hashing: a prime near 2³² / φ


class ContractibleGraph(NamedTuple):
    ends: Array
    """(E, 2). A dropped edge has no ends, and leaves each list when that is next walked."""
    degrees: Array
    first_half: Array
    next_half: Array
    buckets: Array
    next_in_bucket: Array


def contractible_graph(n_nodes: int, edges: Array) -> ContractibleGraph:
    """Make a graph of (E, 2) pairs of nodes, each listed once."""
    if max(len(edges), n_nodes) > _MOST_EDGES:
        raise ValueError(f"a graph may have {_MOST_EDGES:,} edges to merge, not {len(edges):,}")
    graph = ContractibleGraph(
        ends=np.array(edges, np.uint32, order="C"),
        degrees=np.zeros(n_nodes, np.int32),
        first_half=np.full(n_nodes, _NONE),
        next_half=np.empty(2 * len(edges), np.uint32),
        buckets=np.full(2 << len(edges).bit_length(), _NONE),
        next_in_bucket=np.empty(len(edges), np.uint32),
    )
    _link_edges(graph)
    return graph


@kernel
def _link_edges(graph: ContractibleGraph) -> None:
    """Enter each edge in the hash table and in the lists of its ends."""
    for edge in range(len(graph.ends)):
        a, b = graph.ends[edge, 0], graph.ends[edge, 1]
        _attach(graph, np.uint32(2 * edge), a)
        _attach(graph, np.uint32(2 * edge + 1), b)
        _hash(graph, np.uint32(edge), _bucket(graph, a, b))


@inline
def absorb(
    graph: ContractibleGraph, edge: Any, kept: Any, absorbed: Any, changed: Array, parallel: Array
) -> tuple[int, int]:
    """Contract an edge. List the edges that changed, and each (kept, dropped) parallel pair."""
    _unhash(graph, edge)
    graph.ends[edge, 0] = graph.ends[edge, 1] = _NONE
    graph.degrees[kept] -= 1
    n_changed = n_parallel = 0
    half = graph.first_half[absorbed]
    while half != _NONE:
        following = graph.next_half[half]
        moved, side = np.uint32(half >> _ONE), np.uint32(half & _ONE)
        neighbour = graph.ends[moved, np.uint32(side ^ _ONE)]
        if neighbour != _NONE:
            _unhash(graph, moved)
            bucket = _bucket(graph, kept, neighbour)
            existing = _look_up(graph, bucket, kept, neighbour)
            if existing == _NONE:
                graph.ends[moved, side] = kept
                _attach(graph, half, kept)
                _hash(graph, moved, bucket)
                changed[n_changed] = moved
            else:
                graph.ends[moved, 0] = graph.ends[moved, 1] = _NONE
                graph.degrees[neighbour] -= 1
                parallel[n_parallel, 0], parallel[n_parallel, 1] = existing, moved
                n_parallel += 1
                changed[n_changed] = existing
            n_changed += 1
        half = following
    return n_changed, n_parallel


@inline
def list_edges(graph: ContractibleGraph, node: Any, edges: Array) -> int:
    """Write out a node's edges and return their count. Its list loses the dropped ones."""
    count = 0
    half, rebuilt = graph.first_half[node], _NONE
    while half != _NONE:
        following, edge = graph.next_half[half], np.uint32(half >> _ONE)
        is_live = graph.ends[edge, 0] != _NONE
        edges[np.uintp(count)] = edge
        graph.next_half[half] = rebuilt
        rebuilt = half if is_live else rebuilt
        count += is_live
        half = following
    graph.first_half[node] = rebuilt
    return count


@inline
def _attach(graph: ContractibleGraph, half: Any, node: Any) -> None:
    graph.next_half[half] = graph.first_half[node]
    graph.first_half[node] = half
    graph.degrees[node] += 1


@inline
def _bucket(graph: ContractibleGraph, a: Any, b: Any) -> np.uint64:
    # Pairs the same distance apart lie side by side, which keeps a pixel grid in the cache.
    low, high = np.uint64(min(a, b)), np.uint64(max(a, b))
    return (low + (high - low) * _SCATTER) & np.uint64(graph.buckets.size - 1)


@inline
def _hash(graph: ContractibleGraph, edge: Any, bucket: np.uint64) -> None:
    graph.next_in_bucket[edge] = graph.buckets[bucket]
    graph.buckets[bucket] = edge


@inline
def _look_up(graph: ContractibleGraph, bucket: np.uint64, a: Any, b: Any) -> Any:
    edge = graph.buckets[bucket]
    while edge != _NONE:
        first, second = graph.ends[edge, 0], graph.ends[edge, 1]
        if (min(first, second) == min(a, b)) & (max(first, second) == max(a, b)):
            break
        edge = graph.next_in_bucket[edge]
    return edge


@inline
def _unhash(graph: ContractibleGraph, edge: Any) -> None:
    bucket = _bucket(graph, graph.ends[edge, 0], graph.ends[edge, 1])
    before = graph.buckets[bucket]
    if before == edge:
        graph.buckets[bucket] = graph.next_in_bucket[edge]
        return
    while graph.next_in_bucket[before] != edge:
        before = graph.next_in_bucket[before]
    graph.next_in_bucket[before] = graph.next_in_bucket[edge]
