"""Means over related leaves, by which the network's layers pass information around.

Each group of channels has its own relation: neighbours within one thing, neighbours across a
boundary, leaves of the same colours, of the same appearance, and of one region of the hierarchy.
"""

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen
from regionkit._core.jit import kernel, sum_kernel
from regionkit.network.logistic import logistic
from regionkit.segmentation.cutout.leaf_graph import LeafGraph
from regionkit.segmentation.segment.learned import columns

WITHIN, ACROSS, COLOURS, APPEARANCE = (slice(8 * at, 8 * at + 8) for at in range(4))
REGIONS = slice(32, 48)
N_CHANNELS = REGIONS.stop

# The numbers in this file were chosen by trial, and the weights were trained with them.
_CUT_LEVELS = np.linspace(-3, 2.5, REGIONS.stop - REGIONS.start, dtype=np.float32)[:, None]
_CUT_SPREAD = 0.35  # each channel's level is a logistic distribution of this scale
_OWN_WEIGHT = 0.05  # of a leaf among its neighbours, which it may lack
_N_PROTOTYPES = 32
_PROTOTYPE_ROUNDS = 2
_TEXTURE_WEIGHT = 2


class Averaging:
    """A linear map of (N_CHANNELS, N) values: ``K(areas * values) / K(areas)``, K symmetric."""

    def __init__(self, graph: LeafGraph) -> None:
        self._graph, tree = graph, graph.tree
        self._within = graph.lengths * (1 - graph.probabilities) ** 6
        self._across = graph.lengths * graph.probabilities
        self._colours = self._balanced(graph.means[columns.COLOUR_HISTOGRAM])
        self._appearances = self._balanced(_memberships(appearance_of(graph)))
        born, dead = (logistic((it - _CUT_LEVELS) / _CUT_SPREAD) for it in tree[2:])
        self._node_weights = np.asfortranarray((dead - born) / tree.sum_up(graph.areas[None]))
        self._gains = 1 / self._spread(np.tile(graph.areas, (N_CHANNELS, 1)))

    def __call__(self, values: Array) -> Array:
        means: Array = self._spread(values * self._graph.areas) * self._gains
        return means

    def transposed(self, values: Array) -> Array:
        """Apply the transpose, which carries a gradient backwards."""
        sums: Array = self._spread(values * self._gains) * self._graph.areas
        return sums

    def _spread(self, values: Array) -> Array:
        edges, tree = self._graph.edges, self._graph.tree
        sums = np.zeros_like(values)
        _add_neighbours(edges, self._within, values[WITHIN], sums[WITHIN])
        _add_neighbours(edges, self._across, values[ACROSS], sums[ACROSS])
        _add_groups(self._colours, values[COLOURS], sums[COLOURS])
        _add_groups(self._appearances, values[APPEARANCE], sums[APPEARANCE])
        sums[REGIONS] = tree.sum_down(self._node_weights * tree.sum_up(values[REGIONS]))
        return sums

    def _balanced(self, memberships: Array) -> Array:
        """Scale (groups, N) shares so that a large group counts no more than a small one."""
        memberships = memberships + np.float32(1e-6)  # a leaf too small to be seen has none
        sizes = (memberships * self._graph.areas).sum(axis=1, keepdims=True)
        return frozen(memberships / np.sqrt(sizes), np.float32)


def colours_of(graph: LeafGraph) -> Array:
    """Return (K, N) mean colours, with the components of further bands."""
    seen = graph.means[columns.LIGHTNESS.start : columns.CHROMA.stop]
    return np.vstack([seen, graph.means[columns.N_COLUMNS :]])


def appearance_of(graph: LeafGraph) -> Array:
    texture = _TEXTURE_WEIGHT * graph.means[columns.TEXTURE]
    return np.vstack([colours_of(graph), graph.means[columns.EMBEDDING], texture])


def squared_distances(some: Array, others: Array) -> Array:
    """Return the (M, N) squared distances between (K, M) and (K, N) columns."""
    squares = np.zeros((some.shape[1], others.shape[1]), np.float32)
    _add_squares(frozen(some, np.float32), frozen(others, np.float32), squares)
    return squares


def _memberships(points: Array) -> Array:
    """Return the soft assignment of (K, N) points to prototypes, by a few rounds of k-means."""
    prototypes = points[:, np.linspace(0, points.shape[1] - 1, _N_PROTOTYPES).astype(int)]
    for _ in range(_PROTOTYPE_ROUNDS):
        squares = squared_distances(prototypes, points)
        least = squares.min(axis=0)
        shares: Array = np.exp(np.maximum((least - squares) / (least.mean() + 0.01), -20))
        shares /= shares.sum(axis=0)
        prototypes = np.einsum("kn,pn->kp", points, shares) / shares.sum(axis=1)
    return shares


@kernel
def _add_neighbours(edges: Labels, weights: Array, values: Array, sums: Array) -> None:
    for channel in range(len(values)):
        row, total = values[channel], sums[channel]
        for leaf in range(len(row)):
            total[leaf] += np.float32(_OWN_WEIGHT) * row[leaf]
        for edge in range(len(edges)):
            first, second = np.uintp(edges[edge, 0]), np.uintp(edges[edge, 1])
            total[first] += weights[edge] * row[second]
            total[second] += weights[edge] * row[first]


@sum_kernel
def _add_groups(memberships: Array, values: Array, sums: Array) -> None:
    """Add ``values @ memberships.T @ memberships``."""
    for group in range(len(memberships)):
        shares = memberships[group]
        for channel in range(len(values)):
            row, total, pooled = values[channel], sums[channel], np.float32(0)
            for leaf in range(len(row)):
                pooled += shares[leaf] * row[leaf]
            for leaf in range(len(row)):
                total[leaf] += shares[leaf] * pooled


@kernel
def _add_squares(some: Array, others: Array, squares: Array) -> None:
    for i in range(len(squares)):
        total = squares[i]
        for axis in range(len(some)):
            own, row = some[axis, i], others[axis]
            for j in range(len(total)):
                total[j] += (row[j] - own) * (row[j] - own)
