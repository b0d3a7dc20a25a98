"""The tangent angle Ψ along a curve, and its distribution."""

import dataclasses
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array
from regionkit._core.checks import check_count
from regionkit.shapes.curves.batch import Curves, Edges, as_curves, find_edges
from regionkit.shapes.curves.points import CurveLike, ManyCurves
from regionkit.shapes.curves.smoothing import smooth

_BIN_ROUNDING = 1e-7


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class PsiS:
    """The unwrapped tangent angle Ψ against arc length s. Call it to get Ψ at any s.

    Level stretches are lines, sloping ones are arcs of radius ``1/|slope|``, and jumps are corners.

    Attributes
    ----------
    s : (N,) ndarray
        Where each edge begins.
    psi : (N,) ndarray
        The direction of each edge, in radians.
    length : float
        The curve's length, which for a closed curve is its perimeter P.
    total_turn : float
        Ψ(s + P) − Ψ(s): 2π for a closed curve that does not cross itself.
    closed : bool
    """

    s: Array
    psi: Array
    length: float
    total_turn: float
    closed: bool

    def __call__(self, s: ArrayLike) -> Array:
        along = np.asarray(s, np.float64)
        laps, along = np.divmod(along, self.length) if self.closed else (0, np.maximum(along, 0))
        psi: Array = self.psi[np.searchsorted(self.s, along, "right") - 1] + laps * self.total_turn
        return psi

    def __repr__(self) -> str:
        turn = np.degrees(self.total_turn)
        return f"PsiS({len(self.s)} edges, length {self.length:.6g}, turning {turn:.0f}°)"


@overload
def psi_s(  # type: ignore[overload-overlap]
    points: ManyCurves, *, closed: bool = ..., smoothing: float | None = ...
) -> list[PsiS]: ...
@overload
def psi_s(points: CurveLike, *, closed: bool = ..., smoothing: float | None = ...) -> PsiS: ...
def psi_s(
    points: CurveLike, *, closed: bool = True, smoothing: float | None = None
) -> PsiS | list[PsiS]:
    """Return the Ψ–s curve: the tangent angle against arc length.

    Parameters
    ----------
    points : (N, 2) array_like or Shapely geometry, a list of them, or Polygons
    closed : bool
        A closed curve is followed from its first point in the direction of positive area.
    smoothing : float, optional
        The sigma of a blur along the curve, in its own units. By default outlines that were
        traced from pixels get about 2 pixels, and other curves none.

    Returns
    -------
    PsiS, or a list of them

    Examples
    --------
    >>> np.degrees(psi_s([(0, 0), (2, 0), (2, 2), (0, 2)]).psi)
    array([  0.,  90., 180., 270.])
    """
    curves = smooth(as_curves(points, closed=closed), smoothing)
    edges = find_edges(curves)
    results = []
    for first, stop in zip(curves.offsets[:-1], curves.offsets[1:] - (not closed), strict=True):
        ends, turned = np.cumsum(edges.lengths[first:stop]), np.cumsum(edges.turns[first:stop])
        psi = turned - turned[0] + np.angle(edges.steps[first])
        starts = np.concatenate([[0], ends[:-1]])
        results.append(PsiS(starts, psi, float(ends[-1]), float(turned[-1]), curves.closed))
    return results if curves.is_many else results[0]


def slope_density(
    points: CurveLike, *, bins: int = 36, closed: bool = True, smoothing: float | None = None
) -> Array:
    """Return the share of a curve's length that runs in each direction.

    Lines make spikes and arcs make plateaus. Rotating the curve shifts the result circularly.

    Parameters
    ----------
    points, closed, smoothing
        As for ``psi_s``.
    bins : int
        Bin i is centred on the direction 2πi / bins.

    Returns
    -------
    (bins,) ndarray that sums to 1, or (n, bins) for n curves

    Examples
    --------
    >>> slope_density([(0, 0), (3, 0), (3, 1), (0, 1)], bins=4)
    array([0.375, 0.125, 0.375, 0.125])
    """
    bins = check_count("bins", bins)
    curves = smooth(as_curves(points, closed=closed), smoothing)
    edges = find_edges(curves)
    places = np.floor(np.angle(edges.steps) * (bins / (2 * np.pi)) + 0.5 + _BIN_ROUNDING)
    cells = curves.spread(np.arange(curves.n_curves)) * bins + places.astype(np.int64) % bins
    shares = np.bincount(cells, length_shares(curves, edges), curves.n_curves * bins)
    density: Array = curves.as_given(shares.reshape(-1, bins))
    return density


def length_shares(curves: Curves, edges: Edges) -> Array:
    """Return each edge's share of its curve's length."""
    perimeters = curves.total(edges.lengths)
    shares: Array = edges.lengths / curves.spread(perimeters)
    return shares
