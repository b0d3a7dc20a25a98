"""Interpolating uniform cubic B-splines, and their basis functions."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Points
from regionkit._core.checks import check_count
from regionkit._core.svg import svg_picture
from regionkit.shapes.curves.batch import as_curve
from regionkit.shapes.curves.points import CurveLike

# Row n holds the factors of tⁿ in the four basis functions.
_BASIS = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
_LENGTH_STEPS = 1 << 14  # parameters at which the arc length is tabulated; chosen by trial
_PREVIEW_SIDE = 200
_PREVIEW_MARGIN = 8
_MOST_PREVIEW_DOTS = 200


class Spline:
    """A cubic curve that passes through point i at parameter i. Call it with parameters.

    A closed spline through N points has period N. An open one runs from 0 to N − 1.

    Attributes
    ----------
    points : (N, 2) ndarray
        The points, without repeats.
    closed : bool
    """

    def __init__(self, points: Points, closed: bool) -> None:
        from scipy.interpolate import CubicSpline

        self.points, self.closed = points, closed
        knots = np.vstack([points, points[:1]]) if closed else points
        self._cubic = CubicSpline(
            np.arange(len(knots)), knots, bc_type="periodic" if closed else "natural"
        )

    def __call__(self, t: ArrayLike) -> Points:
        return self.derivative(t, 0)

    def __repr__(self) -> str:
        return f"Spline({'closed' if self.closed else 'open'}, through {len(self.points)} points)"

    def _repr_svg_(self) -> str:
        """Draw the curve in a notebook, with a dot at each point."""
        segments = self.bezier_segments()
        segments -= segments.min(axis=(0, 1))
        segments = segments * (_PREVIEW_SIDE / segments.max()) + _PREVIEW_MARGIN
        width, height = np.ceil(segments.max(axis=(0, 1)) + _PREVIEW_MARGIN).astype(int)
        ends = [*segments[:, 0], segments[-1, 3]] if len(segments) <= _MOST_PREVIEW_DOTS else []
        dots = (f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="#d55e00"/>' for x, y in ends)
        path = f'<path d="{_path_data(segments, self.closed, 1)}" fill="none" stroke="#0072b2"/>'
        return svg_picture(path + "".join(dots), width=width, height=height, stroke_width=2)

    @property
    def n_spans(self) -> int:
        """The number of cubic pieces, which is also the parameter at the curve's end."""
        return len(self.points) - (not self.closed)

    @functools.cached_property
    def control_points(self) -> Points:
        """The (N, 2) B-spline coefficients v, where v[i − 1] + 4v[i] + v[i + 1] = 6 points[i].

        Indices wrap on a closed curve. On an open one v[−1] stands for 2v[0] − v[1], and likewise
        at the far end.
        """
        return self.points - self.derivative(np.arange(len(self.points)), 2) / 6

    @property
    def length(self) -> float:
        """The arc length."""
        return float(self._arc_lengths[1][-1])

    def derivative(self, t: ArrayLike, order: int = 1) -> Points:
        """Return a derivative with respect to the parameter, with x and y on a last axis."""
        t = np.asarray(t, np.float64)
        is_inside = np.isfinite(t) if self.closed else (t >= -1e-9) & (t <= self.n_spans + 1e-9)
        if not is_inside.all():
            wanted = "finite" if self.closed else f"from 0 to {self.n_spans} on this open spline"
            raise ValueError(f"t must be {wanted}, not {t[~is_inside].flat[0]}")
        return np.asarray(self._cubic(t, check_count("order", order, least=0)), np.float64)

    def tangent(self, t: ArrayLike) -> Points:
        """Return unit tangents. At a cusp, where there is none, the result is NaN."""
        velocity = self.derivative(t)
        with np.errstate(invalid="ignore"):
            velocity /= np.linalg.norm(velocity, axis=-1, keepdims=True)
        return velocity

    def curvature(self, t: ArrayLike) -> Array:
        """Return 1 / radius, positive where the curve turns from the x axis towards the y axis."""
        (dx, dy), (ddx, ddy) = (np.moveaxis(self.derivative(t, n), -1, 0) for n in (1, 2))
        with np.errstate(invalid="ignore", divide="ignore"):
            curvature: Array = (dx * ddy - dy * ddx) / np.hypot(dx, dy) ** 3
        return curvature

    def resample(self, n: int) -> Points:
        """Return ``n`` points at equal arc lengths. A closed curve's first is not repeated."""
        t, along = self._arc_lengths
        stops = np.linspace(0, along[-1], check_count("n", n, least=2), endpoint=not self.closed)
        return self(np.interp(stops, along, t))

    def bezier_segments(self) -> Points:
        """Return the (n_spans, 4, 2) control points of the same curve as cubic Bézier segments."""
        knots = np.arange(self.n_spans + 1)
        ends, handles = self(knots), self.derivative(knots) / 3
        return np.stack([ends[:-1], (ends + handles)[:-1], (ends - handles)[1:], ends[1:]], axis=1)

    def svg_path(self, *, decimals: int = 3) -> str:
        """Return the curve as the ``d`` attribute of an SVG path."""
        digits = check_count("decimals", decimals, least=0)
        return _path_data(self.bezier_segments(), self.closed, digits)

    @functools.cached_property
    def _arc_lengths(self) -> tuple[Array, Array]:
        """Parameters, and the arc length up to each by Simpson's rule."""
        steps = self.n_spans * max(_LENGTH_STEPS // self.n_spans, 4)
        t = np.linspace(0, self.n_spans, 2 * steps + 1)
        speeds = np.hypot(*self.derivative(t).T)
        pieces = (speeds[:-1:2] + 4 * speeds[1::2] + speeds[2::2]) * (t[1] / 3)
        return t[::2], np.concatenate([[0], np.cumsum(pieces)])


def bspline(points: CurveLike, *, closed: bool | None = None) -> Spline:
    """Return the uniform cubic B-spline that passes through points.

    Parameters
    ----------
    points : (N, 2) array_like or Shapely geometry
        At least two. A point that repeats the one before it is dropped.
    closed : bool, optional
        By default the curve is open, unless it ends where it began, as a Shapely polygon does.
        An open curve has natural ends, where the curvature is 0.

    Returns
    -------
    Spline

    Examples
    --------
    >>> bspline([(1, 0), (0, 1), (-1, 0), (0, -1)], closed=True)(0.5)
    array([0.6875, 0.6875])
    """
    curve = as_curve(points, closed, least=2)
    return Spline(curve.points, curve.closed)


def bspline_basis(t: ArrayLike, *, derivative: int = 0) -> Array:
    """Return the four basis functions that act on one span of a uniform cubic B-spline.

    They are (1 − t)³, 3t³ − 6t² + 4, −3t³ + 3t² + 3t + 1 and t³, each divided by 6. On span i they
    weight the control points i − 1 to i + 2.

    Parameters
    ----------
    t : float or array_like
        Places along the span, from 0 to 1.
    derivative : int
        How many times to differentiate with respect to ``t``.

    Returns
    -------
    (..., 4) ndarray
        The shape of ``t``, with the four functions on a last axis.

    Examples
    --------
    >>> bspline_basis(0.5) * 48
    array([ 1., 23., 23.,  1.])
    """
    t = np.asarray(t, np.float64)
    if not (is_inside := (t >= 0) & (t <= 1)).all():
        raise ValueError(
            f"t must be from 0 to 1, not {t[~is_inside].flat[0]}; "
            "a spline's parameter u lies at u % 1 on span int(u)"
        )
    factors = np.polynomial.polynomial.polyder(
        _BASIS, check_count("derivative", derivative, least=0)
    )
    weights: Array = t[..., None] ** np.arange(len(factors)) @ factors
    # Rounding must not take a weight that vanishes at the span's end below 0.
    return weights if derivative else np.maximum(weights, 0)


def _path_data(segments: Points, closed: bool, digits: int) -> str:
    """Return the SVG path of (n, 4, 2) cubic Bézier segments."""
    points = np.vstack([segments[0, 0], segments[:, 1:].reshape(-1, 2)]).round(digits) + 0.0
    x, y, *rest = (np.format_float_positional(value, digits, trim="-") for value in points.flat)
    return f"M{x} {y}C{' '.join(rest)}" + "Z" * closed
