"""The result: one line or arc, made from a fitted run."""

import cmath
import dataclasses
import math
from typing import Literal

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit._core.checks import check_count
from regionkit._core.jit import kernel
from regionkit.shapes.curves.points import to_points
from regionkit.shapes.fitting.circle import Circle
from regionkit.shapes.fitting.line import Line
from regionkit.shapes.fitting.model import show_pair
from regionkit.shapes.lines_and_arcs.joint_fit import pull_of_blur, skips_added_points
from regionkit.shapes.lines_and_arcs.runs import (
    Path,
    direction_at,
    fitted_indices,
    point_at,
    signed_distance,
)

_ON_MODEL = 1e-7  # tolerances
_FLATTEST_SWEEP = 1e-7  # radians; a flatter arc's centre is lost in rounding
_AVERAGED = 5  # points of a traced outline, so that its deviation is less its noise than its form


@dataclasses.dataclass(frozen=True, repr=False)
class Piece:
    """One line or arc of an outline.

    Attributes
    ----------
    model : Line or Circle
        The geometric fit. A line points the way that the outline runs.
    start, end : (float, float)
        Where it meets its neighbours, on the models of both.
    sweep : float
        The angle through which an arc turns, in radians: positive where a closed outline is convex,
        and 2π for a whole circle. 0 for a line.
    rms : float
        The root mean square distance of the outline from the model.
    deviation : float
        The distance between the outline's farthest points to either side of the model: an arc's
        roundness, or a line's straightness. A traced outline is first averaged over five points.
    """

    model: Line | Circle
    start: tuple[float, float]
    end: tuple[float, float]
    sweep: float
    rms: float
    deviation: float = 0.0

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

    @property
    def directions(self) -> tuple[float, float]:
        """The angles in radians at which it leaves its start and reaches its end."""
        if isinstance(self.model, Line):
            return self.model.angle, self.model.angle
        ahead = (complex(*self.start) - complex(*self.model.center)) * 1j * self.sweep
        return cmath.phase(ahead), cmath.phase(ahead * cmath.exp(1j * self.sweep))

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


def as_piece(path: Path, runs: Array, index: int, start: complex, end: complex) -> Piece:
    """Return a run as a piece in the outline's own units, which passes through both its ends."""

    def pair(point: complex) -> tuple[float, float]:
        placed = path.origin + path.unit * complex(point)
        return placed.real, placed.imag

    rms, deviation, sweep, gap = measure_run(path, runs, index, start, end)
    run, errors = runs[index], (float(rms * path.unit), float(deviation * path.unit))
    point, direction = complex(run["point"]), complex(run["direction"])
    misses_ends = gap > _ON_MODEL and start != end
    if abs(sweep) < _FLATTEST_SWEEP:
        direction = end - start if misses_ends else direction
        line = Line(pair((start + end) / 2), (direction.real, direction.imag))
        return Piece(line, pair(start), pair(end), 0.0, *errors)
    if misses_ends:
        turn = cmath.exp(1j * sweep)
        center = (start * turn - end) / (turn - 1)
    else:
        center = point + 1j * direction / float(run["curvature"])
    circle = Circle(pair(center), path.unit * abs(start - center))
    return Piece(circle, pair(start), pair(end), float(sweep), *errors)


@kernel
def measure_run(
    path: Path, runs: Array, index: int, start: complex, end: complex
) -> tuple[float, float, float, float]:
    """Return a run's rms and deviation, its sweep between two ends, and how far it misses those."""
    run = runs[index]
    skips, pull = skips_added_points(path, run), pull_of_blur(path, run)
    n_averaged = min(_AVERAGED, len(fitted_indices(run))) if path.corner else 1
    squares, count, recent, low, high = 0.0, 0, 0.0, math.inf, -math.inf
    heading, sweep = direction_at(run, start), 0.0
    for at in fitted_indices(run):
        if run["is_arc"]:
            before, heading = heading, direction_at(run, point_at(path, at))
            sweep += cmath.phase(heading * before.conjugate())
        if skips and not path.is_original[at % len(path.points)]:
            continue
        distance = signed_distance(run, point_at(path, at))
        squares, count, recent = squares + (distance - pull) ** 2, count + 1, recent + distance
        if count >= n_averaged:
            low, high = min(low, recent), max(high, recent)
            recent -= signed_distance(run, point_at(path, at - n_averaged + 1))
    sweep += cmath.phase(direction_at(run, end) * heading.conjugate())
    gap = max(abs(signed_distance(run, start)), abs(signed_distance(run, end)))
    return math.sqrt(squares / count), (high - low) / n_averaged, sweep, gap
