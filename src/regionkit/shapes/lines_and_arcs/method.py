"""Cut an outline, in order, into straight lines and circular arcs."""

from collections.abc import Sequence
from typing import overload

import numpy as np

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.checks import check_number
from regionkit._core.jit import kernel
from regionkit.regions.polygons.scale import as_scale
from regionkit.regions.polygons.splitting import split_to_tolerance
from regionkit.shapes.curves.batch import as_curves
from regionkit.shapes.curves.diameter import open_ring
from regionkit.shapes.curves.points import CurveLike, ManyCurves, to_complex
from regionkit.shapes.lines_and_arcs.joins import crossing, is_near
from regionkit.shapes.lines_and_arcs.joint_fit import fit_runs, start_runs
from regionkit.shapes.lines_and_arcs.partition import ARC, CORNER, PathPartition, best_partition
from regionkit.shapes.lines_and_arcs.piece import Piece as Piece
from regionkit.shapes.lines_and_arcs.piece import as_piece
from regionkit.shapes.lines_and_arcs.pixel_locking import remove_pixel_locking
from regionkit.shapes.lines_and_arcs.revision import as_one_circle, revise_runs
from regionkit.shapes.lines_and_arcs.runs import RUN, Path, nearest_on, point_at
from regionkit.shapes.lines_and_arcs.sampling import SampledCurve, sample_curve

# Chosen by trial.
_CANDIDATE_TOLERANCES = 1 / 3  # for the polyline whose vertices are the first candidate joins
_NEARBY = np.array([-12, -8, -5, -3, -2, -1, 0, 1, 2, 3, 5, 8, 12])  # a join's moves in one round
_MOST_ROUNDS = 12
_FIRST_FIT = 3, 0.01  # rounds, and the move in tolerances at which they end sooner
_LAST_FIT = 20, 1e-9


@overload
def lines_and_arcs(  # type: ignore[overload-overlap]
    points: ManyCurves,
    *,
    tolerance: float | None = ...,
    closed: bool = ...,
    spacing: float | Sequence[float] | None = ...,
    blur: float = ...,
) -> list[list[Piece]]: ...
@overload
def lines_and_arcs(
    points: CurveLike,
    *,
    tolerance: float | None = ...,
    closed: bool = ...,
    spacing: float | Sequence[float] | None = ...,
    blur: float = ...,
) -> list[Piece]: ...
def lines_and_arcs(
    points: CurveLike,
    *,
    tolerance: float | None = None,
    closed: bool = True,
    spacing: float | Sequence[float] | None = None,
    blur: float = 0.0,
) -> list[Piece] | list[list[Piece]]:
    """Cut an outline into the fewest lines and circular arcs that follow it.

    These are the level and the sloping stretches of its Ψ–s curve. Each piece ends exactly where
    the next begins. An arc that blends into its neighbours, as a fillet does, is their tangent.

    Parameters
    ----------
    points : (N, 2) array_like or Shapely geometry, a list of them, or Polygons
    tolerance : float, optional
        How far the outline may stray from a piece, in the units of the result. By default it
        follows the outline's noise: at least a quarter of a pixel for the outlines of grey images,
        and three quarters for masks.
    closed : bool
        A closed outline is followed in the direction of positive area.
    spacing : float or (2,) sequence of float, optional
        For points in pixels: the size of one, or its height and width. The pieces are then in those
        units, and otherwise in the points' own.
    blur : float
        The σ of the image's blur in the points' own units, as ``edge_blur`` measures it. Arcs then
        get back the σ² / 2r by which it shrinks them, and blurred corners are not taken for arcs.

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
    scale, blur = as_scale(spacing), check_number("blur", blur, least=0)
    curves = as_curves(points, closed=closed)
    sampled = (sample_curve(curve, closed, tolerance, blur, scale) for curve in curves.each())
    results = [_cut_into_pieces(samples, closed, tolerance is None) for samples in sampled]
    return results if curves.is_many else results[0]


def _cut_into_pieces(samples: SampledCurve, closed: bool, is_default: bool) -> list[Piece]:
    order, partition = _refine_partition(samples, closed)
    path = _as_path(samples, order[: len(samples.points)])
    runs = _as_runs(path, partition, closed)
    fit_runs(path, runs, closed, *_FIRST_FIT)
    path = remove_pixel_locking(path, runs)
    # A tolerance that the caller gave is kept to, and with the fewest pieces.
    follows_noise = is_default and path.corner > 0
    runs = revise_runs(path, runs, closed, adds_fillets=follows_noise)
    if follows_noise and closed:
        runs = as_one_circle(path, runs)
    runs = _fit_together(path, runs, closed)
    starts = runs["start"].tolist()
    if not closed or len(runs) == 1:
        starts[0] = complex(nearest_on(runs[0], point_at(path, runs[0]["first"])))
    ends = [*starts[1:], starts[0] if closed else nearest_on(runs[-1], point_at(path, -1))]
    return [as_piece(path, runs, at, starts[at], complex(ends[at])) for at in range(len(runs))]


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


def _as_path(samples: SampledCurve, order: Array) -> Path:
    points, unit = to_complex(samples.points)[order], samples.tolerances.distance
    origin, is_original = complex(points[0]), frozen(samples.is_original[order])
    blur, corner = samples.blur / unit, samples.tolerances.corner / unit
    return Path(frozen((points - origin) / unit), is_original, blur, corner, origin, unit)


def _as_runs(path: Path, partition: PathPartition, closed: bool) -> Array:
    """Give each piece its own fit, and half the points of the corners beside it."""
    runs = np.zeros(len(partition.kinds), RUN)
    runs["first"], runs["last"] = partition.joins[:-1], partition.joins[1:]
    runs["is_arc"] = partition.kinds == ARC
    start_runs(path, runs)
    is_piece = partition.kinds != CORNER
    _keep_short_sides(path, runs, closed, is_piece)
    runs = runs.compress(is_piece)
    runs["last"][:-1] = runs["first"][1:] = (runs["last"][:-1] + runs["first"][1:]) // 2
    if closed:
        runs["first"][0] = (runs["first"][0] + runs["last"][-1] - len(path.points)) // 2
        runs["last"][-1] = runs["first"][0] + len(path.points)
    return runs


@kernel
def _keep_short_sides(path: Path, runs: Array, closed: bool, is_piece: Mask) -> None:
    """Make a piece of each corner that lies between sides which do not cross there."""
    for index in range(len(runs)) if closed else range(1, len(runs) - 1):
        if not is_piece[index]:
            before, after = runs[index - 1], runs[(index + 1) % len(runs)]
            near = point_at(path, (runs[index]["first"] + runs[index]["last"]) // 2)
            if abs(nearest_on(before, near) - nearest_on(after, near)) > 1:
                join = crossing(before, after, near)
                is_piece[index] = not is_near(path, before, after, join, near)


def _fit_together(path: Path, runs: Array, closed: bool) -> Array:
    """Fit all runs at once. Where so many joins leave that no good answer, keep their own fits."""
    apart = runs.copy()
    limit = 2 * max(fit_runs(path, apart, closed, 0, 0.0).farthest, 1)
    misfit = fit_runs(path, runs, closed, *_LAST_FIT)
    return runs if np.isfinite(misfit.squares) and misfit.farthest <= limit else apart
