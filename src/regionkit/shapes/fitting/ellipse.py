"""The ellipse."""

import cmath
import dataclasses
import math
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Points
from regionkit._core.checks import check_count, check_number
from regionkit._core.jit import inline, kernel
from regionkit.shapes.curves.points import to_complex, to_points
from regionkit.shapes.fitting.model import Conic, FitData, as_pair, levenberg_marquardt, show_pair

# In spreads of the points, and chosen by trial: a longer fit is on its way to a parabola.
_LARGEST_AXIS = 300
_RANK_TOLERANCE = 1e-13  # above rounding
_MOST_NEWTON_STEPS = 100  # only a cap
_NO_ELLIPSE = (
    "no ellipse fits these points: the best one grows without bound, as for a parabola, a "
    "hyperbola or too short an arc; fit a circle"
)


@dataclasses.dataclass(frozen=True, init=False, repr=False)
class Ellipse(Conic):
    """An ellipse.

    Parameters
    ----------
    center : (2,) array_like
    axes : (2,) array_like
        The half-lengths. A fit gives the longer first.
    angle : float
        The direction of the first axis in radians, from the x axis towards the y axis. A fit gives
        it between −π/2 and π/2.

    Examples
    --------
    >>> Ellipse((0, 0), (3, 1), 0).distance([(5, 0), (0, 0)])
    array([2., 1.])
    """

    center: tuple[float, float]
    axes: tuple[float, float]
    angle: float

    sample_size: ClassVar[int] = 5
    terms: ClassVar[Array] = np.eye(6)

    def __init__(self, center: ArrayLike, axes: ArrayLike, angle: float = 0.0) -> None:
        halves = tuple(check_number("axes", half, above=0) for half in as_pair("axes", axes))
        object.__setattr__(self, "center", as_pair("center", center))
        object.__setattr__(self, "axes", halves)
        object.__setattr__(self, "angle", check_number("angle", angle))

    def __repr__(self) -> str:
        center, axes = show_pair(self.center), show_pair(self.axes)
        return f"Ellipse(center={center}, axes={axes}, angle={self.angle:.6g})"

    def sample(self, n: int = 100) -> Points:
        """Return ``n`` points on the ellipse, at equal steps of its parameter."""
        angles = np.linspace(0, 2 * np.pi, check_count("n", n), endpoint=False)
        upright = self.axes[0] * np.cos(angles) + 1j * self.axes[1] * np.sin(angles)
        return to_points(complex(*self.center) + upright * cmath.exp(1j * self.angle))

    @classmethod
    def _solve(cls, data: FitData, start: Self | None) -> Self:
        origin, unit = data.centroid, data.spread
        scaled = (to_complex(data.points) - origin) / unit
        roots = np.sqrt(data.weights)
        guess = start._equation(origin, unit) if start else _direct_fit(scaled, roots)

        # The search moves the equation's factors, in which the valley of good fits to an arc is
        # nearly straight. In the centre and the axes it would take hundreds of steps.
        def normal_equations(free: Array) -> Array:
            factors = np.append(free, 1 - free[3])
            try:
                return _normal_equations(cls._from_equation(factors, 0j, 1), factors, scaled, roots)
            except ValueError:
                return np.full((6, 6), np.inf)

        cls._from_equation(guess, origin, unit)  # raises unless the search starts on an ellipse
        free = levenberg_marquardt(normal_equations, guess[:5] / (guess[3] + guess[5]))
        ellipse = cls._from_equation(np.append(free, 1 - free[3]), origin, unit)
        if ellipse.axes[0] > _LARGEST_AXIS * unit:
            raise ValueError(_NO_ELLIPSE)
        return ellipse

    def _equation(self, origin: complex, unit: float) -> Array:
        """Return the factors from which ``_from_equation`` makes this ellipse."""
        center = (complex(*self.center) - origin) / unit
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        to_circle = np.array([(cos, sin), (-sin, cos)]) * unit / np.array(self.axes)[:, None]
        form = to_circle.T @ to_circle
        pull = form @ (center.real, center.imag)
        one = pull @ (center.real, center.imag) - 1
        return np.array([one, *(-2 * pull), form[0, 0], 2 * form[0, 1], form[1, 1]])

    @classmethod
    def _from_equation(cls, factors: Array, origin: complex, unit: float) -> Self:
        one, x, y, xx, xy, yy = (factors if factors[3] > 0 else -factors).tolist()
        determinant = 4 * xx * yy - xy * xy
        if not determinant > _RANK_TOLERANCE * (xx + yy) ** 2:
            raise ValueError(_NO_ELLIPSE)
        offset = complex(xy * y - 2 * yy * x, xy * x - 2 * xx * y) / determinant
        depth = -one - (x * offset.real + y * offset.imag) / 2
        if not depth > 0:
            raise ValueError(_NO_ELLIPSE)
        steep = (xx + yy + math.hypot(xx - yy, xy)) / 2
        axes = [unit * math.sqrt(depth / bend) for bend in (determinant / (4 * steep), steep)]
        center = origin + unit * offset
        return cls((center.real, center.imag), axes, math.atan2(-xy, yy - xx) / 2)

    def _distance(self, points: Points) -> Array:
        gaps: Array = np.abs(to_complex(points) - self._feet(to_complex(points)))
        return gaps

    def _feet(self, points: Array) -> Array:
        """Return the nearest point of the ellipse to each point, all as x + iy."""
        center, turn = complex(*self.center), cmath.exp(1j * self.angle)
        upright = (points - center) * turn.conjugate()
        _move_to_feet(to_points(upright), *self.axes)
        feet: Array = center + upright * turn
        return feet


def _direct_fit(points: Array, roots: Array) -> Array:
    """Return the equation of the algebraic ellipse (Fitzgibbon 1999; Halíř and Flusser 1998)."""
    x, y = points.real, points.imag
    terms = roots * np.array([np.ones_like(x), x, y, x * x, x * y, y * y])
    products = terms @ terms.T
    strengths = np.linalg.eigvalsh(products)
    if strengths[1] <= _RANK_TOLERANCE * strengths[-1]:
        raise ValueError(
            "too few points: the ellipse needs 5 distinct ones, of which no 4 are collinear"
        )
    to_linear = -np.linalg.solve(products[:3, :3], products[:3, 3:])
    reduced = products[3:, 3:] + products[3:, :3] @ to_linear
    vectors = np.linalg.eig([reduced[2] / 2, -reduced[1], reduced[0] / 2]).eigenvectors.real
    quadratic = vectors[:, np.argmax(4 * vectors[0] * vectors[2] - vectors[1] ** 2)]
    return np.concatenate([to_linear @ quadratic, quadratic])


def _normal_equations(ellipse: Ellipse, factors: Array, points: Array, roots: Array) -> Array:
    """Return MᵀM for the first five factors of the equation. The last is 1 less the fourth."""
    feet = ellipse._feet(points)
    x, y, (_, b, c, xx, xy, yy) = feet.real, feet.imag, factors
    slope_x, slope_y = b + 2 * xx * x + xy * y, c + xy * x + 2 * yy * y
    excess = slope_x * (points.real - x) + slope_y * (points.imag - y)
    columns = np.array([np.ones_like(x), x, y, x * x - y * y, x * y, excess])
    columns *= roots / np.sqrt(slope_x * slope_x + slope_y * slope_y)
    products: Array = columns @ columns.T
    return products


@kernel
def _move_to_feet(points: Points, a: float, b: float) -> None:
    """Replace each point by its foot: the nearest point of the ellipse with half-axes a and b."""
    long = 0 if a >= b else 1
    major, minor = max(a, b), min(a, b)
    for i in range(len(points)):
        u, v = points[i, long], points[i, 1 - long]
        cos, sin = _foot(abs(u) / major, abs(v) / major, minor / major)
        points[i, long] = math.copysign(major * cos, u)
        points[i, 1 - long] = math.copysign(minor * sin, v)


@inline
def _foot(u: float, v: float, minor: float) -> tuple[float, float]:
    """Return the foot of a point of the first quadrant, on the ellipse with axes 1 and ``minor``.

    The foot is (u / (s + focus), minor v / s) for the one s > 0 that makes this a unit vector.
    The reciprocal of its length is concave in s and nearly straight, so Newton's method climbs
    to the root in a few steps from any s below it.
    """
    focus, height = 1 - minor * minor, minor * v
    if height < 1e-100:
        cos = u / focus if u < focus else 1.0
        return cos, math.sqrt(1 - cos * cos)
    s = max(height, math.sqrt(u * u + height * height) - focus)
    for _ in range(_MOST_NEWTON_STEPS):
        far, near = 1 / (s + focus), 1 / s
        cos, sin = u * far, height * near
        length = math.sqrt(cos * cos + sin * sin)
        if length - 1 < 1e-14:
            break
        s += (length - 1) * length * length / (cos * cos * far + sin * sin * near)
    return cos / length, sin / length
