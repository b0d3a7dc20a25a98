"""Ties on plateaus, broken as water would: it runs to the nearest way down or seed.

The edge along which a pixel drains is among its lightest. Making it the lightest of all thus picks
one of the minimum forests, and changes nothing else.
"""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, frozen
from regionkit._core.jit import inline, kernel
from regionkit._core.neighbours import edge_ends, strides_of

UNREACHED = np.uint32(2**32 - 1)
_FINEST_STEP = 4  # so that other axes' steps are exact to a quarter of the finest
_LONGEST_STEP = 64  # keeps long paths within 32 bits


class Drainage(NamedTuple):
    """Flat views of a box's edges, and how far each pixel is from an outlet."""

    weights: Array
    is_level: Mask
    """For each edge."""
    distances: Array
    """uint32. 0 at an outlet: a seed, or a pixel with a lower neighbour."""
    strides: Array
    steps: Array
    """The length of an edge along each axis, in whole units."""


def find_outlets(
    weights: Array, heights: Array | None, seeds: Labels, spacing: tuple[float, ...]
) -> Drainage:
    """Find the level edges and the outlets. On a relief, also drain each pixel down its slope."""
    n_axes = len(weights)
    sizes = np.array(spacing[-n_axes:]) / min(spacing[-n_axes:])
    if heights is None:
        is_level = weights == 0
    else:
        is_level = weights < np.inf
        for along, (earlier, later) in zip(is_level, edge_ends(n_axes), strict=True):
            along[earlier] &= heights[earlier] == heights[later]
    drainage = Drainage(
        weights.reshape(n_axes, -1, copy=False),
        is_level.reshape(n_axes, -1),
        ((seeds <= 0) * UNREACHED).reshape(-1),
        strides_of(seeds.shape, n_axes),
        np.minimum(np.rint(_FINEST_STEP * sizes), _LONGEST_STEP).astype(np.int64),
    )
    if heights is not None:
        _drain_slopes(drainage, frozen(heights).reshape(-1), 1 / sizes)
    return drainage


def measure_plateaus(drainage: Drainage) -> None:
    """Lower each distance to that of the shortest level path from a pixel whose own is known."""
    size = drainage.distances.size
    _search_plateaus(drainage, np.empty(size + 1, np.uint32), np.zeros(size, np.bool_))


@kernel
def drain_plateaus(drainage: Drainage) -> None:
    """Drain each pixel of a measured plateau towards its outlet."""
    for pixel in range(drainage.distances.size):
        distance = drainage.distances[pixel]
        if 0 < distance < UNREACHED:
            for side in range(2 * len(drainage.strides)):
                axis, edge, other = _neighbour(drainage, pixel, side)
                is_level = edge >= 0 and drainage.is_level[axis, edge]
                if is_level and drainage.distances[other] + drainage.steps[axis] == distance:
                    drainage.weights[axis, edge] = -np.inf
                    break


@inline
def _neighbour(drainage: Drainage, pixel: int, side: int) -> tuple[int, int, int]:
    """Return the axis, earlier end and other end of one of a pixel's edges, which may not exist."""
    axis = side >> 1
    other = pixel + drainage.strides[axis] if side & 1 else pixel - drainage.strides[axis]
    return axis, min(pixel, other), other


@kernel
def _drain_slopes(drainage: Drainage, heights: Array, per_length: Array) -> None:
    """Make each pixel's steepest edge down its lightest, and mark the pixel as an outlet."""
    for pixel in range(heights.size):
        if drainage.distances[pixel] == 0:
            continue
        steepest, drain_axis, drain = 0.0, 0, 0
        for side in range(2 * len(drainage.strides)):
            axis, edge, other = _neighbour(drainage, pixel, side)
            if edge >= 0 and drainage.weights[np.uintp(axis), np.uintp(edge)] < np.inf:
                slope = (heights[pixel] - heights[np.uintp(other)]) * per_length[np.uintp(axis)]
                is_steeper = slope > steepest
                drain_axis, drain = (axis, edge) if is_steeper else (drain_axis, drain)
                steepest = max(slope, steepest)
        if steepest > 0:
            drainage.weights[drain_axis, drain] = -np.inf
            drainage.distances[pixel] = 0


@kernel
def _search_plateaus(drainage: Drainage, queue: Array, is_queued: Mask) -> None:
    """Search breadth first, and visit a pixel again if unequal steps find it a shorter path."""
    distances = drainage.distances
    head = tail = 0
    for axis in range(len(drainage.strides)):
        for edge in range(distances.size):
            if drainage.is_level[axis, edge]:
                other = edge + drainage.strides[axis]
                nearer = edge if distances[edge] < distances[other] else other
                if distances[edge] != distances[other] and not is_queued[nearer]:
                    queue[tail], is_queued[nearer] = nearer, True
                    tail += 1
    while head != tail:
        pixel = int(np.intp(queue[head]))
        is_queued[pixel] = False
        head = head + 1 if head < distances.size else 0
        for side in range(2 * len(drainage.strides)):
            axis, edge, other = _neighbour(drainage, pixel, side)
            distance = distances[pixel] + drainage.steps[axis]
            if edge >= 0 and drainage.is_level[axis, edge] and distance < distances[other]:
                distances[other] = distance
                if not is_queued[other]:
                    queue[tail], is_queued[other] = other, True
                    tail = tail + 1 if tail < distances.size else 0
