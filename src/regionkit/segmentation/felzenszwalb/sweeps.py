"""The two passes of Felzenszwalb's method, on a part of an image that cannot see the rest.

On a whole image, the first pass merges across each edge that both its components accept, and the
second across each edge that has a small end. A part takes those of these decisions that the rest
cannot change, and *defers* the other edges:

- Pixels outside the part are *foreign* nodes, and an edge to one is deferred.
- A component is *open* from its first deferred edge on. It may have grown elsewhere, so all its
  heavier edges are deferred too, and open their other ends.
- A component that refuses an edge before then is *final*: it would refuse all the later ones.
"""

from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.bits import GOLDEN_RATIO
from regionkit._core.jit import inline, kernel
from regionkit._core.union_find import Parents, find
from regionkit._core.workspace import Workspace
from regionkit.cluster.felzenszwalb import accepts, join_by_size

# internal: the paper's Int(C). opened: the weight of the first deferred edge.
NODE = np.dtype([("size", np.int64), ("internal", np.float32), ("opened", np.float32)], align=True)
# id: unique in the image, it orders equal weights. pending: not yet decided by the first pass.
EDGE = np.dtype(
    [
        ("id", np.int64),
        ("weight", np.float32),
        ("a", np.uint32),
        ("b", np.uint32),
        ("pending", np.bool_),
    ],
    align=True,
)
NEVER = np.float32(np.inf)  # as ``opened``: above every weight
ALWAYS = np.float32(-1)  # and below every weight
_MOST_PAIR_BITS = 15  # a table of 256 KiB, to stay in the cache


class MergeRule(NamedTuple):
    """The parameters of both passes."""

    scale: float
    min_size: int


class ComponentForest(NamedTuple):
    """Components: a root's row of ``nodes`` describes its whole tree."""

    parent: Parents
    nodes: Array


@inline
def offer_edge(
    forest: ComponentForest, a: np.uint32, b: np.uint32, weight: np.float32, rule: MergeRule
) -> bool:
    """Apply the merge rule to two roots, or defer it. Tell whether the edge is still needed.

    Edges as heavy as the one that opened a component are still decided: the order of ties cannot
    change the first pass, and an image of one value would otherwise defer them all.
    """
    parent, nodes = forest
    first, second = nodes[a], nodes[b]
    if is_final(first, weight, rule.scale) | is_final(second, weight, rule.scale):
        return bool(min(first["size"], second["size"]) < rule.min_size)
    opened = min(first["opened"], second["opened"])
    if opened < weight:
        first["opened"] = min(first["opened"], weight)
        second["opened"] = min(second["opened"], weight)
        return True
    merged = nodes[join_by_size(parent, nodes, a, b)]
    merged["internal"], merged["opened"] = weight, opened
    return False


@inline
def is_final(node: Array, weight: np.float32, scale: float) -> bool:
    """Tell whether a component refuses this weight, or refused the one at which it opened."""
    last_decided: Any = min(weight, node["opened"])
    return not accepts(np.float64(last_decided) - node["internal"], node["size"], scale)


@kernel
def merge_across_pending(
    forest: ComponentForest, edges: Array, rule: MergeRule, kept: Array
) -> int:
    """Run the first pass on sorted edges. Copy those still needed to ``kept``, and count them."""
    count = 0
    for i in range(edges.size):
        edge = edges[i]
        a, b = find(forest.parent, edge["a"]), find(forest.parent, edge["b"])
        if a != b and (not edge["pending"] or offer_edge(forest, a, b, edge["weight"], rule)):
            kept[count] = edge
            count += 1
    return count


@kernel
def retire_refused_edges(
    forest: ComponentForest, edges: Array, rule: MergeRule, kept: Array
) -> int:
    """After the first pass, keep the deferred edges, and the refused ones with a small end."""
    parent, nodes = forest
    count = 0
    for i in range(edges.size):
        edge = edges[i]
        a, b = find(parent, edge["a"]), find(parent, edge["b"])
        pending = edge["pending"] & (max(nodes[a]["opened"], nodes[b]["opened"]) != NEVER)
        has_small_end = min(nodes[a]["size"], nodes[b]["size"]) < rule.min_size
        put_edge(kept[np.uintp(count)], edge["id"], edge["weight"], (a, b), pending)
        count += (a != b) & (pending | has_small_end)
    return count


@kernel
def merge_small_components(
    forest: ComponentForest, edges: Array, rule: MergeRule, kept: Array
) -> int:
    """Run the second pass: join wherever an end is small, unless that end is open.

    A large component stays large, so it may absorb while open. Its size is then left as it was,
    because the first pass is not done with it.
    """
    parent, nodes = forest
    count = 0
    for i in range(edges.size):
        edge = edges[i]
        a, b = find(parent, edge["a"]), find(parent, edge["b"])
        if nodes[a]["size"] > nodes[b]["size"]:
            a, b = b, a
        smaller, larger = nodes[a], nodes[b]
        both_small = larger["size"] < rule.min_size
        if not edge["pending"]:
            if a == b or smaller["size"] >= rule.min_size:
                continue
            if smaller["opened"] == NEVER and not (both_small and larger["opened"] != NEVER):
                parent[a] = b
                larger["size"] += smaller["size"] * both_small
                continue
            smaller["opened"] = ALWAYS
            if both_small:
                larger["opened"] = ALWAYS
        kept[count] = edge
        count += 1
    return count


def new_forest(n_nodes: int, space: Workspace) -> ComponentForest:
    """Return an uninitialised forest."""
    return ComponentForest(space.temporary(n_nodes, np.uint32), space.temporary(n_nodes, NODE))


@inline
def put_node(row: Array, size: Any, internal: Any) -> None:
    """Fill a row of a node table. Size 0 makes a foreign node, which is open and always small."""
    row["size"], row["internal"], row["opened"] = size, internal, NEVER if size else ALWAYS


@inline
def put_edge(row: Array, edge_id: Any, weight: Any, ends: tuple[Any, Any], pending: Any) -> None:
    """Fill a row of an edge table. Changing a row and then copying it would stall the processor."""
    row["id"], row["weight"], row["pending"] = edge_id, weight, pending
    row["a"], row["b"] = ends


def pair_table(n_edges: int, space: Workspace) -> Array:
    """Return an empty table for ``is_repeat``, to serve so many edges."""
    table = space.temporary(1 << min(n_edges.bit_length(), _MOST_PAIR_BITS), np.uint64)
    table.fill(0)
    return table


@inline
def is_repeat(recent_pairs: Array, first: np.uint32, second: np.uint32) -> bool:
    """Remember an ordered pair of components, and tell whether it was seen lately.

    Only the lightest edge between two components can matter. Missing a repeat costs only time,
    so new pairs simply overwrite old ones.
    """
    pair = np.uint64(first) << np.uint64(32) | np.uint64(second)
    # The product wraps around, which the operator would warn of with the compiler off.
    slot = (np.multiply(pair, GOLDEN_RATIO) >> np.uint64(32)) & np.uint64(recent_pairs.size - 1)
    seen = recent_pairs[slot] == pair
    recent_pairs[slot] = pair
    return bool(seen)
