"""Compare closed curves, whatever their position, rotation, size, start and direction."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.checks import check_choice
from regionkit.shapes.curves.batch import Curves, as_curves, find_edges
from regionkit.shapes.curves.points import CurveLike
from regionkit.shapes.curves.smoothing import smooth
from regionkit.shapes.descriptors.alignment import aligned_distances
from regionkit.shapes.descriptors.area_spectrum import AREA_HARMONICS, area_series
from regionkit.shapes.descriptors.elliptic import elliptic_coefficients, rotating_terms
from regionkit.shapes.descriptors.fourier import describe_tangents
from regionkit.shapes.descriptors.harmonics import harmonic_sums
from regionkit.shapes.descriptors.polyline_distance import describe_polyline, polyline_distances
from regionkit.shapes.descriptors.tangent import length_shares

MatchMethod: TypeAlias = Literal[
    "area", "elliptic", "psi_s", "fourier", "slope_density", "polyline"
]

_ORDER = 16  # chosen by trial
_FORWARD = np.arange(1, _ORDER + 1)
_BOTH_WAYS = np.concatenate([_FORWARD, -_FORWARD])
_SLOPE_BLUR = np.radians(10)  # chosen by trial
_SHOWN = 3


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """Shapes in order of likeness to a query. For many queries, each array has a row for each.

    As a sequence, it gives its ``indices``.

    Attributes
    ----------
    indices : (n,) ndarray of int
        Positions in the collection, best first. For ``Polygons``, ``.ids[indices]`` are the ids.
    distances : (n,) ndarray
        Their distances, ascending.
    """

    indices: Array
    distances: Array

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, rank: int | slice) -> Any:
        return self.indices[rank]

    def __repr__(self) -> str:
        if self.indices.ndim > 1:
            return "Ranking({} queries, {} shapes)".format(*self.indices.shape)
        best = zip(self.indices[:_SHOWN], self.distances, strict=False)
        listed = ", ".join(f"{index} at {distance:.3g}" for index, distance in best)
        return (
            f"Ranking({len(self.indices)} shapes: {listed}{', …' * (len(self.indices) > _SHOWN)})"
        )


def shape_distance(
    a: CurveLike, b: CurveLike, *, method: MatchMethod = "area", mirror: bool = False
) -> float:
    """Return how unlike two closed curves are: 0 if one is a moved, turned and scaled copy.

    Parameters
    ----------
    a, b : (N, 2) array_like or Shapely geometry
    method : {"area", "elliptic", "psi_s", "fourier", "slope_density", "polyline"}
        What is compared, at the best start and rotation: the Fourier transforms of the enclosed
        areas, which thin slits and spurs hardly affect; the points, by their elliptic Fourier
        descriptors; the Ψ–s curves; the sizes of their Fourier coefficients; the slope densities;
        or the lengths and turns of simplified polylines.
    mirror : bool
        Count a mirror image as the same shape. ``"fourier"`` always does.

    Examples
    --------
    >>> square, oblong = [(0, 0), (1, 0), (1, 1), (0, 1)], [(0, 0), (2, 0), (2, 1), (0, 1)]
    >>> round(shape_distance(square, oblong, method="polyline"), 4)
    0.3333
    """
    first, second = as_curves(a, "a"), as_curves(b, "b")
    if (first.n_curves, second.n_curves) != (1, 1):
        raise ValueError(
            f"a and b must be one curve each, not {first.n_curves} and {second.n_curves}; "
            "match compares collections"
        )
    return float(_distance_table(first, second, method, mirror)[0, 0])


def match(
    query: CurveLike, shapes: CurveLike, *, method: MatchMethod = "area", mirror: bool = False
) -> Ranking:
    """Rank shapes by their ``shape_distance`` from a query.

    Parameters
    ----------
    query : (N, 2) array_like or Shapely geometry, a list of them, or Polygons
        Passing many at once saves describing the shapes again for each.
    shapes : list of curves, or Polygons
    method, mirror
        As for ``shape_distance``.

    Returns
    -------
    Ranking

    Examples
    --------
    >>> shapes = [[(0, 0), (1, 0), (1, 1), (0, 1)], [(0, 0), (4, 0), (0, 3)]]
    >>> match([(5, 5), (5, 13), (-1, 5)], shapes).indices
    array([1, 0])
    """
    queries, candidates = as_curves(query, "query"), as_curves(shapes, "shapes")
    if not (queries.n_curves and candidates.n_curves):
        raise ValueError(f"{'shapes' if queries.n_curves else 'query'} must hold a curve, not none")
    distances = queries.as_given(_distance_table(queries, candidates, method, mirror))
    return Ranking(np.argsort(distances, kind="stable"), np.sort(distances))


def _distance_table(queries: Curves, shapes: Curves, method: str, mirror: bool) -> Array:
    describe, compare = _METHODS[check_choice("method", method, _METHODS)]
    queries, described = smooth(queries, None), describe(smooth(shapes, None))
    views = [queries]
    if mirror:
        views.append(as_curves([curve * (1, -1) for curve in queries.each()]))
    tables = [[compare(query, described) for query in describe(view)] for view in views]
    table: Array = np.min(tables, axis=0)
    return table


def _point_series(curves: Curves) -> Array:
    """The series of x + iy, scaled to a root mean square radius of 1."""
    coefficients = elliptic_coefficients(curves, _ORDER, normalize=False)
    terms = np.hstack(rotating_terms(*np.moveaxis(coefficients, -1, 0)))
    scaled: Array = terms / np.linalg.norm(terms, axis=1, keepdims=True)
    return scaled[:, None]


def _angle_series(curves: Curves) -> Array:
    """The series of Φ, scaled so that distances are root mean square angles."""
    scaled: Array = np.sqrt(2) * describe_tangents(curves, _ORDER).coefficients[:, 1:]
    return scaled[:, None]


def _slope_series(curves: Curves) -> Array:
    """The series of the slope density, blurred so that spikes that nearly meet still count."""
    edges = find_edges(curves)
    directions = np.angle(edges.steps) / (2 * np.pi)
    sums = harmonic_sums(curves, directions, length_shares(curves, edges), _ORDER)
    blurred: Array = sums * np.exp(-0.5 * (_SLOPE_BLUR * _FORWARD) ** 2)
    return blurred[:, None]


def _over_shifts(harmonics: Array, rotate: bool = False) -> Callable[[Array, Array], Array]:
    return functools.partial(aligned_distances, harmonics=harmonics, rotate=rotate)


# For each method: how to describe curves, and the distances from one description to many.
_METHODS: dict[str, tuple[Callable[[Curves], Any], Callable[[Any, Any], Array]]] = {
    "area": (area_series, _over_shifts(AREA_HARMONICS)),
    "elliptic": (_point_series, _over_shifts(_BOTH_WAYS, rotate=True)),
    "psi_s": (_angle_series, _over_shifts(_FORWARD)),
    "fourier": (
        lambda curves: np.abs(describe_tangents(curves, _ORDER).coefficients[:, 1:]),
        lambda query, others: np.linalg.norm(others - query, axis=1),
    ),
    "slope_density": (_slope_series, _over_shifts(_FORWARD)),
    "polyline": (lambda curves: list(map(describe_polyline, curves.each())), polyline_distances),
}
