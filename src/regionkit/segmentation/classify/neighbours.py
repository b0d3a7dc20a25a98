"""Averages over each region's surroundings, by diffusion on the region adjacency graph."""

from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from regionkit._core.arrays import Array

if TYPE_CHECKING:
    import scipy.sparse

Matrix: TypeAlias = "scipy.sparse.csr_array[np.float32]"

# A boundary with half the usual contrast of its calmer side lets a quarter through. By trial.
_SHARE_OF_CONTRAST = 0.5
_MOST_FILLING_STEPS = 6


class Neighbours:
    """The boundaries between regions, each from both its sides, with the contrast across them."""

    def __init__(self, lengths: "scipy.sparse.csr_array[np.float64]", means: Array) -> None:
        self._lengths = lengths
        self._rows = np.repeat(np.arange(len(means)), np.diff(lengths.indptr))
        self._differences = np.zeros(lengths.nnz)
        for band in np.ascontiguousarray(means.T):
            self._differences += np.abs(band[self._rows] - band[lengths.indices]) / means.shape[1]
        shares = self._shares(lengths.data)
        self.contrast: Array = np.bincount(self._rows, shares * self._differences, len(means))
        """Each region's mean difference from its neighbours."""
        self.plain_step = self._step(shares)
        """Averages each region with its neighbours, by the lengths of their boundaries."""

    def edge_stopping_step(self) -> Matrix:
        """Return a step that hardly crosses strong edges, as in Perona and Malik (1990)."""
        calmer = np.minimum(self.contrast[self._rows], self.contrast[self._lengths.indices])
        scale = _SHARE_OF_CONTRAST * calmer
        ratios = self._differences / np.where(scale > 0, scale, 1)
        return self._step(self._shares(self._lengths.data / (1 + ratios**2) ** 2))

    def fill_in(self, means: Array, is_known: Array) -> None:
        """Give the rows that are not known, and hold zeros, the mean of the nearest known ones."""
        known = is_known.astype(np.float32)
        for _ in range(_MOST_FILLING_STEPS):
            if not len(rows := np.flatnonzero(known == 0)):
                return
            step = self.plain_step[rows]
            weights = step @ known
            means[rows] = step @ means / np.where(weights > 0, weights, 1)[:, None]
            known[rows] = weights > 0

    def _shares(self, weights: Array) -> Array:
        totals = np.bincount(self._rows, weights, self._lengths.shape[0])
        shares: Array = weights / totals[self._rows]
        return shares

    def _step(self, shares: Array) -> Matrix:
        """Let each region keep half of its value, or all if it has no neighbour."""
        from scipy import sparse

        lengths = self._lengths
        given = sparse.csr_array((shares / 2, lengths.indices, lengths.indptr), lengths.shape)
        kept = sparse.diags_array(np.where(np.diff(lengths.indptr) > 0, 0.5, 1.0))
        return sparse.csr_array(given + kept).astype(np.float32)


def diffuse(values: Array, step: Matrix, counts: tuple[int, ...]) -> list[Array]:
    """Return (N, C) values as they are after each of these numbers of steps."""
    values, stages = np.ascontiguousarray(values, np.float32), []
    for count in range(1, max(counts) + 1):
        values = step @ values
        if count in counts:
            stages.append(values)
    return stages
