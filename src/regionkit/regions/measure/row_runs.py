"""Runs of equal labels along a row. Measuring works a run at a time, not a pixel at a time."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.bits import ONE, WORD, count_bits, equal_bits, up_to_lowest_bit
from regionkit._core.jit import inline


class RowScan(NamedTuple):
    """The rows from ``start`` to ``stop`` of (Z, H, W) slots, counted through all slices."""

    flat: Labels
    height: int
    width: int
    start: int
    stop: int
    bounds: Array
    """Scratch for `find_runs`."""


def scan_rows(slots: Labels, rows: slice) -> RowScan:
    _, height, width = slots.shape
    bounds = np.zeros(width + 1, np.int64)
    return RowScan(slots.reshape(-1), height, width, rows.start, rows.stop, bounds)


@inline
def find_runs(flat: Labels, start: int, width: int, bounds: Array) -> int:
    """Count the runs in the row that begins at ``flat[start]``.

    Run ``i`` then spans columns ``bounds[i]`` to ``bounds[i + 1]``.
    """
    count = 0
    for x in range(0, width - 1, WORD):
        # Compare 64 pixels with their neighbours at once, and visit only the changes.
        changes = ~equal_bits(flat, start + x, flat, start + x + 1)
        if width - 1 - x < WORD:
            changes &= (ONE << np.uint64(width - 1 - x)) - ONE
        while changes:
            count += 1
            bounds[np.uintp(count)] = x + count_bits(up_to_lowest_bit(changes))
            changes &= changes - ONE
    bounds[np.uintp(count + 1)] = width
    return count + 1
