"""What a part of an image leaves undecided, and how neighbouring parts decide more together."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import spans
from regionkit._core.union_find import MOST_NODES, Parents, find
from regionkit._core.workspace import Allocate, Workspace
from regionkit.segmentation.felzenszwalb.sweeps import (
    EDGE,
    NODE,
    ComponentForest,
    MergeRule,
    is_repeat,
    merge_across_pending,
    merge_small_components,
    new_forest,
    pair_table,
    put_edge,
    put_node,
    retire_refused_edges,
)

NO_REGION = -1
_EDGES_PER_CALL = 1 << 22  # Python sees Ctrl-C only between calls
_UNNUMBERED = np.uint32(2**32 - 1)


class Seam(NamedTuple):
    """A part's undecided edges, and the components they touch. Node 0 is all that is foreign."""

    edges: Array
    """Sorted by weight, then id. An edge that leaves the part has node 0 as its end ``a``."""
    nodes: Array
    first_pixels: Array
    """Each node's first pixel, as a flat index into the image."""


class NodeMap(NamedTuple):
    """What became of the nodes that went into a step. A region's *name* is its first pixel."""

    components: Parents
    """For each node, its node in the step's seam or, counting on from those, its closed region."""
    closed: Array
    """The names of the regions that the step completed."""


def join_seams(seams: Sequence[Seam], rule: MergeRule, space: Workspace) -> tuple[Seam, NodeMap]:
    """Decide what these parts can decide together. The map lists their nodes in turn."""
    *starts, count = itertools.accumulate((seam.nodes.size for seam in seams), initial=0)
    if count >= MOST_NODES:
        raise ValueError(
            f"this image is so smooth that {count:,} pixels wait on one another, and the limit "
            f"is {MOST_NODES:,}; round its values, or segment it in parts"
        )
    forest = new_forest(count, space)
    first_pixels = np.concatenate(
        [seam.first_pixels for seam in seams], out=space.temporary(count, np.int64)
    )
    for seam, start in zip(seams, starts, strict=True):
        _load_nodes(seam.nodes, start, forest)
    edges, _ = _merge_edges(seams, starts, space.temporary)
    edges = _filter(merge_across_pending, forest, edges, rule)
    return close_regions(forest, first_pixels, edges, rule, space)


def close_regions(
    forest: ComponentForest, first_pixels: Array, edges: Array, rule: MergeRule, space: Workspace
) -> tuple[Seam, NodeMap]:
    """Finish a step after its first pass, given the edges which that pass kept."""
    edges = _filter(retire_refused_edges, forest, edges, rule)
    edges = _filter(merge_small_components, forest, edges, rule)

    numbers = space.temporary(first_pixels.size, np.uint32)
    numbers.fill(_UNNUMBERED)
    roots = space.temporary(first_pixels.size + 1, np.uint32)
    n_edges, n_nodes = _number_ends(forest, edges, pair_table(edges.size, space), numbers, roots)
    components = space.lasting(first_pixels.size, np.uint32)
    names = space.temporary(first_pixels.size + 1, np.int64)
    n_components = _number_nodes(forest, first_pixels, n_nodes, numbers, components, names)

    seam = Seam(
        space.lasting(n_edges, EDGE), space.lasting(n_nodes, NODE), space.lasting(n_nodes, np.int64)
    )
    seam.edges.view(np.uint8)[:] = edges[:n_edges].view(np.uint8)  # faster than field by field
    seam.first_pixels[:] = names[:n_nodes]
    _carry_nodes(forest.nodes, roots, seam.nodes)
    closed = space.lasting(n_components - n_nodes, np.int64)
    closed[:] = names[n_nodes:n_components]
    return seam, NodeMap(components, closed)


def _filter(
    sweep: Callable[..., int], forest: ComponentForest, edges: Array, rule: MergeRule
) -> Array:
    """Run a sweep in calls short enough to interrupt, and return the edges that it keeps."""
    count = 0
    for span in spans(edges.size, span_size=_EDGES_PER_CALL):
        count += sweep(forest, edges[span], rule, edges[count:])
    return edges[:count]


def _merge_edges(seams: Sequence[Seam], starts: list[int], allocate: Allocate) -> tuple[Array, int]:
    """Return the seams' edges in one sorted list, and what its node numbers still lack."""
    if len(seams) == 1:
        return seams[0].edges, starts[0]
    half = len(seams) // 2
    left, left_start = _merge_edges(seams[:half], starts[:half], allocate)
    right, right_start = _merge_edges(seams[half:], starts[half:], allocate)
    merged = allocate(left.size + right.size, EDGE)
    return merged[: _merge_sorted(left, left_start, right, right_start, merged)], 0


@kernel
def _load_nodes(nodes: Array, start: int, forest: ComponentForest) -> None:
    """Put a seam's nodes into the forest as roots, from ``start`` on."""
    for i in range(nodes.size):
        forest.parent[start + i], forest.nodes[start + i] = start + i, nodes[i]


@kernel
def _carry_nodes(nodes: Array, roots: Parents, carried: Array) -> None:
    """Copy the seam's roots. None is open until the next step defers one of its edges again."""
    put_node(carried[0], 0, 0)
    for i in range(1, carried.size):
        put_node(carried[i], nodes[roots[i]]["size"], nodes[roots[i]]["internal"])


@kernel
def _merge_sorted(left: Array, left_start: int, right: Array, right_start: int, out: Array) -> int:
    """Merge sorted edges. An edge that both lists hold, from one end each, becomes whole."""
    i = j = count = 0
    while i < left.size and j < right.size:
        ours, theirs = left[np.uintp(i)], right[np.uintp(j)]
        merged = out[np.uintp(count)]
        count += 1
        if ours["id"] == theirs["id"]:
            ends = ours["b"] + left_start, theirs["b"] + right_start
            put_edge(merged, ours["id"], ours["weight"], ends, ours["pending"] & theirs["pending"])
            i, j = i + 1, j + 1
            continue
        # Both are written, and the earlier one stays: a branch here could not be predicted.
        from_right = (theirs["weight"] < ours["weight"]) | (
            (theirs["weight"] == ours["weight"]) & (theirs["id"] < ours["id"])
        )
        _copy_edge(ours, left_start, out[np.uintp(count - 1 + from_right)])
        _copy_edge(theirs, right_start, out[np.uintp(count - from_right)])
        i, j = i + 1 - from_right, j + from_right
    rest, start = (left[i:], left_start) if i < left.size else (right[j:], right_start)
    for k in range(rest.size):
        _copy_edge(rest[k], start, out[count + k])
    return count + rest.size


@inline
def _copy_edge(edge: Array, start: int, target: Array) -> None:
    ends = edge["a"] + start * (edge["a"] != 0), edge["b"] + start
    put_edge(target, edge["id"], edge["weight"], ends, edge["pending"])


@kernel
def _number_ends(
    forest: ComponentForest, edges: Array, recent_pairs: Array, numbers: Parents, roots: Parents
) -> tuple[int, int]:
    """Number the roots that edges touch, and drop repeated edges. Return both counts."""
    n_edges, n_nodes = 0, 1
    for i in range(edges.size):
        edge = edges[i]
        a, n_nodes = _number_end(forest, edge["a"], n_nodes, numbers, roots)
        b, n_nodes = _number_end(forest, edge["b"], n_nodes, numbers, roots)
        low, high = min(a, b), max(a, b)
        pending = edge["pending"]
        # The order within a pair keeps a refused edge from passing for a pending one.
        repeated = is_repeat(recent_pairs, high if pending else low, low if pending else high)
        put_edge(edges[np.uintp(n_edges)], edge["id"], edge["weight"], (low, high), pending)
        n_edges += (low == 0) | ((low != high) & (not repeated))
    return n_edges, n_nodes


@inline
def _number_end(
    forest: ComponentForest, node: np.uint32, count: int, numbers: Parents, roots: Parents
) -> tuple[np.uint32, int]:
    root = find(forest.parent, node)
    if forest.nodes[root]["size"] == 0:
        return np.uint32(0), count
    if numbers[root] == _UNNUMBERED:
        numbers[root], roots[count] = count, root
        count += 1
    return numbers[root], count


@kernel
def _number_nodes(
    forest: ComponentForest,
    first_pixels: Array,
    count: int,
    numbers: Parents,
    components: Parents,
    names: Array,
) -> int:
    """Give each node its component, numbering the closed ones from ``count``, and name them."""
    names[:count] = np.iinfo(np.int64).max
    for node in range(first_pixels.size):
        root = find(forest.parent, node)
        if numbers[root] == _UNNUMBERED:
            if forest.nodes[root]["size"] == 0:
                numbers[root] = 0
            else:
                numbers[root], names[count] = count, first_pixels[node]
                count += 1
        component = components[node] = numbers[root]
        names[component] = min(names[component], first_pixels[node])
    names[0] = NO_REGION
    return count
