"""The edges of a tile that is too large to list them all, a round at a time from light to heavy.

This is the idea of Osipov, Sanders and Singler's Filter-Kruskal (2009). Once the light edges have
merged most pixels, most of the heavy ones lie inside a component, or between large ones of which
one is final. Those need not be kept or sorted.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.bits import ONE, WORD, count_bits, equal_bits, up_to_lowest_bit
from regionkit._core.jit import kernel
from regionkit._core.sort import EdgeKeys, edge_key, weight_of
from regionkit._core.threads import parallel_map, spans
from regionkit._core.union_find import Parents, find
from regionkit.segmentation.felzenszwalb.edges import (
    ABSENT,
    PIXELS_PER_PASS,
    FramedTile,
    Neighbourhood,
    pack_id,
    weigh_run,
)
from regionkit.segmentation.felzenszwalb.sweeps import ComponentForest, MergeRule, is_final

_EDGES_PER_PIXEL = 1.5  # in one round; chosen by trial
_SAMPLED_RUNS = 128  # of pixels, to find the weight at which a round ends
_NO_EDGE = edge_key(ABSENT.view(np.uint32), 0)
_HEAVIEST = np.finfo(np.float32).max
_ALL_WANTED = np.ones(WORD, np.uint8)
_SMALL, _FINAL = 1, 2

_Bounds = tuple[np.uint64, np.uint64]  # the first key of a round, and that of the next


class _Pixels(NamedTuple):
    """A tile's pixels, flattened, as the rounds so far have left them."""

    values: Array
    roles: Array
    roots: Parents
    states: Array
    """uint8: the flags of each pixel's component."""


def sorted_rounds(
    tile: FramedTile, neighbours: Neighbourhood, forest: ComponentForest, rule: MergeRule
) -> Iterator[EdgeKeys]:
    """Yield the edges in order, less those that cannot matter to the forest as it is by then."""
    size, offsets = tile.roles.size, neighbours.offsets(tile.roles.shape)
    pixels = _Pixels(
        tile.planes.reshape(-1, size), tile.roles.ravel(), forest.parent, np.zeros(size, np.uint8)
    )
    runs = np.arange(0, size, PIXELS_PER_PASS)
    sample = np.random.default_rng(0).permutation(runs)[:_SAMPLED_RUNS]
    most_sampled = max(1, int(_EDGES_PER_PIXEL * size * sample.size / runs.size))
    # Rounds end at a key and not at a weight, since all the weights may be equal.
    low = np.uint64(0)
    while True:
        sampled = _keys_between(pixels, sample, offsets, (low, _NO_EDGE))
        is_last = sampled.size <= most_sampled
        high = _NO_EDGE if is_last else sampled[most_sampled]
        yield _keys_between(pixels, runs, offsets, (low, high))
        if is_last:
            return
        _note_components(forest, weight_of(low := high), rule, pixels.states)


def _keys_between(pixels: _Pixels, runs: Array, offsets: Array, bounds: _Bounds) -> EdgeKeys:
    """Return the sorted keys of the edges that start in these runs."""

    def list_keys(span: slice) -> EdgeKeys:
        scratch = np.empty(PIXELS_PER_PASS, np.float32), np.empty(PIXELS_PER_PASS, np.uint8)
        found = np.empty(runs[span].size * per_run, np.uint64)
        return found[: _write_keys(pixels, runs[span], offsets, bounds, scratch, found)].copy()

    per_run = offsets.size * PIXELS_PER_PASS
    keys = np.concatenate(parallel_map(list_keys, spans(runs.size, per_run, span_size=1 << 20)))
    keys.sort()  # in place, and at this size quicker than our radix sort
    return keys


@kernel
def _write_keys(
    pixels: _Pixels,
    runs: Array,
    offsets: Array,
    bounds: _Bounds,
    scratch: tuple[Array, Array],
    keys: EdgeKeys,
) -> int:
    """Write the keys within the bounds of the edges that can still matter, and count them."""
    (values, roles, roots, states), (low, high), (weights, is_wanted) = pixels, bounds, scratch
    lightest, heaviest = weight_of(low), min(weight_of(high), _HEAVIEST)
    count = 0
    for step in range(runs.size * offsets.size):
        start, direction = runs[step // offsets.size], step % offsets.size
        other = start + offsets[direction]
        n_edges = weigh_run(values, roles, start, other, weights)
        root, other_root = roots[start:], roots[other:]
        state, other_state = states[start:], states[other:]
        for i in range(n_edges):
            is_refused = ((state[i] | other_state[i]) & (_SMALL | _FINAL)) == _FINAL
            is_in_round = (lightest <= weights[i]) & (weights[i] <= heaviest)
            is_wanted[i] = is_in_round & (root[i] != other_root[i]) & (not is_refused)
        first_id = pack_id(direction, start)
        for first in range(0, n_edges, WORD):
            word = equal_bits(is_wanted[:n_edges], first, _ALL_WANTED, 0)
            while word:
                i = first + count_bits(up_to_lowest_bit(word)) - 1
                key = edge_key(np.float32(weights[i]).view(np.uint32), first_id + i)
                keys[np.uintp(count)] = key
                count += int((low <= key) & (key < high))
                word &= word - ONE
    return count


@kernel
def _note_components(
    forest: ComponentForest, weight: np.float32, rule: MergeRule, states: Array
) -> None:
    """Point each pixel at its root, and flag what that is to edges of this weight and more."""
    parent, nodes = forest
    for pixel in range(parent.size):
        root = parent[pixel] = find(parent, pixel)
        is_small = nodes[root]["size"] < rule.min_size
        states[pixel] = _SMALL * is_small + _FINAL * is_final(nodes[root], weight, rule.scale)
