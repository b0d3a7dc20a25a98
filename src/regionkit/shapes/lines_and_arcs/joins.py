"""Fit the lines and arcs of an outline, and find where they meet."""

import contextlib
import math
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from regionkit._core.arrays import Array, Mask, Points
from regionkit.shapes.curves.points import to_complex
from regionkit.shapes.fitting.circle import Circle
from regionkit.shapes.fitting.line import Line
from regionkit.shapes.fitting.model import levenberg_marquardt
from regionkit.shapes.lines_and_arcs.partition import Tolerances

Shape = TypeVar("Shape", Line, Circle)

# Chosen by trial.
_LEAST_FITTED = 4
_LEAST_SINE = 0.1  # lines that cross at a smaller angle do not fix a fillet between them
_FILLET_ROUNDS = 6
_FILLET_SLACK = 6.0  # squared tolerances by which a tangent arc may fit worse than a free one
_TOUCHING = 0.05  # tolerances within which a line must graze a circle to be its tangent
_FARTHEST_CORNER = 4  # tolerances beyond a corner's length; lines that cross farther meet midway


class Stretch(NamedTuple, Generic[Shape]):
    """A run of an outline's points, with its model."""

    points: Points
    is_original: Mask
    model: Shape

    @property
    def error(self) -> float:
        """The sum of squared distances."""
        return float(np.square(self.model.distance(self.points)).sum())


def fit_stretch(points: Points, is_original: Mask, is_arc: bool) -> Stretch[Any]:
    """Fit a line or a circle to a run of points."""
    if is_arc:
        with contextlib.suppress(ValueError):  # the original points may be collinear
            circle = Circle.estimate(_original_points(points, is_original))
            return Stretch(points, is_original, circle)
    line = Line.estimate(points)
    if (points[-1] - points[0]) @ line.direction < 0:
        line = Line(line.point, np.negative(line.direction))
    return Stretch(points, is_original, line)


def fit_fillets(stretches: list[Stretch[Any]], closed: bool, tolerances: Tolerances) -> None:
    """Make each arc between two lines their tangent, where that fits nearly as well.

    A short arc says little about its radius, but the gap that it leaves at the corner says much.
    """
    count = len(stretches)
    for index in range(count) if closed else range(1, count - 1):
        places = [(index + step) % count for step in (-1, 0, 1)]
        free = [stretches[place] for place in places]
        if [type(stretch.model) for stretch in free] != [Line, Circle, Line]:
            continue
        if tangent := _refit_with_fillet(*free):
            excess = sum(s.error for s in tangent) - sum(s.error for s in free)
            if excess <= _FILLET_SLACK * tolerances.distance**2:
                for place, stretch in zip(places, tangent, strict=True):
                    stretches[place] = stretch


def meeting_point(before: Stretch[Any], after: Stretch[Any], tolerances: Tolerances) -> complex:
    """Return where one stretch ends and the next begins."""
    near = (complex(*before.points[-1]) + complex(*after.points[0])) / 2
    models = before.model, after.model
    lines = [model for model in models if isinstance(model, Line)]
    circles = [model for model in models if isinstance(model, Circle)]
    if len(lines) == 2:
        point = _crossing(*lines)
    else:
        point = _touch(lines[0], circles[0], near, tolerances) if lines else None
    reach = tolerances.corner + _FARTHEST_CORNER * tolerances.distance
    if point is None or abs(point - near) > reach:
        return (closest_on(before.model, near) + closest_on(after.model, near)) / 2
    return point


def closest_on(model: Line | Circle, point: complex) -> complex:
    """Return the point of a model that is nearest to another."""
    if isinstance(model, Line):
        start, along = complex(*model.point), complex(*model.direction)
        return start + along * ((point - start) / along).real
    ray = point - complex(*model.center)
    return point - ray * (1 - model.radius / abs(ray)) if ray else point


def _original_points(points: Points, is_original: Mask) -> Points:
    """Leave out the points that were added along edges, since they lie inside an arc."""
    return points[is_original] if np.count_nonzero(is_original) >= _LEAST_FITTED else points


def _refit_with_fillet(
    before: Stretch[Line], arc: Stretch[Circle], after: Stretch[Line]
) -> list[Stretch[Any]] | None:
    """Fit the tangent arc and share the points out at its ends, in turn, until neither changes."""
    points = np.concatenate([before.points, arc.points, after.points])
    is_original = np.concatenate([before.is_original, arc.is_original, after.is_original])
    for _ in range(_FILLET_ROUNDS):
        if (fillet := _fillet(before.model, arc, after.model)) is None:
            return None
        arc = arc._replace(model=fillet)
        touches = (closest_on(line.model, complex(*fillet.center)) for line in (before, after))
        first, last = (int(np.abs(to_complex(points) - touch).argmin()) for touch in touches)
        if min(first, last - first, len(points) - 1 - last) < _LEAST_FITTED:
            return None
        if (first, last - first + 1) == (len(before.points), len(arc.points)):
            break
        before = fit_stretch(points[:first], is_original[:first], is_arc=False)
        arc = Stretch(points[first : last + 1], is_original[first : last + 1], fillet)
        after = fit_stretch(points[last + 1 :], is_original[last + 1 :], is_arc=False)
    return [before, arc, after]


def _fillet(before: Line, arc: Stretch[Circle], after: Line) -> Circle | None:
    """Return the tangent of both lines that best fits the arc's points."""
    arriving, leaving = complex(*before.direction), complex(*after.direction)
    corner = _crossing(before, after)
    if corner is None or abs(_cross(arriving, leaving)) < _LEAST_SINE:
        return None
    side = math.copysign(1, _cross(arriving, complex(*arc.model.center) - corner))
    # The centre lies at corner + radius × outward, one radius from both lines.
    outward = side * (leaving - arriving) / _cross(arriving, leaving)
    unit = arc.model.radius
    points = (to_complex(_original_points(arc.points, arc.is_original)) - corner) / unit

    def normal_equations(radius: Array) -> Array:
        rays = points - radius[0] * outward
        reaches = np.abs(rays)
        columns = np.array([(rays * outward.conjugate()).real / reaches + 1, radius[0] - reaches])
        products: Array = columns @ columns.T
        return products

    radius = unit * float(levenberg_marquardt(normal_equations, np.ones(1))[0])
    center = corner + radius * outward
    return Circle((center.real, center.imag), radius) if radius > 0 else None


def _touch(line: Line, circle: Circle, near: complex, tolerances: Tolerances) -> complex | None:
    """Return where a line touches a circle, or else where it crosses it close to a point."""
    center = complex(*circle.center)
    foot = closest_on(line, center)
    depth = circle.radius - abs(foot - center)
    if depth <= _TOUCHING * tolerances.distance:
        return foot if depth >= -_TOUCHING * tolerances.distance else None
    half_chord = complex(*line.direction) * math.sqrt(depth * (2 * circle.radius - depth))
    return min(foot + half_chord, foot - half_chord, key=lambda point: abs(point - near))


def _crossing(first: Line, second: Line) -> complex | None:
    along, other = complex(*first.direction), complex(*second.direction)
    if not (sine := _cross(along, other)):
        return None
    start = complex(*first.point)
    return start + along * _cross(complex(*second.point) - start, other) / sine


def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real
