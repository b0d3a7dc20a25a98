"""A priority queue over a fixed set of items: a binary tree in which the cheaper child wins."""

from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline

NEVER = np.inf
_ONE = np.uint64(1)
_SIGN = np.uint64(1 << 63)


class Tournament(NamedTuple):
    costs: Array
    keys: Array
    """The tree, with its root at 1 and the items in its second half.

    A key is the bits of a cost, of which the lowest have made way for the item. So one integer
    comparison decides a match, and the first item wins a tie.
    """
    item_bits: np.uint64


def empty_tournament(n_items: int) -> Tournament:
    """Return a queue in which each item's cost is still to be set."""
    item_bits = np.uint64((1 << n_items.bit_length()) - 1)
    return Tournament(np.empty(n_items), np.full(2 * n_items, ~np.uint64(0)), item_bits)


@inline
def cheapest(queue: Tournament) -> np.uint32:
    """Return the item of least cost."""
    return np.uint32(queue.keys[1] & queue.item_bits)


@inline
def set_cost(queue: Tournament, item: Any, cost: float) -> None:
    """Set an item's cost, and replay its matches until one ends as it did before."""
    value = np.float64(cost if cost < NEVER else NEVER)  # NaN too
    queue.costs[item] = value
    bits = np.float64(value).view(np.uint64)
    ordered = ~bits if bits >= _SIGN else bits | _SIGN
    key = (ordered & ~queue.item_bits) | np.uint64(item)
    place = np.uint64(queue.costs.size) + np.uint64(item)
    while place != 0 and queue.keys[place] != key:
        queue.keys[place] = key
        key = min(key, queue.keys[place ^ _ONE])
        place >>= _ONE
