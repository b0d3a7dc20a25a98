"""The result: one line or arc, made from a fitted run."""

import cmath
import dataclasses
import math
from typing import Literal

import numpy as np

from regionkit._core.arrays import Points
from regionkit._core.checks import check_count
from regionkit.shapes.curves.points import to_points
from regionkit.shapes.fitting.circle import Circle
from regionkit.shapes.fitting.line import Line
from regionkit.shapes.fitting.model import show_pair
from regionkit.shapes.lines_and_arcs.joint_fit import pull_of_blur
from regionkit.shapes.lines_and_arcs.runs import Path, Run, along_run, signed_distance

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


def as_piece(path: Path, run: Run, start: complex, end: complex) -> Piece:
    """Return a run as a piece in the outline's own units, which passes through both its ends."""

    def pair(point: complex) -> tuple[float, float]:
        placed = path.origin + path.unit * complex(point)
        return placed.real, placed.imag

    indices, distances, directions = along_run(path, run)
    is_original = path.is_original[indices]
    distances = distances[is_original] if is_original.any() else distances
    distances = path.unit * (distances - pull_of_blur(path, run))
    rms = math.sqrt(distances @ distances / len(distances))
    count = min(_AVERAGED, len(distances)) if path.corner else 1
    deviation = float(np.ptp(np.convolve(distances, np.ones(count) / count, "valid")))

    point, direction, curvature, sweep = run["point"], run["direction"], run["curvature"], 0.0
    if run["is_arc"]:
        first, last = (direction + 1j * curvature * (it - point) for it in (start, end))
        headings = np.concatenate([[first], directions, [last]])
        sweep = float(np.angle(headings[1:] * headings[:-1].conj()).sum())
    strays = max(abs(signed_distance(run, it)) for it in (start, end)) > _ON_MODEL and start != end
    if abs(sweep) < _FLATTEST_SWEEP:
        if strays or (run["is_arc"] and start != end):
            point, direction = (start + end) / 2, end - start
        line = Line(pair(point), (direction.real, direction.imag))
        return Piece(line, pair(start), pair(end), 0.0, rms, deviation)
    turn = cmath.exp(1j * sweep)
    center = (start * turn - end) / (turn - 1) if strays else point + 1j * direction / curvature
    circle = Circle(pair(center), path.unit * abs(start - center))
    return Piece(circle, pair(start), pair(end), sweep, rms, deviation)
