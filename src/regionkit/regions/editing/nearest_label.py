"""Each pixel's nearest label: the Euclidean feature transform, one axis at a time.

The method is that of Meijster, Roerdink and Hesselink (2000), "A general algorithm for computing
distance transforms in linear time". Here a label travels with each distance.
"""

import math

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans


def nearest_labels(labels: Labels, steps: tuple[float, ...], limit: float) -> Labels:
    """Give each pixel the label nearest to it, if its squared distance is at most ``limit``.

    Of equally near pixels, the one in the first column wins, and then the one in the first row.
    """
    owners, squares = np.empty_like(labels), np.empty(labels.shape)
    planes: list[Array] = [array.reshape(len(labels), -1) for array in (labels, owners, squares)]

    def sweep(span: slice) -> None:
        _sweep_columns(planes[0], planes[1], planes[2], span.start, span.stop, steps[0])

    # Wide spans, since each is read a row at a time.
    parallel_map(sweep, spans(planes[0].shape[1], len(labels), span_size=1 << 20))
    for axis in range(1, labels.ndim):
        shape = math.prod(labels.shape[:axis]), labels.shape[axis], -1
        _transform_axis(owners.reshape(shape), squares.reshape(shape), steps[axis], limit)
    return owners


def _transform_axis(owners: Labels, squares: Array, step: float, limit: float) -> None:
    before, length, after = owners.shape

    def transform(span: slice) -> None:
        envelope, sites = np.empty((3, length)), np.empty(length, owners.dtype)
        _transform_lines(owners, squares, span.start, span.stop, step**2, limit, envelope, sites)

    parallel_map(transform, spans(before * after, length))


@kernel
def _sweep_columns(
    labels: Labels, owners: Labels, squares: Array, start: int, stop: int, step: float
) -> None:
    """Find the nearest label in each column, downwards and then upwards."""
    height = len(labels)
    for y in range(height):
        own, gaps, found = labels[y, start:stop], squares[y, start:stop], owners[y, start:stop]
        if y == 0:
            for x in range(own.size):
                gaps[x], found[x] = 0.0 if own[x] else np.inf, own[x]
            continue
        gaps_above, above = squares[y - 1, start:stop], owners[y - 1, start:stop]
        for x in range(own.size):
            gap, owner = gaps_above[x] + 1, above[x]
            gaps[x], found[x] = 0.0 if own[x] else gap, own[x] if own[x] else owner
    for y in range(height - 1, -1, -1):
        gaps, found = squares[y, start:stop], owners[y, start:stop]
        if y > 0:
            gaps_above, above = squares[y - 1, start:stop], owners[y - 1, start:stop]
            for x in range(gaps.size):
                if gaps[x] + 1 < gaps_above[x]:
                    gaps_above[x], above[x] = gaps[x] + 1, found[x]
        for x in range(gaps.size):
            gaps[x] = (gaps[x] * step) ** 2


@kernel
def _transform_lines(
    owners: Labels,
    squares: Array,
    start: int,
    stop: int,
    weight: float,
    limit: float,
    envelope: Array,
    sites: Labels,
) -> None:
    """Give each pixel of some lines the lowest of their parabolas, and its label."""
    after = owners.shape[2]
    centres, heights = envelope[0], envelope[1]
    for index in range(start, stop):
        found = owners[index // after, :, index % after]
        line = squares[index // after, :, index % after]
        count, at = _lower_envelope(found, line, weight, limit, envelope, sites), 0
        for x in range(line.size if count else 0):
            least = heights[at] + weight * (x - centres[at]) ** 2
            while at + 1 < count:
                other = heights[at + 1] + weight * (x - centres[at + 1]) ** 2
                if other >= least:
                    break
                at, least = at + 1, other
            line[x], found[x] = least, sites[at] if least <= limit else 0
        if count == 0:
            for x in range(line.size):
                found[x] = 0


@inline
def _lower_envelope(
    found: Labels, line: Array, weight: float, limit: float, envelope: Array, sites: Labels
) -> int:
    """List the parabolas that are lowest somewhere, and return their count."""
    centres, heights, starts = envelope[0], envelope[1], envelope[2]
    count = 0
    for x in range(line.size):
        if line[x] > limit:
            continue
        crossing = -np.inf
        while count:
            centre, rise = centres[count - 1], line[x] - heights[count - 1]
            crossing = (rise / (weight * (x - centre)) + x + centre) / 2
            if crossing > starts[count - 1]:
                break
            count -= 1
        centres[count], heights[count], starts[count], sites[count] = x, line[x], crossing, found[x]
        count += 1
    return count
