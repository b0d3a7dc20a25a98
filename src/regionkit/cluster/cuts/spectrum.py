"""Eigenvalues and eigenvectors of a graph."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.checks import check_count
from regionkit.cluster.cuts.cluster_count import count_clusters, with_outliers_tied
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
_FEW_RESTARTS = 20  # compact groups need far fewer
_LANCZOS_VERTICES_PER_VECTOR = 50  # below this the dense solver is quicker; chosen by trial
_SPARE_VECTORS = 10  # they speed up subspace iteration
_RESIDUAL = 1e-6  # the most that an accepted vector may miss its equation by


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Spectrum:
    """The leading eigenvalues of a graph, with their eigenvectors.

    Attributes
    ----------
    values : (n,) ndarray
    vectors : (N, n) ndarray
        Each has unit length, and its entry of largest magnitude is positive.
    normalized : bool
        Whether they solve (D − W)y = λDy, ascending, and not Ww = λw, descending.
    """

    values: Floats
    vectors: Floats
    normalized: bool
    _graph: AffinityGraph

    @functools.cached_property
    def n_clusters(self) -> int:
        """The number of clusters that `eigenvector` finds, among as many eigenvalues as these."""
        count = len(self.values)
        parts = component_spectra(with_outliers_tied(self._graph, count), count, normalized=True)
        return max(count_clusters(pooled_values(parts, count), self._graph.n), len(parts))

    def __repr__(self) -> str:
        values = np.array2string(self.values, threshold=8, formatter={"float": "{:.4g}".format})
        return f"<Spectrum of {len(self.vectors):,} vertices: {values}>"


class Component(NamedTuple):
    """A connected part of a graph, with the largest eigenvalues of its W or D^-½WD^-½."""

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
        False gives the largest of Ww = λw, which `eigenvector` thresholds. True gives the smallest
        of (D − W)y = λDy, by which it counts the clusters, and `normalized_cut` cuts.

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
    if normalized:
        values = np.maximum(1 - values, 0)
        vectors = _standardised(vectors / np.sqrt(graph.degrees)[:, None])
    return Spectrum(values, vectors, bool(normalized), graph)


def component_spectra(graph: AffinityGraph, count: int, *, normalized: bool) -> list[Component]:
    """Solve each component by itself, so that equal eigenvalues neither mix nor hide each other."""
    solved = []
    for vertices, part in split_graph(graph, find_components(graph)[0]):
        values, vectors = _leading(part, min(count, part.n), normalized)
        values[0] = 1 if normalized else values[0]
        solved.append(Component(vertices, part, values, _standardised(vectors)))
    return solved


def pooled_values(parts: list[Component], count: int) -> Floats:
    """Return the largest eigenvalues of all components, in descending order."""
    return np.sort(np.concatenate([part.values for part in parts]))[::-1][:count]


def affinity_eigenvectors(graph: AffinityGraph, count: int) -> Floats | None:
    """Return the leading eigenvectors of a connected graph's W, or None if they come too slowly."""
    if graph.n <= _LANCZOS_VERTICES_PER_VECTOR * count:
        return _standardised(_largest_dense(graph.to_dense() / graph.degrees.max(), count)[1])
    from scipy.sparse import linalg

    matrix, start = graph.to_scipy() / graph.degrees.max(), np.random.default_rng(0).random(graph.n)
    try:
        found = linalg.eigsh(matrix, count, which="LA", v0=start, maxiter=_FEW_RESTARTS, tol=1e-8)
    except linalg.ArpackError:
        return None
    return _standardised(found[1][:, np.argsort(-found[0], kind="stable")])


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
    """Return the largest eigenvalues of W, or of D^-½WD^-½, for a connected graph."""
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
    return values if normalized else values / scale[0] ** 2, vectors


def _standardised(vectors: Floats) -> Floats:
    """Give each column unit length, with its entry of largest magnitude positive."""
    vectors = vectors / vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return np.asarray(vectors / np.linalg.norm(vectors, axis=0))


def _largest_dense(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    from scipy import linalg

    n, values = len(matrix), np.empty(0)
    # Picking by index can fail, or lose its way, among the equal eigenvalues of repeated points.
    with contextlib.suppress(np.linalg.LinAlgError):
        wanted = n - count, n - 1
        values, vectors = linalg.eigh(matrix, subset_by_index=wanted, check_finite=False)
    if len(values) < count:
        values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count].copy(), vectors[:, ::-1][:, :count]


def _largest_sparse(matrix: Any, count: int) -> tuple[Floats, Floats]:
    """Solve for a matrix whose eigenvalues are at most 1. Inverting near 1 spreads them apart."""
    from scipy.sparse import eye_array, linalg

    n = matrix.shape[0]
    shifted = ((1 + _SHIFT) * eye_array(n) - matrix).tocsc()
    factors = linalg.splu(shifted, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    for vectors in _estimates(factors.solve, matrix, count):
        products = matrix @ vectors
        values = np.einsum("ij,ij->j", vectors, products)
        if np.linalg.norm(products - vectors * values, axis=0).max() <= _RESIDUAL:
            order = np.argsort(-values, kind="stable")
            return values[order], vectors[:, order]
    raise np.linalg.LinAlgError(
        f"the eigenvectors of {n:,} vertices did not converge, as when many eigenvalues are all "
        "but equal; use a larger sigma, or normalized_cut, which needs no such solver"
    )


def _estimates(solve: Callable[[Floats], Floats], matrix: Any, count: int) -> Iterator[Floats]:
    """Yield ARPACK's eigenvectors, and then ever better ones by subspace iteration.

    The second is slower, but copes with the many equal eigenvalues on which ARPACK stalls.
    """
    from scipy.sparse import linalg

    n, rng = matrix.shape[0], np.random.default_rng(0)
    inverse = linalg.LinearOperator((n, n), solve, dtype=np.float64)
    with contextlib.suppress(linalg.ArpackError):
        yield linalg.eigsh(inverse, count, v0=rng.random(n), maxiter=_MOST_RESTARTS, tol=1e-8)[1]
    basis = rng.normal(size=(n, min(2 * count + _SPARE_VECTORS, n)))
    for _ in range(_MOST_RESTARTS):
        basis = np.linalg.qr(solve(basis))[0]
        basis = basis @ np.linalg.eigh(basis.T @ (matrix @ basis))[1][:, ::-1]
        yield basis[:, :count]
