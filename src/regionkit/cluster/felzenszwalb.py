"""Felzenszwalb and Huttenlocher's merge rule, on any weighted graph.

From "Efficient graph-based image segmentation" (IJCV 59, 2004). This is Kruskal's algorithm with
one more test. Take the edges from light to heavy, and let one of weight w join two components if

    w <= Int(C) + scale / |C|

holds for both. The internal difference Int(C) is the heaviest edge that has joined C so far, and
is kept as its ``level``. `accepts` is that test, and `_merge` the loop. Images use the same test,
in ``segmentation/felzenszwalb``.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels, frozen, label_dtype
from regionkit._core.checks import check_count, check_number
from regionkit._core.ids import renumber
from regionkit._core.jit import inline, kernel
from regionkit._core.sort import weight_order
from regionkit._core.threads import spans
from regionkit._core.union_find import MOST_NODES, Parents, find, singletons

_EDGES_PER_CALL = 1 << 20  # Python sees Ctrl-C only between calls


def felzenszwalb(
    n: int, edges: ArrayLike, weights: ArrayLike, *, scale: float, min_size: int = 1
) -> Labels:
    """Cluster a weighted graph by the rule of Felzenszwalb and Huttenlocher (2004).

    Edges are taken from light to heavy. An edge of weight w joins two clusters if
    ``w <= heaviest + scale / size`` holds for both, where ``heaviest`` is the last edge that
    joined the cluster, or 0. The test is exact for integer weights and a whole scale below 2**53.

    Parameters
    ----------
    n : int
        The number of vertices.
    edges : (E, 2) array_like of int
        Pairs of vertices from 0 to n - 1. Loops and repeated pairs are fine.
    weights : (E,) array_like
        How unlike each pair is: finite, and not negative.
    scale : float
        Larger values give larger clusters.
    min_size : int
        Smaller clusters then join a neighbour across their lightest edge, the earliest of equals.

    Returns
    -------
    (n,) ndarray of int32
        Clusters, numbered from 1 in the order of their first vertex.

    Examples
    --------
    >>> import regionkit as rk
    >>> rk.cluster.felzenszwalb(4, [[0, 1], [1, 2], [2, 3]], [1, 9, 2], scale=4)
    array([1, 1, 2, 2], dtype=int32)
    """
    n = check_count("n", n, least=0)
    if n > MOST_NODES:
        raise ValueError(f"n must be at most {MOST_NODES:,}, not {n:,}")
    scale = check_number("scale", scale, least=0)
    min_size = min(check_count("min_size", min_size, least=0), n)
    ends = _as_ends(edges, n)
    costs = _as_weights(weights, len(ends))

    order = weight_order(costs)
    ends, costs = np.take(ends, order, axis=0), np.take(costs, order)
    parent, nodes = singletons(n), np.zeros(n, [("size", np.int64), ("level", costs.dtype)])
    nodes["size"] = 1
    calls = spans(len(ends), span_size=_EDGES_PER_CALL)
    for span in calls:
        _merge(parent, nodes, ends[span], costs[span], scale)
    for span in calls if min_size > 1 else ():
        _absorb_small(parent, nodes, ends[span], min_size)
    labels = np.empty(n, label_dtype(n))
    _label_by_root(parent, labels)
    renumber(labels, n)
    return labels


@inline
def accepts(rise: Any, size: Any, scale: float) -> bool:
    """Tell whether a component takes an edge whose weight is ``rise`` above its Int(C)."""
    # Multiplying, where the paper divides, keeps the test exact for whole numbers.
    return bool(np.float64(rise) * size <= scale)


@inline
def join_by_size(parent: Parents, nodes: Array, a: np.uint32, b: np.uint32) -> np.uint32:
    """Join two roots under the larger, add their ``size`` fields, and return the new root."""
    a_size, b_size = nodes[a]["size"], nodes[b]["size"]
    root = a if a_size >= b_size else b
    parent[a] = parent[b] = root
    nodes[root]["size"] = a_size + b_size
    return root


@kernel
def _merge(parent: Parents, nodes: Array, ends: Array, weights: Array, scale: float) -> None:
    """Join the ends of each of the sorted edges that both its components accept."""
    for i in range(weights.size):
        a, b, weight = find(parent, ends[i, 0]), find(parent, ends[i, 1]), weights[i]
        if (
            a != b
            and accepts(weight - nodes[a]["level"], nodes[a]["size"], scale)
            and accepts(weight - nodes[b]["level"], nodes[b]["size"], scale)
        ):
            nodes[join_by_size(parent, nodes, a, b)]["level"] = weight


@kernel
def _absorb_small(parent: Parents, nodes: Array, ends: Array, min_size: int) -> None:
    """Join the ends of each of the sorted edges that touches a component below ``min_size``."""
    for i in range(len(ends)):
        a, b = find(parent, ends[i, 0]), find(parent, ends[i, 1])
        if a != b and min(nodes[a]["size"], nodes[b]["size"]) < min_size:
            join_by_size(parent, nodes, a, b)


@kernel
def _label_by_root(parent: Parents, labels: Labels) -> None:
    """Fill ``labels`` with each vertex's root, plus 1."""
    for vertex in range(labels.size):
        labels[vertex] = find(parent, vertex) + 1


def _as_ends(edges: ArrayLike, n: int) -> Array:
    ends = np.asarray(edges)
    if ends.size == 0:
        return np.empty((0, 2), np.uint32)
    if ends.ndim != 2 or ends.shape[1] != 2:
        raise ValueError(f"edges must have shape (E, 2), not {ends.shape}")
    if ends.dtype.kind not in "iu":
        raise TypeError(f"edges must hold integer vertices, not {ends.dtype}")
    for vertex in (ends.min(), ends.max()):
        if not 0 <= vertex < n:
            raise ValueError(f"edges must hold vertices from 0 to n - 1 = {n - 1}, not {vertex}")
    return ends.astype(np.uint32)


def _as_weights(weights: ArrayLike, count: int) -> Array:
    values = np.asarray(weights)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"weights must be real numbers of at most 64 bits, not {values.dtype}")
    if values.shape != (count,):
        raise ValueError(f"weights must have shape ({count},), one an edge, not {values.shape}")
    if (bad := values[~(np.isfinite(values) & (values >= 0))]).size:
        raise ValueError(f"weights must be finite and not negative, but one is {bad[0]}")
    # The absolute value clears the sign bit of -0.0, which would sort last.
    return frozen(np.abs(values), np.float64 if values.dtype.kind == "f" else np.uint64)
