"""The edges between a tile's pixels: their weights, their ids, and which of them can matter."""

import functools
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, frozen
from regionkit._core.jit import inline, kernel
from regionkit._core.neighbours import later_steps, strides_of
from regionkit._core.sort import EdgeKeys, edge_key, edge_of
from regionkit._core.workspace import Workspace
from regionkit.image.planes import Planes

# An edge exists where the product of its ends' roles is INSIDE or more.
MISSING, FOREIGN, INSIDE = range(3)

# An id is a direction above the index of the edge's earlier pixel: in the tile, or in the image.
_TILE_PIXEL_BITS = 28  # leaves 4 of 32 bits for the 13 directions of a volume
MOST_TILE_PIXELS = 1 << _TILE_PIXEL_BITS
_IMAGE_PIXEL_BITS = 56
ABSENT = np.float32(np.inf)
PIXELS_PER_PASS = 1024  # pixels whose working arrays stay in the first-level cache


class FramedTile(NamedTuple):
    """A tile's smoothed pixels in a frame one pixel wide, so that no step leaves the arrays."""

    planes: Planes
    roles: Array
    """uint8. The frame is ``FOREIGN`` where the image goes on, and ``MISSING`` elsewhere."""
    pixel_indices: Array
    """Each pixel's flat index in the image."""


class Neighbourhood(NamedTuple):
    """How a pixel is joined to others."""

    steps: Array
    """(D, 3): the (z, y, x) steps to later neighbours, in the order that breaks ties."""
    detours: Array
    """Rows of a direction and two that add up to it. Direction ``D + d`` is ``d`` reversed."""

    @property
    def frame(self) -> tuple[int, int, int]:
        """The width of a tile's frame along each axis."""
        return int(self.steps[:, 0].any()), 1, 1

    def offsets(self, shape: tuple[int, ...]) -> Array:
        """Return how far each step moves in a flattened array."""
        return frozen(self.steps @ strides_of(shape))


@functools.cache
def neighbourhood(ndim: int, reach: int) -> Neighbourhood:
    """Return the neighbourhood in which a step may change up to ``reach`` axes."""
    steps = np.array(sorted(later_steps(ndim, reach), key=np.count_nonzero))
    both_ways = np.concatenate([steps, -steps])
    adds_up = steps[:, None, None] == both_ways[:, None] + both_ways
    return Neighbourhood(frozen(steps), frozen(np.argwhere(adds_up.all(axis=-1))))


def edge_keys(
    tile: FramedTile, neighbours: Neighbourhood, scale: float, space: Workspace
) -> tuple[EdgeKeys, EdgeKeys]:
    """Return the keys of the edges that can matter, by id, and a spare array that is as long."""
    shape, offsets = tile.roles.shape, neighbours.offsets(tile.roles.shape)
    keys, spare = (space.temporary(offsets.size * tile.roles.size, np.uint64) for _ in range(2))
    weights = spare.view(np.float32)[: spare.size].reshape(offsets.size, -1)
    # Only pixels clear of the frame vouch for detours, as the tile next door cannot know of them.
    lightest = space.temporary(tile.roles.size, np.float32)
    lightest.fill(-1)
    clear = tuple(slice(2 * width, -2 * width or None) for width in neighbours.frame)
    lightest.reshape(shape)[clear] = np.nextafter(np.float32(min(scale, 1e38)), np.float32(0))
    _weigh_edges(tile.planes.reshape(len(tile.planes), -1), tile.roles.ravel(), offsets, weights)
    if neighbours.detours.size:
        _lower_to_lightest(weights, offsets, lightest)
    needed = np.empty(PIXELS_PER_PASS, np.uint32)
    count = _write_needed(weights, offsets, neighbours.detours, lightest, needed, keys)
    return keys[:count], spare[:count]


@inline
def pack_id(direction: int, pixel: int) -> int:
    """Return the id in a tile of the edge that leaves a pixel in a direction."""
    return (direction << _TILE_PIXEL_BITS) + pixel


@inline
def unpack_id(key: np.uint64) -> tuple[np.uint32, np.uint32]:
    """Return the direction and the earlier pixel of a tile's edge."""
    edge = edge_of(np.uint64(key))
    return np.uint32(edge >> _TILE_PIXEL_BITS), np.uint32(edge & ((1 << _TILE_PIXEL_BITS) - 1))


@kernel
def make_ids_global(edges: Array, pixel_indices: Array) -> None:
    """Turn ids in a tile into ids in the image, which have the same order."""
    for i in range(edges.size):
        direction, pixel = unpack_id(edges[i]["id"])
        edges[i]["id"] = np.int64(direction) << _IMAGE_PIXEL_BITS | pixel_indices[pixel]


@kernel
def _weigh_edges(values: Array, roles: Array, offsets: Array, weights: Array) -> None:
    """Fill ``weights[direction, pixel]`` with the distance to that neighbour, or ``ABSENT``."""
    for start in range(0, roles.size, PIXELS_PER_PASS):
        for direction in range(offsets.size):
            run = weights[direction, start : start + PIXELS_PER_PASS]
            count = weigh_run(values, roles, start, start + offsets[direction], run)
            run[count:] = ABSENT


@inline
def weigh_run(values: Array, roles: Array, start: int, other: int, run: Array) -> int:
    """Weigh the edges from the pixels at ``start`` on to those at ``other`` on, and count them."""
    count: int = min(run.size, max(0, roles.size - other))
    run[:count] = 0
    for channel in range(len(values)):
        here, there = values[channel, start:], values[channel, other:]
        for i in range(count):
            difference = here[i] - there[i]
            run[i] += difference * difference
    role_here, role_there = roles[start:], roles[other:]
    for i in range(count):
        exists = np.uint8(role_here[i] * role_there[i]) >= INSIDE
        run[i] = np.sqrt(run[i]) if exists else ABSENT
    return count


@kernel
def _lower_to_lightest(weights: Array, offsets: Array, lightest: Array) -> None:
    """Lower each pixel's entry of ``lightest`` to the weight of its lightest edge."""
    for direction in range(offsets.size):
        leaving = weights[direction]
        for ends in (lightest, lightest[offsets[direction] :]):
            for i in range(ends.size):
                ends[i] = leaving[i] if leaving[i] < ends[i] else ends[i]


@kernel
def _write_needed(
    weights: Array, offsets: Array, detours: Array, lightest: Array, needed: Array, keys: EdgeKeys
) -> int:
    """Leave out a third of the edges, which can change neither pass.

    Say u-x and x-v are both lighter than u-v, and u-x is the lightest edge of x and within the
    scale. Then either x joins u, and u-v only repeats x-v, or u's component is frozen and refuses
    u-v too. The second pass never uses the heaviest edge of a cycle.
    """
    count = 0
    for direction in range(offsets.size):
        for start in range(0, lightest.size - offsets[direction], PIXELS_PER_PASS):
            stop = min(start + PIXELS_PER_PASS, lightest.size - offsets[direction])
            run = weights[direction, start:stop]
            for i in range(run.size):
                needed[i] = run[i] != ABSENT
            for detour in detours:
                if detour[0] == direction:
                    _apply_detour(weights, offsets, detour, lightest, start, needed[: run.size])
            first_id = pack_id(direction, start)
            for i in range(run.size):
                keys[np.uintp(count)] = edge_key(np.float32(run[i]).view(np.uint32), first_id + i)
                count += needed[i]
    return count


@inline
def _apply_detour(
    weights: Array, offsets: Array, detour: Array, lightest: Array, start: int, needed: Array
) -> None:
    """Clear ``needed`` for the edges from ``start`` on that this detour makes needless."""
    direction, first_leg, second_leg = detour[0], detour[1], detour[2]
    shift: int = offsets[first_leg % offsets.size] * (1 if first_leg < offsets.size else -1)
    first, stop = max(start, -shift), min(start + needed.size, lightest.size - shift)
    if first >= stop:
        return
    direct, flags = weights[direction, first:], needed[first - start :]
    # An edge's weight is kept at its earlier pixel.
    there = weights[first_leg % offsets.size, first + min(0, shift) :]
    onward = weights[second_leg % offsets.size, first + min(shift, offsets[direction]) :]
    least = lightest[first + shift :]
    for i in range(stop - first):
        is_lighter = (there[i] < direct[i]) & (onward[i] < direct[i])
        flags[i] &= not (is_lighter & ((there[i] <= least[i]) | (onward[i] <= least[i])))
