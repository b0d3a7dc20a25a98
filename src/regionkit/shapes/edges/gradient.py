"""The derivatives of a blurred image. NaN stands for missing pixels, and spreads from them."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, frozen
from regionkit._core.jit import kernel
from regionkit._core.threads import parallel_map, spans


class Gradient(NamedTuple):
    """At N pixels, the direction of steepest change in the image, and in its C channels."""

    normals: Array
    """(2, N) unit vectors of x and y."""
    blend: Array
    """(C, N) unit vectors: the mixture of channels that rises along the normal."""
    magnitudes: Array


def gradient_at(planes: Array, rows: Array, columns: Array) -> Gradient:
    """Return the leading eigenvector of the structure tensor at pixels of (C, H, W) planes."""
    along_x, along_y = _differences(planes, rows, columns)
    xx, xy, yy = (along_x**2).sum(axis=0), (along_x * along_y).sum(axis=0), (along_y**2).sum(axis=0)
    angles = np.arctan2(2 * xy, xx - yy) / 2
    normals = np.array([np.cos(angles), np.sin(angles)])
    slopes = along_x * normals[0] + along_y * normals[1]
    magnitudes = np.sqrt((slopes**2).sum(axis=0))
    return Gradient(normals, slopes / np.where(magnitudes > 0, magnitudes, 1), magnitudes)


def slopes_at(planes: Array, rows: Array, columns: Array, like: Gradient) -> Array:
    """Return the slopes at other pixels, along the normals and in the blends of a gradient."""
    along_x, along_y = _differences(planes, rows, columns)
    slopes: Array = (like.blend * (along_x * like.normals[0] + along_y * like.normals[1])).sum(0)
    return slopes


def bends_along_edge(planes: Array, rows: Array, columns: Array, gradient: Gradient) -> Array:
    """Return the second derivative at right angles to the gradient. A straight edge has none."""

    def at(down: int, right: int) -> Array:
        return _pick(planes, rows + down, columns + right)

    twice_centre = 2 * at(0, 0)
    xx, yy = at(0, 1) + at(0, -1) - twice_centre, at(1, 0) + at(-1, 0) - twice_centre
    xy = (at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1)) / 4
    x, y = gradient.normals
    bends: Array = (gradient.blend * (xx * y * y - 2 * xy * x * y + yy * x * x)).sum(axis=0)
    return bends


def gradient_magnitudes(planes: Array) -> Array:
    """Return the magnitudes of `gradient_at` for all pixels, with NaN along the border."""
    planes, (height, width) = frozen(planes), planes.shape[1:]
    magnitudes = np.full((height, width), np.nan, np.float32)
    parallel_map(
        lambda span: _fill_magnitudes(planes, span, np.empty((3, width), np.float32), magnitudes),
        spans(height, width, span_size=1 << 19),
    )
    return magnitudes


def _pick(planes: Array, rows: Array, columns: Array) -> Array:
    picked: Array = planes.reshape(len(planes), -1).take(rows * planes.shape[2] + columns, axis=1)
    return picked


def _differences(planes: Array, rows: Array, columns: Array) -> tuple[Array, Array]:
    along_x = _pick(planes, rows, columns + 1) - _pick(planes, rows, columns - 1)
    along_y = _pick(planes, rows + 1, columns) - _pick(planes, rows - 1, columns)
    return along_x / 2, along_y / 2


@kernel
def _fill_magnitudes(planes: Array, rows: slice, tensor: Array, magnitudes: Array) -> None:
    """Fill some rows with the root of the structure tensor's larger eigenvalue."""
    height, width = magnitudes.shape
    xx, xy, yy, half = tensor[0], tensor[1], tensor[2], np.float32(0.5)
    for y in range(max(rows.start, 1), min(rows.stop, height - 1)):
        for x in range(width):
            xx[x] = xy[x] = yy[x] = 0
        for channel in range(len(planes)):
            left, right = planes[channel, y], planes[channel, y, 2:]
            above, below = planes[channel, y - 1, 1:], planes[channel, y + 1, 1:]
            for x in range(width - 2):
                along_x, along_y = half * (right[x] - left[x]), half * (below[x] - above[x])
                xx[x] += along_x * along_x
                xy[x] += along_x * along_y
                yy[x] += along_y * along_y
        target = magnitudes[y, 1:]
        for x in range(width - 2):
            mean, excess = half * (xx[x] + yy[x]), half * (xx[x] - yy[x])
            target[x] = math.sqrt(mean + math.sqrt(excess * excess + xy[x] * xy[x]))
