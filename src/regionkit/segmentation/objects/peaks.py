"""Prominent peaks: those from which one must descend far enough to reach a higher one."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.jit import kernel
from regionkit._core.neighbours import strides_of
from regionkit._core.sort import EdgeKeys, edge_key, edge_of, sort_by_weight
from regionkit._core.union_find import Parents, find
from regionkit.segmentation.watershed.kruskal import flatten


class PeakRegions(NamedTuple):
    """Pixels, each with the prominent peak that it belongs to."""

    pixels: Array
    """Flat indices, ascending."""
    heights: Array
    peaks: Parents
    """Rows of ``pixels``."""


class _AscentGraph(NamedTuple):
    rows: Array
    """For each pixel of the padded relief, one more than its row, or 0."""
    places: Array
    """For each row, its pixel in the padded relief."""
    strides: Array
    heights: Array
    parent: Parents


def find_peak_regions(
    relief: Array, inside: Mask, least_drop: float, least_share: float
) -> PeakRegions:
    """Group the inside pixels of a positive float32 relief by the peak that they climb to.

    A peak joins a higher one if the saddle between them lies less than ``least_drop``
    below it, or less than ``least_share`` of its height.
    """
    padded = np.pad(inside, [(int(size > 1),) * 2 for size in inside.shape])
    pixels, places = np.flatnonzero(inside), np.flatnonzero(padded)
    rows = np.zeros(padded.size, np.uint32)
    rows[places] = np.arange(1, len(places) + 1)
    strides = strides_of(padded.shape)[np.greater(inside.shape, 1)]
    graph = _AscentGraph(
        rows, places, strides, relief.reshape(-1)[pixels], np.empty(len(pixels), np.uint32)
    )
    _climb(graph)
    flatten(graph.parent)
    keys = np.empty(len(strides) * len(pixels) + 1, np.uint64)
    ends = np.empty((len(keys), 2), np.uint32)
    keys = keys[: _list_saddles(graph, keys, ends)]
    keys, _ = sort_by_weight(keys, np.empty_like(keys))
    _join_lesser_peaks(graph, keys, ends, least_drop, least_share)
    flatten(graph.parent)
    return PeakRegions(pixels, graph.heights, graph.parent)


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
def _join_lesser_peaks(
    graph: _AscentGraph, keys: EdgeKeys, ends: Array, least_drop: float, least_share: float
) -> None:
    """Take the saddles from high to low, and hang each slight peak under its higher neighbour."""
    heights, parent = graph.heights, graph.parent
    for key in keys:
        first, second = ends[edge_of(key), 0], ends[edge_of(key), 1]
        level = min(heights[first], heights[second])
        first, second = find(parent, first), find(parent, second)
        higher, lower = min(first, second), max(first, second)
        if heights[lower] > heights[higher]:
            higher, lower = lower, higher
        if heights[lower] - level < max(least_drop, least_share * heights[lower]):
            parent[lower] = higher
