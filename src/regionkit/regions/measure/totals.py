"""The sums behind a table of regions. Those of any parts of an image add up to those of the whole.

Threads total a few rows each and Dask a chunk each, and both merge the results here.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen
from regionkit._core.ids import to_slots
from regionkit._core.threads import parallel_map, spans
from regionkit.image.raster import Raster
from regionkit.regions.measure.crossings import Framed, count_crossings
from regionkit.regions.measure.extents import REGION, START, STOP, Y, Z, find_extents
from regionkit.regions.measure.spreads import (
    Spread,
    band_table,
    coordinate_table,
    merge_spreads,
    occupied_slots,
    to_spread,
)
from regionkit.regions.sums import known_samples

_ALL_KNOWN = frozen(np.empty((0, 0, 0), np.uint8))
_LEAST_SPAN, _MOST_SPAN = 1 << 20, 1 << 26
_PIXELS_PER_SLOT = 32


class Totals(NamedTuple):
    """Sums for the regions that have pixels, by ascending id. Those not asked for are None."""

    ids: Labels
    coordinates: Spread
    """Of the pixels' indices along each axis."""
    bands: Spread | None
    crossings: Array | None
    """(lines + 1, regions): entries along each line of the grid, then the Euler number."""
    extents: Array | None
    """Their region is a position in ``ids``."""

    def take(self, rows: Array) -> "Totals":
        """Return the totals of the regions at these ascending positions."""
        extents = self.extents
        if extents is not None:
            new_row = np.full(len(self.ids), -1, np.int32)
            new_row[rows] = np.arange(len(rows))
            extents = _relabelled(extents, new_row)
            extents = extents.compress(extents[:, REGION] >= 0, axis=0)
        return Totals(
            self.ids[rows],
            self.coordinates.take(rows),
            self.bands and self.bands.take(rows),
            None if self.crossings is None else self.crossings.take(rows, axis=1),
            extents,
        )


def total_regions(
    labels: Labels,
    raster: Raster | None,
    groups: Collection[str],
    inside: tuple[slice, ...] | None = None,
) -> Totals:
    """Total what the groups of columns need.

    With ``inside``, only that part of the labels counts, and the rest is a frame of neighbours. The
    raster covers that part.
    """
    ndim, (all_slots, ids) = labels.ndim, to_slots(labels)
    slots = all_slots if inside is None else frozen(all_slots[inside])
    *_, z, y, x = [0, *(axis.start for axis in inside)] if inside else [0, 0, 0]
    depth, height, width = shape = (1, *slots.shape)[-3:]
    slots = slots.reshape(shape)
    framed = Framed(all_slots.reshape(-1, *labels.shape[-2:]), (z, y, x), (depth, height, width))
    values, known = (None, None) if raster is None else known_samples(raster)

    def total_rows(rows: slice) -> Totals:
        table = coordinate_table(slots, len(ids), rows, second_order="moments" in groups)
        used = occupied_slots(table)
        coordinates = to_spread(table[:, -ndim:], used, n_sums=3 if "moments" in groups else 1)
        bands = crossings = extents = None
        if values is not None:
            samples = _rows_of(values, rows), _ALL_KNOWN if known is None else _rows_of(known, rows)
            table = band_table(slots.reshape(-1, width)[rows], len(ids), *samples)
            bands = to_spread(table, used, n_sums=2)
        if "perimeter" in groups:
            crossings = count_crossings(framed, len(ids), rows, ndim).take(used, axis=0).T
        if "convex" in groups or "feret" in groups:
            row_of_slot = np.empty(len(ids), np.int32)
            row_of_slot[used] = np.arange(len(used))
            extents = _relabelled(find_extents(slots, len(ids), rows), row_of_slot)
        return Totals(ids[used], coordinates, bands, crossings, extents)

    # Each span has tables of its own, which must be small beside it.
    span_size = min(_LEAST_SPAN + _PIXELS_PER_SLOT * len(ids), _MOST_SPAN)
    return merge_totals(parallel_map(total_rows, spans(depth * height, width, span_size=span_size)))


def move_totals(totals: Totals, origin: Sequence[int]) -> Totals:
    """Return the totals of a block as they are in an image where it starts at ``origin``."""
    spread, shift, extents = totals.coordinates, np.array(origin)[:, None], totals.extents
    if extents is not None:
        offsets = np.zeros(extents.shape[1], np.int32)
        offsets[[Z, Y, START, STOP]] = (0, *origin, origin[-1])[-4:]
        extents = extents + offsets
    spread = spread._replace(low=spread.low + shift, high=spread.high + shift)
    return totals._replace(coordinates=spread, extents=extents)


def merge_totals(parts: Sequence[Totals]) -> Totals:
    """Add up the totals of parts that share no pixel."""
    if len(parts) == 1:
        return parts[0]
    ids, rows = np.unique(np.concatenate([part.ids for part in parts]), return_inverse=True)
    rows_by_part = np.split(rows, np.cumsum([len(part.ids) for part in parts[:-1]]))
    coordinates = merge_spreads([part.coordinates for part in parts], rows, len(ids))
    bands = crossings = extents = None
    if spreads := [part.bands for part in parts if part.bands is not None]:
        bands = merge_spreads(spreads, rows, len(ids))
    if counts := [part.crossings for part in parts if part.crossings is not None]:
        crossings = np.array([np.bincount(rows, line) for line in np.hstack(counts)], np.int64)
    pairs = zip(parts, rows_by_part, strict=True)
    if lists := [_relabelled(part.extents, new) for part, new in pairs if part.extents is not None]:
        extents = np.concatenate(lists)
    return Totals(ids, coordinates, bands, crossings, extents)


def _rows_of(samples: Array, rows: slice) -> Array:
    return frozen(samples.reshape(math.prod(samples.shape[:2]), *samples.shape[2:])[rows])


def _relabelled(extents: Array, new_region: Array) -> Array:
    extents = extents.copy()
    extents[:, REGION] = new_region[extents[:, REGION]]
    return extents
