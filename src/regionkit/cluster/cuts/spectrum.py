"""Eigenvalues and eigenvectors of a graph."""

from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.checks import check_count
from regionkit.cluster.cuts.graph import (
    Affinity,
    AffinityGraph,
    as_graph,
    find_components,
    split_graph,
)
from regionkit.cluster.points import Floats

MOST_DENSE_VERTICES = 4096  # a matrix of 134 MB
_FASTER_DENSE = 600  # up to this size the dense solver is used on any graph; chosen by trial
_SHIFT = 1e-9  # past the top eigenvalue, so that the shifted matrix has an inverse
_MOST_RESTARTS = 300  # of ARPACK; chosen by trial
_RESIDUAL = 1e-6  # the most that an accepted vector may miss its equation by


class Spectrum(NamedTuple):
    """The leading eigenvalues of a graph, with their eigenvectors."""

    values: Floats
    """(n,)."""
    vectors: Floats
    """(N, n). Each has unit length, and its entry of largest magnitude is positive."""
    normalized: bool
    """Whether they solve (D − W)y = λDy, ascending, and not Ww = λw, descending."""

    @property
    def n_clusters(self) -> int:
        """The number of eigenvalues before the largest gap."""
        descending = 1 - self.values if self.normalized else self.values
        return count_before_gap(descending, len(self.vectors))

    def __repr__(self) -> str:
        values = np.array2string(self.values, threshold=8, formatter={"float": "{:.4g}".format})
        return f"<Spectrum of {len(self.vectors):,} vertices: {values}>"


class Component(NamedTuple):
    """A connected part of a graph, with the largest eigenvalues of its W or D⁻¹W."""

    vertices: Array
    graph: AffinityGraph
    values: Floats
    vectors: Floats


def spectrum(affinity: Affinity, n: int = 10, *, normalized: bool = False) -> Spectrum:
    """Return the eigenvalues and eigenvectors that the spectral methods work from.

    Parameters
    ----------
    affinity : (N, N) array_like or sparse matrix
        The weights W, symmetric and non-negative. D holds their row sums.
    n : int
        How many, at most.
    normalized : bool
        False gives the largest of Ww = λw, as `eigenvector` uses. True gives the smallest of
        (D − W)y = λDy, as `normalized_cut` uses.

    Returns
    -------
    Spectrum

    Raises
    ------
    numpy.linalg.LinAlgError
        If the solver does not converge. This is a ``ValueError``.

    Examples
    --------
    >>> spectrum([[1, 1, 0], [1, 1, 0], [0, 0, 1]], 2).values.round(6).tolist()
    [2.0, 1.0]
    """
    graph, count = as_graph(affinity), check_count("n", n)
    found = [
        (value, part.vertices, vector)
        for part in component_spectra(graph, count, normalized=normalized)
        for value, vector in zip(part.values, part.vectors.T, strict=True)
    ]
    found = sorted(found, key=lambda item: -item[0])[:count]
    values, vectors = np.array([item[0] for item in found]), np.zeros((graph.n, len(found)))
    for column, (_, vertices, vector) in enumerate(found):
        vectors[vertices, column] = vector
    return Spectrum(np.maximum(1 - values, 0) if normalized else values, vectors, bool(normalized))


def component_spectra(graph: AffinityGraph, count: int, *, normalized: bool) -> list[Component]:
    """Solve each component by itself, so that equal eigenvalues neither mix nor hide each other."""
    solved = []
    for vertices, part in split_graph(graph, find_components(graph)[0]):
        values, vectors = _leading(part, min(count, part.n), normalized)
        vectors = vectors / vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))]
        values[0] = 1 if normalized else values[0]
        solved.append(Component(vertices, part, values, vectors / np.linalg.norm(vectors, axis=0)))
    return solved


def count_before_gap(values: Floats, n_vertices: int) -> int:
    """Return how many of these descending eigenvalues come before the largest gap."""
    if len(values) == n_vertices:  # the whole spectrum: every vertex may stand alone
        values = np.append(values, 0)
    gaps = -np.diff(np.maximum(values, 0))
    return int(gaps.argmax()) + 1 if gaps.size else 1


def lowest_eigenvectors(graph: AffinityGraph, count: int) -> Floats:
    """Return the ``count`` lowest solutions of (D − W)y = λDy beside the constant one, densely."""
    roots = np.sqrt(graph.degrees)
    matrix = graph.to_dense() / roots / roots[:, None]
    np.fill_diagonal(matrix, 1 - graph.outward / graph.degrees)
    # Moving the constant solution to the far end keeps it from mixing with nearly equal ones.
    constant = roots / roots.max()
    matrix -= np.outer(3 * constant / (constant @ constant), constant)
    vectors: Floats = _largest_dense(matrix, count)[1] * (np.linalg.norm(roots) / roots[:, None])
    return vectors


def _leading(graph: AffinityGraph, count: int, normalized: bool) -> tuple[Floats, Floats]:
    """Return the largest eigenvalues of W, or of D⁻¹W, for a connected graph."""
    if graph.n == 1:
        return graph.loops.copy(), np.ones((1, 1))
    scale = 1 / np.sqrt(graph.degrees if normalized else np.full(graph.n, graph.degrees.max()))
    is_full = 4 * max(count * graph.n, len(graph.weights)) > graph.n**2
    if graph.n <= _FASTER_DENSE or (is_full and graph.n <= MOST_DENSE_VERTICES):
        values, vectors = _largest_dense(graph.to_dense() * scale * scale[:, None], count)
    elif count > _FASTER_DENSE:
        raise ValueError(
            f"{count:,} eigenvectors of {graph.n:,} vertices would need a dense matrix; "
            f"ask for at most {_FASTER_DENSE}, or cut a graph of superpixels"
        )
    else:
        matrix = graph.to_scipy().multiply(scale).multiply(scale[:, None]).tocsc()
        values, vectors = _largest_sparse(matrix, count)
    return (values, vectors * scale[:, None]) if normalized else (values / scale[0] ** 2, vectors)


def _largest_dense(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    from scipy import linalg

    n = len(matrix)
    values, vectors = linalg.eigh(matrix, subset_by_index=(n - count, n - 1), check_finite=False)
    if len(values) < count:  # picking by index can lose its way among equal eigenvalues
        values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count].copy(), vectors[:, ::-1][:, :count]


def _largest_sparse(matrix: Any, count: int) -> tuple[Floats, Floats]:
    """Solve for a matrix whose eigenvalues are at most 1. Inverting near 1 spreads them apart."""
    from scipy.sparse import eye_array, linalg

    n = matrix.shape[0]
    shifted = ((1 + _SHIFT) * eye_array(n) - matrix).tocsc()
    factors = linalg.splu(shifted, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    inverse = linalg.LinearOperator((n, n), factors.solve, dtype=np.float64)
    start = np.random.default_rng(0).random(n)
    try:
        vectors = linalg.eigsh(inverse, count, v0=start, maxiter=_MOST_RESTARTS, tol=1e-8)[1]
    except linalg.ArpackError as error:
        raise _not_converged(n) from error
    products = matrix @ vectors
    values = np.einsum("ij,ij->j", vectors, products)
    if not np.linalg.norm(products - vectors * values, axis=0).max() <= _RESIDUAL:
        raise _not_converged(n)
    order = np.argsort(-values, kind="stable")
    return values[order], vectors[:, order]


def _not_converged(n: int) -> np.linalg.LinAlgError:
    return np.linalg.LinAlgError(
        f"the eigenvectors of {n:,} vertices did not converge, as when many parts are all but "
        "disconnected; use a larger sigma, or normalized_cut, which needs no such solver"
    )
