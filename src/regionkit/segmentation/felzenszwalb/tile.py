"""Felzenszwalb's method on the pixels of one tile."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit._core.sort import EdgeKeys, edge_of, sort_by_weight, weight_of
from regionkit._core.union_find import Parents, find
from regionkit._core.workspace import Workspace
from regionkit.segmentation.felzenszwalb.edges import (
    INSIDE,
    FramedTile,
    Neighbourhood,
    edge_keys,
    make_ids_global,
    unpack_id,
)
from regionkit.segmentation.felzenszwalb.seams import NodeMap, Seam, close_regions
from regionkit.segmentation.felzenszwalb.sweeps import (
    EDGE,
    ComponentForest,
    MergeRule,
    is_repeat,
    new_forest,
    offer_edge,
    pair_table,
    put_edge,
    put_node,
)

_BATCH = 256  # chosen by trial
_CANDIDATE = np.dtype([("key", np.uint64), ("a", np.uint32), ("b", np.uint32)], align=True)


class _SweepBuffers(NamedTuple):
    batch: Array
    recent_pairs: Array
    kept: Array


def sweep_tile(
    tile: FramedTile, neighbours: Neighbourhood, rule: MergeRule, space: Workspace
) -> tuple[Seam, NodeMap]:
    """Decide all that a tile can decide alone. The map is shaped like its arrays."""
    shape, size = tile.roles.shape, tile.roles.size
    keys, spare = edge_keys(tile, neighbours, rule.scale, space)
    keys, _ = sort_by_weight(keys, spare)

    forest, edges = new_forest(size, space), space.temporary(keys.size, EDGE)
    _load_pixels(tile.roles.reshape(-1), forest)
    buffers = _SweepBuffers(np.empty(_BATCH, _CANDIDATE), pair_table(keys.size, space), edges)
    count = _first_pass(forest, keys, neighbours.offsets(shape), rule, buffers)
    first_pixels = tile.pixel_indices.reshape(-1)
    seam, node_map = close_regions(forest, first_pixels, edges[:count], rule, space)
    make_ids_global(seam.edges, first_pixels)
    return seam, NodeMap(node_map.components.reshape(shape), node_map.closed)


@kernel
def _load_pixels(roles: Array, forest: ComponentForest) -> None:
    """Make each pixel a root: of size 1 inside the tile, and foreign in its frame."""
    for pixel in range(roles.size):
        forest.parent[pixel] = pixel
        put_node(forest.nodes[pixel], roles[pixel] == INSIDE, 0)


@kernel
def _first_pass(
    forest: ComponentForest, keys: EdgeKeys, offsets: Array, rule: MergeRule, buffers: _SweepBuffers
) -> int:
    """Offer each of the sorted edges. Write those still needed to ``kept``, and count them."""
    (parent, nodes), (batch, recent_pairs, kept) = forest, buffers
    count = 0
    for start in range(0, keys.size, _BATCH):
        for i in range(_drop_inner_edges(parent, keys[start : start + _BATCH], offsets, batch)):
            a, b = find(parent, batch[i]["a"]), find(parent, batch[i]["b"])
            edge, weight = edge_of(batch[i]["key"]), weight_of(batch[i]["key"])
            if a != b and offer_edge(forest, a, b, weight, rule):
                put_edge(kept[np.uintp(count)], edge, weight, (a, b), True)
                leaves_tile = min(nodes[a]["size"], nodes[b]["size"]) == 0
                count += leaves_tile | (not is_repeat(recent_pairs, min(a, b), max(a, b)))
    return count


@inline
def _drop_inner_edges(parent: Parents, keys: EdgeKeys, offsets: Array, batch: Array) -> int:
    """List the edges that may join two components, and count them.

    Half of all edges lie inside one. Two steps up the tree show most of those without a branch.
    """
    count = 0
    for i in range(keys.size):
        key = keys[i]
        direction, pixel = unpack_id(key)
        neighbour = np.uint32(pixel + offsets[direction])
        a, b = parent[parent[pixel]], parent[parent[neighbour]]
        parent[pixel], parent[neighbour] = a, b
        candidate = batch[np.uintp(count)]
        candidate["key"], candidate["a"], candidate["b"] = key, a, b
        count += a != b
    return count
