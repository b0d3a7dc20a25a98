"""Points and directions as complex numbers, and the line that fits some."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, subroutine

StraightLine: TypeAlias = tuple[complex, complex]
"""A point on it, and its direction, of length 1."""

RMS_SHARE = 0.4
"""Of the tolerance: the most that a fit may stray on average. A staircase has 0.29 of a step."""


class Track(NamedTuple):
    """One arc's samples."""

    points: Array
    is_loop: bool
    tolerance: float
    blur: float


@inline
def at(track: Track, index: int) -> complex:
    """Return a sample. Indices go on around a loop, and stop at the ends of any other arc."""
    if not 0 <= index < len(track.points):
        index = _wrapped(index, len(track.points), track.is_loop)
    point: complex = track.points[np.uintp(index)]
    return point


@subroutine
def _wrapped(index: int, count: int, is_loop: bool) -> int:
    return index % count if is_loop else min(max(index, 0), count - 1)


@inline
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@inline
def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@inline
def squared(a: complex) -> float:
    return a.real * a.real + a.imag * a.imag


@inline
def length(a: complex) -> float:
    return math.sqrt(a.real * a.real + a.imag * a.imag)  # quicker than abs, which guards overflow


@inline
def unit(a: complex) -> complex:
    """Return a direction of length 1, or 0 for 0."""
    scale = 1 / math.sqrt(a.real * a.real + a.imag * a.imag + 1e-300)
    return complex(a.real * scale, a.imag * scale)


@inline
def distance(line: StraightLine, point: complex) -> float:
    """Return how far a point lies to the right of a line."""
    return cross(line[1], point - line[0])


@subroutine
def fit_line(track: Track, first: int, last: int) -> StraightLine:
    """Fit a line to some samples by total least squares. It points from the first to the last."""
    origin, total, squares = at(track, first), 0j, 0j
    for index in range(first, last + 1):
        offset = at(track, index) - origin
        total += offset
        squares += offset * offset
    mean = total * (1 / (last + 1 - first))
    # Squaring doubles angles, so the spread's square root is the principal axis.
    spread = unit(squares - total * mean)
    axis = unit(spread + 1) if spread.real > 0 else unit(1j * (1 - spread))
    return origin + mean, axis if dot(axis, at(track, last) - origin) >= 0 else -axis
