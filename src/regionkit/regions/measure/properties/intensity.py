"""Each band's mean, standard deviation, range and sum, without its missing samples."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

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
            if known.size == 0 and values.shape[2] == 3:
                _add_colours(table[slot], values[row], start, stop)
                continue
            for band in range(values.shape[2]):
                samples, entry = values[row, :, band], table[slot, band]
                if known.size == 0:
                    _add_samples(entry, samples, start, stop)
                    continue
                for x in range(start, stop):
                    if known[row, x, band]:
                        _add_samples(entry, samples, x, x + np.uintp(1))


class _RunSums(NamedTuple):
    """Of one band along a run."""

    origin: float
    low: Any
    high: Any
    total: float
    squares: float


@inline
def _add_samples(row: Array, samples: Array, start: Any, stop: Any) -> None:
    sums = _begin_run(row, samples[start])
    for x in range(start, stop):
        sums = _with_sample(sums, samples[x])
    _end_run(row, sums, stop - start)


@inline
def _add_colours(rows: Array, pixels: Array, start: Any, stop: Any) -> None:
    """Add three bands in one loop, since the end of each short loop costs a wrong prediction."""
    red, green = _begin_run(rows[0], pixels[start, 0]), _begin_run(rows[1], pixels[start, 1])
    blue = _begin_run(rows[2], pixels[start, 2])
    for x in range(start, stop):
        red, green = _with_sample(red, pixels[x, 0]), _with_sample(green, pixels[x, 1])
        blue = _with_sample(blue, pixels[x, 2])
    _end_run(rows[0], red, stop - start)
    _end_run(rows[1], green, stop - start)
    _end_run(rows[2], blue, stop - start)


@inline
def _begin_run(row: Array, first: Any) -> _RunSums:
    return _RunSums(row[ORIGIN] if row[COUNT] else np.float64(first), first, first, 0.0, 0.0)


@inline
def _with_sample(sums: _RunSums, sample: Any) -> _RunSums:
    low, high, difference = min(sums.low, sample), max(sums.high, sample), sample - sums.origin
    squares = sums.squares + difference * difference
    return _RunSums(sums.origin, low, high, sums.total + difference, squares)


@inline
def _end_run(row: Array, sums: _RunSums, count: Any) -> None:
    widen(row, float(count), float(sums.low), float(sums.high))
    row[ORIGIN] = sums.origin
    row[SUM] += sums.total
    row[SQUARES] += sums.squares
