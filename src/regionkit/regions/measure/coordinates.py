"""The spread of each region's pixel positions: its moments up to the second order, and its range.

Area, box, centroid and moments all report from this one pass, which costs a step for each run.
"""

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.box import Triple
from regionkit._core.jit import inline, kernel
from regionkit.regions.measure.row_runs import RowScan, find_runs
from regionkit.regions.measure.spreads import (
    COUNT,
    HIGH,
    LOW,
    ORIGIN,
    PRODUCTS,
    SQUARES,
    SUM,
    spread_fields,
    widen,
)


def total_coordinates(
    scan: RowScan, n_slots: int, origin: Triple, second_order: bool
) -> tuple[Array, Array]:
    """Return the slots that have pixels, and their fields along each axis of ``origin``."""
    table = np.zeros((n_slots, 3, ORIGIN + 1))
    _add_coordinates(scan, len(origin) == 3, second_order, table)
    used = np.flatnonzero(table[:, -1, COUNT] > 0)
    fields = spread_fields(table[:, -len(origin) :], used, PRODUCTS if second_order else SUM)
    if any(origin):
        fields[LOW : HIGH + 1] += np.array(origin)[:, None]
    return used, fields


@kernel
def _add_coordinates(scan: RowScan, is_volume: bool, second_order: bool, table: Array) -> None:
    """Add each run to its slot's rows for z, y and x."""
    flat, height, width, start, stop, bounds = scan
    for row in range(start, stop):
        z, y = float(row // height), float(row % height)
        for run in range(find_runs(flat, row * width, width, bounds)):
            slot = np.uintp(flat[np.uintp(row * width + bounds[run])])
            if slot == 0:
                continue
            x, count = float(bounds[run]), float(bounds[run + 1] - bounds[run])
            of_z, of_y, of_x = table[slot, 0], table[slot, 1], table[slot, 2]
            dz = _add_run(of_z, count, z, z) if is_volume else 0.0
            dy = _add_run(of_y, count, y, y)
            dx = _add_run(of_x, count, x, x + count - 1)
            if second_order:
                of_y[SQUARES] += count * dy * dy
                # n consecutive whole numbers have the variance (n² - 1) / 12.
                of_x[SQUARES] += count * dx * dx + count * (count * count - 1) / 12
                of_y[PRODUCTS] += count * dy * dx
            if second_order and is_volume:
                of_z[SQUARES] += count * dz * dz
                of_z[PRODUCTS] += count * dz * dy
                of_x[PRODUCTS] += count * dx * dz


@inline
def _add_run(row: Array, count: float, low: float, high: float) -> float:
    """Add evenly spaced values, and return how far their middle is from the origin."""
    widen(row, count, low, high)
    middle: float = (low + high) * 0.5 - row[ORIGIN]
    row[SUM] += count * middle
    return middle
