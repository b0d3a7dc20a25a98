"""The seeded forest of one tile of pixels."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, frozen
from regionkit._core.box import Box
from regionkit._core.jit import inline, kernel
from regionkit._core.neighbours import strides_of
from regionkit._core.sort import EdgeKeys, edge_key, edge_of
from regionkit._core.union_find import Parents
from regionkit.segmentation.watershed.kruskal import (
    MISSING,
    OPEN,
    PLAIN,
    SEED,
    ContractedGraph,
    flatten,
    may_join,
    span_forest,
)
from regionkit.segmentation.watershed.links import Links

_NO_MASK = frozen(np.empty(0, np.bool_))
_SIGN_BIT = np.int32(-(2**31))


class TileTrees(NamedTuple):
    """The trees of a tile's pixels."""

    box: Box
    numbers: Array
    """The row of ``names`` of each pixel in the overlapping window."""
    names: Array
    """int64. Row 0 is 0, for missing pixels."""


class _TilePixels(NamedTuple):
    """Flat views of a tile's overlapping window."""

    window: Box
    weights: Array
    strides: Array
    seeds: Labels
    valid: Mask


def grow_tile(
    box: Box, weights: Array, seeds: Labels, valid: Mask | None
) -> tuple[TileTrees, Links]:
    """Grow the forest in a tile, from arrays that cover its overlapping window.

    ``weights[axis]`` weighs the edge from each pixel to the next along that axis. It is infinite
    where there is no such edge: at the end of the window, and beside a missing pixel.
    """
    window, size = box.overlapping, seeds.size
    pixels = _TilePixels(
        window,
        frozen(weights).reshape(-1, size),
        strides_of(seeds.shape, len(weights)),
        frozen(seeds).reshape(-1),
        _NO_MASK if valid is None else valid.reshape(-1),
    )
    kinds = np.zeros(seeds.shape, np.uint8)
    for axis, end in box.seams():
        kinds.swapaxes(0, axis)[end] = OPEN
    ends = np.empty((weights.size, 2), np.uint32)
    graph = ContractedGraph(kinds.reshape(-1), np.empty(size, np.uint32), ends)
    keys, edges = np.empty(weights.size, np.uint64), np.empty(weights.size, np.uint32)
    _take_lightest_edges(pixels, graph, keys.view(np.float32)[:size], edges[:size])
    is_useful = np.empty(pixels.weights.shape, np.uint8)
    _mark_useful_edges(pixels, graph.parent, edges.view(np.uint8), is_useful)
    keys = span_forest(graph, keys[: _list_edges(pixels, graph, is_useful, keys, edges)])

    numbers, names = np.empty(size, np.int32), np.empty(size + 1, np.int64)
    links = Links(np.empty((len(keys), 2), np.int64), keys.copy(), np.empty(len(keys), np.uint64))
    count = _name_trees(pixels, graph, numbers, names)
    _describe_links(pixels, graph, edges, links)
    return TileTrees(box, numbers.reshape(seeds.shape), names[:count].copy()), links


@kernel
def _take_lightest_edges(
    pixels: _TilePixels, graph: ContractedGraph, lightest: Array, choice: Array
) -> None:
    """Borůvka's first round, in loops that vectorise. It also marks seeds and missing pixels."""
    kinds, parent, _ = graph
    size = parent.size
    for pixel in range(size):
        kinds[pixel] = SEED if pixels.seeds[pixel] > 0 else kinds[pixel]
        lightest[pixel] = np.inf if kinds[pixel] == PLAIN else -np.inf
        choice[pixel] = pixel
    for pixel in range(pixels.valid.size):
        kinds[pixel] = kinds[pixel] if pixels.valid[pixel] else MISSING
    for axis in range(len(pixels.strides)):
        step = pixels.strides[axis]
        edges = pixels.weights[axis, : size - step]
        _prefer_lighter(edges, 0, lightest[step:], choice[step:])
        _prefer_lighter(edges, step, lightest, choice)
    for pixel in range(size):  # of two pixels that chose each other, the first is the root
        other = choice[pixel]
        parent[pixel] = pixel if (choice[other] == pixel) & (pixel < other) else other
    flatten(parent)


@inline
def _prefer_lighter(edges: Array, first_end: int, lightest: Array, choice: Array) -> None:
    for i in range(edges.size):
        weight, best, chosen = edges[i], lightest[i], choice[i]
        choice[i] = np.uint32(first_end + i) if weight < best else chosen
        lightest[i] = min(weight, best)


@kernel
def _mark_useful_edges(
    pixels: _TilePixels, parent: Parents, heaviest: Array, is_useful: Array
) -> None:
    """Mark the edges between trees, less the heaviest of each square, which is in no forest."""
    weights, strides = pixels.weights, pixels.strides
    for axis in range(len(strides)):
        later, along, marks = parent[strides[axis] :], weights[axis], is_useful[axis]
        marks[later.size :] = 0
        for pixel in range(later.size):
            marks[pixel] = (parent[pixel] != later[pixel]) & (along[pixel] < np.inf)
    for second in range(1, len(strides)):
        for first in range(second):
            squares = heaviest[: parent.size - strides[first]]
            down, across = weights[first], weights[second]
            far_down, far_across = down[strides[second] :], across[strides[first] :]
            for i in range(squares.size):  # of equal sides, the one with the later id is heavier
                is_across = max(across[i], far_across[i]) >= max(down[i], far_down[i])
                is_far = far_across[i] >= across[i] if is_across else far_down[i] >= down[i]
                squares[i] = 2 * is_across + is_far
            for side in range(4):
                axis, other = (first, second) if side < 2 else (second, first)
                marks = is_useful[axis, strides[other] * (side % 2) :]
                for i in range(squares.size):
                    marks[i] &= squares[i] != np.uint8(side)


@kernel
def _list_edges(
    pixels: _TilePixels, graph: ContractedGraph, is_useful: Array, keys: EdgeKeys, edges: Array
) -> int:
    """List the useful edges, unless both their trees have seeds, in the order of their ids."""
    kinds, parent, ends = graph
    count = np.uintp(0)
    for axis in range(len(pixels.strides)):
        later, along, marks = parent[pixels.strides[axis] :], pixels.weights[axis], is_useful[axis]
        first_id, starts, n_starts = axis * parent.size, edges[count:], np.uintp(0)
        for pixel in range(later.size):
            starts[n_starts] = pixel
            n_starts += np.uintp(marks[pixel])
        for i in range(n_starts):
            start = starts[i]
            here, there = parent[start], later[start]
            is_kept = may_join(kinds, here, there)
            keys[count] = edge_key(_ordered_bits(along[start]), count)
            ends[count, 0], ends[count, 1], edges[count] = here, there, first_id + start
            count += np.uintp(is_kept)
    return int(count)


@inline
def _ordered_bits(weight: np.float32) -> np.uint32:
    """Return bits that order as weights of either sign do."""
    bits = np.float32(weight + np.float32(0)).view(np.int32)  # adding 0 turns -0.0 into 0.0
    return np.uint32(bits ^ (bits >> 31 | _SIGN_BIT))


@kernel
def _name_trees(pixels: _TilePixels, graph: ContractedGraph, numbers: Array, names: Array) -> int:
    """List the roots' ``names``, put each pixel's row of them in ``numbers``, and count them."""
    kinds, parent, _ = graph
    names[0], count = 0, 1
    for pixel in range(parent.size):
        if parent[pixel] == pixel:
            numbers[pixel] = 0 if kinds[pixel] == MISSING else count
            if kinds[pixel] != MISSING:
                names[count] = _name_of(pixels, pixel)
                count += 1
    for pixel in range(parent.size):
        numbers[pixel] = numbers[parent[parent[pixel]]]
    return count


@kernel
def _describe_links(
    pixels: _TilePixels, graph: ContractedGraph, edges: Array, links: Links
) -> None:
    """Fill in each link's id and the names of its ends, in the terms of the whole image."""
    depth, height, width = pixels.window.image_shape
    for link in range(links.keys.size):
        row = edge_of(links.keys[link])
        axis, pixel = divmod(edges[row], graph.parent.size)
        links.edges[link] = axis * depth * height * width + _in_image(pixels.window, pixel)
        for end in range(2):
            links.ends[link, end] = _name_of(pixels, graph.ends[row, end])


@inline
def _name_of(pixels: _TilePixels, root: int) -> int:
    seed: int = pixels.seeds[root]
    return seed if seed > 0 else ~_in_image(pixels.window, root)


@inline
def _in_image(window: Box, pixel: int) -> int:
    start, stop, shape = window
    row, x = divmod(int(np.intp(pixel)), stop[2] - start[2])
    z, y = divmod(row, stop[1] - start[1])
    return ((start[0] + z) * shape[1] + start[1] + y) * shape[2] + start[2] + x
