"""Where each region begins and ends in each row: all that its convex hull depends on."""

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.jit import kernel
from regionkit.regions.measure.row_runs import find_runs, run_bounds

# The columns of a table of extents. STOP is one past the last pixel.
REGION, Z, Y, START, STOP = range(5)


def find_extents(slots: Labels, n_slots: int, rows: slice) -> Array:
    """List the extents, row by row, in some of the rows of (Z, H, W) slots."""
    height, width = slots.shape[1:]
    extents = np.empty(((rows.stop - rows.start) * min(width, n_slots), STOP + 1), np.int32)
    latest = np.zeros(n_slots, np.int64)
    flat, bounds = slots.reshape(-1), run_bounds(width)
    return extents[: _list_extents(flat, height, rows.start, rows.stop, bounds, latest, extents)]


def unite_extents(extents: Array) -> Array:
    """Sort extents from tiles by region and row, and make one of those that share both."""
    extents = extents.take(np.lexsort(extents[:, [Y, Z, REGION]].T), axis=0)
    firsts = np.flatnonzero(np.diff(extents[:, :START], axis=0, prepend=-1).any(axis=1))
    united = extents.take(firsts, axis=0)
    united[:, START] = np.minimum.reduceat(extents[:, START], firsts)
    united[:, STOP] = np.maximum.reduceat(extents[:, STOP], firsts)
    return united


def group_extents(extents: Array, n_regions: int) -> tuple[Array, Array]:
    """Sort extents by region, keeping their order otherwise. Return them and each one's offset."""
    offsets = np.zeros(n_regions + 1, np.int64)
    np.cumsum(np.bincount(extents[:, REGION], minlength=n_regions), out=offsets[1:])
    grouped = np.empty_like(extents)
    _distribute(extents, offsets.copy(), grouped)
    return grouped, offsets


@kernel
def _list_extents(
    flat: Labels, height: int, start: int, stop: int, bounds: Array, latest: Array, extents: Array
) -> int:
    """``latest`` holds, for each slot, the length that the list had after its last new extent."""
    width, length = len(bounds) - 1, 0
    for row in range(start, stop):
        before_row, z, y = length, row // height, row % height
        for run in range(find_runs(flat, row * width, width, bounds)):
            slot = np.uintp(flat[np.uintp(row * width + bounds[run])])
            if slot == 0:
                continue
            if latest[slot] <= before_row:
                extent = extents[np.uintp(length)]
                extent[REGION], extent[Z], extent[Y], extent[START] = slot, z, y, bounds[run]
                length += 1
                latest[slot] = length
            extents[np.uintp(latest[slot] - 1), STOP] = bounds[run + 1]
    return length


@kernel
def _distribute(extents: Array, cursors: Array, grouped: Array) -> None:
    for i in range(len(extents)):
        region = np.uintp(extents[i, REGION])
        for column in range(STOP + 1):
            grouped[np.uintp(cursors[region]), column] = extents[i, column]
        cursors[region] += 1
