"""Felzenszwalb's method on a block in memory: a whole image, or one chunk of a Dask array."""

import math
import operator
import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, label_dtype
from regionkit._core.box import Box
from regionkit._core.ids import look_up
from regionkit._core.sort import weight_order
from regionkit._core.threads import get_threads, parallel_map
from regionkit._core.tiles import tile_counts
from regionkit._core.workspace import Allocate, Workspace
from regionkit.image.planes import Planes, Units, to_planes
from regionkit.image.smoothing import gaussian, halo
from regionkit.segmentation.felzenszwalb.edges import (
    FOREIGN,
    INSIDE,
    MISSING,
    MOST_TILE_PIXELS,
    FramedTile,
    Neighbourhood,
)
from regionkit.segmentation.felzenszwalb.seams import NodeMap, Seam, join_seams
from regionkit.segmentation.felzenszwalb.sweeps import MergeRule
from regionkit.segmentation.felzenszwalb.tile import sweep_large_tile, sweep_tile

# All chosen by trial. They change the time taken, and never the labels.
PIXELS_PER_TILE = 190_000  # larger tiles defer fewer edges, but fall out of the cache
_LEAST_PIXELS_PER_THREAD = 25_000
_UNEVENNESS = 1.1  # tiles may be this much too large, so that rounding adds none
_PARTS_PER_JOIN = 8
_MOST_HALO_OVERHEAD = 2  # a tile with its halo, against the tile alone
_MOST_DEFERRED = 0.75  # edges a pixel. Photographs defer 0.3, smooth slopes 1 to 2, and stacks 3
_LEAST_SHARE_JUDGED = 1 / 8  # of the tiles
_LEAST_LARGE_TILE = 500_000  # pixels; smaller images are not worth compiling more kernels for


class FelzenszwalbPlan(NamedTuple):
    """The checked options, which are the same for every block of an image."""

    units: Units
    sigmas: tuple[float, float, float]
    neighbours: Neighbourhood
    rule: MergeRule

    @property
    def margins(self) -> tuple[int, ...]:
        """How many pixels around a block its result depends on."""
        return tuple(radius + 1 for radius in halo(self.sigmas))


class ImageBlock(NamedTuple):
    """A box of the image, with the pixels of a window that holds its margins too."""

    box: Box
    window: Box
    samples: Array
    valid: Mask | None


class SweptBlock(NamedTuple):
    """A block with all decided that can be decided inside it."""

    seam: Seam
    labels: Labels
    """(Z, H, W): a node of the seam or, counting on from those, a row of ``closed``."""
    closed: Array
    """The first pixels of the complete regions, ascending."""


class _Subtree(NamedTuple):
    """A tile, or a group of neighbouring parts."""

    node_map: NodeMap
    n_seam_nodes: int
    tile: Box | None
    children: list["_Subtree"]

    def walk(self) -> Iterator["_Subtree"]:
        yield self
        for child in self.children:
            yield from child.walk()


def sweep_block(
    block: ImageBlock, plan: FelzenszwalbPlan, allocate: Allocate = np.empty
) -> SweptBlock:
    """Sweep a block's tiles on all threads, and join them in a tree."""
    seam, root = _sweep_tree(block, plan, Workspace(allocate)) or _sweep_in_one_tile(block, plan)
    closed, closed_labels = _number_closed(root)
    labels = np.empty(block.box.shape, closed_labels[0].dtype)

    def paint(tile: tuple[Box, Array, Labels]) -> None:
        box, components, table = tile
        inside = tuple(slice(width, -width or None) for width in plan.neighbours.frame)
        labels[box.within(block.box)] = look_up(table, components)[inside]

    seam_labels = np.arange(root.n_seam_nodes, dtype=labels.dtype)
    parallel_map(paint, _tile_tables(root, seam_labels, iter(closed_labels)))
    return SweptBlock(seam, labels, closed)


def _number_closed(root: _Subtree) -> tuple[Array, list[Array]]:
    """Return the complete regions' names in order, and their labels part by part."""
    by_part = [part.node_map.closed for part in root.walk()]
    names = np.concatenate(by_part)
    order = weight_order(names.view(np.uint64))
    stop = root.n_seam_nodes + names.size
    labels = np.empty(names.size, label_dtype(stop))
    labels[order] = np.arange(root.n_seam_nodes, stop, dtype=labels.dtype)
    return names[order], np.split(
        labels, np.cumsum([part.size for part in by_part[:-1]], dtype=int)
    )


def _sweep_in_one_tile(block: ImageBlock, plan: FelzenszwalbPlan) -> tuple[Seam, _Subtree]:
    tile = _tile(block, block.box, plan, None, np.empty)
    seam, node_map = sweep_large_tile(tile, plan.neighbours, plan.rule)
    return seam, _Subtree(node_map, seam.nodes.size, block.box, [])


def _sweep_tree(
    block: ImageBlock, plan: FelzenszwalbPlan, space: Workspace
) -> tuple[Seam, _Subtree] | None:
    """Sweep and join the tiles, or give up if one tile for the whole image would cost less."""
    size = math.prod(block.box.shape)
    boxes = block.box.tiles(tile_size := _tile_size(size))
    counts, smoothed = (
        tile_counts(block.box.shape, tile_size),
        _smooth_at_once(block, boxes[0], plan),
    )
    framed_size = np.add(block.box.shape, np.multiply(2, plan.neighbours.frame)).prod()
    may_give_up = block.box.is_whole and _LEAST_LARGE_TILE <= framed_size <= MOST_TILE_PIXELS
    level: dict[int, tuple[Seam, _Subtree]] = {}
    n_deferred = np.zeros(len(boxes), np.int64)

    def defers_too_much() -> bool:
        share_swept = max(len(level) / len(boxes), _LEAST_SHARE_JUDGED)
        return bool(may_give_up and n_deferred.sum() > _MOST_DEFERRED * share_swept * size)

    def sweep(index: int) -> None:
        if defers_too_much():
            return
        space.start_round()
        tile = _tile(block, boxes[index], plan, smoothed, space.temporary)
        seam, node_map = sweep_tile(tile, plan.neighbours, plan.rule, space)
        level[index] = seam, _Subtree(node_map, seam.nodes.size, boxes[index], [])
        n_deferred[index] = seam.edges.size

    def join(group: Array) -> tuple[Seam, _Subtree]:
        seams, children = zip(*(level.pop(index) for index in group), strict=True)
        space.start_round()
        seam, node_map = join_seams(seams, plan.rule, space)
        return seam, _Subtree(node_map, seam.nodes.size, None, list(children))

    # Shuffled, so that the first tiles are a fair sample, and not a photograph's sky.
    parallel_map(sweep, random.Random(0).sample(range(len(boxes)), len(boxes)))
    if len(level) < len(boxes) or defers_too_much():  # many threads start all tiles at once
        return None
    while len(level) > 1:
        groups, counts = _groups(counts)
        level = dict(enumerate(parallel_map(join, groups)))
    return level[0]


def _tile_tables(
    part: _Subtree, seam_labels: Labels, closed_labels: Iterator[Labels]
) -> Iterator[tuple[Box, Array, Labels]]:
    """Carry labels down the tree, and yield each tile's box, components and their labels."""
    table = np.concatenate([seam_labels, next(closed_labels)])
    if part.tile:
        yield part.tile, part.node_map.components, table
    start = 0
    for child in part.children:
        components = part.node_map.components[start : start + child.n_seam_nodes]
        yield from _tile_tables(child, look_up(table, components), closed_labels)
        start += child.n_seam_nodes


def _tile_size(block_size: int) -> int:
    """Cut a small image into one tile a thread, where that is worth the seams."""
    n_tiles = max(1, min(get_threads(), block_size // _LEAST_PIXELS_PER_THREAD))
    return min(PIXELS_PER_TILE, math.ceil(_UNEVENNESS * block_size / n_tiles))


def _smooth_at_once(block: ImageBlock, tile: Box, plan: FelzenszwalbPlan) -> Planes | None:
    """Smooth the whole window if the blur is so wide that tiles would repeat most of the work."""
    with_halo = np.minimum(np.add(tile.shape, np.multiply(2, plan.margins)), block.window.shape)
    if with_halo.prod() <= _MOST_HALO_OVERHEAD * math.prod(tile.shape):
        return None
    return _smooth(block, block.window, plan, np.empty)


def _smooth(block: ImageBlock, window: Box, plan: FelzenszwalbPlan, allocate: Allocate) -> Planes:
    local = window.within(block.window)
    valid = None if block.valid is None else block.valid[local]
    planes = to_planes(block.samples, local, plan.units, allocate)
    return gaussian(planes, plan.sigmas, valid, allocate)


def _tile(
    block: ImageBlock, box: Box, plan: FelzenszwalbPlan, smoothed: Planes | None, allocate: Allocate
) -> FramedTile:
    window = block.window
    if smoothed is None:
        window = box.grown(plan.margins)
        smoothed = _smooth(block, window, plan, allocate)
    frame = plan.neighbours.frame
    # Unlike a grown box, this one reaches beyond the image.
    framed = box._replace(
        start=tuple(map(operator.sub, box.start, frame)),
        stop=tuple(map(operator.add, box.stop, frame)),
    )
    known = framed.overlap(window)
    planes = allocate((len(smoothed), *framed.shape), np.float32)
    if known != framed:
        planes.fill(0)  # beyond the image, where stale bits could overflow
    planes[:, *known.within(framed)] = smoothed[:, *known.within(window)]
    roles = np.full(framed.shape, MISSING, np.uint8)
    roles[known.within(framed)], roles[box.within(framed)] = FOREIGN, INSIDE
    if block.valid is not None:
        roles[known.within(framed)] *= block.valid[known.within(block.window)]
    z, y, x = map(np.arange, framed.start, framed.stop)
    _, height, width = box.image_shape
    row_starts = (z[:, None] * height + y) * width
    return FramedTile(
        planes, roles, np.add(row_starts[..., None], x, out=allocate(framed.shape, np.int64))
    )


def _groups(counts: tuple[int, ...]) -> tuple[list[Array], tuple[int, ...]]:
    """Group the cells of a grid into compact boxes. Return their flat indices, and the new grid."""
    cells = np.arange(math.prod(counts)).reshape(counts)
    coarse = tile_counts(counts, _PARTS_PER_JOIN)
    return [cells[box.slices].reshape(-1) for box in Box.of(counts).tiles(_PARTS_PER_JOIN)], coarse
