"""The variational snake (Kass, Witkin and Terzopoulos 1988).

It minimises Σ ½α|v′|² + ½β|v″|² + E(v), where E = w_line · brightness − w_edge · |gradient|².
Each step solves (αL + βL² + γI) v_new = γv − ∇E(v), where L takes second differences along the
snake. Cohen's balloon force (1991) adds a push along the normal.
"""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit._core.jit import inline, kernel
from regionkit.shapes.curves.batch import length_of, twice_area
from regionkit.shapes.snakes.banded import Factors, factorise, solve
from regionkit.shapes.snakes.field import BlurredWindow, ScalarField, clamp, has_strayed, sample
from regionkit.shapes.snakes.options import CONVERGED, MOVING, STRAYED, SnakeOptions

_FIXED_MASS = 1e18  # times γ: so large that a fixed end does not move
# The rest were chosen by trial. Times σ², the two depths give the strongest edge or line a
# stiffness that steps with γ = 1 can follow.
_EDGE_DEPTH = 0.4
_LINE_DEPTH = 0.8
_DRIFT = 0.06  # pixels a step by which the default tension shrinks a snake, at the first blur
_BALLOON_DRAG = 0.05  # the share of an outward push that tension takes back, for even spacing
_RIGIDITY = 0.5
_WIDEST_BEND = 0.04  # rigidity smooths over the blur, but over at most this share of the snake
_LEAST_SPACING = 0.05
_STEPS = 1000
_BALLOON_STEPS = 10_000


class _KassState(NamedTuple):
    points: Points
    normals: Points
    targets: Points  # the right-hand sides, and then the solutions
    masses: Array  # γ for each point
    factors: Factors


class KassStage:
    """The snake at one blur. It moves its points in place."""

    def __init__(
        self, points: Points, options: SnakeOptions, sigma: float, coarsest: float
    ) -> None:
        self.points, self.sigma = points, sigma
        self.width = max(sigma, 1)  # pixels blur an edge by themselves
        # Tension and pressure find the edges at the first blur, and would only shift them later.
        self.fading = (self.width / max(coarsest, 1)) ** 2
        self.options = options._replace(balloon=options.balloon * self.fading)
        self.default_steps = _BALLOON_STEPS if options.balloon and self.fading == 1 else _STEPS
        self.edge_gain = self.line_gain = 0.0

    def set_field(self, window: BlurredWindow) -> None:
        """Take the energy from a new window, scaled by the first contrast that was seen."""
        options, energy = self.options, window.squared_gradient.values
        if not self.edge_gain and (strongest := float(energy.max())):
            self.edge_gain = _EDGE_DEPTH * self.width**2 / strongest
        energy *= -options.w_edge * self.edge_gain
        if options.w_line:
            brightness = _brightness(window)
            if not self.line_gain and (contrast := float(np.ptp(brightness))):
                self.line_gain = _LINE_DEPTH * self.width**2 / contrast
            energy += options.w_line * self.line_gain * brightness
        self.field = window.squared_gradient
        self.weighted = weighted = self._with_weights()
        masses = np.full(len(self.points), weighted.gamma)
        if options.fixed_ends:
            masses[[0, -1]] *= _FIXED_MASS
        factors = factorise(masses, weighted.alpha, weighted.beta, options.closed)
        normals, targets = np.empty((2, *self.points.shape))
        self.state = _KassState(self.points, normals, targets, masses, factors)

    def advance(self, steps: int) -> tuple[int, int]:
        return _kass_steps(self.field, self.weighted, steps, self.state)

    def _with_weights(self) -> SnakeOptions:
        """Fill in α, β and γ. The defaults act alike at any spacing, and fade with the blur."""
        options, alpha, beta = self.options, self.options.alpha, self.options.beta
        length = length_of(self.points, options.closed)
        spacing = max(length / len(self.points), _LEAST_SPACING)
        if alpha is None:
            drift = _DRIFT * self.fading
            if options.balloon > 0:
                drift = _BALLOON_DRAG * options.balloon
            elif not (options.closed or options.fixed_ends):
                drift = 0.0  # tension would pull free ends together
            alpha = drift * length / (2 * math.pi) / spacing**2
        if beta is None:
            beta = _RIGIDITY * (min(self.width, _WIDEST_BEND * length) / spacing) ** 4
        # A smaller γ has the same resting place, but overshoots it.
        stable = abs(options.w_edge) * bool(self.edge_gain)
        stable += abs(options.w_line) * bool(self.line_gain)
        return options._replace(alpha=alpha, beta=beta, gamma=max(options.gamma or 1.0, stable))


def _brightness(window: BlurredWindow) -> Array:
    brightness: Array = window.planes[:, 0].mean(axis=0)
    if window.valid is not None and (valid := window.valid[0]).any():
        brightness[~valid] = np.median(brightness[valid])
    return brightness


@kernel
def _kass_steps(
    field: ScalarField, options: SnakeOptions, steps: int, snake: _KassState
) -> tuple[int, int]:
    """Move the points in up to ``steps`` steps. Return their number, and how they ended."""
    points, normals, targets, masses, factors = snake
    first, balloon = 1 if options.fixed_ends else 0, options.balloon
    for done in range(1, steps + 1):
        _find_normals(points, options.closed, normals)
        outward = -balloon if balloon and twice_area(points) < 0 else balloon
        for i in range(len(points)):
            x, y, normal_x, normal_y = points[i, 0], points[i, 1], normals[i, 0], normals[i, 1]
            _, slope_x, slope_y = sample(field, x, y)
            # Force along the snake would not change its shape, only bunch its points up.
            force = outward - slope_x * normal_x - slope_y * normal_y
            targets[i, 0] = masses[i] * x + force * normal_x
            targets[i, 1] = masses[i] * y + force * normal_y
        solve(factors, targets)
        largest, strayed = 0.0, False
        for i in range(first, len(points) - first):
            x, y = clamp(field, targets[i, 0], targets[i, 1])
            move = (x - points[i, 0]) * normals[i, 0] + (y - points[i, 1]) * normals[i, 1]
            largest = max(largest, abs(move))
            points[i, 0], points[i, 1] = x, y
            strayed |= has_strayed(field, x, y)
        if strayed or largest < options.tolerance:
            return done, STRAYED if strayed else CONVERGED
    return steps, MOVING


@inline
def _find_normals(points: Points, closed: bool, normals: Points) -> None:
    """Fill in the unit normals, which point outwards where the area is positive."""
    last = len(points) - 1
    for i in range(len(points)):
        before = i - 1 if i > 0 else (last if closed else 0)
        after = i + 1 if i < last else (0 if closed else last)
        dx, dy = points[after, 0] - points[before, 0], points[after, 1] - points[before, 1]
        inverse = 1 / math.sqrt(dx * dx + dy * dy + 1e-200)
        normals[i, 0], normals[i, 1] = dy * inverse, -dx * inverse
