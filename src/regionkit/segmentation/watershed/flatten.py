"""Flatten a union-find whose paths are short."""

import numpy as np

from regionkit._core.jit import kernel
from regionkit._core.union_find import Parents


@kernel
def flatten(parent: Parents) -> None:
    """Point each node at its root. Whole passes, with no branch to mispredict, beat ``find``."""
    unsettled = np.uint32(1)
    while unsettled:
        unsettled = np.uint32(0)
        for node in range(parent.size):
            above = parent[parent[parent[node]]]
            parent[node] = above
            unsettled |= parent[above] ^ above
