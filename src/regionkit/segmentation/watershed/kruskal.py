"""The minimum forest of a graph in which some nodes are seeds, and some are open.

A plain tree's lightest edge is always in the forest, so Borůvka's rounds take those with no sort
until only seeded and open trees are left. Kruskal's algorithm then picks the links among these.
"""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit._core.sort import EdgeKeys, edge_of, sort_by_weight
from regionkit._core.union_find import Parents, find, unite

PLAIN, OPEN, SEED, MISSING = np.arange(4, dtype=np.uint8)
_NO_EDGE = np.uint64(2**64 - 1)


class ContractedGraph(NamedTuple):
    """Trees, and the edges between their roots."""

    kinds: Array
    """What each node is. Nodes that are not plain stay roots."""
    parent: Parents
    ends: Array
    """(E, 2) uint32, by the id in an edge's key."""


def span_forest(graph: ContractedGraph, keys: EdgeKeys) -> EdgeKeys:
    """Point each root at its new root, and return the links. The keys must ascend by id."""
    size = graph.kinds.size
    lightest, roots = np.empty(size, np.uint64), np.empty(size + 1, np.uint32)
    keys = keys[: _join_plain_trees(graph, keys, lightest, roots)]
    keys, _ = sort_by_weight(keys, np.empty_like(keys))
    return keys[: _pick_links(graph, keys, roots)]


@inline
def may_join(kinds: Array, first: np.uint32, second: np.uint32) -> bool:
    """Tell, with no branch, whether two roots of valid pixels differ and are not both seeds."""
    return bool((first != second) & (kinds[first] & kinds[second] != SEED))


@kernel
def flatten(parent: Parents) -> None:
    """Point each node at its root. Whole passes, with no branch, take half the time of ``find``."""
    differences = np.uint32(1)
    while differences:
        differences = np.uint32(0)
        for node in range(parent.size):
            above = parent[parent[parent[node]]]
            parent[node] = above
            differences |= parent[above] ^ above


@kernel
def _join_plain_trees(
    graph: ContractedGraph, keys: EdgeKeys, lightest: EdgeKeys, roots: Array
) -> int:
    """Run Borůvka's rounds. Move the edges that remain to the front of ``keys``, and count them."""
    kinds, parent, ends = graph
    n_roots, n_edges = np.uintp(0), np.uintp(keys.size)
    for node in range(parent.size):
        lightest[node], roots[n_roots] = _NO_EDGE, node
        n_roots += np.uintp((parent[node] == node) & (kinds[node] == PLAIN))
    first_roots = roots[:n_roots]
    while n_roots:
        for i in range(n_edges):
            key = keys[i]
            first, second = ends[edge_of(key), 0], ends[edge_of(key), 1]
            lightest[first] = min(lightest[first], key)
            lightest[second] = min(lightest[second], key)
        n_roots = _take_lightest(graph, lightest, roots[:n_roots])
        n_edges = _keep_edges_between_trees(graph, keys[:n_edges])
    for root in first_roots:  # those that joined last come first
        parent[root] = parent[parent[root]]
    return int(n_edges)


@inline
def _keep_edges_between_trees(graph: ContractedGraph, keys: EdgeKeys) -> np.uintp:
    kinds, parent, ends = graph
    count = np.uintp(0)
    for i in range(keys.size):
        key = keys[i]
        edge = edge_of(key)
        first, second = parent[ends[edge, 0]], parent[ends[edge, 1]]
        is_kept = may_join(kinds, first, second)
        ends[edge, 0], ends[edge, 1], keys[count] = first, second, key
        count += np.uintp(is_kept)
    return count


@inline
def _take_lightest(graph: ContractedGraph, lightest: EdgeKeys, roots: Array) -> np.uintp:
    """Hang each plain root on its lightest edge. Put those that go on first, and count them."""
    kinds, parent, ends = graph
    for root in roots:
        key = lightest[root]
        if key != _NO_EDGE:
            other = ends[edge_of(key), 0] ^ ends[edge_of(key), 1] ^ root
            is_mutual = (lightest[other] == key) & (kinds[other] == PLAIN)
            parent[root] = root if is_mutual & (root < other) else other
    count = np.uintp(0)
    for i in range(roots.size):
        root = roots[i]
        parent[root] = find(parent, root)
        roots[i], roots[count] = roots[count], root
        count += np.uintp((parent[root] == root) & (lightest[root] != _NO_EDGE))
        lightest[root] = _NO_EDGE
    return count


@kernel
def _pick_links(graph: ContractedGraph, keys: EdgeKeys, linked: Parents) -> int:
    """Move the edges that close no cycle to the front of ``keys``, and count them.

    ``linked`` holds the sets of open nodes that links join. Its first node stands for all seeds.
    """
    kinds, _, ends = graph
    for node in range(linked.size):
        linked[node] = node
    count = 0
    for key in keys:
        first, second = ends[edge_of(key), 0], ends[edge_of(key), 1]
        first = find(linked, 0 if kinds[first] == SEED else first + 1)
        second = find(linked, 0 if kinds[second] == SEED else second + 1)
        if first != second:
            unite(linked, first, second)
            keys[count] = key
            count += 1
    return count
