"""The step of Andrew's monotone chain (1979), which builds a convex hull one side at a time."""

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline


@inline
def extend_chain(chain: Array, first: int, count: int, u: float, v: float) -> int:
    """Append (u, v) to the convex chain in rows ``first`` to ``count``, and return the new count.

    Points must come in sorted order. Those at which the chain would not turn from the u axis
    towards the v axis are dropped. Columns after the first two are the caller's.
    """
    while count >= first + 2:
        before, last = chain[np.uintp(count - 2)], chain[np.uintp(count - 1)]
        if (last[0] - before[0]) * (v - last[1]) > (last[1] - before[1]) * (u - last[0]):
            break
        count -= 1
    chain[np.uintp(count), 0], chain[np.uintp(count), 1] = u, v
    return count + 1
