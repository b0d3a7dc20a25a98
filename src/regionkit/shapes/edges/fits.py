"""Lines, circles and ellipses on an image's edges.

Among all the points of an image, RANSAC would rarely draw a sample from one small shape, and would
take any straight side for a vast circle. So each chain proposes the simplest models that explain
it, and those then gather their points from all chains.
"""

import contextlib
import heapq
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask, Points
from regionkit._core.checks import check_count, check_number
from regionkit.image.arguments import as_raster
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.raster import as_spacing
from regionkit.shapes.edges.method import SIGMA, edges_of
from regionkit.shapes.edges.peaks import Edges
from regionkit.shapes.fitting.circle import Circle
from regionkit.shapes.fitting.ellipse import Ellipse
from regionkit.shapes.fitting.line import Line
from regionkit.shapes.fitting.method import Fit, fit
from regionkit.shapes.fitting.model import AnyModel
from regionkit.shapes.fitting.ransac import ransac

MIN_INLIERS = 20
# The rest were chosen by trial.
_FEWEST_IN_CHAIN = 10
_TRIALS_IN_CHAIN = 500
_TRIALS_IN_ALL = 20_000
_STRAIGHT_SHARE = 0.6  # of a curve's inliers; if a line has as many, the edge is straight
_CLOSER = 2  # so is it if the line's inliers lie this many times closer
_EXACT = 0.1  # of the threshold; smaller errors are alike
_LEAST_TURN = 1 / 3  # of a closed curve, which less leaves undetermined
_LEAST_PROPOSED_TURN = 1 / 5  # other chains may add the rest
_GAP_STEPS = 4  # points further apart than so many usual steps leave a gap
_FEWEST_FROM_CHAIN = 6  # fewer only brush the model
_LEAST_ALIGNMENT = math.cos(math.radians(25))  # between an inlier's normal and the model's
_GATHERING_ROUNDS = 6


def fit_edges(
    image: ImageLike,
    model: type[AnyModel],
    *,
    threshold: float | None = None,
    max_models: int | None = None,
    min_inliers: int = MIN_INLIERS,
    sigma: float = SIGMA,
    min_contrast: float | None = None,
    spacing: Sequence[float] | None = None,
    seed: int = 0,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> list[Fit[AnyModel]]:
    """Find the lines, circles or ellipses along an image's edges, whole or in part.

    An inlier's edge must run along the model, and not across it. Straight edges give no circles or
    ellipses, and curved ones give no lines.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like, or Image
    model : {Line, Circle, Ellipse}
    threshold : float, optional
        The largest distance of an inlier, in the units of ``spacing``. By default one pixel.
    max_models : int, optional
        The most to find.
    min_inliers : int
        The fewest edge points of a find. An edge has about one for each pixel of its length.
    sigma, min_contrast, spacing, mask, channel_axis
        As for `edge_points`.
    seed : int

    Returns
    -------
    list of Fit
        Those with the most inliers first, and empty if there are none. Their ``inliers`` index the
        `edge_points` of the same options, and no point is an inlier of two.

    Examples
    --------
    >>> import regionkit as rk
    >>> y, x = np.indices((30, 30)) + 0.5
    >>> (found,) = fit_edges(np.clip(y - x / 2 - 8, 0, 1), rk.Line)
    >>> round(np.degrees(found.model.angle))
    27
    """
    if model not in (Line, Circle, Ellipse):
        raise TypeError(
            f"model must be one of the classes Line, Circle and Ellipse, not {model!r}; "
            "for another, pass edge_points(image) to ransac"
        )
    pixel = max(as_spacing(spacing, 2)[1:])
    reach = pixel if threshold is None else check_number("threshold", threshold, above=0)
    most = math.inf if max_models is None else check_count("max_models", max_models)
    least = max(check_count("min_inliers", min_inliers), model.sample_size + 1)
    seed = check_count("seed", seed, least=0)
    raster = as_raster(image, mask=mask, channel_axis=channel_axis)
    edges = edges_of(raster, sigma, min_contrast, spacing)

    proposals, is_curved = _proposals(edges, model, reach, seed)
    # A piece of a large curve may look straight, but a line has no share in a curve it touches.
    is_free = ~is_curved if issubclass(model, Line) else np.ones(len(edges.points), np.bool_)
    queue = []
    for number, proposed in enumerate(proposals):
        gathered, rows = _gather(edges, proposed, reach)
        queue.append((-len(rows), number, gathered, rows))
    heapq.heapify(queue)
    fits: list[Fit[AnyModel]] = []
    while queue and len(fits) < most and -queue[0][0] >= least:
        _, number, found, rows = heapq.heappop(queue)
        if is_free[rows].all():
            if _shows_enough(found, edges.points[rows], _LEAST_TURN):
                fits.append(_polished(edges.points, found, rows, reach))
                is_free[rows] = False
        elif 2 * np.count_nonzero(is_free[rows]) > len(rows):  # or else it repeats an earlier find
            rows = rows[is_free[rows]]
            heapq.heappush(queue, (-len(rows), number, found, rows))
    return sorted(fits, key=lambda it: -it.n_inliers)


def _proposals(edges: Edges, model: type, reach: float, seed: int) -> tuple[list[Any], Mask]:
    """Return the models that explain parts of chains, and which points lie on curves.

    One more model comes from all the points, for an edge that is in many pieces.
    """
    models, is_curved = [], np.zeros(len(edges.points), np.bool_)
    order = np.argsort(edges.chains, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(edges.chains[order])) + 1):
        while found := _simplest_fit(edges.points[rows], model, reach, _TRIALS_IN_CHAIN, seed):
            models.append(found.model)
            is_curved[rows[found.inliers]] = not isinstance(found.model, Line)
            rows = rows[~found.inliers]
    if found := _simplest_fit(edges.points, model, reach, _TRIALS_IN_ALL, seed):
        models.append(found.model)
    return [it for it in models if isinstance(it, model)], is_curved


def _simplest_fit(
    points: Points, model: type, reach: float, trials: int, seed: int
) -> Fit[Any] | None:
    """Return the best line, unless a curve explains far more of the points about as closely."""

    def best(kind: type) -> Fit[Any] | None:
        least = _FEWEST_IN_CHAIN
        with contextlib.suppress(ValueError):  # the points hold no such model
            return ransac(
                points, kind, threshold=reach, max_trials=trials, min_inliers=least, seed=seed
            )
        return None

    if len(points) < _FEWEST_IN_CHAIN:
        return None
    line = best(Line)
    if line and line.n_inliers >= _STRAIGHT_SHARE * len(points):
        return line
    curve = best(Ellipse if model is Ellipse else Circle)
    if not (line and curve):
        return line or curve
    line_error, curve_error = (np.median(it.distances[it.inliers]) for it in (line, curve))
    is_curved = (
        line.n_inliers < _STRAIGHT_SHARE * curve.n_inliers
        and curve_error <= _CLOSER * max(line_error, _EXACT * reach)
        and _shows_enough(curve.model, points[curve.inliers], _LEAST_PROPOSED_TURN)
    )
    return curve if is_curved else line


def _shows_enough(model: Any, points: Points, least_turn: float) -> bool:
    """Tell whether points cover a share of a closed curve, or are one unbroken arc of a circle."""
    if isinstance(model, Line):
        return True
    offsets = (points - model.center) @ (1, 1j)
    if isinstance(model, Ellipse):
        offsets = offsets * np.exp(-1j * model.angle)
        offsets = offsets.real / model.axes[0] + 1j * offsets.imag / model.axes[1]
    turns = np.sort(np.angle(offsets)) / (2 * np.pi)
    steps = np.diff(turns, append=turns[0] + 1)
    covered = np.minimum(steps, _GAP_STEPS * np.median(steps)).sum()
    is_arc = isinstance(model, Circle) and 2 * covered >= 1 - steps.max()
    return bool(covered >= least_turn or is_arc)


def _gather(edges: Edges, model: Any, reach: float) -> tuple[Any, Array]:
    """Refit a model to the points along it for as long as they grow, and return it with them."""
    rows = _along(edges, model, reach)
    for _ in range(_GATHERING_ROUNDS):
        try:
            refitted = fit(edges.points[rows], type(model), start=model).model
        except ValueError:
            break
        if len(more := _along(edges, refitted, reach)) <= len(rows):
            break
        model, rows = refitted, more
    return model, rows


def _along(edges: Edges, model: Any, reach: float) -> Array:
    """Return the points that lie near a model, on edges that run along it."""
    near = np.flatnonzero(model.distance(edges.points) <= reach)
    if not near.size:
        return near
    # A step along the normal to either side leads that far from the model only if they align.
    points, steps = edges.points[near], reach * edges.normals[near]
    moved = model.distance(points + steps) + model.distance(points - steps)
    aligned: Array = near[moved >= 2 * reach * _LEAST_ALIGNMENT]
    chains = edges.chains[aligned]
    return aligned[np.bincount(chains)[chains] >= _FEWEST_FROM_CHAIN]


def _polished(points: Points, model: Any, rows: Array, reach: float) -> Fit[Any]:
    """Refit without the pull of the points where an edge starts to leave the model."""
    with contextlib.suppress(ValueError):
        model = fit(points[rows], type(model), loss="tukey", start=model).model
    distances, inliers = model.distance(points), np.zeros(len(points), np.bool_)
    inliers[rows] = distances[rows] <= reach
    return Fit(model, inliers, distances)
