"""Each band's mean, standard deviation, range and sum, without its missing samples."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from regionkit._core.arrays import Array, Table, frozen
from regionkit._core.jit import inline, kernel
from regionkit.regions.measure.measurement import Measurement, RegionGeometry, Strip, by_band
from regionkit.regions.measure.row_runs import RowScan, find_runs
from regionkit.regions.measure.spreads import (
    COUNT,
    ORIGIN,
    SQUARES,
    SUM,
    Spread,
    merge_spreads,
    spread_fields,
    widen,
)

_ALL_KNOWN = frozen(np.empty((0, 0, 0), np.uint8))


class Intensity(Measurement):
    """Its sums are the fields of a `Spread` of the bands."""

    groups = ("intensity", "sum")
    needs_image = True

    @classmethod
    def total(cls, strip: Strip) -> Self:
        assert strip.values is not None
        values = frozen(strip.values).reshape(-1, *strip.values.shape[2:])
        known = _ALL_KNOWN if strip.known is None else frozen(strip.known).reshape(values.shape)
        table = np.zeros((strip.n_slots, values.shape[-1], ORIGIN + 1))
        _add_bands(strip.scan, values, known, table)
        return cls(spread_fields(table, strip.used, SQUARES))

    @classmethod
    def merge(cls, parts: Sequence[Self], rows: Array, n_rows: int) -> Self:
        return cls(merge_spreads([part.sums for part in parts], rows, n_rows))

    def report(self, geometry: RegionGeometry) -> Table:
        bands = Spread(*self.sums)
        has_samples = bands.counts > 0
        statistics = {
            "mean": bands.means(),
            "std": np.sqrt(bands.variances()),
            "min": np.where(has_samples, bands.low, np.nan),
            "max": np.where(has_samples, bands.high, np.nan),
        }
        options = geometry.options
        table = by_band(statistics, options) if "intensity" in options.groups else {}
        if "sum" in options.groups:
            sums = np.where(has_samples, bands.low, 0) * bands.counts + bands.sums
            table |= by_band({"sum": sums}, options)
        return table


@kernel
def _add_bands(scan: RowScan, values: Array, known: Array, table: Array) -> None:
    """Add each run's known samples to its slot's row for each band."""
    flat, _, width, first_row, end_row, bounds = scan
    for row in range(first_row, end_row):
        for run in range(find_runs(flat, row * width, width, bounds)):
            start, stop = np.uintp(bounds[run]), np.uintp(bounds[run + 1])
            slot = np.uintp(flat[np.uintp(row * width) + start])
            if slot == 0:
                continue
            for band in range(values.shape[2]):
                samples, entry = values[row, :, band], table[slot, band]
                if known.size == 0:
                    _add_samples(entry, samples, start, stop)
                    continue
                for x in range(start, stop):
                    if known[row, x, band]:
                        _add_samples(entry, samples, x, x + np.uintp(1))


@inline
def _add_samples(row: Array, samples: Array, start: Any, stop: Any) -> None:
    low = high = samples[start]
    origin = row[ORIGIN] if row[COUNT] else np.float64(low)
    total = squares = 0.0
    for x in range(start, stop):
        sample = samples[x]
        low, high = min(low, sample), max(high, sample)
        total += sample - origin
        squares += (sample - origin) * (sample - origin)
    widen(row, float(stop - start), float(low), float(high))
    row[ORIGIN] = origin
    row[SUM] += total
    row[SQUARES] += squares
