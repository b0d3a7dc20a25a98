"""Runs of equal labels along a row. Measuring works a run at a time, not a pixel at a time."""

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.bits import ONE, WORD, count_bits, equal_bits, up_to_lowest_bit
from regionkit._core.jit import inline


@inline
def find_runs(flat: Labels, start: int, width: int, bounds: Array) -> int:
    """Count the runs in the row that begins at ``flat[start]``.

    Run ``i`` then spans columns ``bounds[i]`` to ``bounds[i + 1]``. See ``run_bounds``.
    """
    count = 0
    for x in range(0, width - 1, WORD):
        changes = ~equal_bits(flat, start + x, flat, start + x + 1)
        if width - 1 - x < WORD:
            changes &= (ONE << np.uint64(width - 1 - x)) - ONE
        while changes:
            count += 1
            bounds[np.uintp(count)] = x + count_bits(up_to_lowest_bit(changes))
            changes &= changes - ONE
    bounds[np.uintp(count + 1)] = width
    return count + 1


def run_bounds(width: int) -> Array:
    """Return room for the bounds of one row's runs."""
    return np.zeros(width + 1, np.int64)
