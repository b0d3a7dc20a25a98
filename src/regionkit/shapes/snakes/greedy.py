"""The greedy snake (Williams and Shah 1992).

Each point v in turn moves to the place in its 3×3 neighbourhood with the least energy

    E = α · continuity + β · curvature + γ · image

    continuity = |mean spacing − |v − previous||    keeps the points evenly spaced
    curvature  = |previous − 2v + next|²            keeps the snake smooth
    image      = −(gradient magnitude at v)         draws it to edges

Each term is scaled to at most 1 in size over the nine places. After every pass, β is set to 0 at
corners. The snake has converged when few points move.
"""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit._core.jit import inline, kernel
from regionkit.shapes.curves.batch import as_curve, length_of, resample_evenly
from regionkit.shapes.curves.smoothing import smooth
from regionkit.shapes.snakes.field import BlurredWindow, ScalarField, clamp, has_strayed, sample
from regionkit.shapes.snakes.options import CONVERGED, MOVING, STRAYED, SnakeOptions

_STRONGEST_EDGE = 255  # as in the paper's 8-bit images
_LEAST_EDGE_RANGE = 5.0  # the paper's, so that a nearly uniform neighbourhood counts less
# The next five were chosen by trial.
_DEFAULT_WEIGHTS = {"alpha": 1.0, "beta": 1.0, "gamma": 2.5}
_PASSES_PER_SIGMA = 6  # enough to cross a blurred edge; with more, points only creep along it
_PASSES_PER_RESPACING = 4
_RESPACING_SIGMAS = 1.5
_LAST_STEP_SIZES = 1.0, 0.5, 0.25
_ROUNDING = 1e-9
_STAY = 4  # the middle of the nine places, which are in raster order
_CONTINUITY, _CURVATURE, _GRADIENT = range(3)


class _GreedyState(NamedTuple):
    points: Points
    betas: Array  # β for each point
    corner_measures: Array
    terms: Array  # (3, 9): the unscaled terms of one point's energy at its nine places


@kernel
def _greedy_passes(
    field: ScalarField, options: SnakeOptions, step_size: float, passes: int, snake: _GreedyState
) -> tuple[int, int]:
    """Move the points in up to ``passes`` passes. Return their number, and how they ended."""
    points, count = snake.points, len(snake.points)
    first = 1 if options.fixed_ends else 0
    for done in range(1, passes + 1):
        spacing, moved, strayed = _mean_spacing(points, options.closed), 0, False
        for i in range(first, count - first):
            _energy_terms(field, options.closed, step_size, spacing, snake, i)
            place = _least_energy_place(snake.terms, options, snake.betas[i], step_size)
            if place != _STAY:
                points[i, 0], points[i, 1] = _position(field, points[i], place, step_size)
                moved += 1
                strayed |= has_strayed(field, points[i, 0], points[i, 1])
        _relax_corners(field, options, snake)
        if strayed:
            return done, STRAYED
        if count - moved >= options.still_share * count:
            return done, CONVERGED
    return passes, MOVING


@inline
def _energy_terms(
    field: ScalarField, closed: bool, step_size: float, spacing: float, snake: _GreedyState, i: int
) -> None:
    """Fill in ``snake.terms`` for point i."""
    points, terms = snake.points, snake.terms
    before, after = points[i - 1], points[(i + 1) % len(points)]
    is_end = not closed and (i == 0 or i == len(points) - 1)
    neighbour = after if is_end and i == 0 else before
    for place in range(9):
        x, y = _position(field, points[i], place, step_size)
        curvature = (before[0] - 2 * x + after[0]) ** 2 + (before[1] - 2 * y + after[1]) ** 2
        terms[_CONTINUITY, place] = abs(spacing - _distance(neighbour, x, y))
        terms[_CURVATURE, place] = 0.0 if is_end else curvature
        terms[_GRADIENT, place] = sample(field, x, y)[0]


@inline
def _least_energy_place(terms: Array, options: SnakeOptions, beta: float, step_size: float) -> int:
    """Scale the three terms, and return the place at which their weighted sum is least."""
    max_continuity = max_curvature = _ROUNDING
    min_gradient = max_gradient = terms[_GRADIENT, _STAY]
    for place in range(9):
        max_continuity = max(max_continuity, terms[_CONTINUITY, place])
        max_curvature = max(max_curvature, terms[_CURVATURE, place])
        min_gradient = min(min_gradient, terms[_GRADIENT, place])
        max_gradient = max(max_gradient, terms[_GRADIENT, place])
    gradient_range = max(max_gradient - min_gradient, _LEAST_EDGE_RANGE * step_size)
    best, least = _STAY, math.inf
    for turn in range(9):  # staying is tried first, so that it wins ties
        place = (_STAY + turn) % 9
        continuity = terms[_CONTINUITY, place] / max_continuity
        curvature = terms[_CURVATURE, place] / max_curvature
        image = (min_gradient - terms[_GRADIENT, place]) / gradient_range
        energy = options.alpha * continuity + beta * curvature + options.gamma * image
        if energy < least - _ROUNDING:
            best, least = place, energy
    return best


@inline
def _relax_corners(field: ScalarField, options: SnakeOptions, snake: _GreedyState) -> None:
    """Set β to 0 where the corner measure has a high peak on a strong edge."""
    points, measures, count = snake.points, snake.corner_measures, len(snake.points)
    for i in range(count):
        is_end = not options.closed and (i == 0 or i == count - 1)
        after = points[(i + 1) % count]
        measures[i] = 0 if is_end else corner_measure(points[i - 1], points[i], after)
    for i in range(count):
        is_corner = (
            measures[i] > max(options.corner_curvature, measures[i - 1], measures[(i + 1) % count])
            and sample(field, points[i, 0], points[i, 1])[0] > options.corner_edge
        )
        snake.betas[i] = 0.0 if is_corner else options.beta


@inline
def corner_measure(before: Array, here: Array, after: Array) -> float:
    """Return the squared difference of the unit edges at a point: 0 on a line, 2 at 90°."""
    ux, uy = here[0] - before[0], here[1] - before[1]
    vx, vy = after[0] - here[0], after[1] - here[1]
    lengths = math.sqrt((ux * ux + uy * uy) * (vx * vx + vy * vy))
    return float(2 - 2 * (ux * vx + uy * vy) / lengths) if lengths > 0 else 0.0


@inline
def _mean_spacing(points: Points, closed: bool) -> float:
    first, total = 0 if closed else 1, 0.0
    for i in range(first, len(points)):
        total += _distance(points[i - 1], points[i, 0], points[i, 1])
    return total / (len(points) - first)


@inline
def _distance(point: Array, x: float, y: float) -> float:
    return math.sqrt((x - point[0]) ** 2 + (y - point[1]) ** 2)


@inline
def _position(field: ScalarField, point: Array, place: int, step: float) -> tuple[float, float]:
    return clamp(field, point[0] + step * (place % 3 - 1), point[1] + step * (place // 3 - 1))


class GreedyStage:
    """The snake at one blur and step size. It moves its points in place."""

    def __init__(
        self, points: Points, options: SnakeOptions, sigma: float, step_size: float, is_coarse: bool
    ) -> None:
        self.points, self.sigma = points, sigma
        self.step_size, self.is_coarse = step_size, is_coarse
        unset = {
            name: it for name, it in _DEFAULT_WEIGHTS.items() if getattr(options, name) is None
        }
        self.options = options._replace(**unset)  # type: ignore[arg-type]
        self.default_steps = round(_PASSES_PER_SIGMA * (sigma + 1))
        betas = np.full(len(points), self.options.beta)
        self.state = _GreedyState(points, betas, np.empty(len(points)), np.empty((3, 9)))
        self.gain, self.passes = 0.0, 0

    def set_field(self, window: BlurredWindow) -> None:
        """Take the gradient magnitude from a new window, scaled by the first edge that was seen."""
        edges = np.sqrt(window.squared_gradient.values)
        if not self.gain and (strongest := float(edges.max())):
            self.gain = _STRONGEST_EDGE / strongest
        edges *= self.gain
        self.field = window.squared_gradient._replace(values=edges)

    def advance(self, steps: int) -> tuple[int, int]:
        since_respacing = self.passes % _PASSES_PER_RESPACING
        if self.is_coarse and self.passes and not since_respacing:
            self._respace()
        steps = min(steps, _PASSES_PER_RESPACING - since_respacing)
        done, ending = _greedy_passes(self.field, self.options, self.step_size, steps, self.state)
        self.passes += done
        return done, ending

    def _respace(self) -> None:
        """Blur and resample the snake, since no move of one point undoes a gap or a spike."""
        options, points, closed = self.options, self.points, self.options.closed
        if options.alpha and options.beta and length_of(points, closed) > 8 * self.sigma:
            blurred = smooth(as_curve(points, closed, least=2), _RESPACING_SIGMAS * self.sigma)
            free = slice(1, -1) if options.fixed_ends else slice(None)
            points[free] = resample_evenly(blurred.points, len(points), closed)[free]


def greedy_stages(points: Points, options: SnakeOptions, sigmas: list[float]) -> list[GreedyStage]:
    """Step by whole pixels at each blur, and then by fractions at the last."""
    coarse = [GreedyStage(points, options, sigma, 1.0, is_coarse=True) for sigma in sigmas[:-1]]
    return coarse + [
        GreedyStage(points, options, sigmas[-1], size, is_coarse=False) for size in _LAST_STEP_SIZES
    ]
