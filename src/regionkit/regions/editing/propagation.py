"""Labels that spread along their cheapest paths, by Dijkstra's algorithm.

A path costs its length, plus the changes of the image along it. That follows Jones, Carpenter and
Golland (2005), "Voronoi-based segmentation of cells on image manifolds".

Paths go through pixels' sides, so none slips through a diagonal gap. Counting those steps would
grow diamonds. A step's length is therefore how much it changes the straight distance from the pixel
at which its path began, and in the open a label grows as a disc.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, frozen, label_dtype
from regionkit._core.jit import inline, kernel
from regionkit._core.tournament import NEVER, Tournament, cheapest, empty_tournament, set_cost

_PIXELS_A_CALL = 1 << 20  # short calls let Ctrl-C through


class _Front(NamedTuple):
    """The state of the search. Arrays have one entry a pixel."""

    shape: tuple[int, int, int]
    steps: tuple[float, float, float]
    limit: float
    """The greatest squared distance from a source."""
    heights: Array
    """(C, pixels), in units of length. There may be no channels."""
    is_open: Mask
    """Whether a pixel is valid, and has no label yet."""
    sources: Labels
    """The labelled pixel from which the cheapest known path comes."""
    owners: Labels
    queue: Tournament


def propagate(
    labels: Labels, valid: Mask | None, heights: Array, steps: tuple[float, ...], limit: float
) -> Labels:
    """Grow (Z, H, W) labels over the valid pixels of (C, Z, H, W) heights."""
    owners = labels.flatten()
    is_valid = np.ones(owners.size, np.bool_) if valid is None else valid.reshape(-1)
    queue = empty_tournament(owners.size)
    queue.costs.fill(NEVER)
    shape: Any = labels.shape
    front = _Front(
        shape,
        (steps[0], steps[1], steps[2]),
        limit,
        frozen(heights, np.float32).reshape(len(heights), owners.size),
        is_valid & (owners == 0),
        np.arange(owners.size, dtype=label_dtype(owners.size)),
        owners,
        queue,
    )
    _start(front, frozen(is_valid))
    while _advance(front):
        pass
    return owners.reshape(labels.shape)


@kernel
def _start(front: _Front, is_valid: Mask) -> None:
    """Queue the neighbours of the labelled pixels. One on a missing pixel does not spread."""
    for pixel in range(front.owners.size):
        if front.owners[pixel] and is_valid[pixel]:
            _offer_neighbours(front, pixel, 0.0)


@kernel
def _advance(front: _Front) -> bool:
    """Label the cheapest pixels in turn, and tell whether any may be left."""
    for _ in range(_PIXELS_A_CALL):
        pixel = np.int64(cheapest(front.queue))
        if pixel >= front.owners.size or front.queue.costs[pixel] == NEVER:
            return False
        cost = front.queue.costs[pixel]
        front.is_open[pixel], front.owners[pixel] = False, front.owners[front.sources[pixel]]
        _offer_neighbours(front, pixel, cost)
        set_cost(front.queue, pixel, NEVER)
    return True


@inline
def _offer_neighbours(front: _Front, pixel: Any, cost: float) -> None:
    """Extend a pixel's path by one step each way, wherever that is the cheapest so far."""
    _, height, width = front.shape
    source = np.int64(front.sources[pixel])
    here, origin = _place(pixel, height, width), _place(source, height, width)
    offsets = (
        (here[0] - origin[0]) * front.steps[0],
        (here[1] - origin[1]) * front.steps[1],
        (here[2] - origin[2]) * front.steps[2],
    )
    square = offsets[0] ** 2 + offsets[1] ** 2 + offsets[2] ** 2
    strides = height * width, width, 1
    for axis in range(3):
        for sign in (-1, 1):
            near = pixel + sign * strides[axis]
            if not (0 <= here[axis] + sign < front.shape[axis] and front.is_open[near]):
                continue
            step = sign * front.steps[axis]
            moved = max(square + step * (2 * offsets[axis] + step), 0.0)
            change = 0.0
            for plane in range(len(front.heights)):
                change += (front.heights[plane, near] - front.heights[plane, pixel]) ** 2
            total = cost + abs(math.sqrt(moved) - math.sqrt(square)) + math.sqrt(change)
            if moved <= front.limit and total < front.queue.costs[near]:
                front.sources[near] = source
                set_cost(front.queue, near, total)


@inline
def _place(pixel: Any, height: int, width: int) -> tuple[Any, Any, Any]:
    row = pixel // width
    z = row // height
    return z, row - z * height, pixel - row * width
