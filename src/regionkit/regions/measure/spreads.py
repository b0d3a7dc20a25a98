"""How coordinates or band values spread over each region: their range, mean and variance.

These are no `RegionSums`, because extremes do not add, nor do sums about different origins.
"""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel

# A kernel's row for one region and variable. Its sums are of differences from ORIGIN, the first
# value met. The others are the fields of a `Spread`.
COUNT, LOW, HIGH, SUM, SQUARES, PRODUCTS, ORIGIN = range(7)


class Spread(NamedTuple):
    """Arrays of (variables, regions), which are kept stacked as one array of fields.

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


def spread_fields(table: Array, slots: Array, last: int) -> Array:
    """Return the fields up to ``last`` for some slots of a kernel's (slots, variables) rows."""
    fields = np.empty((ORIGIN + 1, table.shape[1], len(slots)))
    _transpose_rows(table, slots, fields)  # NumPy takes 8 times as long
    _sum_about_low(fields[: last + 1], fields[ORIGIN])
    return fields[: last + 1]


def merge_spreads(parts: list[Array], rows: Array, n_rows: int) -> Array:
    """Combine arrays of fields. ``rows`` gives the merged position of each region in turn."""
    joined = np.concatenate(parts, axis=-1)
    merged = np.zeros((*joined.shape[:2], n_rows))

    def combine(operation: np.ufunc, field: int) -> None:
        for into, variable in zip(merged[field], joined[field], strict=True):
            operation.at(into, rows, variable)

    merged[LOW], merged[HIGH] = np.inf, -np.inf
    combine(np.minimum, LOW)
    combine(np.maximum, HIGH)
    origin, joined[LOW] = joined[LOW].copy(), merged[LOW].take(rows, axis=1)
    _sum_about_low(joined, origin)
    for field in (COUNT, *range(SUM, len(joined))):
        combine(np.add, field)
    return merged


@inline
def widen(row: Array, count: float, low: float, high: float) -> None:
    """Count more values in a kernel's row, and stretch its range over them."""
    if row[COUNT] == 0:
        row[ORIGIN], row[LOW], row[HIGH] = low, low, high
    row[COUNT] += count
    row[LOW], row[HIGH] = min(row[LOW], low), max(row[HIGH], high)


def _sum_about_low(fields: Array, origin: Array) -> None:
    """Rewrite sums of differences from ``origin`` as sums of differences from the low field."""
    counts, sums = fields[COUNT], fields[SUM]
    shift = np.subtract(origin, fields[LOW], out=np.zeros(counts.shape), where=counts > 0)
    moved = sums + counts * shift
    if len(fields) > SQUARES:
        fields[SQUARES] += shift * (sums + moved)
    if len(fields) > PRODUCTS:
        fields[PRODUCTS] += shift * _next(moved)
        fields[PRODUCTS] += _next(shift) * sums
    sums[:] = moved


def _next(variables: Array) -> Array:
    return np.concatenate([variables[1:], variables[:1]])


@kernel
def _transpose_rows(table: Array, slots: Array, fields: Array) -> None:
    """Fill ``fields`` from these slots' rows. Where there is no value, the range is empty."""
    for i in range(len(slots)):
        for variable in range(table.shape[1]):
            row = table[np.uintp(slots[i]), variable]
            for field in range(ORIGIN + 1):
                fields[field, variable, i] = row[field]
            if row[COUNT] == 0:
                fields[LOW, variable, i], fields[HIGH, variable, i] = np.inf, -np.inf
