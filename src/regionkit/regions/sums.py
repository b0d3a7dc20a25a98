"""Sums over regions and their boundaries, which add up over tiles and over merged regions."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen, label_dtype
from regionkit._core.ids import to_slots
from regionkit._core.jit import kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.image.missing import missing_samples
from regionkit.image.raster import Raster, kernel_dtype
from regionkit.regions.boundaries import Boundaries, find_boundaries, sum_repeated

_NO_VALUES = frozen(np.empty((0, 0), np.uint8))


class RegionSums(NamedTuple):
    """A region adjacency graph with a row of sums for each region, and one for each boundary.

    Row 0 stands for the pixels of no region, and has no edges. Other rows may have no pixels.
    Leave out the last two fields for a table of regions alone.
    """

    ids: Labels
    """(N,), ascending: what each row is called in every tile."""
    regions: Array
    """(N, K) floats. Column 0 is the size."""
    edges: Labels = frozen(np.empty((0, 2), np.int32))
    """(E, 2) rows that touch, smaller first, in ascending order."""
    boundaries: Array = frozen(np.empty((0, 0)))
    """(E, M) floats."""

    @property
    def sizes(self) -> Array:
        """(N,): the pixels of each region."""
        return self.regions[:, 0]

    def lengths(self, spacing: tuple[float, float, float] = (1.0, 1.0, 1.0)) -> Array:
        """Return each boundary's length or area, if its row is as `find_boundaries` makes it."""
        return Boundaries(self.edges, self.boundaries).lengths(spacing)

    def rows_of(self, ids: Labels) -> Labels:
        """Return the row of each of these ids, which must all have one."""
        return np.searchsorted(self.ids, ids).astype(label_dtype(len(self.ids)))

    def edge_keys(self) -> Array:
        """Return one number for each edge, which ascend as the edges do."""
        keys: Array = self.edges[:, 0].astype(np.int64) * len(self.ids) + self.edges[:, 1]
        return keys

    def regroup(self, groups: Labels, ids: Labels) -> "RegionSums":
        """Merge row i into row ``groups[i]`` of a graph with these ids. Inner boundaries vanish."""
        first, second = groups[self.edges[:, 0]], groups[self.edges[:, 1]]
        kept = np.flatnonzero(first != second)
        ends = np.column_stack([np.minimum(first, second)[kept], np.maximum(first, second)[kept]])
        regions = sum_by_group(self.regions, groups, len(ids))
        return RegionSums(ids, regions, *sum_repeated(ends, self.boundaries[kept]))

    @staticmethod
    def join(parts: Iterable["RegionSums"], ids: Labels | None = None) -> "RegionSums":
        """Add up, in order, the graphs of one or more tiles that share no pixel.

        Given the ascending ``ids`` of the whole, it holds only one part's regions at a time.
        """
        if ids is None:
            parts = list(parts)
            if len(parts) == 1:
                return parts[0]
            # A stable sort merges the ascending runs, which is far quicker than `np.unique`.
            ids = np.sort(np.concatenate([part.ids for part in parts]), kind="stable")
            ids = ids[np.diff(ids, prepend=ids[:1] - 1) > 0]
        whole, edges, boundaries = None, [], []
        for part in parts:
            if whole is None:
                whole = RegionSums(
                    ids, np.zeros((len(ids), part.regions.shape[1]), part.regions.dtype)
                )
            rows = whole.rows_of(part.ids)
            _add_rows(frozen(part.regions), frozen(rows), whole.regions)
            edges.append(rows[part.edges])
            boundaries.append(part.boundaries)
        assert whole is not None
        if len(edges) == 1:
            return whole._replace(edges=edges[0], boundaries=boundaries[0])
        joined = sum_repeated(np.concatenate(edges), np.concatenate(boundaries))
        return RegionSums(ids, whole.regions, *joined)


def sum_regions(
    labels: Labels, values: Array | None = None, start: Sequence[int] = (0, 0, 0)
) -> RegionSums:
    """Return the graph of (Z, H, W) labels: sizes, sums of (..., C) values, and boundaries' faces.

    The labels before ``start`` are a halo, which the values lack.
    """
    slots, ids = to_slots(labels)
    z, y, x = start
    regions = sum_pixels(slots[z:, y:, x:], len(ids), values)
    return RegionSums(ids, regions, *find_boundaries(slots, len(ids), start=(z, y, x)))


def sum_pixels(slots: Labels, n_slots: int, values: Array | None = None) -> Array:
    """Return a float64 row for each slot: its size, then its sums of (..., C) values."""
    flat = frozen(slots).reshape(-1)
    samples = _NO_VALUES if values is None else frozen(values).reshape(flat.size, -1)

    def sum_span(span: slice) -> Array:
        rows = np.zeros((n_slots, 1 + samples.shape[1]))
        _add_runs(flat[span], samples[span], rows)
        return rows

    # Each span has its own table, so it must be far longer than that.
    rows, *others = parallel_map(sum_span, spans(flat.size, span_size=64 * n_slots + 2**18))
    for other in others:
        rows += other
    return rows


def sum_by_group(rows: Array, groups: Labels, n_groups: int) -> Array:
    """Return the sum of the rows in each group, added in order and in their own dtype."""
    sums = np.zeros((n_groups, rows.shape[1]), rows.dtype)
    _add_rows(frozen(rows), frozen(groups), sums)
    return sums


def sum_bands(slots: Labels, n_slots: int, raster: Raster | None) -> Array:
    """Return a row for each slot: its size, its sum of each band, and the samples in each sum."""
    values, known = (None, None) if raster is None else known_samples(raster)
    rows = sum_pixels(slots, n_slots, values)
    if known is None:
        return rows.take([*range(rows.shape[1]), *[0] * (rows.shape[1] - 1)], axis=1, mode="clip")
    return np.hstack([rows, sum_pixels(slots, n_slots, known)[:, 1:]])


def band_means(rows: Array) -> Array:
    """Divide out rows like those of `sum_bands`. A band without samples has the mean NaN."""
    sums, counts = np.hsplit(rows[:, 1:], 2)
    with np.errstate(invalid="ignore"):
        means: Array = sums / counts
    return means


def known_samples(raster: Raster) -> tuple[Array, Array | None]:
    """Return the samples with 0 for missing ones, and 1 where each is known (None if all are)."""
    values = frozen(raster.bands, kernel_dtype(raster.bands.dtype))
    missing = missing_samples(raster.bands, raster.nodata)
    if raster.valid is not None:
        invalid = np.repeat(~raster.valid[..., None], raster.n_channels, axis=-1)
        missing = invalid if missing is None else missing | invalid
    if missing is None or not missing.any():
        return values, None
    return np.where(missing, values.dtype.type(0), values), (~missing).view(np.uint8)


def slot_sizes(slots: Labels, n_slots: int) -> Array:
    """Return the number of pixels in each slot."""
    return sum_pixels(slots, n_slots)[:, 0].astype(np.int64)


@kernel
def _add_runs(slots: Labels, samples: Array, rows: Array) -> None:
    """Add each run of equal slots to its row: the length, and the sum of each band."""
    start, end = np.uintp(0), np.uintp(slots.size)
    while start < end:
        slot, stop = slots[start], start + np.uintp(1)
        while stop < end and slots[stop] == slot:
            stop += np.uintp(1)
        row = rows[np.uintp(slot)]
        row[0] += np.int64(stop - start)
        for band in range(samples.shape[1]):
            total = np.float64(0)
            for pixel in range(start, stop):
                total += samples[pixel, band]
            row[np.uintp(1 + band)] += total
        start = stop


@kernel
def _add_rows(rows: Array, groups: Labels, sums: Array) -> None:
    """Add each row to its group's row of ``sums``."""
    for i in range(len(rows)):
        row, total = rows[i], sums[np.uintp(groups[i])]
        for column in range(row.size):
            total[column] += row[column]
