"""What ``fit`` and ``ransac`` ask of a model, and what the built-in models share."""

import abc
import math
from collections.abc import Callable
from typing import ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Points, frozen
from regionkit.shapes.curves.moments import Moments, line_error, scatter, sum_moments
from regionkit.shapes.curves.points import SAME_POINT, CurveLike, as_points

# Chosen by trial.
_FLATNESS = 1e-6  # collinear points spread across by less than this share of their spread along
_MOST_STEPS = 200
_CONVERGED = 1e-10  # a search ends when a step would lower the cost by less than this share


class Model(Protocol):
    """What a class of your own needs, to be fitted by ``fit`` and ``ransac``.

    Its points are the rows of a float64 array with any number of columns.

    Attributes
    ----------
    sample_size : int
        The fewest points that determine a model.
    """

    sample_size: ClassVar[int]

    @classmethod
    def estimate(cls, points: Points, weights: Array) -> Self:
        """Return the weighted least-squares model, or raise ``ValueError`` if there is none."""
        ...

    def distance(self, points: Points) -> Array:
        """Return each point's distance from the model."""
        ...


AnyModel = TypeVar("AnyModel", bound=Model)


class FitData(NamedTuple):
    """Points with positive weights, that are known to be enough for a model."""

    points: Points
    weights: Array
    origin: complex
    sums: Moments
    """About ``origin``."""

    @property
    def centroid(self) -> complex:
        return self.origin + complex(self.sums.x, self.sums.y) / self.sums.weight

    @property
    def spread(self) -> float:
        """The root mean square distance from the centroid."""
        xx, _, yy = scatter(self.sums)
        return math.sqrt(max(xx + yy, 0) / self.sums.weight)


class Conic(abc.ABC):
    """A built-in model. ``ransac`` scores these many at a time, through their equations."""

    sample_size: ClassVar[int]
    terms: ClassVar[Array]
    """The equation's ``sample_size + 1`` terms, as rows of factors of 1, x, y, x², xy and y²."""

    @classmethod
    def estimate(cls, points: CurveLike, weights: ArrayLike | None = None) -> Self:
        """Return the model with the least weighted sum of squared distances.

        Raises
        ------
        ValueError
            If the points determine no such model. The message gives the cause.
        """
        rows = as_points(points)
        if weights is not None:
            weights = np.asarray(weights, np.float64)
            if weights.shape != (len(rows),) or not (np.isfinite(weights) & (weights >= 0)).all():
                raise ValueError(f"weights must be {len(rows)} finite numbers of at least 0")
            rows, weights = rows.compress(weights > 0, axis=0), weights[weights > 0]
        return cls._solve(cls._check_and_sum(rows, weights), None)

    def distance(self, points: CurveLike) -> Array:
        """Return the shortest distance from each point to the curve."""
        return self._distance(as_points(points))

    @classmethod
    def _check_and_sum(cls, points: Points, weights: Array | None = None) -> FitData:
        """Sum checked points up, and raise if they cannot determine this kind of model."""
        kind = cls.__name__.lower()
        if len(points) < cls.sample_size:
            raise ValueError(
                f"too few points: the {kind} needs at least {cls.sample_size}, not {len(points)}"
            )
        points = frozen(points)
        weights = frozen(np.ones(len(points)) if weights is None else weights)
        x, y = points[weights.argmax()].tolist()
        data = FitData(points, weights, complex(x, y), Moments(*sum_moments(points, weights, x, y)))
        spread, rounding = data.spread, SAME_POINT * abs(data.origin)
        if spread <= rounding:
            raise ValueError(f"points all coincide, so they determine no {kind}")
        thickness = math.sqrt(line_error(data.sums) / data.sums.weight)
        if cls.sample_size > 2 and thickness <= max(_FLATNESS * spread, rounding):
            raise ValueError(f"points are collinear, so no {kind} fits them; fit a line")
        return data

    @classmethod
    @abc.abstractmethod
    def _solve(cls, data: FitData, start: Self | None) -> Self:
        """Return the geometric fit, searching from ``start`` if there is one."""

    @classmethod
    @abc.abstractmethod
    def _from_equation(cls, factors: Array, origin: complex, unit: float) -> Self:
        """Return the model whose equation holds in the coordinates (point − origin) / unit."""

    @abc.abstractmethod
    def _distance(self, points: Points) -> Array: ...


def as_pair(name: str, value: ArrayLike) -> tuple[float, float]:
    """Return two finite numbers."""
    pair = np.asarray(value)
    if pair.shape == (2,) and pair.dtype.kind in "iuf":
        first, second = float(pair[0]), float(pair[1])
        if math.isfinite(first) and math.isfinite(second):
            return first, second
    raise ValueError(f"{name} must be two finite numbers, not {value!r}")


def show_pair(pair: tuple[float, float]) -> str:
    """Format a point with enough digits for map coordinates."""
    return "({:.10g}, {:.10g})".format(*(round(value, 6) + 0.0 for value in pair))


def levenberg_marquardt(normal_equations: Callable[[Array], Array], start: Array) -> Array:
    """Minimise a sum of squares by the Levenberg–Marquardt method.

    ``normal_equations(parameters)`` returns MᵀM, where M is the Jacobian with the residuals as
    one more column. Parameters should be of the order of 1.
    """
    parameters, products, damping = start, normal_equations(start), 1e-12
    identity = np.eye(len(start))
    for _ in range(_MOST_STEPS):
        curvature, slope, cost = products[:-1, :-1], products[:-1, -1], products[-1, -1]
        step = np.linalg.solve(curvature + damping * curvature.trace() * identity, -slope)
        if -(step @ slope) <= _CONVERGED * cost or step @ step < 1e-26:
            break
        trial = normal_equations(parameters + step)
        if trial[-1, -1] <= cost:
            parameters, products, damping = parameters + step, trial, max(damping / 10, 1e-16)
        else:
            damping *= 30
    return parameters
