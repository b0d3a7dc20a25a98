"""Solve the snake's equations, in time proportional to the number of points.

A closed snake's matrix is pentadiagonal but for its corners. Taking the points alternately from
the front and the back makes it a plain band, four wide. LAPACK's banded solver and an FFT each
took 20 µs a step for 400 points, against 2 µs for this one inside the snake's kernel.
"""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit._core.jit import inline, kernel

_WIDTH = 4
_NEGLIGIBLE = 1e-100  # entries fade along the band, and subnormal ones would slow every solve


class Factors(NamedTuple):
    """The LDLᵀ factors of αL + βL² + diag(masses), in folded order."""

    order: Array
    """The point at each place."""
    band: Array
    """For each place, 1/D and then L's entries 1 to 4 places back. Four rows of 0 follow."""
    work: Points


def factorise(masses: Array, alpha: float, beta: float, closed: bool) -> Factors:
    """Factorise the matrix of the energy ½Σ α|v′|² + β|v″|² + mass·|v|²."""
    count = len(masses)
    points = np.arange(count)
    places = np.minimum(2 * points, 2 * (count - points) - 1)
    band = np.zeros((count + _WIDTH, _WIDTH + 1))
    band[places, 0] = masses
    for weight, stencil in ((alpha, (-1, 1)), (beta, (1, -2, 1))):
        starts = points if closed else points[: count + 1 - len(stencil)]
        touched = [places[(starts + shift) % count] for shift in range(len(stencil))]
        for i, (rows, factor) in enumerate(zip(touched, stencil, strict=True)):
            for columns, other in zip(touched[: i + 1], stencil, strict=False):
                cells = np.maximum(rows, columns), np.abs(rows - columns)
                np.add.at(band, cells, weight * factor * other)
    _factorise(band[:count])
    return Factors(np.argsort(places), band, np.empty((count, 2)))


@inline
def solve(factors: Factors, values: Points) -> None:
    """Replace (N, 2) right-hand sides by their solutions."""
    order, band, work = factors
    # The last four results are carried along, nearest first, as x + iy.
    a = b = c = d = 0j
    for place in range(len(order)):
        row, point = band[place], values[order[place]]
        entries = row[1], row[2], row[3], row[4]
        new = _subtract_products(complex(point[0], point[1]), entries, (a, b, c, d))
        a, b, c, d = new, a, b, c
        work[place, 0], work[place, 1] = new.real * row[0], new.imag * row[0]
    a = b = c = d = 0j
    for place in range(len(order) - 1, -1, -1):
        below = band[place + 1 :]
        column = below[0, 1], below[1, 2], below[2, 3], below[3, 4]
        new = _subtract_products(complex(work[place, 0], work[place, 1]), column, (a, b, c, d))
        a, b, c, d = new, a, b, c
        values[order[place], 0], values[order[place], 1] = new.real, new.imag


@inline
def _subtract_products(
    value: complex, factors: tuple[float, ...], known: tuple[complex, ...]
) -> complex:
    """Subtract the products, with the one that has to be waited for last."""
    x, y = value.real, value.imag
    for i in range(_WIDTH - 1, -1, -1):
        x, y = x - factors[i] * known[i].real, y - factors[i] * known[i].imag
    return complex(x, y)


@kernel
def _factorise(band: Array) -> None:
    """Replace the lower band of a symmetric matrix by its LDLᵀ factors."""
    for place in range(len(band)):
        row, reach = band[place], min(place, _WIDTH)
        for back in range(reach, 0, -1):  # these entries are L·D for now
            for further in range(back + 1, reach + 1):
                row[back] -= row[further] * band[place - back, further - back]
        for back in range(1, reach + 1):
            entry = row[back] * band[place - back, 0]
            row[0] -= entry * row[back]
            row[back] = entry if abs(entry) > _NEGLIGIBLE else 0.0
        row[0] = 1 / row[0]
