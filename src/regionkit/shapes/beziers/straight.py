"""Find the runs of samples that are straight, and not just a gentle part of a bend."""

import math

from regionkit._core.jit import inline, subroutine
from regionkit.shapes.beziers.plane import (
    RMS_SHARE,
    StraightLine,
    Track,
    at,
    cross,
    distance,
    dot,
    fit_line,
    length,
    squared,
)

# Of a run that fits a line, this much must be left once the bends at its ends are taken off. On a
# circle a fifth is left, and at an inflection two thirds.
_STRAIGHT_SHARE = 0.72
_LENIENCE = 1.3  # for a whole side; renderers move a nearly level edge in steps of a quarter pixel
_ARC_RMS = 0.7  # tolerances
_LEAST_SAMPLES = 5
_SAMPLES_PER_TOLERANCE = 8  # a shorter run fits a line by chance


@subroutine
def next_run(track: Track, first: int, last: int, is_whole: bool) -> tuple[int, int]:
    """Return the first and last sample of the next straight run, or ``last + 1`` twice.

    With ``is_whole`` the samples reach from corner to corner, and may be one run however few.
    """
    least = max(_LEAST_SAMPLES, _SAMPLES_PER_TOLERANCE * track.tolerance)
    quarter = (last - first) // 4  # three quarters of a loop have ends that are apart
    start = first
    if _is_arc(track, first, last - quarter) and _is_arc(track, first + quarter, last):
        start = last + 1
    while start <= last:
        stop = _grow(track, start, last)
        if is_whole and start == first and stop == last and _is_straight(track, first, last):
            return first, last
        if stop + 1 - start >= least:
            margin, middle = (stop - start) // 6, (start + stop) // 2
            line = fit_line(track, start + margin, stop - margin)
            low, inner_low = _run_end(track, line, middle, first, -1)
            high, inner_high = _run_end(track, line, middle, last, 1)
            is_long = inner_high - inner_low >= max(least - 1, _STRAIGHT_SHARE * (high - low))
            beyond = (high - low) // 2 + 1
            if is_long and not _is_arc(track, max(low - beyond, first), min(high + beyond, last)):
                return inner_low, inner_high
        start += max(1, (stop - start) // 3)
    return last + 1, last + 1


@inline
def _is_straight(track: Track, first: int, last: int) -> bool:
    line, worst = fit_line(track, first, last), 0.0
    for index in range(first, last + 1):
        worst = max(worst, abs(distance(line, at(track, index))))
    return worst <= _LENIENCE * track.tolerance


@subroutine
def _is_arc(track: Track, first: int, last: int) -> bool:
    """Tell whether samples bend, and follow the circle through the first, middle and last."""
    start, end = at(track, first), at(track, last)
    chord, middle = end - start, at(track, (first + last) // 2) - start
    if abs(cross(chord, middle)) <= 2 * track.tolerance * length(chord):
        return False
    centre = 1j * (chord * squared(middle) - middle * squared(chord)) * (0.5 / cross(chord, middle))
    radius, spare = length(centre), (last - first) * (_ARC_RMS * track.tolerance) ** 2
    for index in range(first, last + 1):
        spare -= (length(at(track, index) - start - centre) - radius) ** 2
        if spare < 0:
            return False
    return True


@inline
def _grow(track: Track, start: int, last: int) -> int:
    """Return the last sample up to which a line fits, on average."""
    origin, total, squares, norms, farthest = at(track, start), 0j, 0j, 0.0, 0.0
    for index in range(start + 1, last + 1):
        offset, count = at(track, index) - origin, index + 1 - start
        total, squares, norms = total + offset, squares + offset * offset, norms + squared(offset)
        spread = length(squares - total * total * (1 / count))
        if norms - squared(total) / count - spread > 2 * count * (RMS_SHARE * track.tolerance) ** 2:
            return index - 1
        if squared(offset) < farthest:
            return index - 1
        farthest = squared(offset)
    return last


@subroutine
def _run_end(
    track: Track, line: StraightLine, middle: int, limit: int, way: int
) -> tuple[int, int]:
    """Return the last sample within the tolerance, and the last before the bend that ends it."""
    near = middle
    while near != limit and abs(distance(line, at(track, near + way))) <= track.tolerance:
        if dot(line[1], at(track, near + way) - at(track, near)) * way < 0:
            return near, near  # the end of a hairline, whose other side is as close
        near += way
    if near == limit:
        return near, near
    far, gone = near, 0.0
    while far != limit and gone < 4 * track.tolerance:
        far += way
        gone = abs(distance(line, at(track, far)))
    # A bend leaves its tangent as the square of the distance, which tells where it began.
    left = math.sqrt(max(abs(distance(line, at(track, near))), track.tolerance / 2))
    back = abs(far - near) * left / max(math.sqrt(gone) - left, left / 3)
    return near, near - way * int(min(back + 0.5, abs(near - middle)))
