"""Tables over the eight pixels around one in a plane, by which of them have a given label.

A ring is a byte that goes round from the plane's first axis: sides are the even bits and corners
the odd ones. A volume has a ring in each of the planes xy, yz and zx. The tables give the Potts
cost of a label, and tell whether the pixel is a simple point: one whose removal keeps the topology.
"""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, frozen
from regionkit._core.jit import inline

_PLANES = ((0, 1), (1, 2), (2, 0))
_CORNER_WEIGHT = 0.3  # of a side; chosen by trial
_NEVER = 99  # joins that fit no count of sides

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_SIDES, _CORNERS = _BITS[:, ::2], _BITS[:, 1::2]
_N_SIDES = _SIDES.sum(axis=1, dtype=np.uint8)
_BRIDGES = ((_SIDES & _CORNERS & np.roll(_SIDES, -1, axis=1)) @ [1, 2, 4, 8]).astype(np.uint8)
"""Four bits: the corners that join the two sides next to them."""


class RingTables(NamedTuple):
    costs: Array
    """For each plane and ring, what the neighbours of other labels cost."""
    joins: Array
    """For each set of bridges in all planes, how many fewer groups than sides they leave."""


@functools.lru_cache(maxsize=64)
def ring_tables(smoothness: float, spacing: tuple[float, ...], is_volume: bool) -> RingTables:
    """Return the tables for a (z, y, x) spacing. Neighbours that lie further away count less."""
    sizes = np.array(spacing[::-1] if is_volume else spacing[:0:-1])
    weights = sizes.min() / sizes
    costs = []
    for u, v in _PLANES if is_volume else _PLANES[:1]:
        corner = _CORNER_WEIGHT * min(weights[u], weights[v])
        costs.append((1 - _BITS) @ np.tile([weights[u], corner, weights[v], corner], 2))
    share = 0.5 if is_volume else 1  # each side then lies in two of the planes
    return RingTables(frozen(np.multiply(costs, smoothness * share), np.float32), _joins())


@inline
def stays_connected(tables: RingTables, rings: Any, ndim: int) -> Any:
    """Tell whether the sides with a pixel's label form one group without it, and no open loop."""
    xy, yz, zx = rings
    if ndim == 2:
        return _N_SIDES[xy] == tables.joins[_BRIDGES[xy]] + 1
    bridges = _BRIDGES[xy] + 16 * np.int64(_BRIDGES[yz]) + 256 * np.int64(_BRIDGES[zx])
    return _N_SIDES[xy] + _N_SIDES[yz] + _N_SIDES[zx] == 2 * (tables.joins[bridges] + 1)


@functools.cache
def _joins() -> Array:
    bridges = [  # between the sides +x, +y, +z, -x, -y and -z, in the order of their bits
        pair for u, v in _PLANES for pair in ((u, v), (v, u + 3), (u + 3, v + 3), (v + 3, u))
    ]
    groups = np.arange(6)[None]
    for a, b in bridges:
        joined = np.where(groups == groups[:, [b]], groups[:, [a]], groups)
        groups = np.vstack([groups, joined])
    joins = (groups != np.arange(6)).sum(axis=1)
    sets = np.arange(len(groups))
    loops = np.bitwise_count(sets) - joins
    for octant in itertools.product((0, 3), (1, 4), (2, 5)):  # a loop round one of these is solid
        bits = sum(1 << bit for bit, pair in enumerate(bridges) if set(pair) <= set(octant))
        loops -= sets & bits == bits
    # A pixel that left an open loop would pierce its region, and a ring can never shrink again.
    return frozen(np.where(loops > 0, _NEVER, joins), np.uint8)
