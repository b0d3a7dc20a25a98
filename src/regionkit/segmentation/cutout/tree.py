"""The hierarchy as each node's parent, with sums up and down it."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, frozen
from regionkit._core.jit import kernel
from regionkit.cluster.trees.hierarchy import Hierarchy

# All merges lie between these log-odds, or count as if they did.
LOWEST_LEVEL = -6.0
HIGHEST_LEVEL = 6.0


class Tree(NamedTuple):
    """Nodes count the leaves first, and each comes before its parent."""

    n_leaves: int
    parents: Array
    """-1 for a root. Each island of valid pixels has its own."""
    births: Array
    """The log-odds at which each node is made."""
    deaths: Array
    """Those at which it is merged into its parent."""

    @classmethod
    def of(cls, hierarchy: Hierarchy) -> "Tree":
        n_leaves, merges = hierarchy.n_leaves, hierarchy.merges
        parents = np.full(n_leaves + len(merges), -1, np.int32)
        parents[merges] = n_leaves + np.arange(len(merges))[:, None]
        levels = np.maximum.accumulate(hierarchy.levels).clip(1e-9, 1 - 1e-9)
        log_odds = np.log(levels / (1 - levels)).clip(LOWEST_LEVEL, HIGHEST_LEVEL)
        births = np.r_[np.full(n_leaves, LOWEST_LEVEL), log_odds].astype(np.float32)
        deaths = np.where(parents < 0, np.float32(HIGHEST_LEVEL), births[parents])
        return cls(n_leaves, frozen(parents), births, deaths)

    def sum_up(self, of_leaves: Array) -> Array:
        """Return each node's sums over its leaves, of (C, n_leaves) values."""
        sums = self._with_inner_nodes(of_leaves, 0)
        _add_up(self.parents, sums)
        return sums.T

    def max_up(self, of_leaves: Array) -> Array:
        """Return each node's maxima over its leaves."""
        maxima = self._with_inner_nodes(of_leaves, -np.inf)
        _raise_up(self.parents, maxima)
        return maxima.T

    def sum_down(self, of_nodes: Array) -> Array:
        """Return each leaf's sums over itself and its ancestors, of (C, n_nodes) values."""
        sums = np.array(of_nodes.T, np.float32, order="C")
        _add_down(self.parents, sums)
        return sums[: self.n_leaves].T

    def _with_inner_nodes(self, of_leaves: Array, start: float) -> Array:
        rows = np.full((len(self.parents), len(of_leaves)), start, np.float32)
        rows[: self.n_leaves] = of_leaves.T
        return rows


@kernel
def _add_up(parents: Array, rows: Array) -> None:
    for node in range(len(parents)):
        if parents[node] >= 0:
            row, above = rows[node], rows[parents[node]]
            for column in range(len(row)):
                above[column] += row[column]


@kernel
def _raise_up(parents: Array, rows: Array) -> None:
    for node in range(len(parents)):
        if parents[node] >= 0:
            row, above = rows[node], rows[parents[node]]
            for column in range(len(row)):
                above[column] = max(above[column], row[column])


@kernel
def _add_down(parents: Array, rows: Array) -> None:
    for node in range(len(parents) - 1, -1, -1):
        if parents[node] >= 0:
            row, above = rows[node], rows[parents[node]]
            for column in range(len(row)):
                row[column] += above[column]
