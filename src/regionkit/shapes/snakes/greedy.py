"""The greedy snake (Williams and Shah 1992)."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit._core.checks import check_number
from regionkit._core.jit import inline, kernel
from regionkit.shapes.curves.batch import as_curve, length_of, resample_evenly
from regionkit.shapes.curves.smoothing import smooth
from regionkit.shapes.snakes.field import (
    MOVING,
    SETTLED,
    STRAYED,
    Field,
    Surroundings,
    Topology,
    Weights,
    clamp,
    has_strayed,
    sample,
)

_EDGE_WEIGHT = 2.5
_PASSES_PER_TIDYING, _TIDYING_SIGMAS = 4, 1.5
_PASSES_PER_SIGMA = 6
_LAST_STEPS = 1.0, 0.5, 0.25
_STRONGEST_EDGE = 255
_LEAST_EDGE_RANGE = 5.0
"""Across a window of one-pixel steps, so that a nearly flat window does not count in full."""
_STAY = 4
"""The middle of the 3×3 window."""
_ROUNDING = 1e-9


class GreedyRules(NamedTuple):
    alpha: float
    beta: float
    gamma: float
    corner_curvature: float
    corner_edge: float
    still_share: float
    closed: bool
    fixed_ends: bool
    step: float = 1.0


class GreedyStage:
    """The snake at one blur and step size. It moves its points in place."""

    def __init__(self, points: Points, rules: GreedyRules, sigma: float, is_coarse: bool) -> None:
        self.points, self.rules, self.sigma, self.is_coarse = points, rules, sigma, is_coarse
        # Enough to cross an edge's reach. With more, points only dither or creep along edges.
        self.usual_steps = round(_PASSES_PER_SIGMA * (sigma + 1))
        self.betas = np.full(len(points), rules.beta)
        self.scratch = np.empty((3, 9)), np.empty(len(points))
        self.gain, self.passes = 0.0, 0

    def feel(self, surroundings: Surroundings) -> None:
        edges = np.sqrt(surroundings.squared_edges.values)
        if not self.gain and (strongest := float(edges.max())):
            self.gain = _STRONGEST_EDGE / strongest
        edges *= self.gain
        self.field = surroundings.squared_edges._replace(values=edges)

    def advance(self, steps: int) -> tuple[int, int]:
        since_tidying = self.passes % _PASSES_PER_TIDYING
        if self.is_coarse and self.passes and not since_tidying:
            self._tidy()
        steps = min(steps, _PASSES_PER_TIDYING - since_tidying)
        done, state = _advance(
            self.field, self.rules, steps, self.points, self.betas, *self.scratch
        )
        self.passes += done
        return done, state

    def _tidy(self) -> None:
        """Blur and respace the snake, since no move of one point undoes a gap or a spike."""
        closed, count = self.rules.closed, len(self.points)
        if self.rules.alpha and self.rules.beta and length_of(self.points, closed) > 8 * self.sigma:
            blurred = smooth(
                as_curve(self.points, closed, least=2), _TIDYING_SIGMAS * self.sigma
            ).points
            free = slice(1, -1) if self.rules.fixed_ends else slice(None)
            self.points[free] = resample_evenly(blurred, count, closed)[free]


def greedy_rules(
    weights: Weights,
    kind: Topology,
    corner_curvature: float,
    corner_edge: float,
    still_share: float,
) -> GreedyRules:
    """Check the options, and fill in the defaults."""
    return GreedyRules(
        1.0 if weights.alpha is None else weights.alpha,
        1.0 if weights.beta is None else weights.beta,
        _EDGE_WEIGHT if weights.gamma is None else weights.gamma,
        check_number("corner_curvature", corner_curvature, least=0),
        check_number("corner_edge", corner_edge, least=0),
        check_number("still_share", still_share, above=0, most=1),
        *kind,
    )


def greedy_stages(rules: GreedyRules, points: Points, sigmas: list[float]) -> list[GreedyStage]:
    """Step by whole pixels at each blur, and then by fractions at the last."""
    *coarse, last = sigmas
    return [GreedyStage(points, rules, sigma, is_coarse=True) for sigma in coarse] + [
        GreedyStage(points, rules._replace(step=step), last, is_coarse=False)
        for step in _LAST_STEPS
    ]


@inline
def corner_measure(before: Array, here: Array, after: Array) -> float:
    """Return the squared difference of the unit edges at a point: 0 on a line, 2 at 90°."""
    ux, uy, vx, vy = (
        here[0] - before[0],
        here[1] - before[1],
        after[0] - here[0],
        after[1] - here[1],
    )
    lengths = math.sqrt((ux * ux + uy * uy) * (vx * vx + vy * vy))
    return float(2 - 2 * (ux * vx + uy * vy) / lengths) if lengths > 0 else 0.0


@kernel
def _advance(
    field: Field,
    rules: GreedyRules,
    steps: int,
    points: Points,
    betas: Array,
    terms: Array,
    bends: Array,
) -> tuple[int, int]:
    """Make up to ``steps`` passes. Return their number, and how they ended."""
    count = len(points)
    first = 1 if rules.fixed_ends else 0
    for done in range(1, steps + 1):
        spacing, moved, strayed = _mean_spacing(points, rules.closed), 0, False
        for i in range(first, count - first):
            _weigh_window(field, rules, points, i, spacing, terms)
            choice = _best_place(terms, rules, betas[i])
            if choice != _STAY:
                points[i, 0], points[i, 1] = _place(field, points[i], choice, rules.step)
                moved += 1
                strayed |= has_strayed(field, points[i, 0], points[i, 1])
        _relax_corners(field, rules, points, bends, betas)
        if strayed:
            return done, STRAYED
        if count - moved >= rules.still_share * count:
            return done, SETTLED
    return steps, MOVING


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
def _place(field: Field, point: Array, choice: int, step: float) -> tuple[float, float]:
    return clamp(field, point[0] + step * (choice % 3 - 1), point[1] + step * (choice // 3 - 1))


@inline
def _weigh_window(
    field: Field, rules: GreedyRules, points: Points, i: int, spacing: float, terms: Array
) -> None:
    """Fill in the unevenness, the curvature and the edge strength at the nine places."""
    before, after = points[i - 1], points[(i + 1) % len(points)]
    is_end = not rules.closed and (i == 0 or i == len(points) - 1)
    neighbour = after if is_end and i == 0 else before
    for choice in range(9):
        x, y = _place(field, points[i], choice, rules.step)
        terms[0, choice] = abs(spacing - _distance(neighbour, x, y))
        bend = (before[0] - 2 * x + after[0]) ** 2 + (before[1] - 2 * y + after[1]) ** 2
        terms[1, choice] = 0.0 if is_end else bend
        terms[2, choice] = sample(field, x, y)[0]


@inline
def _best_place(terms: Array, rules: GreedyRules, beta: float) -> int:
    most_uneven = most_bent = _ROUNDING
    weakest = strongest = terms[2, _STAY]
    for choice in range(9):
        most_uneven, most_bent = (
            max(most_uneven, terms[0, choice]),
            max(most_bent, terms[1, choice]),
        )
        weakest, strongest = min(weakest, terms[2, choice]), max(strongest, terms[2, choice])
    edge_range = max(strongest - weakest, _LEAST_EDGE_RANGE * rules.step)
    best, least = _STAY, math.inf
    for turn in range(9):  # staying is tried first, so that it wins ties
        choice = (_STAY + turn) % 9
        energy = rules.alpha * terms[0, choice] / most_uneven + beta * terms[1, choice] / most_bent
        energy += rules.gamma * (weakest - terms[2, choice]) / edge_range
        if energy < least - _ROUNDING:
            best, least = choice, energy
    return best


@inline
def _relax_corners(
    field: Field, rules: GreedyRules, points: Points, bends: Array, betas: Array
) -> None:
    count = len(points)
    for i in range(count):
        is_end = not rules.closed and (i == 0 or i == count - 1)
        bends[i] = (
            0 if is_end else corner_measure(points[i - 1], points[i], points[(i + 1) % count])
        )
    for i in range(count):
        is_corner = (
            bends[i] > max(rules.corner_curvature, max(bends[i - 1], bends[(i + 1) % count]))
            and sample(field, points[i, 0], points[i, 1])[0] > rules.corner_edge
        )
        betas[i] = 0.0 if is_corner else rules.beta
