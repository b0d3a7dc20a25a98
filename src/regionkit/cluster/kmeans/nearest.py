"""The kernels of k-means: each point's nearest centre, and the sums that move the centres.

Points are copied in blocks into planes, so that the loop over them vectorises. Distances are
float64 sums of squared differences, which no offset in the data can spoil.
"""

import math
from typing import TypeAlias

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.bits import NO_BITS, ONE, WORD, count_bits, up_to_lowest_bit
from regionkit._core.jit import inline, kernel
from regionkit.cluster.points import Floats, Indices

# The columns of a table of tallies, which has one row a cluster.
MEMBERS, WEIGHT, ERROR, UTILITY, RESIDUAL = range(5)
"""UTILITY is how far the error would rise without the cluster. From RESIDUAL on stand the weighted
sums of point minus centre."""

_BLOCK = 264  # not a power of two, whose planes would compete for the same lines of cache
_LANES = 8  # the float64 values in the widest vector register
_AXES_AT_ONCE = 4  # enough for colour in one pass
# Where each plane starts in the scratch space. Fixed offsets show the compiler that none overlap.
_ROW, _PARTIAL, _OTHER_PARTIAL, _BEST, _SECOND, _WINNER, _COORDINATES = range(0, 7 * _BLOCK, _BLOCK)
_ROUNDING = 1e-14  # well above float64's error in a distance, so that the bounds stay safe

# These tuples are plain, since Numba takes 0.6 µs longer over a named one, and rounds can be short.
PointSpan: TypeAlias = tuple[Floats, Floats, Indices, Floats, Floats, Floats]
"""One thread's points, weights, labels, expiry, tallies of changes, and scratch space."""

MovingCentres: TypeAlias = tuple[Floats, Floats, Floats, Floats, Floats]
"""The centres, the running tallies of all points, drift, the last steps, and their lengths."""


def scratch_space(n_axes: int) -> Floats:
    """Return the space for one thread's kernels, aligned for vectors. Spare axes stay 0."""
    space = np.zeros(_COORDINATES + _BLOCK * (n_axes + _AXES_AT_ONCE) + _LANES)
    return space[-(space.ctypes.data // space.itemsize) % _LANES :]


@kernel
def find_nearest(
    points: Floats, centres: Floats, labels: Indices, distances: Floats, scratch: Floats
) -> None:
    """Write each point's nearest centre, the first among equals, and its squared distance."""
    for start in range(0, len(points), _BLOCK):
        block, count = points[start:], min(_BLOCK, len(points) - start)
        for axis in range(points.shape[1]):
            plane = scratch[_COORDINATES + axis * _BLOCK :]
            for i in range(count):
                plane[i] = block[i, axis]
        _two_nearest(centres, count, scratch)
        for i in range(count):
            labels[np.uintp(start + i)] = np.int32(scratch[_WINNER + i])
            distances[np.uintp(start + i)] = scratch[_BEST + i]


@kernel
def reassign(span: PointSpan, centres: Floats, drift: Floats, afresh: bool) -> int:
    """Give points their nearest centres, tally the changes, and return how many there were.

    A label holds until its cluster's drift reaches the point's expiry, so most points are skipped
    (Hamerly's bound). Drift sums, over the rounds, a centre's own move and the longest of any
    other. ``afresh`` visits and tallies all points, and only then is UTILITY whole.
    """
    points, weights, labels, expiry, tallies, scratch = span
    tallies[:] = 0
    changes = point = 0
    while point < len(points):
        count = 0
        while point < len(points) and count <= _BLOCK - WORD:  # gather a block of expired points
            stale = _expired(expiry[point : point + WORD], labels[point:], drift, afresh)
            while stale:
                scratch[np.uintp(_ROW + count)] = point + count_bits(up_to_lowest_bit(stale)) - 1
                stale &= stale - ONE
                count += 1
            point += WORD
        for i in range(count):
            row = np.uintp(np.intp(scratch[_ROW + i]))
            for axis in range(points.shape[1]):
                scratch[np.uintp(_COORDINATES + axis * _BLOCK + i)] = points[row, axis]
        _two_nearest(centres, count, scratch)
        for i in range(count):
            margin = math.sqrt(scratch[_SECOND + i]) * (1 - _ROUNDING)
            scratch[_PARTIAL + i] = margin - math.sqrt(scratch[_BEST + i])
        for i in range(count):
            row = np.uintp(np.intp(scratch[_ROW + i]))
            old, new = np.uint32(labels[row]), np.uint32(np.intp(scratch[_WINNER + i]))
            expiry[row] = scratch[_PARTIAL + i] + drift[new]
            if afresh or new != old:
                changes += 1
                labels[row] = new
                _tally(points[row], weights[row], centres[new], tallies[new])
                tallies[new, UTILITY] += weights[row] * (scratch[_SECOND + i] - scratch[_BEST + i])
                if not afresh:
                    _tally(points[row], -weights[row], centres[old], tallies[old])
    return changes


@kernel
def reassign_nearby(
    cloud: tuple[Floats, Floats, Indices],
    rows: Array,
    centres: Floats,
    neighbours: Indices,
    tallies: Floats,
    work: tuple[Floats, Floats],
) -> int:
    """Give rows the nearest of their centre's neighbours, tally all, and return how many changed.

    ``cloud`` holds the points, weights and labels, and ``rows`` are sorted by label.
    """
    points, weights, labels = cloud
    nearby, scratch = work
    tallies[:] = 0
    changes = start = 0
    while start < len(rows):
        old, count = labels[rows[start]], 0
        while start + count < len(rows) and count < _BLOCK and labels[rows[start + count]] == old:
            for axis in range(points.shape[1]):
                scratch[_COORDINATES + axis * _BLOCK + count] = points[rows[start + count], axis]
            count += 1
        for at in range(len(nearby)):
            for axis in range(points.shape[1]):
                nearby[at, axis] = centres[neighbours[old, at], axis]
        _two_nearest(nearby, count, scratch)
        for i in range(count):
            row, new = rows[start + i], neighbours[old, np.intp(scratch[_WINNER + i])]
            changes += new != old
            labels[row] = new
            _tally(points[row], weights[row], centres[new], tallies[new])
            tallies[new, UTILITY] += weights[row] * (scratch[_SECOND + i] - scratch[_BEST + i])
        start += count
    return changes


@kernel
def move_centres(state: MovingCentres, tallies: Floats, stride: float, momentum: float) -> int:
    """Add up (spans, k, columns) changes, move the centres, and return how many clusters are empty.

    A stride of 1 moves each centre to its mean. Any below 2 lowers the error. ``momentum`` adds
    that share of the last ``steps``, for as long as they still lead downhill.
    """
    centres, totals, drift, steps, step_lengths = state
    empty, largest, runner_up, downhill = 0, 0.0, 0.0, 0.0
    for cluster in range(len(centres)):
        for span in range(len(tallies)):
            for column in range(totals.shape[1]):
                totals[cluster, column] += tallies[span, cluster, column]
        for axis in range(centres.shape[1]):
            downhill += totals[cluster, RESIDUAL + axis] * steps[cluster, axis]
    momentum = momentum if downhill > 0 else 0.0
    for cluster in range(len(centres)):
        total, centre = totals[cluster], centres[cluster]
        squared = 0.0
        if total[MEMBERS] == 0:
            empty += 1
        elif total[WEIGHT] > 0:
            for axis in range(centre.size):
                moved = centre[axis] + stride * total[RESIDUAL + axis] / total[WEIGHT]
                moved += momentum * steps[cluster, axis]
                step, centre[axis] = moved - centre[axis], moved
                steps[cluster, axis] = step
                total[ERROR] += step * (step * total[WEIGHT] - 2 * total[RESIDUAL + axis])
                total[RESIDUAL + axis] -= step * total[WEIGHT]
                squared += step * step
        step_lengths[cluster] = math.sqrt(squared)
        runner_up = max(runner_up, min(largest, step_lengths[cluster]))
        largest = max(largest, step_lengths[cluster])
    for cluster in range(len(centres)):
        rival = runner_up if step_lengths[cluster] == largest else largest
        drift[cluster] = (drift[cluster] + step_lengths[cluster] + rival) * (1 + _ROUNDING)
    return empty


@inline
def _expired(expiry: Floats, labels: Indices, drift: Floats, afresh: bool) -> np.uint64:
    """Return one bit for each of up to 64 points, set if its label may have changed."""
    bits = NO_BITS
    for i in range(expiry.size):
        bits |= np.uint64(afresh | (expiry[i] <= drift[np.uint32(labels[i])])) << np.uint64(i)
    return bits


@inline
def _tally(point: Floats, weight: float, centre: Floats, tally: Floats) -> None:
    """Add a point to a cluster's tallies, or with a negative weight take it out."""
    tally[MEMBERS] += math.copysign(1.0, weight)
    tally[WEIGHT] += weight
    squared = 0.0
    for axis in range(point.size):
        offset = point[axis] - centre[axis]
        tally[RESIDUAL + axis] += weight * offset
        squared += offset * offset
    tally[ERROR] += weight * squared


@inline
def _two_nearest(centres: Floats, count: int, scratch: Floats) -> None:
    """Fill the planes of best and second squared distance, and of the winning centre.

    Taking two centres and four axes at once keeps most of the work in registers.
    """
    count += -count % _LANES
    for i in range(count):
        scratch[_PARTIAL + i] = scratch[_OTHER_PARTIAL + i] = scratch[_WINNER + i] = 0.0
        scratch[_BEST + i] = scratch[_SECOND + i] = math.inf
    last = (centres.shape[1] - 1) // _AXES_AT_ONCE * _AXES_AT_ONCE
    for cluster in range(0, len(centres), 2):
        for axis in range(0, last, _AXES_AT_ONCE):
            planes = scratch[_COORDINATES + axis * _BLOCK :]
            one, other = _four(centres, cluster, axis), _four(centres, cluster + 1, axis)
            for i in range(count):
                a, b = _squared_distance(planes, i, one), _squared_distance(planes, i, other)
                scratch[_PARTIAL + i] += a
                scratch[_OTHER_PARTIAL + i] += b
        planes = scratch[_COORDINATES + last * _BLOCK :]
        one, other = _four(centres, cluster, last), _four(centres, cluster + 1, last)
        for i in range(count):
            a = scratch[_PARTIAL + i] + _squared_distance(planes, i, one)
            b = scratch[_OTHER_PARTIAL + i] + _squared_distance(planes, i, other)
            _rank(scratch, i, a, b, float(cluster))
        if last:
            for i in range(count):
                scratch[_PARTIAL + i] = scratch[_OTHER_PARTIAL + i] = 0.0


@inline
def _rank(scratch: Floats, i: int, a: float, b: float, cluster: float) -> None:
    """Rank the distances to a cluster and to the next one among the best two so far."""
    near, far = _least(a, b), _greatest(a, b)
    best, second = scratch[_BEST + i], scratch[_SECOND + i]
    winner = (cluster + 1.0 if b < a else cluster) if near < best else 0.0
    scratch[_WINNER + i] = _greatest(winner, scratch[_WINNER + i])
    scratch[_BEST + i] = _least(near, best)
    scratch[_SECOND + i] = _least(_greatest(near, best), _least(far, second))


@inline
def _least(a: float, b: float) -> float:
    return a if a < b else b  # one instruction, unlike min, which must mind NaN


@inline
def _greatest(a: float, b: float) -> float:
    return a if a > b else b


@inline
def _four(centres: Floats, cluster: int, axis: int) -> tuple[float, float, float, float]:
    """Return four coordinates, with 0 beyond the last axis and infinity beyond the last centre."""
    centre = centres[min(cluster, len(centres) - 1)]
    return (
        centre[axis] if cluster < len(centres) else math.inf,
        centre[axis + 1] if axis + 1 < centre.size else 0.0,
        centre[axis + 2] if axis + 2 < centre.size else 0.0,
        centre[axis + 3] if axis + 3 < centre.size else 0.0,
    )


@inline
def _squared_distance(planes: Floats, i: int, centre: tuple[float, float, float, float]) -> float:
    a, b = planes[i] - centre[0], planes[_BLOCK + i] - centre[1]
    c, d = planes[2 * _BLOCK + i] - centre[2], planes[3 * _BLOCK + i] - centre[3]
    return float((a * a + b * b) + (c * c + d * d))
