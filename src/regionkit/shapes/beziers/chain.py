"""Cover each span with one line, or with the fewest cubics that join smoothly."""

import math

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel, subroutine
from regionkit.shapes.beziers.cubic import fit_cubic
from regionkit.shapes.beziers.knots import Knots
from regionkit.shapes.beziers.plane import StraightLine, Track, at, distance, dot, unit
from regionkit.shapes.beziers.samples import Samples, track_of

_LENIENCE = 1.15  # tolerances; enough for moved ends, but too little to close a strip of pixels
_FIRST_STRIDE = 24  # samples
_PRECISION = 16  # the search for the longest curve ends within this fraction of its length
_MOST_TURN = math.cos(math.radians(140))  # beyond this, a cubic is visibly no arc,
_FEW_SAMPLES = 12  # unless it is this short
_WIDEST_WINDOW = 24  # samples to each side of a join, which give its place and direction


def fit_spans(samples: Samples, spans: Array, knots: Knots) -> tuple[Array, Array]:
    """Return the (N, 4) complex control points of all curves, and how many each span has."""
    sizes = (spans["last"] + 1 - spans["first"]).clip(0) + 2
    curves, counts = np.empty((sizes.sum(), 4), np.complex128), np.empty(len(spans), np.int64)
    scratch, joins = np.empty(20 + sizes.max()), np.empty((2, sizes.max() + 1), np.int64)
    count = _fit_spans(samples, spans, knots, scratch, joins, curves, counts)
    return curves[:count].copy(), counts


@kernel
def _fit_spans(
    samples: Samples,
    spans: Array,
    knots: Knots,
    scratch: Array,
    joins: Array,
    curves: Array,
    counts: Array,
) -> int:
    """Fill ``curves`` and ``counts``, and return the number of curves."""
    count = 0
    for index in range(len(spans)):
        span = spans[index]
        track, first, last = track_of(samples, span["arc"]), span["first"], span["last"]
        start = knots.points[index, 0], knots.tangents[index, 0]
        end = knots.points[index, 1], knots.tangents[index, 1]
        if span["is_straight"] and _is_on_chord(track, first, last, start[0], end[0]):
            third = (end[0] - start[0]) * (1 / 3)
            _set_curve(curves, count, start[0], start[0] + third, end[0] - third, end[0])
            counts[index] = 1
        else:
            counts[index] = _fit_chain(
                track, first, last, start, end, scratch, joins, curves[count:]
            )
        count += counts[index]
    return count


@inline
def _is_on_chord(track: Track, first: int, last: int, start: complex, end: complex) -> bool:
    """Tell whether a straight span still fits, now that other spans have moved its ends."""
    chord = start, unit(end - start)
    away = max(abs(distance(chord, at(track, first))), abs(distance(chord, at(track, last))))
    return last < first or (start != end and away <= _LENIENCE * track.tolerance)


@inline
def _fit_chain(
    track: Track,
    first: int,
    last: int,
    start: StraightLine,
    end: StraightLine,
    scratch: Array,
    joins: Array,
    curves: Array,
) -> int:
    """Take the longest cubic that fits, time after time, and then share the slack among them."""
    greedy, even = joins[0], joins[1]
    greedy[0], count, here, stride = first - 1, 0, start, _FIRST_STRIDE
    while count == 0 or greedy[count] <= last:
        origin = greedy[count]
        # One cubic cannot go all the way around a loop.
        limit = (first + last + 1) // 2 if count == 0 and start[0] == end[0] else last + 1
        good, bad, trial = origin, limit + 1, min(origin + stride, limit)
        while True:
            there = _join(track, trial, trial - origin, first, last, end)
            second, third, error = fit_cubic(track, origin + 1, trial - 1, here, there, scratch)
            turn = dot(unit(second - here[0]), unit(there[0] - third))
            is_good = error <= 1 and (turn > _MOST_TURN or trial - origin <= _FEW_SAMPLES)
            if is_good or trial <= origin + 1:
                good = max(trial, origin + 1)
                _set_curve(curves, count, here[0], second, third, there[0])
                reached = there
            else:
                bad = trial
            if bad - good <= 1 + (good - origin) // _PRECISION and (good == limit or bad <= limit):
                break
            trial = (good + bad) // 2 if bad <= limit else min(2 * good - origin, limit)
        here, stride, count = reached, max(good - origin, 4), count + 1
        greedy[count] = good
    if count > 1 and 2 * count <= len(curves) and _spread(greedy, count, even):
        here, spare = start, curves[count:]
        for piece in range(count):
            origin, trial = even[piece], even[piece + 1]
            there = _join(track, trial, trial - origin, first, last, end)
            second, third, error = fit_cubic(track, origin + 1, trial - 1, here, there, scratch)
            if error > 1:
                return count
            _set_curve(spare, piece, here[0], second, third, there[0])
            here = there
        for piece in range(count):
            for point in range(4):
                curves[piece, point] = spare[piece, point]
    return count


@inline
def _spread(greedy: Array, count: int, even: Array) -> bool:
    """Shorten all pieces alike, so that the last is no stub. Tell whether that changes them."""
    filled = (greedy[count] - greedy[count - 1]) / (greedy[count - 1] - greedy[count - 2])
    even[0], even[count] = greedy[0], greedy[count]
    for piece in range(1, count):
        place = piece * (count - 1 + min(filled, 1.0)) / count
        before = int(place)
        step = (place - before) * (greedy[before + 1] - greedy[before])
        even[piece] = max(greedy[before] + int(step + 0.5), even[piece - 1] + 1)
    return bool(filled < 0.9)


@subroutine
def _join(
    track: Track, index: int, piece: int, first: int, last: int, end: StraightLine
) -> StraightLine:
    """Return the place and direction of the boundary at a sample, by a local parabola."""
    if index > last:
        return end
    room = (
        piece
        if track.is_loop and last + 1 - first == len(track.points)
        else min(index - first, last - index) + 1
    )
    half = max(1, min(max(piece // 6, int(4 * track.tolerance) + 1, 2), room, _WIDEST_WINDOW))
    middle, level, slope = at(track, index), 0j, 0j
    for step in range(-half, half + 1):  # Savitzky and Golay's weights
        offset = at(track, index + step) - middle
        level += offset * (3 * (3 * half * half + 3 * half - 1 - 5 * step * step))
        slope += offset * step
    level *= 1 / ((2 * half + 3) * (2 * half + 1) * (2 * half - 1))
    direction = unit(slope)
    across = distance((0j, direction), level)
    return middle + 1j * direction * min(max(across, -track.tolerance), track.tolerance), direction


@inline
def _set_curve(curves: Array, index: int, a: complex, b: complex, c: complex, d: complex) -> None:
    curves[index, 0], curves[index, 1], curves[index, 2], curves[index, 3] = a, b, c, d
