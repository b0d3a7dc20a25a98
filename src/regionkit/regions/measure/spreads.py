"""How coordinates or band values spread over each region, in sums that add up over its parts."""

import math
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.jit import inline, kernel
from regionkit.regions.measure.row_runs import find_runs, run_bounds

# A kernel's row for one region and variable. Its sums are of differences from the first value met.
_COUNT, _LOW, _HIGH, _SUM, _SQUARES, _PRODUCTS, _ORIGIN = range(7)


class Spread(NamedTuple):
    """Arrays of (variables, regions).

    Sums are of differences from ``low``. So an offset costs no precision, and sums of whole numbers
    are exact, however the image was divided.
    """

    counts: Array
    low: Array
    high: Array
    sums: Array
    squares: Array | None = None
    products: Array | None = None
    """Of each variable with the next, and of the last with the first."""

    def means(self) -> Array:
        with np.errstate(invalid="ignore"):
            means: Array = (self.low * self.counts + self.sums) / self.counts
        return means

    def variances(self) -> Array:
        with np.errstate(invalid="ignore"):
            spread = (self.squares * self.counts - self.sums**2) / self.counts**2
        variances: Array = np.maximum(spread, 0)
        return variances

    def covariances(self) -> Array:
        """Return each variable's covariance with the next."""
        spread = self.products * self.counts - self.sums * _next(self.sums)
        covariances: Array = spread / self.counts**2
        return covariances

    def take(self, rows: Array) -> "Spread":
        """Return the spread of some of the regions."""
        return Spread(*(field.take(rows, axis=1) for field in self if field is not None))


def coordinate_table(slots: Labels, n_slots: int, rows: slice, second_order: bool) -> Array:
    """Tabulate z, y and x by slot, over some of the rows of (Z, H, W) slots."""
    table = np.zeros((n_slots, 3, _ORIGIN + 1))
    height, width = slots.shape[1:]
    flat, bounds = slots.reshape(-1), run_bounds(width)
    _add_coordinates(flat, height, rows.start, rows.stop, second_order, bounds, table)
    return table


def band_table(slots: Labels, n_slots: int, values: Array, known: Array) -> Array:
    """Tabulate (rows, W, C) values by (rows, W) slots. ``known`` is like them, or else empty."""
    table = np.zeros((n_slots, values.shape[-1], _ORIGIN + 1))
    _add_bands(slots.reshape(-1), values, known, run_bounds(slots.shape[1]), table)
    return table


def occupied_slots(table: Array) -> Array:
    """Return the slots that have pixels in a coordinate table."""
    return np.flatnonzero(table[:, -1, _COUNT] > 0)


def to_spread(table: Array, slots: Array, n_sums: int) -> Spread:
    """Extract some slots from a table, with the first few of sums, squares and products."""
    fields = np.empty((_ORIGIN + 1, table.shape[1], len(slots)))
    _transpose_rows(table, slots, fields)
    spread = Spread(*fields[: _SUM + n_sums])
    return _sums_about_low(spread, fields[_ORIGIN])


def merge_spreads(parts: list[Spread], rows: Array, n_rows: int) -> Spread:
    """Add up spreads. ``rows`` gives the merged row of each of their regions in turn."""
    fields = zip(*parts, strict=True)
    joined = Spread(*(np.hstack(field) for field in fields if field[0] is not None))

    def combine(operation: np.ufunc, values: Array, neutral: float) -> Array:
        merged = np.full((len(values), n_rows), neutral)
        for into, variable in zip(merged, values, strict=True):
            operation.at(into, rows, variable)
        return merged

    low, high = combine(np.minimum, joined.low, np.inf), combine(np.maximum, joined.high, -np.inf)
    _, _, _, *sums = _sums_about_low(joined._replace(low=low.take(rows, axis=1)), joined.low)
    added = [combine(np.add, each, 0.0) for each in (joined.counts, *sums) if each is not None]
    return Spread(added[0], low, high, *added[1:])


def _sums_about_low(spread: Spread, origin: Array) -> Spread:
    """Rewrite sums of differences from ``origin`` as sums of differences from ``spread.low``."""
    counts, low, high, sums, squares, products = spread
    shift = np.subtract(origin, low, out=np.zeros_like(low), where=counts > 0)
    moved = sums + counts * shift
    if squares is not None:
        squares = squares + shift * (sums + moved)
    if products is not None:
        products = products + shift * _next(moved) + _next(shift) * sums
    return Spread(counts, low, high, moved, squares, products)


def _next(variables: Array) -> Array:
    return np.concatenate([variables[1:], variables[:1]])


@kernel
def _transpose_rows(table: Array, slots: Array, fields: Array) -> None:
    for i in range(len(slots)):
        for variable in range(table.shape[1]):
            row = table[np.uintp(slots[i]), variable]
            for field in range(_ORIGIN + 1):
                fields[field, variable, i] = row[field]
            if row[_COUNT] == 0:
                fields[_LOW, variable, i], fields[_HIGH, variable, i] = math.inf, -math.inf


@kernel
def _add_coordinates(
    flat: Labels, height: int, start: int, stop: int, second: bool, bounds: Array, table: Array
) -> None:
    width = len(bounds) - 1
    for row in range(start, stop):
        z, y = float(row // height), float(row % height)
        for run in range(find_runs(flat, row * width, width, bounds)):
            slot = np.uintp(flat[np.uintp(row * width + bounds[run])])
            if slot == 0:
                continue
            x, count = float(bounds[run]), float(bounds[run + 1] - bounds[run])
            of_z, of_y, of_x = table[slot, 0], table[slot, 1], table[slot, 2]
            dz = _add_run(of_z, count, z, z)
            dy = _add_run(of_y, count, y, y)
            dx = _add_run(of_x, count, x, x + count - 1)
            if second:
                of_z[_SQUARES] += count * dz * dz
                of_y[_SQUARES] += count * dy * dy
                of_x[_SQUARES] += count * dx * dx + count * (count * count - 1) / 12
                of_z[_PRODUCTS] += count * dz * dy
                of_y[_PRODUCTS] += count * dy * dx
                of_x[_PRODUCTS] += count * dx * dz


@inline
def _add_run(row: Array, count: float, low: float, high: float) -> float:
    """Add evenly spaced values, and return how far their middle is from the origin."""
    _widen(row, count, low, high)
    middle: float = (low + high) * 0.5 - row[_ORIGIN]
    row[_SUM] += count * middle
    return middle


@inline
def _widen(row: Array, count: float, low: float, high: float) -> None:
    if row[_COUNT] == 0:
        row[_ORIGIN], row[_LOW], row[_HIGH] = low, low, high
    row[_COUNT] += count
    row[_LOW], row[_HIGH] = min(row[_LOW], low), max(row[_HIGH], high)


@kernel
def _add_bands(flat: Labels, values: Array, known: Array, bounds: Array, table: Array) -> None:
    width = len(bounds) - 1
    for row in range(len(values)):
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
    origin = row[_ORIGIN] if row[_COUNT] else np.float64(low)
    total = squares = 0.0
    for x in range(start, stop):
        sample = samples[x]
        low, high = min(low, sample), max(high, sample)
        total += sample - origin
        squares += (sample - origin) * (sample - origin)
    _widen(row, float(stop - start), float(low), float(high))
    row[_ORIGIN] = origin
    row[_SUM] += total
    row[_SQUARES] += squares
