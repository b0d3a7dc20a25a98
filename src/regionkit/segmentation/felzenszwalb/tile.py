"""Felzenszwalb's method on the pixels of one tile."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit._core.prefetch import prefetch
from regionkit._core.sort import EdgeKeys, edge_of, sort_by_weight, weight_of
from regionkit._core.threads import spans
from regionkit._core.union_find import Parents, find, singletons, unite
from regionkit._core.workspace import Workspace
from regionkit.segmentation.felzenszwalb.edges import (
    INSIDE,
    FramedTile,
    Neighbourhood,
    edge_keys,
    make_ids_global,
    unpack_id,
)
from regionkit.segmentation.felzenszwalb.rounds import sorted_rounds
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
_AHEAD = 24  # edges, whose ends are fetched while earlier ones are looked at; chosen by trial
_CANDIDATE = np.dtype([("key", np.uint64), ("a", np.uint32), ("b", np.uint32)], align=True)


class _SweepBuffers(NamedTuple):
    batch: Array
    recent_pairs: Array
    kept: Array


def sweep_tile(
    tile: FramedTile, neighbours: Neighbourhood, rule: MergeRule, space: Workspace
) -> tuple[Seam, NodeMap]:
    """Decide all that a tile can decide alone. The map is shaped like its arrays."""
    keys, _ = sort_by_weight(*edge_keys(tile, neighbours, rule.scale, space))
    forest, offsets = _single_pixels(tile, space), neighbours.offsets(tile.roles.shape)
    return _close(tile, forest, _offer_edges(forest, keys, offsets, rule, space), rule, space)


def sweep_large_tile(
    tile: FramedTile, neighbours: Neighbourhood, rule: MergeRule
) -> tuple[Seam, NodeMap]:
    """Do the same for a whole image of millions of pixels, without holding all its edges."""
    space, kept, trees = Workspace(), bytearray(), singletons(tile.roles.size)
    forest, offsets = _single_pixels(tile, space), neighbours.offsets(tile.roles.shape)
    for keys in sorted_rounds(tile, neighbours, forest, rule):
        for span in spans(keys.size):
            refused = _offer_edges(forest, keys[span], offsets, rule, space)
            kept += refused[: _drop_cycles(refused, trees)].tobytes()
        del keys  # before the next round's are made
    del trees
    return _close(tile, forest, np.frombuffer(kept, EDGE), rule, space)


def _single_pixels(tile: FramedTile, space: Workspace) -> ComponentForest:
    forest = new_forest(tile.roles.size, space)
    _load_pixels(tile.roles.reshape(-1), forest)
    return forest


def _offer_edges(
    forest: ComponentForest, keys: EdgeKeys, offsets: Array, rule: MergeRule, space: Workspace
) -> Array:
    """Run the first pass on sorted keys, and return the edges that are still needed."""
    kept = space.temporary(keys.size, EDGE)
    buffers = _SweepBuffers(np.empty(_BATCH, _CANDIDATE), pair_table(keys.size, space), kept)
    return kept[: _first_pass(forest, keys, offsets, rule, buffers)]


def _close(
    tile: FramedTile, forest: ComponentForest, edges: Array, rule: MergeRule, space: Workspace
) -> tuple[Seam, NodeMap]:
    first_pixels = tile.pixel_indices.reshape(-1)
    seam, node_map = close_regions(forest, first_pixels, edges, rule, space)
    make_ids_global(seam.edges, first_pixels)
    return seam, NodeMap(node_map.components.reshape(tile.roles.shape), node_map.closed)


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
        for i in range(_drop_inner_edges(forest, keys[start:], offsets, batch)):
            a, b = find(parent, batch[i]["a"]), find(parent, batch[i]["b"])
            edge, weight = edge_of(batch[i]["key"]), weight_of(batch[i]["key"])
            if a != b and offer_edge(forest, a, b, weight, rule):
                put_edge(kept[np.uintp(count)], edge, weight, (a, b), True)
                leaves_tile = min(nodes[a]["size"], nodes[b]["size"]) == 0
                count += leaves_tile | (not is_repeat(recent_pairs, min(a, b), max(a, b)))
    return count


@kernel
def _drop_cycles(edges: Array, trees: Parents) -> int:
    """Move the sorted edges that join two of the trees to the front, and count them.

    The second pass never uses the heaviest edge of a cycle. At a small scale nearly all edges are
    refused, and this leaves at most one a pixel.
    """
    count = 0
    for i in range(edges.size):
        a, b = find(trees, edges[i]["a"]), find(trees, edges[i]["b"])
        if a != b:
            unite(trees, a, b)
            edges[count] = edges[i]
            count += 1
    return count


@inline
def _drop_inner_edges(forest: ComponentForest, keys: EdgeKeys, offsets: Array, batch: Array) -> int:
    """List the edges that may join two components, and count them.

    Half of all edges lie inside one. Two steps up the tree show most of those without a branch.
    """
    parent, nodes = forest
    count = 0
    for i in range(min(keys.size, batch.size)):
        for end in _ends(keys[np.uintp(min(i + _AHEAD, keys.size - 1))], offsets):
            prefetch(parent, end)
        key = keys[i]
        pixel, neighbour = _ends(key, offsets)
        a, b = parent[parent[pixel]], parent[parent[neighbour]]
        parent[pixel], parent[neighbour] = a, b
        candidate = batch[np.uintp(count)]
        candidate["key"], candidate["a"], candidate["b"] = key, a, b
        prefetch(nodes, a)
        prefetch(nodes, b)
        count += a != b
    return count


@inline
def _ends(key: np.uint64, offsets: Array) -> tuple[np.uint32, np.uint32]:
    direction, pixel = unpack_id(key)
    return pixel, np.uint32(pixel + offsets[direction])
