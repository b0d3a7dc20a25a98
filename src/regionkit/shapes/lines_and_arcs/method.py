"""Cut an outline, in order, into straight lines and circular arcs."""

import cmath
import dataclasses
import itertools
import math
from typing import Any, Literal, overload

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit._core.checks import check_count, check_number
from regionkit.regions.polygons.splitting import split_to_tolerance
from regionkit.shapes.curves.batch import as_curves
from regionkit.shapes.curves.diameter import open_ring
from regionkit.shapes.curves.points import CurveLike, ManyCurves, to_complex, to_points
from regionkit.shapes.fitting.circle import Circle
from regionkit.shapes.fitting.line import Line
from regionkit.shapes.fitting.model import show_pair
from regionkit.shapes.lines_and_arcs.joins import (
    Stretch,
    closest_on,
    fit_fillets,
    fit_stretch,
    meeting_point,
)
from regionkit.shapes.lines_and_arcs.partition import ARC, CORNER, PathPartition, best_partition
from regionkit.shapes.lines_and_arcs.pixel_locking import remove_pixel_locking
from regionkit.shapes.lines_and_arcs.sampling import SampledCurve, sample_curve

# Chosen by trial.
_CANDIDATE_TOLERANCES = 1 / 3  # for the polyline whose vertices are the first candidate joins
_NEARBY = np.array([-12, -8, -5, -3, -2, -1, 0, 1, 2, 3, 5, 8, 12])  # a join's moves in one round
_MOST_ROUNDS = 12


@dataclasses.dataclass(frozen=True, repr=False)
class Piece:
    """One line or arc of an outline.

    Attributes
    ----------
    model : Line or Circle
        The geometric fit. A line points the way that the outline runs.
    start, end : (float, float)
        Where it meets its neighbours. For two lines, that is where they cross.
    sweep : float
        The angle through which an arc turns, in radians: positive where a closed outline is convex,
        and 2π for a whole circle. 0 for a line.
    rms : float
        The root mean square distance of the outline from the model.
    """

    model: Line | Circle
    start: tuple[float, float]
    end: tuple[float, float]
    sweep: float
    rms: float

    @property
    def kind(self) -> Literal["line", "arc"]:
        """``"line"`` or ``"arc"``."""
        return "line" if isinstance(self.model, Line) else "arc"

    @property
    def length(self) -> float:
        """The length along the piece."""
        if isinstance(self.model, Line):
            return math.dist(self.start, self.end)
        return abs(self.sweep) * self.model.radius

    def sample(self, n: int = 50) -> Points:
        """Return ``n`` evenly spaced points from the start to the end."""
        shares = np.linspace(0, 1, check_count("n", n, least=2))
        start = complex(*self.start)
        if isinstance(self.model, Line):
            return to_points(start + shares * (complex(*self.end) - start))
        center = complex(*self.model.center)
        angles = cmath.phase(start - center) + shares * self.sweep
        return to_points(center + self.model.radius * np.exp(1j * angles))

    def __repr__(self) -> str:
        if isinstance(self.model, Line):
            return f"Piece(line from {show_pair(self.start)} to {show_pair(self.end)})"
        return f"Piece(arc of {math.degrees(self.sweep):.1f}° on {self.model})"


@overload
def lines_and_arcs(  # type: ignore[overload-overlap]
    points: ManyCurves, *, tolerance: float | None = ..., closed: bool = ...
) -> list[list[Piece]]: ...
@overload
def lines_and_arcs(
    points: CurveLike, *, tolerance: float | None = ..., closed: bool = ...
) -> list[Piece]: ...
def lines_and_arcs(
    points: CurveLike, *, tolerance: float | None = None, closed: bool = True
) -> list[Piece] | list[list[Piece]]:
    """Cut an outline into the fewest lines and circular arcs that follow it.

    These are the level and the sloping stretches of its Ψ–s curve. An arc that blends into the
    lines on both sides, as a fillet does, is fitted as their tangent.

    Parameters
    ----------
    points : (N, 2) array_like or Shapely geometry, a list of them, or Polygons
    tolerance : float, optional
        How far the outline may stray from a piece. By default it follows the outline's noise:
        at least a quarter of a pixel for the outlines of grey images, and one pixel for masks.
    closed : bool
        A closed outline is followed in the direction of positive area.

    Returns
    -------
    list of Piece, or such a list for each curve

    Examples
    --------
    >>> import regionkit as rk
    >>> half_disc = rk.Circle((0, 0), 5).sample(100)[:51]
    >>> sorted((piece.kind, round(piece.length, 2)) for piece in lines_and_arcs(half_disc))
    [('arc', 15.71), ('line', 10.0)]
    """
    tolerance = None if tolerance is None else check_number("tolerance", tolerance, above=0)
    curves = as_curves(points, closed=closed)
    sampled = (sample_curve(curve, closed, tolerance) for curve in curves.each())
    results = [_cut_into_pieces(samples, closed) for samples in sampled]
    return results if curves.is_many else results[0]


def _cut_into_pieces(samples: SampledCurve, closed: bool) -> list[Piece]:
    order, runs = _refine_partition(samples, closed)
    path = samples._replace(points=samples.points[order], is_original=samples.is_original[order])
    stretches = [
        fit_stretch(path.points[first : last + 1], path.is_original[first : last + 1], kind == ARC)
        for first, last, kind in zip(runs.joins[:-1], runs.joins[1:], runs.kinds, strict=True)
        if kind != CORNER
    ]
    stretches = remove_pixel_locking(stretches)
    fit_fillets(stretches, closed, path.tolerances)
    joins = [meeting_point(*pair, path.tolerances) for pair in itertools.pairwise(stretches)]
    if closed:
        seam = meeting_point(stretches[-1], stretches[0], path.tolerances)
        joins = [seam, *joins, seam]
    else:
        first, last = to_complex(path.points)[[0, -1]].tolist()
        start, end = closest_on(stretches[0].model, first), closest_on(stretches[-1].model, last)
        joins = [start, *joins, end]
    return list(map(_as_piece, stretches, joins, joins[1:]))


def _refine_partition(samples: SampledCurve, closed: bool) -> tuple[Array, PathPartition]:
    """Return the order in which a path visits the samples, and its runs.

    The first round chooses among the vertices of a fine polyline. Each later one lets the joins
    move or vanish, and starts a closed path at another, so that its start leaves no mark.
    """
    points, count = samples.points, len(samples.points)
    start, opposite = open_ring(points)[1:] if closed else (0, 0)
    order = (start + np.arange(count + closed)) % count
    breaks = sorted({0, opposite, len(order) - 1})
    fine = _CANDIDATE_TOLERANCES * samples.tolerances.distance
    candidates = np.flatnonzero(split_to_tolerance(points[order], breaks, fine))
    runs = best_partition(points[order], candidates, samples.tolerances)
    for _ in range(_MOST_ROUNDS):
        joins, before = runs.joins, set(order[runs.joins].tolist())
        if closed and len(joins) > 2:
            seam = joins[len(joins) // 2]
            order, joins = (order + seam) % count, np.append((joins - seam) % count, count)
        candidates = np.unique(np.clip(joins[:, None] + _NEARBY, 0, len(order) - 1))
        runs = best_partition(points[order], candidates, samples.tolerances)
        if set(order[runs.joins].tolist()) == before:
            break
    return order, runs


def _as_piece(stretch: Stretch[Any], start: complex, end: complex) -> Piece:
    model, sweep = stretch.model, 0.0
    if isinstance(model, Circle):
        rays = np.concatenate([[start], to_complex(stretch.points), [end]]) - complex(*model.center)
        sweep = float(np.angle(rays[1:] * rays[:-1].conj()).sum())
    rms = math.sqrt(stretch.error / len(stretch.points))
    return Piece(model, (start.real, start.imag), (end.real, end.imag), sweep, rms)
