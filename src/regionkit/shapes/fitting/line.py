"""The straight line."""

import dataclasses
import math
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Points
from regionkit.shapes.curves.moments import best_line
from regionkit.shapes.curves.points import CurveLike, as_points, to_complex
from regionkit.shapes.fitting.model import Conic, FitData, as_pair, show_pair


@dataclasses.dataclass(frozen=True, init=False, repr=False)
class Line(Conic):
    """An infinite straight line, at any angle.

    Parameters
    ----------
    point : (2,) array_like
        A point on the line. A fit gives the centroid of its points.
    direction : (2,) array_like
        Any vector along the line. It is kept at unit length.

    Examples
    --------
    >>> Line((7, 0), (0, 2)).distance([(4, 9), (7, 1)])
    array([3., 0.])
    """

    point: tuple[float, float]
    direction: tuple[float, float]

    sample_size: ClassVar[int] = 2
    terms: ClassVar[Array] = np.eye(3, 6)

    def __init__(self, point: ArrayLike, direction: ArrayLike) -> None:
        dx, dy = as_pair("direction", direction)
        if not (length := math.hypot(dx, dy)):
            raise ValueError("direction must have a length, not be (0, 0)")
        object.__setattr__(self, "point", as_pair("point", point))
        object.__setattr__(self, "direction", (dx / length + 0.0, dy / length + 0.0))

    def __repr__(self) -> str:
        return f"Line(point={show_pair(self.point)}, direction={show_pair(self.direction)})"

    @property
    def angle(self) -> float:
        """The direction in radians, from the x axis towards the y axis."""
        return math.atan2(self.direction[1], self.direction[0])

    def project(self, points: CurveLike) -> Points:
        """Return the nearest point of the line to each point."""
        along = (as_points(points) - self.point) @ self.direction
        return self.point + np.outer(along, self.direction)

    @classmethod
    def _solve(cls, data: FitData, start: Self | None) -> Self:
        line, centroid = best_line(data.sums), data.centroid
        direction = max((line.c, -line.b), (-line.c, line.b))
        return cls((centroid.real, centroid.imag), direction)

    @classmethod
    def _from_equation(cls, factors: Array, origin: complex, unit: float) -> Self:
        normal = complex(factors[1], factors[2])
        point = origin - unit * factors[0] / normal.conjugate()
        return cls((point.real, point.imag), (normal.imag, -normal.real))

    def _distance(self, points: Points) -> Array:
        offsets = to_complex(points) - complex(*self.point)
        offsets *= complex(*self.direction).conjugate()
        return np.abs(offsets.imag)
