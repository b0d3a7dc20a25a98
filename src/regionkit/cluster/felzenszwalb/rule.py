"""Felzenszwalb and Huttenlocher's merge rule, shared by graphs and images."""

from typing import Any

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline
from regionkit._core.union_find import Parents


@inline
def accepts(rise: Any, size: Any, scale: float) -> bool:
    """Tell whether a component takes an edge that is ``rise`` heavier than its own heaviest.

    Multiplying, where the paper divides, keeps the test exact for whole numbers.
    """
    return bool(np.float64(rise) * size <= scale)


@inline
def join(parent: Parents, nodes: Array, a: np.uint32, b: np.uint32) -> np.uint32:
    """Join two roots under the larger, add their ``size`` fields, and return the new root."""
    a_size, b_size = nodes[a]["size"], nodes[b]["size"]
    root = a if a_size >= b_size else b
    parent[a] = parent[b] = root
    nodes[root]["size"] = a_size + b_size
    return root
