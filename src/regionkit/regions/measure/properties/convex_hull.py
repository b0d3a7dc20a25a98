"""The convex hull of a region's pixel corners: its area, and its Feret diameters.

A hull depends only on the region's extents: where it begins and ends in each row.
"""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Self

import numpy as np

from regionkit._core.arrays import Array, Table
from regionkit._core.jit import kernel
from regionkit._core.threads import parallel_map
from regionkit.regions.measure.measurement import Measurement, RegionGeometry, Strip
from regionkit.regions.measure.planar_hulls import REGION, START, STOP, Y, Z, measure_planar_hulls
from regionkit.regions.measure.row_runs import RowScan, find_runs
from regionkit.regions.measure.solid_hulls import measure_solid_hulls

_EXTENTS_PER_TASK = 1 << 14  # chosen by trial


@dataclasses.dataclass(frozen=True, eq=False)
class ConvexHull(Measurement):
    """In place of sums it has a table of extents, with each region's in raster order."""

    n_regions: int
    groups = ("convex", "feret")

    @classmethod
    def total(cls, strip: Strip) -> Self:
        scan, (z, y, x) = strip.scan, strip.origin
        most = (scan.stop - scan.start) * min(scan.width, strip.n_slots)
        extents = np.empty((most, STOP + 1), np.int32)
        extents = extents[: _list_extents(scan, np.zeros(strip.n_slots, np.int64), extents)]
        extents = extents + np.array([0, z, y, x, x], np.int32) if z or y or x else extents.copy()
        extents[:, REGION] = _positions(strip.used, strip.n_slots)[extents[:, REGION]]
        return cls(extents, len(strip.used))

    @classmethod
    def merge(cls, parts: Sequence[Self], rows: Array, n_rows: int) -> Self:
        firsts = np.cumsum([0, *(part.n_regions for part in parts[:-1])])
        extents = np.concatenate([part.sums for part in parts])
        extents[:, REGION] = rows[extents[:, REGION] + firsts.repeat([len(p.sums) for p in parts])]
        # Strips of whole rows need no sorting.
        lines = [p.sums[:, Z].astype(np.int64) << 32 | p.sums[:, Y] for p in parts if len(p.sums)]
        are_strips = all(above.max() < below.min() for above, below in itertools.pairwise(lines))
        return cls(extents if are_strips else _unite_extents(extents), n_rows)

    def take(self, rows: Array) -> Self:
        regions = _positions(rows, self.n_regions)[self.sums[:, REGION]]
        extents = self.sums.compress(regions >= 0, axis=0)
        extents[:, REGION] = regions[regions >= 0]
        return type(self)(extents, len(rows))

    def report(self, geometry: RegionGeometry) -> Table:
        groups = geometry.options.groups
        columns: Table = {}
        areas, least, greatest = self._measure(geometry.pixel_sizes, "feret" in groups)
        if "convex" in groups:
            columns |= {"convex_area": areas, "solidity": geometry.areas / areas}
        if "feret" in groups:
            columns |= {"feret_min": least, "feret_max": greatest}
        return columns

    def _measure(self, pixel_sizes: Array, feret: bool) -> Array:
        counts = np.bincount(self.sums[:, REGION], minlength=self.n_regions)
        offsets, grouped = np.r_[0, counts.cumsum()], np.empty_like(self.sums)
        _counting_sort(self.sums, offsets.copy(), grouped)  # `argsort` takes 3 times as long
        measure = measure_planar_hulls if len(pixel_sizes) == 2 else measure_solid_hulls
        sizes = np.broadcast_to(pixel_sizes.T, (self.n_regions, len(pixel_sizes))).copy()
        marks = offsets.searchsorted(np.arange(_EXTENTS_PER_TASK, offsets[-1], _EXTENTS_PER_TASK))
        bounds = itertools.pairwise([0, *np.unique(marks), self.n_regions])
        tasks = [(offsets[start : stop + 1], sizes[start:stop]) for start, stop in bounds]
        return np.hstack(parallel_map(lambda task: measure(grouped, *task, feret), tasks))


def _positions(chosen: Array, length: int) -> Array:
    """Return where each number below ``length`` stands among the chosen ones, or -1."""
    positions = np.full(length, -1, np.int32)
    positions[chosen] = np.arange(len(chosen))
    return positions


def _unite_extents(extents: Array) -> Array:
    """Sort extents from tiles by region and row, and make one of those that share both."""
    extents = extents.take(np.lexsort(extents[:, [Y, Z, REGION]].T), axis=0)
    firsts = np.flatnonzero(np.diff(extents[:, :START], axis=0, prepend=-1).any(axis=1))
    united = extents.take(firsts, axis=0)
    united[:, START] = np.minimum.reduceat(extents[:, START], firsts)
    united[:, STOP] = np.maximum.reduceat(extents[:, STOP], firsts)
    return united


@kernel
def _list_extents(scan: RowScan, latest: Array, extents: Array) -> int:
    """Fill in the extents row by row, and return how many there are.

    ``latest`` holds, for each slot, the length that the list had after its last new extent.
    """
    (flat, height, width, start, stop, bounds), length = scan, 0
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
def _counting_sort(extents: Array, cursors: Array, grouped: Array) -> None:
    """Copy the extents to ``grouped`` by region, given where each region's are to start."""
    for i in range(len(extents)):
        region = np.uintp(extents[i, REGION])
        for column in range(STOP + 1):
            grouped[np.uintp(cursors[region]), column] = extents[i, column]
        cursors[region] += 1
