"""Normalized cuts into k parts at once (Yu and Shi).

The k lowest eigenvectors give each vertex a row. Any rotation of those rows solves the relaxed
problem equally well, so find the one that brings them nearest to the axes. Each axis is a cluster.
"""

import numpy as np

from regionkit.cluster.cuts.graph import AffinityGraph, find_components, keep_largest
from regionkit.cluster.cuts.multilevel import COARSE_VERTICES, coarsen, refine_partition, refine_up
from regionkit.cluster.cuts.spectrum import MOST_DENSE_VERTICES, lowest_eigenvectors
from regionkit.cluster.points import Floats, Indices

# All were chosen by trial.
_COARSE_VERTICES_PER_CLUSTER = 4
_MOST_ROTATIONS = 50
_MOST_TRIALS = 6
_TRIAL_BUDGET = 256  # clusters over all trials, so that a large k has fewer


def cut_k_ways(graph: AffinityGraph, k: int, rng: np.random.Generator) -> Indices:
    """Return exactly k groups, from 0."""
    pieces, n_pieces = find_components(graph)
    if n_pieces >= k:
        return keep_largest(pieces, k)
    if k == graph.n:
        return np.arange(k, dtype=np.int32)
    size = max(COARSE_VERTICES, _COARSE_VERTICES_PER_CLUSTER * k)
    if min(size, graph.n) > MOST_DENSE_VERTICES:
        raise ValueError(
            f"k must be at most {MOST_DENSE_VERTICES // _COARSE_VERTICES_PER_CLUSTER:,} on a graph "
            f"this large, not {k:,}; superpixels and felzenszwalb make many regions"
        )
    levels, coarse = coarsen(graph, size, least=size // 2)
    vectors = np.column_stack([np.ones(coarse.n), lowest_eigenvectors(coarse, k - 1)])
    first_rows = rng.integers(coarse.n, size=min(1 + _TRIAL_BUDGET // k, _MOST_TRIALS))
    trials = [refine_partition(coarse, discretise(vectors, row), rng) for row in first_rows]
    return refine_up(levels, min(trials, key=lambda trial: trial[1])[0], rng)


def discretise(vectors: Floats, first_row: int) -> Indices:
    """Rotate the rows of K eigenvectors onto the axes, and return each one's axis."""
    rows = vectors / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-300)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    n, k = rows.shape
    picked, overlap = [first_row], np.zeros(n)
    while len(picked) < k:
        overlap += np.abs(rows @ rows[picked[-1]])
        picked.append(int(overlap.argmin()))
    rotation, fit = rows[picked].T, -np.inf
    for _ in range(_MOST_ROTATIONS):
        scores = rows @ rotation
        groups = scores.argmax(axis=1)
        sums = np.zeros((k, k))
        np.add.at(sums, groups, rows)
        left, singular, right = np.linalg.svd(sums)
        if singular.sum() <= fit * (1 + 1e-12):
            break
        rotation, fit = right.T @ left.T, singular.sum()
    for empty in np.flatnonzero(np.bincount(groups, minlength=k) == 0):
        can_leave = np.bincount(groups)[groups] > 1
        groups[np.where(can_leave, scores[:, empty], -np.inf).argmax()] = empty
    return np.asarray(groups, np.int32)
