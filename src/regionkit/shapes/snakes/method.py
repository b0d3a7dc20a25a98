"""Snakes: curves that move onto the edges of an image, from coarse to fine."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Points
from regionkit._core.checks import check_choice, check_count, check_number
from regionkit.image.arguments import as_raster, notice_averaging
from regionkit.image.foreign import ChannelAxis
from regionkit.image.image import ImageLike
from regionkit.image.raster import Raster
from regionkit.shapes.curves.batch import as_curve, length_of, resample_evenly
from regionkit.shapes.curves.points import CurveLike, as_points, ends_meet
from regionkit.shapes.snakes.field import (
    LARGEST_WEIGHT,
    SETTLED,
    STRAYED,
    Topology,
    Weights,
    look_around,
    share_on_edges,
)
from regionkit.shapes.snakes.greedy import GreedyRules, GreedyStage, greedy_rules, greedy_stages
from regionkit.shapes.snakes.kass import KassRules, KassStage, kass_rules, kass_stages

Stage: TypeAlias = GreedyStage | KassStage
OnStep: TypeAlias = Callable[[Points], object]

_RADII_PER_SIGMA = 6
_COARSEST_OCTAVES = 1, 3
_MOVES_PER_CALL = 1 << 20
_FOUND_SHARE = 0.9


def snake(
    image: ImageLike,
    points: CurveLike,
    *,
    method: Literal["greedy", "kass"] = "greedy",
    closed: bool | None = None,
    ends: Literal["fixed", "free"] = "fixed",
    n_points: int | None = None,
    sigma: float | Sequence[float] | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    max_iterations: int | None = None,
    still_share: float = 0.98,
    corner_curvature: float = 0.25,
    corner_edge: float = 100.0,
    w_edge: float = 1.0,
    w_line: float = 0.0,
    balloon: float = 0.0,
    tolerance: float = 0.005,
    on_step: OnStep | None = None,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Points:
    """Move a curve onto the nearby edges of an image.

    Edges are measured against the strongest near the snake, so the image's range does not matter.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like, or Image
    points : (N, 2) array_like or Shapely geometry
        The start, in pixels. Repeated points are dropped.
    method : {"greedy", "kass"}
        Move one point at a time (Williams and Shah 1992), or all at once down the gradient of the
        energy (Kass, Witkin and Terzopoulos 1988), which is smoother. A closed greedy snake with
        default options that gets lost starts again, drawn in by the variational one.
    closed : bool, optional
        By default True, except for a Shapely line whose ends do not meet.
    ends : {"fixed", "free"}
        Whether the ends of an open snake stay put.
    n_points : int, optional
        Spread this many points evenly along the start, such as a box.
    sigma : float or sequence of float, optional
        The blur in pixels, or several to settle on in turn. By default it halves down to 1, from
        between 2 and 8 according to the snake's size.
    alpha, beta, gamma : float, optional
        For ``"greedy"``, the weights of even spacing, smoothness and edges: 1, 1 and 2.5.
        For ``"kass"``, tension and rigidity, which by default adapt to the snake's size, and the
        inverse step size, 1, which is raised if the snake would overshoot the edges.
    max_iterations : int, optional
        The most steps, shared out among the blurs. By default each blur gets 6(σ + 1) greedy
        steps or 1,000 variational ones, and a balloon 10,000 at the first.
    still_share : float
        Greedy: settle once this share of the points stays still.
    corner_curvature, corner_edge : float
        Greedy: a point may form a corner where the squared difference of its unit edges peaks
        above the first, and the edge strength, from 0 to 255, exceeds the second.
    w_edge, w_line : float
        Kass: the attraction of edges, and of dark lines, or if negative of bright ones.
    balloon : float
        Kass: an outward push on a closed snake, in pixels a step. Try 0.1 to start from inside.
    tolerance : float
        Kass: settle once no point moves across the snake by this many pixels in a step.
    on_step : callable, optional
        Called with a copy of the points at the start and after each step.
    mask, channel_axis
        As for every image function.

    Returns
    -------
    (N, 2) ndarray
        The points, all inside the image.

    Examples
    --------
    >>> import regionkit as rk
    >>> y, x = np.indices((80, 80)) + 0.5
    >>> disc = np.hypot(x - 40, y - 40) < 20
    >>> found = snake(disc, rk.Circle((40, 40), 26).sample(60))
    >>> round(rk.fit(found, rk.Circle).model.radius)
    20
    """
    if closed is None:
        closed = getattr(points, "geom_type", "") != "LineString" or ends_meet(as_points(points))
    fixed_ends = check_choice("ends", ends, ["fixed", "free"]) == "fixed" and not closed
    weights = Weights(_weight("alpha", alpha), _weight("beta", beta), _weight("gamma", gamma))
    kind = Topology(bool(closed), fixed_ends)
    plan: Callable[[Points, list[float]], Sequence[Stage]]
    if check_choice("method", method, ["greedy", "kass"]) == "greedy":
        if (w_edge, w_line, balloon) != (1, 0, 0):
            raise ValueError("w_edge, w_line and balloon need method='kass', not 'greedy'")
        rules = greedy_rules(weights, kind, corner_curvature, corner_edge, still_share)
        plan = functools.partial(greedy_stages, rules)
    else:
        forces = kass_rules(weights, kind, w_edge, w_line, balloon, tolerance)
        plan = functools.partial(kass_stages, forces)
    if max_iterations is not None:
        max_iterations = check_count("max_iterations", max_iterations, least=0)
    raster = as_raster(image, mask=mask, channel_axis=channel_axis)
    notice_averaging("snake averages the edges of", raster)
    current = _start(raster, points, kind.closed, n_points)
    sigmas = _sigmas(sigma, length_of(current, kind.closed), raster)
    if on_step:
        on_step(current.copy())
    is_untuned = all(option is None for option in (sigma, max_iterations, *weights))
    if method == "greedy" and kind.closed and is_untuned:
        forces = kass_rules(weights, kind, w_edge, w_line, balloon, tolerance)
        return _greedy_from_afar(raster, current, (rules, forces), sigmas, on_step)
    _run(raster, plan(current, sigmas), max_iterations, on_step)
    return current


def snake_history(image: ImageLike, points: CurveLike, **options: Any) -> Array:
    """Run ``snake`` with the same arguments, and return its points at every step.

    Returns
    -------
    (steps + 1, N, 2) ndarray
        From the start to the result: the frames of an animation.

    Examples
    --------
    >>> box = [(2, 2), (8, 2), (8, 8), (2, 8)]
    >>> snake_history(np.eye(10), box, method="kass", max_iterations=3).shape
    (4, 4, 2)
    """
    frames: list[Points] = []
    snake(image, points, on_step=frames.append, **options)
    return np.array(frames)


def _weight(name: str, value: float | None) -> float | None:
    return None if value is None else check_number(name, value, least=0, most=LARGEST_WEIGHT)


def _start(raster: Raster, points: CurveLike, closed: bool, n_points: int | None) -> Points:
    if raster.ndim != 2:
        raise ValueError(
            f"image must be flat for a snake, not a volume of shape {raster.shape}; pick a slice"
        )
    start = as_curve(points, closed).points
    if n_points is not None:
        start = resample_evenly(start, check_count("n_points", n_points, least=3), closed)
    size = raster.shape[::-1]
    if (start.max(axis=0) < 0).any() or (start.min(axis=0) > size).any():
        raise ValueError(
            f"points all lie outside the image, which is {size[0]} wide and {size[1]} high; "
            "give them as (x, y) in pixels"
        )
    return np.clip(start, 0, size)


def _sigmas(sigma: float | Sequence[float] | None, length: float, raster: Raster) -> list[float]:
    if sigma is None:
        fitting = math.log2(max(length / (2 * math.pi * _RADII_PER_SIGMA), 1))
        octaves = int(np.clip(round(fitting), *_COARSEST_OCTAVES))
        return [2.0**octave for octave in range(octaves, -1, -1)]
    sigmas = np.ravel(sigma).tolist()
    if not sigmas:
        raise ValueError("sigma must be a number or some numbers, not empty")
    return [check_number("sigma", value, least=0, most=max(raster.shape)) for value in sigmas]


def _greedy_from_afar(
    raster: Raster,
    start: Points,
    rules: tuple[GreedyRules, KassRules],
    sigmas: list[float],
    on_step: OnStep | None,
) -> Points:
    """Run the greedy snake. If it gets lost, try again after tension has drawn it in."""
    attempts = []
    for n_drawn in (0, len(sigmas) - 1):
        points, frames = start.copy(), list[Points]()
        drawn = kass_stages(rules[1], points, sigmas)[:n_drawn]
        stages: list[Stage] = [*drawn, *greedy_stages(rules[0], points, sigmas[n_drawn:])]
        _run(raster, stages, None, frames.append if on_step else None)
        attempts.append((share_on_edges(raster, points, sigmas[-2]), points, frames))
        if attempts[-1][0] >= _FOUND_SHARE:
            break
    _, points, frames = max(attempts, key=lambda attempt: attempt[0])
    if on_step:
        for frame in frames:
            on_step(frame)
    return points


def _run(
    raster: Raster, stages: Sequence[Stage], max_iterations: int | None, on_step: OnStep | None
) -> None:
    spent = 0
    for index, stage in enumerate(stages):
        budget = stage.usual_steps
        if max_iterations is not None:
            budget = math.ceil((max_iterations - spent) / (len(stages) - index))
        spent += _settle(raster, stage, budget, on_step)


def _settle(raster: Raster, stage: Stage, budget: int, on_step: OnStep | None) -> int:
    """Step until the snake settles or the budget is spent, and return the number of steps."""
    steps_per_call = 1 if on_step else max(_MOVES_PER_CALL // len(stage.points), 1)
    spent, state = 0, STRAYED
    while spent < budget and state != SETTLED:
        if state == STRAYED:
            stage.feel(look_around(raster, stage.points, stage.sigma))
        steps, state = stage.advance(min(steps_per_call, budget - spent))
        spent += steps
        if on_step:
            on_step(stage.points.copy())
    return spent
