"""Merges as a spanning forest of the leaves, a form in which separate runs can be put together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, frozen
from regionkit._core.ids import renumber
from regionkit._core.jit import kernel
from regionkit._core.union_find import Parents, find, singletons, unite


class Links(NamedTuple):
    """Merges in order, each named by two leaves that touch across the boundary that it removes."""

    leaves: Labels
    """(M, 2) labels."""
    costs: Array


def interleave(runs: Sequence[Links], n_leaves: int) -> Links:
    """Order the merges of several runs as one would have. A run follows those that it builds on."""
    if len(runs) == 1:
        return runs[0]
    leaves, costs = map(np.concatenate, zip(*runs, strict=True))
    heights = np.empty_like(costs)
    tops = np.full(n_leaves + 1, -np.inf, costs.dtype)
    _find_heights(frozen(leaves), frozen(costs), singletons(n_leaves + 1), tops, heights)
    order = np.argsort(heights, kind="stable")
    return Links(leaves.take(order, axis=0), costs[order])


def joins_small(links: Links, sizes: Array, min_size: int) -> Mask:
    """Tell which merges have a side below a size, given that of each label from 0.

    Making just those leaves no region smaller, unless it has no neighbour.
    """
    is_small = np.empty(len(links.costs), np.bool_)
    sizes = sizes.astype(np.int64)
    _compare_sizes(frozen(links.leaves), singletons(len(sizes)), sizes, min_size, is_small)
    return is_small


def contract(links: Links, is_made: Mask, n_leaves: int) -> tuple[Labels, Links]:
    """Make some merges for good. Return each label's new one, and the merges that are left."""
    groups = np.empty(n_leaves + 1, np.int32)
    _group(frozen(links.leaves.compress(is_made, axis=0)), singletons(n_leaves + 1), groups)
    renumber(groups, n_leaves)
    return groups, Links(groups[links.leaves.compress(~is_made, axis=0)], links.costs[~is_made])


def node_pairs(links: Links, n_leaves: int) -> Array:
    """Return the merges in the numbering of `Hierarchy`."""
    pairs = np.empty(links.leaves.shape, np.int64)
    _number_nodes(frozen(links.leaves), singletons(n_leaves + 1), np.arange(-1, n_leaves), pairs)
    return pairs


@kernel
def _find_heights(
    leaves: Labels, costs: Array, parents: Parents, tops: Array, heights: Array
) -> None:
    """Fill ``heights`` with the highest cost in each merge's subtree."""
    for i in range(len(leaves)):
        a, b = find(parents, leaves[i, 0]), find(parents, leaves[i, 1])
        heights[i] = max(costs[i], tops[a], tops[b])
        tops[unite(parents, a, b)] = heights[i]


@kernel
def _compare_sizes(
    leaves: Labels, parents: Parents, sizes: Array, min_size: int, is_small: Mask
) -> None:
    for i in range(len(leaves)):
        a, b = find(parents, leaves[i, 0]), find(parents, leaves[i, 1])
        is_small[i] = min(sizes[a], sizes[b]) < min_size
        sizes[unite(parents, a, b)] = sizes[a] + sizes[b]


@kernel
def _group(leaves: Labels, parents: Parents, groups: Labels) -> None:
    """Fill ``groups`` with the first label of each label's set."""
    for i in range(len(leaves)):
        unite(parents, leaves[i, 0], leaves[i, 1])
    for label in range(len(groups)):
        groups[label] = find(parents, label)


@kernel
def _number_nodes(leaves: Labels, parents: Parents, nodes: Array, pairs: Array) -> None:
    """Fill ``pairs``. ``nodes`` holds the node that each set stands for."""
    for i in range(len(leaves)):
        a, b = find(parents, leaves[i, 0]), find(parents, leaves[i, 1])
        pairs[i, 0], pairs[i, 1] = min(nodes[a], nodes[b]), max(nodes[a], nodes[b])
        nodes[unite(parents, a, b)] = len(nodes) - 1 + i
