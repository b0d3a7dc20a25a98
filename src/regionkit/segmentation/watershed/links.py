"""The links between tiles.

Edges are ordered by weight, then axis, then pixel. That order has no ties, so there is one
minimum forest, however the image is cut. A tile decides all but its *open* pixels, which it shares
with other tiles. Of the edges that decide those it passes on a spanning forest, its *links*.

A tree is known by a *name*: the positive id of its seed, or else ``~index`` of one of its pixels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.box import Box
from regionkit._core.sort import EdgeKeys, weight_order
from regionkit._core.union_find import singletons
from regionkit.segmentation.watershed.kruskal import OPEN, PLAIN, SEED, ContractedGraph, span_forest

_WEIGHT_BITS = np.uint64(0xFFFFFFFF << 32)


class Links(NamedTuple):
    """Edges that only a larger part of the image can decide."""

    ends: Array
    """(E, 2) int64 names."""
    keys: EdgeKeys
    """Only their weights count."""
    edges: Array
    """uint64 ids in the whole image, which break ties."""


class Renaming(NamedTuple):
    """The names that some trees take from those that they joined."""

    old: Array
    """Ascending."""
    new: Array

    def apply(self, names: Array) -> Array:
        if self.old.size == 0:
            return names
        rows = np.searchsorted(self.old, names).clip(max=self.old.size - 1)
        return np.where(self.old[rows] == names, self.new[rows], names)


def join_tiles(box: Box, parts: Sequence[Links]) -> tuple[Renaming, Links]:
    """Decide the links of the tiles that fill a box, as far as the box allows."""
    ends, keys, edges = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = weight_order(edges)
    names, nodes = np.unique(ends[order], return_inverse=True)
    kinds = np.full(len(names), SEED)
    unseeded = names[names < 0]
    kinds[: len(unseeded)] = np.where(box.is_shared(~unseeded), OPEN, PLAIN)
    graph = ContractedGraph(kinds, singletons(len(names)), nodes.astype(np.uint32).reshape(-1, 2))
    keys = span_forest(graph, keys[order] & _WEIGHT_BITS | np.arange(len(order), dtype=np.uint64))
    rows, is_plain = keys.astype(np.uint32), kinds == PLAIN
    links = Links(names[graph.ends[rows]], keys.copy(), edges[order[rows]])
    return Renaming(names[is_plain], names[graph.parent[is_plain]]), links
