"""The peaks of a relief, the pixels that climb to each, and the saddles between them."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.jit import kernel
from regionkit._core.neighbours import strides_of
from regionkit._core.sort import EdgeKeys, edge_key, sort_by_weight
from regionkit._core.union_find import Parents, find
from regionkit.segmentation.watershed.kruskal import flatten


class Hills(NamedTuple):
    """Pixels, each with the peak that it belongs to."""

    pixels: Array
    """Flat indices, ascending."""
    heights: Array
    peaks: Parents
    """Rows of ``pixels``."""
    saddles: Array
    """(S, 2) rows of the neighbours that climb to different peaks, from high to low."""


class _AscentGraph(NamedTuple):
    rows: Array
    """For each pixel of the padded relief, one more than its row, or 0."""
    places: Array
    """For each row, its pixel in the padded relief."""
    strides: Array
    heights: Array
    parent: Parents


def find_hills(inside: Mask, heights: Array) -> Hills:
    """Group the inside pixels by the peak that they climb to, given their positive heights."""
    padded = np.pad(inside, [(int(size > 1),) * 2 for size in inside.shape])
    pixels, places = np.flatnonzero(inside), np.flatnonzero(padded)
    rows = np.zeros(padded.size, np.uint32)
    rows[places] = np.arange(1, len(places) + 1)
    strides = strides_of(padded.shape)[np.greater(inside.shape, 1)]
    graph = _AscentGraph(rows, places, strides, heights, np.empty(len(pixels), np.uint32))
    _climb(graph)
    flatten(graph.parent)
    keys = np.empty(len(strides) * len(pixels) + 1, np.uint64)
    ends = np.empty((len(keys), 2), np.uint32)
    keys = keys[: _list_saddles(graph, keys, ends)]
    keys, _ = sort_by_weight(keys, np.empty_like(keys))
    return Hills(pixels, heights, graph.parent, ends.take(keys.astype(np.uint32), axis=0))


def join_slight_peaks(hills: Hills, least_drop: float, least_share: float) -> None:
    """Join each peak to a higher one, unless it is prominent.

    It is so if their saddle lies ``least_drop`` below it, and ``least_share`` of its height.
    """
    _join_slight_peaks(hills, least_drop, least_share)
    flatten(hills.peaks)


@kernel
def _climb(graph: _AscentGraph) -> None:
    """Point each pixel at its highest neighbour. Of equal pixels, the earlier counts as higher."""
    for row in range(graph.places.size):
        best, place = row, graph.places[row]
        for stride in graph.strides:
            for neighbour in (place - stride, place + stride):
                other = int(np.intp(graph.rows[np.uintp(neighbour)])) - 1
                other = other if other >= 0 else best
                height, highest = graph.heights[other], graph.heights[best]
                is_higher = (height > highest) | ((height == highest) & (other < best))
                best = other if is_higher else best
        graph.parent[row] = best


@kernel
def _list_saddles(graph: _AscentGraph, keys: EdgeKeys, ends: Array) -> int:
    """List the edges between the slopes of two peaks, keyed so that the highest sorts first."""
    count = 0
    for row in range(graph.places.size):
        for stride in graph.strides:
            other = int(np.intp(graph.rows[graph.places[row] + stride])) - 1
            other = other if other >= 0 else row
            level = np.float32(min(graph.heights[row], graph.heights[other]))
            keys[count] = edge_key(np.uint32(~level.view(np.uint32)), count)
            ends[count, 0], ends[count, 1] = row, other
            count += graph.parent[row] != graph.parent[other]
    return count


@kernel
def _join_slight_peaks(hills: Hills, least_drop: float, least_share: float) -> None:
    heights = hills.heights
    for saddle in range(len(hills.saddles)):
        first, second = hills.saddles[saddle, 0], hills.saddles[saddle, 1]
        level = min(heights[first], heights[second])
        first, second = find(hills.peaks, first), find(hills.peaks, second)
        higher, lower = min(first, second), max(first, second)
        if heights[lower] > heights[higher]:
            higher, lower = lower, higher
        if heights[lower] - level < max(least_drop, least_share * heights[lower]):
            hills.peaks[lower] = higher
