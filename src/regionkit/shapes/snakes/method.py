"""Snakes: curves that move onto the edges of an image, from coarse to fine."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Points
from regionkit._core.checks import check_choice, check_count, check_number
from regionkit._core.notices import notice
from regionkit.image.arguments import as_raster, notice_averaging
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.raster import Raster
from regionkit.shapes.curves.batch import as_curve, length_of, resample_evenly
from regionkit.shapes.curves.points import CurveLike, as_points, ends_meet
from regionkit.shapes.snakes.field import blur_around, share_on_edges
from regionkit.shapes.snakes.greedy import GreedyStage, greedy_stages
from regionkit.shapes.snakes.kass import KassStage
from regionkit.shapes.snakes.options import CONVERGED, STRAYED, SnakeOptions

Stage: TypeAlias = GreedyStage | KassStage
OnStep: TypeAlias = Callable[[Points], object]

_LARGEST_WEIGHT = 1e12  # keeps the energies far from overflow
_MOVES_PER_CALL = 1 << 20  # short kernel calls let Ctrl-C through
# The rest were chosen by trial.
_RADII_PER_SIGMA = 6  # the first blur is near a sixth of the snake's radius
_COARSEST_OCTAVES = 1, 3  # but from 2 to 8 pixels
_FOUND_SHARE = 0.9  # a snake with less of its length on edges is lost


def snake(
    image: ImageLike,
    points: CurveLike,
    *,
    method: Literal["auto", "greedy", "kass"] = "auto",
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
    method : {"auto", "greedy", "kass"}
        Move one point at a time (Williams and Shah 1992), or all at once down the gradient of the
        energy (Kass, Witkin and Terzopoulos 1988), which is smoother. ``"auto"`` is the greedy
        snake, but a closed one that gets lost starts again, drawn in by the variational one, unless
        ``sigma``, ``max_iterations`` or a weight is given.
    closed : bool, optional
        By default True, except for a Shapely line whose ends do not meet.
    ends : {"fixed", "free"}
        Whether the ends of an open snake stay put.
    n_points : int, optional
        Spread this many points evenly along the start, such as a box.
    sigma : float or sequence of float, optional
        The blur in pixels, or several to converge at in turn. By default it halves down to 1, from
        between 2 and 8 according to the snake's size.
    alpha, beta, gamma : float, optional
        For ``"auto"`` and ``"greedy"``, the weights in α·continuity + β·curvature + γ·image, which
        favour even spacing, smoothness and strong edges: 1, 1 and 2.5.
        For ``"kass"``, tension and rigidity, which by default adapt to the snake's size, and the
        inverse step size, 1, which is raised if the snake would overshoot the edges.
    max_iterations : int, optional
        The most steps, shared out among the blurs. By default each blur gets 6(σ + 1) greedy
        steps or 1,000 variational ones, and a balloon 10,000 at the first.
    still_share : float
        Greedy: stop once this share of the points stays still.
    corner_curvature, corner_edge : float
        Greedy: a point may form a corner where the squared difference of its unit edges peaks
        above the first, and the edge strength, from 0 to 255, exceeds the second.
    w_edge, w_line : float
        Kass: the attraction of edges, and of dark lines, or if negative of bright ones.
    balloon : float
        Kass: an outward push on a closed snake, in pixels a step. Try 0.1 to start from inside.
    tolerance : float
        Kass: stop once no point moves across the snake by this many pixels in a step.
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
    is_greedy = check_choice("method", method, ["auto", "greedy", "kass"]) != "kass"
    if is_greedy and (w_edge, w_line, balloon) != (1, 0, 0):
        raise ValueError(f"w_edge, w_line and balloon need method='kass', not {method!r}")
    if balloon and not closed:
        raise ValueError(f"balloon={balloon} needs a closed snake, since an open one has no inside")
    signed = {"least": -_LARGEST_WEIGHT, "most": _LARGEST_WEIGHT}
    options = SnakeOptions(
        bool(closed),
        fixed_ends,
        _check_weight("alpha", alpha),
        _check_weight("beta", beta),
        _check_weight("gamma", gamma, least=0 if is_greedy else 1 / _LARGEST_WEIGHT),
        check_number("still_share", still_share, above=0, most=1),
        check_number("corner_curvature", corner_curvature, least=0),
        check_number("corner_edge", corner_edge, least=0),
        check_number("w_edge", w_edge, **signed),
        check_number("w_line", w_line, **signed),
        check_number("balloon", balloon, **signed),
        check_number("tolerance", tolerance, least=0),
    )
    if max_iterations is not None:
        max_iterations = check_count("max_iterations", max_iterations, least=0)
    raster = as_raster(image, mask=mask, channel_axis=channel_axis)
    notice_averaging("snake averages the edges of", raster)
    current = _start(raster, points, options.closed, n_points)
    sigmas = _sigmas(sigma, length_of(current, options.closed), raster)
    if on_step:
        on_step(current.copy())
    is_untuned = all(option is None for option in (sigma, max_iterations, alpha, beta, gamma))
    if method == "auto" and closed and is_untuned:
        return _greedy_with_restart(raster, current, options, sigmas, on_step)
    stages = _stages(current, options, sigmas, n_variational=0 if is_greedy else len(sigmas))
    _run(raster, stages, max_iterations, on_step)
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


def _check_weight(name: str, value: float | None, least: float = 0) -> float | None:
    return None if value is None else check_number(name, value, least=least, most=_LARGEST_WEIGHT)


def _start(raster: Raster, points: CurveLike, closed: bool, n_points: int | None) -> Points:
    if raster.ndim != 2:
        raise ValueError(
            f"image must be 2-D for a snake, not a volume of shape {raster.shape}; pick a slice"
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


def _stages(
    points: Points, options: SnakeOptions, sigmas: list[float], n_variational: int
) -> list[Stage]:
    """Give the first blurs to the variational snake, and the rest to the greedy one."""
    first, rest = sigmas[:n_variational], sigmas[n_variational:]
    variational = [KassStage(points, options, sigma, max(sigmas)) for sigma in first]
    return [*variational, *(greedy_stages(points, options, rest) if rest else [])]


def _greedy_with_restart(
    raster: Raster,
    start: Points,
    options: SnakeOptions,
    sigmas: list[float],
    on_step: OnStep | None,
) -> Points:
    """Run the greedy snake. If it gets lost, try again after tension has drawn it in."""
    attempts = []
    for n_variational in (0, len(sigmas) - 1):
        points, frames = start.copy(), list[Points]()
        stages = _stages(points, options, sigmas, n_variational)
        _run(raster, stages, None, frames.append if on_step else None)
        attempts.append((share_on_edges(raster, points, sigmas[-2]), points, frames))
        if attempts[-1][0] >= _FOUND_SHARE:
            break
    _, points, frames = max(attempts, key=lambda attempt: attempt[0])
    if points is not attempts[0][1]:
        notice("the greedy snake got lost, so the variational one drew it in first", routine=True)
    if on_step:
        for frame in frames:
            on_step(frame)
    return points


def _run(
    raster: Raster, stages: Sequence[Stage], max_iterations: int | None, on_step: OnStep | None
) -> None:
    """Step through each stage until it converges, or has used its share of the steps."""
    steps_per_call = 1 if on_step else max(_MOVES_PER_CALL // len(stages[0].points), 1)
    spent = 0
    for index, stage in enumerate(stages):
        limit, ending = spent + stage.default_steps, STRAYED
        if max_iterations is not None:
            limit = spent + math.ceil((max_iterations - spent) / (len(stages) - index))
        while spent < limit and ending != CONVERGED:
            if ending == STRAYED:
                stage.set_field(blur_around(raster, stage.points, stage.sigma))
            steps, ending = stage.advance(min(steps_per_call, limit - spent))
            spent += steps
            if on_step:
                on_step(stage.points.copy())
