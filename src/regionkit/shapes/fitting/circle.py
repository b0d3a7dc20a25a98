"""The circle."""

import dataclasses
import math
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Points
from regionkit._core.checks import check_count, check_number
from regionkit._core.jit import sum_kernel
from regionkit.shapes.curves.moments import best_circle
from regionkit.shapes.curves.points import to_complex, to_points
from regionkit.shapes.fitting.model import Conic, FitData, as_pair, levenberg_marquardt, show_pair

_LARGEST_RADIUS = 1e7  # in spreads of the points: a larger circle is a line to within rounding
_NO_CIRCLE = "points are collinear but for their noise, so no circle fits them; fit a line"


@dataclasses.dataclass(frozen=True, init=False, repr=False)
class Circle(Conic):
    """A circle.

    Parameters
    ----------
    center : (2,) array_like
    radius : float

    Examples
    --------
    >>> Circle((0, 0), 2).distance([(3, 4), (0, 0)])
    array([3., 2.])
    """

    center: tuple[float, float]
    radius: float

    sample_size: ClassVar[int] = 3
    terms: ClassVar[Array] = np.vstack([np.eye(3, 6), [0, 0, 0, 1, 0, 1]])

    def __init__(self, center: ArrayLike, radius: float) -> None:
        object.__setattr__(self, "center", as_pair("center", center))
        object.__setattr__(self, "radius", check_number("radius", radius, above=0))

    def __repr__(self) -> str:
        return f"Circle(center={show_pair(self.center)}, radius={self.radius:.6g})"

    def sample(self, n: int = 100) -> Points:
        """Return ``n`` evenly spaced points on the circle, such as the start of a snake."""
        angles = np.linspace(0, 2 * np.pi, check_count("n", n), endpoint=False)
        return to_points(complex(*self.center) + self.radius * np.exp(1j * angles))

    @classmethod
    def _solve(cls, data: FitData, start: Self | None) -> Self:
        # The algebraic circle is so close, and so cheap, that ``start`` cannot improve on it.
        unit, origin = data.spread, data.origin
        guess = best_circle(data.sums)
        if 2 * abs(guess.a) * unit * _LARGEST_RADIUS < 1:
            raise ValueError(_NO_CIRCLE)

        def normal_equations(circle: Array) -> Array:
            x, y, radius = (circle * unit).tolist()
            products = np.empty((4, 4))
            _sum_products(
                data.points, data.weights, origin.real + x, origin.imag + y, radius, products
            )
            products[3] /= unit
            products[:, 3] /= unit
            return products

        circle = np.array([-guess.b, -guess.c, math.copysign(1, guess.a)]) / (2 * guess.a * unit)
        x, y, radius = (levenberg_marquardt(normal_equations, circle) * unit).tolist()
        if radius > _LARGEST_RADIUS * unit:
            raise ValueError(_NO_CIRCLE)
        return cls((origin.real + x, origin.imag + y), radius)

    @classmethod
    def _from_equation(cls, factors: Array, origin: complex, unit: float) -> Self:
        if 2 * abs(factors[3]) * _LARGEST_RADIUS < math.hypot(factors[1], factors[2]):
            raise ValueError(_NO_CIRCLE)
        offset = -complex(factors[1], factors[2]) / (2 * factors[3])
        center = origin + unit * offset
        radius = unit * math.sqrt(abs(offset) ** 2 - factors[0] / factors[3])
        return cls((center.real, center.imag), radius)

    def _distance(self, points: Points) -> Array:
        gaps: Array = np.abs(to_complex(points) - complex(*self.center))
        gaps -= self.radius
        return np.abs(gaps, out=gaps)


@sum_kernel
def _sum_products(
    points: Points, weights: Array, x: float, y: float, radius: float, products: Array
) -> None:
    """Fill in the normal equations. A point in the direction (c, s) adds the row (c, s, 1, e)."""
    cc = cs = ss = c1 = s1 = total = ce = se = e1 = ee = 0.0
    for i in range(len(points)):
        dx, dy, weight = points[i, 0] - x, points[i, 1] - y, weights[i]
        reach = math.sqrt(dx * dx + dy * dy)
        inverse = 1 / reach if reach > 0 else 0.0
        c, s, e = dx * inverse, dy * inverse, radius - reach
        cc, cs, ss = cc + weight * c * c, cs + weight * c * s, ss + weight * s * s
        c1, s1, total = c1 + weight * c, s1 + weight * s, total + weight
        ce, se = ce + weight * c * e, se + weight * s * e
        e1, ee = e1 + weight * e, ee + weight * e * e
    rows = (cc, cs, c1, ce), (cs, ss, s1, se), (c1, s1, total, e1), (ce, se, e1, ee)
    for row in range(4):
        for column in range(4):
            products[row, column] = rows[row][column]
