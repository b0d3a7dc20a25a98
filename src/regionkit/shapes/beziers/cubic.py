"""Fit one cubic between two given points, by Gauss–Newton steps on distances along its normals."""

import math
from typing import TypeAlias

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, subroutine
from regionkit.shapes.beziers.plane import (
    RMS_SHARE,
    StraightLine,
    Track,
    at,
    cross,
    dot,
    length,
    squared,
    unit,
)

Cubic: TypeAlias = tuple[complex, complex, complex, complex]

_ROUNDS = 5
_HOPELESS = 4.0  # tolerances, after two rounds
_SETTLED = 0.9  # of the last round's error
_DAMPING = 3e-5  # a sample; distances along the normals say little about sliding along the curve
_SHORTEST_HANDLE, _LONGEST_HANDLE = 0.03, 0.9  # of the curve's length


@subroutine
def fit_cubic(
    track: Track, first: int, last: int, start: StraightLine, end: StraightLine, scratch: Array
) -> tuple[complex, complex, float]:
    """Return the inner control points, and the error as a share of the tolerance.

    A direction of 0 leaves that end's tangent free. ``scratch`` has 20 numbers and one a sample.
    """
    count = last + 1 - first
    system, times = scratch[:20], scratch[20 : 20 + max(count, 0)]
    total = _chord_lengths(track, first, start[0], end[0], times)
    out, into = start[1], end[1]
    if out == 0:
        out = unit((at(track, first + count // 6) if count > 0 else end[0]) - start[0])
    if into == 0:
        into = unit(end[0] - (at(track, last - count // 6) if count > 0 else start[0]))
    # These are a circular arc's handles, to within a few percent.
    handle = total / 3 * (1 + 0.053 * (1 - dot(out, into)) + 0.03 * (1 - dot(out, into)) ** 2)
    curve = start[0], start[0] + handle * out, end[0] - handle * into, end[0]
    best, least = curve, math.inf
    for done in range(_ROUNDS + 1):
        error = _measure(track, first, curve, out, into, times, system)
        is_settled = done > 1 and (error > _SETTLED * least or error > _HOPELESS)
        if error < least:
            best, least = curve, error
        if is_settled or count < 1:
            break
        _solve(system, _DAMPING * (count + 100), start[1] != 0, end[1] != 0)
        leaving = (curve[1] - curve[0]) * out.conjugate() + complex(system[4], system[9])
        arriving = (curve[3] - curve[2]) * into.conjugate() - complex(system[14], system[19])
        second = start[0] + _bounded(leaving, total) * out
        curve = start[0], second, end[0] - _bounded(arriving, total) * into, end[0]
    return best[1], best[2], least


@inline
def _chord_lengths(track: Track, first: int, start: complex, end: complex, times: Array) -> float:
    """Give each sample its share of the way along the samples, and return the whole way."""
    total, previous = 0.0, start
    for index in range(len(times)):
        total += length(at(track, first + index) - previous)
        times[index], previous = total, at(track, first + index)
    total += length(end - previous) + 1e-9
    for index in range(len(times)):
        times[index] /= total
    return total


@inline
def _bounded(handle: complex, total: float) -> complex:
    along = min(max(handle.real, _SHORTEST_HANDLE * total), _LONGEST_HANDLE * total)
    return complex(along, min(max(handle.imag, -total / 2), total / 2))


@inline
def _measure(
    track: Track, first: int, curve: Cubic, out: complex, into: complex, times: Array, system: Array
) -> float:
    """Move ``times`` to the samples' foot points, fill the normal equations, and return the error.

    The unknowns are each handle's move along and across its direction.
    """
    linear, quadratic = 3 * (curve[1] - curve[0]), 3 * (curve[0] - 2 * curve[1] + curve[2])
    cubic = curve[3] - curve[0] + 3 * (curve[1] - curve[2])
    system[:] = 0
    worst = total = 0.0
    for index in range(len(times)):
        target, t = at(track, first + index) - curve[0], times[index]
        miss = target - _scaled(linear + _scaled(quadratic + _scaled(cubic, t), t), t)
        velocity = linear + _scaled(quadratic + _scaled(cubic, 1.5 * t), 2 * t)
        step = min(max(dot(miss, velocity) / (squared(velocity) + 1e-9), -0.15), 0.15)
        t = times[index] = min(max(t + step, 0.0), 1.0)
        miss = target - _scaled(linear + _scaled(quadratic + _scaled(cubic, t), t), t)
        tangent = unit(linear + _scaled(quadratic + _scaled(cubic, 1.5 * t), 2 * t))
        worst, total = max(worst, squared(miss)), total + squared(miss)
        early, late = 3 * t * (1 - t) * (1 - t), 3 * t * t * (1 - t)
        row = (
            early * cross(tangent, out),
            early * dot(tangent, out),
            late * cross(tangent, into),
            late * dot(tangent, into),
            cross(tangent, miss),
        )
        _add_row(system, row)
    return math.sqrt(max(worst, total / max(len(times), 1) / RMS_SHARE**2)) / track.tolerance


@inline
def _scaled(point: complex, factor: float) -> complex:
    return complex(point.real * factor, point.imag * factor)  # half the work of a complex product


@inline
def _add_row(system: Array, row: tuple[float, float, float, float, float]) -> None:
    for i in range(4):
        for j in range(i, 5):
            system[5 * i + j] += row[i] * row[j]


@inline
def _solve(system: Array, damping: float, holds_start: bool, holds_end: bool) -> None:
    """Solve the upper half of a symmetric 4 × 5 system, leaving the result in its last column."""
    for i in range(4):
        is_held = (i == 1 and holds_start) or (i == 3 and holds_end)
        system[6 * i] += 1e15 if is_held else damping
    for i in range(4):
        for below in range(i + 1, 4):
            factor = system[5 * i + below] / system[6 * i]
            for j in range(below, 5):
                system[5 * below + j] -= factor * system[5 * i + j]
    for i in range(3, -1, -1):
        for j in range(i + 1, 4):
            system[5 * i + 4] -= system[5 * i + j] * system[5 * j + 4]
        system[5 * i + 4] /= system[6 * i]
