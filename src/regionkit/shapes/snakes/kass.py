"""The variational snake (Kass, Witkin and Terzopoulos 1988)."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit._core.checks import check_number
from regionkit._core.jit import inline, kernel
from regionkit.shapes.curves.batch import length_of, twice_area
from regionkit.shapes.snakes.banded import Factors, factorise, solve
from regionkit.shapes.snakes.field import (
    LARGEST_WEIGHT,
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

# Times σ², these give the strongest edge or line a stiffness that steps with γ = 1 can follow.
_EDGE_DEPTH, _LINE_DEPTH = 0.4, 0.8
_FIXED_MASS = 1e18
_DRIFT = 0.06
"""How many pixels a step the default tension shrinks a snake by, at the coarsest scale."""
_BALLOON_DRAG = 0.05
"""The share of an outward push that tension takes back, to keep the points evenly spaced."""
_STEPS, _BALLOON_STEPS = 1000, 10_000
_RIGIDITY, _WIDEST_BEND = 0.5, 0.04
"""Rigidity smooths over the blur, but over no more than this share of a small snake."""
_LEAST_SPACING = 0.05


class Dynamics(NamedTuple):
    """What a step needs to know, besides the energies."""

    balloon: float
    tolerance: float
    closed: bool
    fixed_ends: bool


class KassRules(NamedTuple):
    weights: Weights
    w_edge: float
    w_line: float
    dynamics: Dynamics


class KassStage:
    """The snake at one blur. It moves its points in place."""

    def __init__(self, points: Points, rules: KassRules, sigma: float, coarsest: float) -> None:
        self.points, self.rules, self.sigma = points, rules, sigma
        # Pixels blur an edge by themselves.
        self.width = max(sigma, 1)
        # Tension and pressure find the edges at the first blur, and would only shift them later.
        self.drive = (self.width / max(coarsest, 1)) ** 2
        self.dynamics = rules.dynamics._replace(balloon=rules.dynamics.balloon * self.drive)
        self.usual_steps = _BALLOON_STEPS if rules.dynamics.balloon and self.drive == 1 else _STEPS
        self.edge_gain = self.line_gain = 0.0
        self.scratch = np.empty_like(points), np.empty_like(points)

    def feel(self, surroundings: Surroundings) -> None:
        """Take the energy from new surroundings, scaled by the first contrast that was seen."""
        rules, energy = self.rules, surroundings.squared_edges.values
        if not self.edge_gain and (strongest := float(energy.max())):
            self.edge_gain = _EDGE_DEPTH * self.width**2 / strongest
        energy *= -rules.w_edge * self.edge_gain
        if rules.w_line:
            brightness = _brightness(surroundings)
            if not self.line_gain and (contrast := float(np.ptp(brightness))):
                self.line_gain = _LINE_DEPTH * self.width**2 / contrast
            energy += rules.w_line * self.line_gain * brightness
        self.field = surroundings.squared_edges
        masses = self._masses()
        self.system = masses, factorise(masses, *self._stiffness(), rules.dynamics.closed)

    def advance(self, steps: int) -> tuple[int, int]:
        return _advance(self.field, self.dynamics, self.system, steps, self.points, *self.scratch)

    def _masses(self) -> Array:
        """Return γ for each point. A smaller one has the same resting place, but overshoots it."""
        rules = self.rules
        stable = abs(rules.w_edge) * bool(self.edge_gain) + abs(rules.w_line) * bool(self.line_gain)
        masses = np.full(len(self.points), max(rules.weights.gamma or 1.0, stable))
        if rules.dynamics.fixed_ends:
            masses[[0, -1]] *= _FIXED_MASS
        return masses

    def _stiffness(self) -> tuple[float, float]:
        """Return α and β. The defaults act alike at any spacing, and fade with the blur."""
        (alpha, beta, _), dynamics = self.rules.weights, self.rules.dynamics
        length = length_of(self.points, dynamics.closed)
        spacing = max(length / len(self.points), _LEAST_SPACING)
        if alpha is None:
            drift = _DRIFT * self.drive
            if dynamics.balloon > 0:
                drift = _BALLOON_DRAG * self.dynamics.balloon
            elif not (dynamics.closed or dynamics.fixed_ends):
                drift = 0.0  # tension would pull free ends together
            alpha = drift * length / (2 * math.pi) / spacing**2
        bend = min(self.width, _WIDEST_BEND * length)
        return alpha, _RIGIDITY * (bend / spacing) ** 4 if beta is None else beta


def kass_rules(
    weights: Weights, kind: Topology, w_edge: float, w_line: float, balloon: float, tolerance: float
) -> KassRules:
    """Check the options."""
    if weights.gamma is not None:
        check_number("gamma", weights.gamma, least=1 / LARGEST_WEIGHT)
    if balloon and not kind.closed:
        raise ValueError(f"balloon={balloon} needs a closed snake, since an open one has no inside")
    signed = {"least": -LARGEST_WEIGHT, "most": LARGEST_WEIGHT}
    dynamics = Dynamics(
        check_number("balloon", balloon, **signed),
        check_number("tolerance", tolerance, least=0),
        *kind,
    )
    forces = check_number("w_edge", w_edge, **signed), check_number("w_line", w_line, **signed)
    return KassRules(weights, *forces, dynamics)


def kass_stages(rules: KassRules, points: Points, sigmas: list[float]) -> list[KassStage]:
    """Settle once at each blur."""
    return [KassStage(points, rules, sigma, max(sigmas)) for sigma in sigmas]


def _brightness(surroundings: Surroundings) -> Array:
    brightness: Array = surroundings.planes[:, 0].mean(axis=0)
    if surroundings.valid is not None and (valid := surroundings.valid[0]).any():
        brightness[~valid] = np.median(brightness[valid])
    return brightness


@kernel
def _advance(
    field: Field,
    rules: Dynamics,
    system: tuple[Array, Factors],
    steps: int,
    points: Points,
    normals: Points,
    targets: Points,
) -> tuple[int, int]:
    """Make up to ``steps`` steps. Return their number, and how they ended."""
    masses, factors = system
    first = 1 if rules.fixed_ends else 0
    for done in range(1, steps + 1):
        _find_normals(points, rules.closed, normals)
        outward = -rules.balloon if rules.balloon and twice_area(points) < 0 else rules.balloon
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
        if strayed or largest < rules.tolerance:
            return done, STRAYED if strayed else SETTLED
    return steps, MOVING


@inline
def _find_normals(points: Points, closed: bool, normals: Points) -> None:
    """They point outwards where the area is positive."""
    last = len(points) - 1
    for i in range(len(points)):
        before = i - 1 if i > 0 else (last if closed else 0)
        after = i + 1 if i < last else (0 if closed else last)
        dx, dy = points[after, 0] - points[before, 0], points[after, 1] - points[before, 1]
        inverse = 1 / math.sqrt(dx * dx + dy * dy + 1e-200)
        normals[i, 0], normals[i, 1] = dy * inverse, -dx * inverse
