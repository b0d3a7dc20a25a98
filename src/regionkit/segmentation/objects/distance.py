"""The Euclidean distance transform, on threads and in float32.

SciPy's takes eight times as long on one thread, which would more than double the time of a split.
"""

import math

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans


def distance_to_outside(inside: Mask, spacing: tuple[float, ...]) -> Array:
    """Return each (z, y, x) pixel's distance to the nearest that is not inside.

    The image's border is not the outside. With no outside at all, every pixel is equally far.
    """
    farthest = sum((size * step) ** 2 for size, step in zip(inside.shape, spacing, strict=True))
    squares = inside * np.float32(farthest)
    for axis, step in enumerate(spacing):
        if inside.shape[axis] > 1:
            lines = squares.reshape(math.prod(inside.shape[:axis]), inside.shape[axis], -1)
            _transform_axis(lines, float(step))
    distances: Array = np.sqrt(squares, out=squares)
    return distances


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
