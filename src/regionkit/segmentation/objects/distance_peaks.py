"""The hills of a relief: peaks from which one must descend far enough to reach a higher one."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.jit import kernel
from regionkit._core.sort import EdgeKeys, edge_key, edge_of, sort_by_weight
from regionkit._core.union_find import Parents, find
from regionkit.segmentation.watershed.edges import strides_of
from regionkit.segmentation.watershed.flatten import flatten


class Hills(NamedTuple):
    """The pixels above the floor, each with the peak of its hill."""

    pixels: Array
    """Flat indices, ascending."""
    heights: Array
    peaks: Parents
    """Rows of ``pixels``."""


class _Slopes(NamedTuple):
    rows: Array
    """For each pixel of the padded relief, one more than its row, or 0."""
    places: Array
    """For each row, its pixel in the padded relief."""
    strides: Array
    heights: Array
    parent: Parents


def find_hills(relief: Array, inside: Mask, least_drop: float, least_share: float) -> Hills:
    """Group the inside pixels of a positive float32 relief by the peak that they climb to.

    A peak is part of a higher one's hill if the pass between them lies less than ``least_drop``
    below it, or less than ``least_share`` of its height.
    """
    padded = np.pad(inside, [(int(size > 1),) * 2 for size in inside.shape])
    pixels, places = np.flatnonzero(inside), np.flatnonzero(padded)
    rows = np.zeros(padded.size, np.uint32)
    rows[places] = np.arange(1, len(places) + 1)
    strides = strides_of(padded.shape, 3)[np.greater(inside.shape, 1)]
    slopes = _Slopes(
        rows, places, strides, relief.reshape(-1)[pixels], np.empty(len(pixels), np.uint32)
    )
    _climb(slopes)
    flatten(slopes.parent)
    keys = np.empty(len(strides) * len(pixels) + 1, np.uint64)
    ends = np.empty((len(keys), 2), np.uint32)
    keys = keys[: _list_passes(slopes, keys, ends)]
    keys, _ = sort_by_weight(keys, np.empty_like(keys))
    _join_lesser_peaks(slopes, keys, ends, least_drop, least_share)
    flatten(slopes.parent)
    return Hills(pixels, slopes.heights, slopes.parent)


@kernel
def _climb(slopes: _Slopes) -> None:
    """Point each pixel at its highest neighbour. Of equal pixels, the earlier counts as higher."""
    for row in range(slopes.places.size):
        best, place = row, slopes.places[row]
        for stride in slopes.strides:
            for neighbour in (place - stride, place + stride):
                other = slopes.rows[np.uintp(neighbour)] - 1
                other = other if other >= 0 else best
                height, highest = slopes.heights[other], slopes.heights[best]
                best = (
                    other if (height > highest) | ((height == highest) & (other < best)) else best
                )
        slopes.parent[row] = best


@kernel
def _list_passes(slopes: _Slopes, keys: EdgeKeys, ends: Array) -> int:
    """List the edges between the slopes of two peaks, keyed so that the highest sorts first."""
    count = 0
    for row in range(slopes.places.size):
        for stride in slopes.strides:
            other = slopes.rows[slopes.places[row] + stride] - 1
            other = other if other >= 0 else row
            level = np.float32(min(slopes.heights[row], slopes.heights[other]))
            keys[count] = edge_key(np.uint32(~level.view(np.uint32)), count)
            ends[count, 0], ends[count, 1] = row, other
            count += slopes.parent[row] != slopes.parent[other]
    return count


@kernel
def _join_lesser_peaks(
    slopes: _Slopes, keys: EdgeKeys, ends: Array, least_drop: float, least_share: float
) -> None:
    heights, parent = slopes.heights, slopes.parent
    for key in keys:
        first, second = ends[edge_of(key), 0], ends[edge_of(key), 1]
        level = min(heights[first], heights[second])
        first, second = find(parent, first), find(parent, second)
        higher, lower = min(first, second), max(first, second)
        if heights[lower] > heights[higher]:
            higher, lower = lower, higher
        if heights[lower] - level < max(least_drop, least_share * heights[lower]):
            parent[lower] = higher
