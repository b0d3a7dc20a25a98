"""The Euclidean distance transform, on threads and in float32.

SciPy's takes eight times as long on one thread, which would more than double the time of a split.
"""

import math

import numpy as np

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans


def distance_to_outside(inside: Mask, spacing: tuple[float, ...]) -> Array:
    """Return each (z, y, x) pixel's distance to the nearest that is not inside.

    The image's border is not the outside. With no outside at all, every pixel is equally far.
    """
    farthest = sum((size * step) ** 2 for size, step in zip(inside.shape, spacing, strict=True))
    first, *others = np.flatnonzero(np.greater(inside.shape, 1)).tolist() or [0]
    squares = np.empty(inside.shape, np.float32)
    _scan_first_axis(inside, first, float(spacing[first]), farthest, squares)
    for axis in others:
        lines = squares.reshape(math.prod(inside.shape[:axis]), inside.shape[axis], -1)
        _transform_axis(lines, float(spacing[axis]))
    distances: Array = np.sqrt(squares, out=squares)
    return distances


def _scan_first_axis(inside: Mask, axis: int, step: float, farthest: float, squares: Array) -> None:
    """Along the first axis, counting pixels is enough, and is done for whole rows at a time."""
    lines, result = (it.reshape(inside.shape[axis], -1) for it in (frozen(inside), squares))
    scale = np.float32(step * step), np.float32(farthest)

    def scan(span: slice) -> None:
        _scan_columns(lines, span, scale, np.empty(span.stop - span.start, np.float32), result)

    parallel_map(scan, spans(lines.shape[1], len(lines), span_size=1 << 21))


@kernel
def _scan_columns(
    inside: Mask, span: slice, scale: tuple[np.float32, np.float32], counts: Array, squares: Array
) -> None:
    """Count the pixels since the outside down some columns, then up them, and square the less."""
    (step_squared, farthest), one, zero = scale, np.float32(1), np.float32(0)
    counts.fill(np.inf)
    for row in range(len(inside)):
        is_inside, line = inside[row, span.start : span.stop], squares[row, span.start : span.stop]
        for x in range(counts.size):
            line[x] = counts[x] = counts[x] + one if is_inside[x] else zero
    for row in range(len(inside) - 1, -1, -1):
        line = squares[row, span.start : span.stop]
        for x in range(counts.size):
            counts[x] = min(counts[x] + one, line[x])
            line[x] = min(step_squared * counts[x] * counts[x], farthest)


def _transform_axis(lines: Array, step: float) -> None:
    before, length, after = lines.shape

    def transform(span: slice) -> None:
        _transform_lines(lines, span.start, span.stop, step * step, np.empty((3, length + 1)))

    parallel_map(transform, spans(before * after, length))


@kernel
def _transform_lines(
    lines: Array, start: int, stop: int, step_squared: float, envelope: Array
) -> None:
    """Transform each run of inside pixels by itself: the outside at its ends hides all beyond."""
    length, after = lines.shape[1:]
    for index in range(start, stop):
        line = lines[index // after, :, index % after]
        first = 0
        for end in range(length + 1):
            if end == length or line[end] == 0:
                if end > first:
                    _transform_run(line[max(first - 1, 0) : end + 1], step_squared, envelope)
                first = end + 1


@inline
def _transform_run(run: Array, step_squared: float, envelope: Array) -> None:
    """Replace values by the lower envelope of their parabolas (Felzenszwalb and Huttenlocher)."""
    centres, values, starts = envelope[0], envelope[1], envelope[2]
    top = -1
    for x in range(run.size):
        value, crossing = run[x] / step_squared, -np.inf
        while top >= 0:
            crossing = ((value - values[top]) / (x - centres[top]) + x + centres[top]) / 2
            if crossing > starts[top]:
                break
            top -= 1
        top += 1
        centres[top], values[top], starts[top] = x, value, crossing if top else -np.inf
    for x in range(run.size - 1, -1, -1):
        while starts[top] > x:
            top -= 1
        run[x] = step_squared * (values[top] + (x - centres[top]) ** 2)
