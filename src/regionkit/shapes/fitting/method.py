"""Fits by least squares and by M-estimators."""

import dataclasses
import math
from collections.abc import Callable
from typing import Generic, Literal, TypeAlias

import numpy as np

from regionkit._core.arrays import Array, Mask, Points
from regionkit._core.checks import check_choice, check_count, check_number
from regionkit.shapes.curves.points import SAME_POINT, CurveLike, as_points, ends_meet
from regionkit.shapes.fitting.consensus import Search, draw_samples, start_search
from regionkit.shapes.fitting.model import AnyModel, Conic

Loss: TypeAlias = Literal["squared", "huber", "tukey", "geman_mcclure"]

# Huber's and Tukey's constants give 95% of the efficiency of least squares on Gaussian noise.
WEIGHTS: dict[str, Callable[[Array], Array]] = {
    "huber": lambda u: 1.345 / np.maximum(u, 1.345),
    "tukey": lambda u: (1 - (np.minimum(u, 4.685) / 4.685) ** 2) ** 2,
    "geman_mcclure": lambda u: (1 / (1 + np.minimum(u, 1e50) ** 2)) ** 2,
}
_MEDIAN_TO_SIGMA = 1.4826  # 1 / Φ⁻¹(3/4), for Gaussian noise
_INLIER_SIGMAS = 3.0  # holds 99.7% of Gaussian noise
# The rest were chosen by trial.
_MOST_ROUNDS = 100
_CONVERGED_SIGMAS = 1e-7
_START_POINTS = 500
_START_CONFIDENCE = 0.999
_MOST_START_TRIALS = 5000


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Fit(Generic[AnyModel]):
    """A fitted model, and how well it fits.

    Attributes
    ----------
    model : Line, Circle, Ellipse or your own
    inliers : (N,) ndarray of bool
        The points that the model explains.
    distances : (N,) ndarray
        Every point's distance from the model.
    trials : int
        The number of samples that RANSAC drew; 0 for ``fit``.
    """

    model: AnyModel
    inliers: Mask
    distances: Array
    trials: int = 0

    @property
    def n_inliers(self) -> int:
        """The number of inliers."""
        return int(np.count_nonzero(self.inliers))

    @property
    def rms(self) -> float:
        """The root mean square distance of the inliers."""
        return math.sqrt(np.mean(self.distances[self.inliers] ** 2)) if self.n_inliers else math.nan

    def __repr__(self) -> str:
        share = f"{self.n_inliers} of {len(self.inliers)} inliers"
        return f"Fit({self.model!r}, {share}, rms {self.rms:.3g})"


def fit(
    points: CurveLike,
    model: type[AnyModel],
    *,
    loss: Loss = "squared",
    scale: float | None = None,
    start: AnyModel | None = None,
    seed: int = 0,
) -> Fit[AnyModel]:
    """Fit a model by its geometric distances, with least squares or an M-estimator.

    Parameters
    ----------
    points : (N, 2) array_like or Shapely geometry
    model : class
        ``Line``, ``Circle``, ``Ellipse``, or a class that follows ``Model``.
    loss : {"squared", "huber", "tukey", "geman_mcclure"}
        Huber's loss limits the pull of outliers, and the last two ignore far ones.
    scale : float, optional
        The noise level σ of a robust loss. By default it is 1.4826 times the median distance,
        which needs more than half of the points to be inliers.
    start : model, optional
        Where the search begins, such as a result of ``ransac``. By default a robust loss begins
        with the least median of squares.
    seed : int
        Seeds the samples for that default.

    Returns
    -------
    Fit
        Its inliers are all points for least squares, and otherwise those within 3σ.

    Raises
    ------
    ValueError
        If the points determine no such model, as collinear points do for a circle.

    Examples
    --------
    >>> import regionkit as rk
    >>> fit([(0, 1), (1, 1), (2, 1), (3, 9), (4, 1)], rk.Line, loss="tukey").inliers
    array([ True,  True,  True, False,  True])
    """
    check_choice("loss", loss, ["squared", *WEIGHTS])
    scale = None if scale is None else check_number("scale", scale, above=0)
    rng = np.random.default_rng(check_count("seed", seed, least=0))
    search = start_search(points_for(model, points), model)
    if not isinstance(start, model | None):
        raise TypeError(f"start must be a {model.__name__}, such as a Fit's model, not {start!r}")
    if loss == "squared":
        everything = np.ones(len(search.points), np.bool_)
        fitted = search.refit(everything, start)
        return Fit(fitted, everything, search.distances(fitted))
    start = _least_median(search, rng) if start is None else start
    return _reweighted_fit(search, start, WEIGHTS[loss], scale)


def ransac_trials(inlier_share: float, sample_size: int, *, confidence: float = 0.99) -> int:
    """Return how many random samples it takes to draw one without outliers.

    Parameters
    ----------
    inlier_share : float
        The share of the points that are inliers, above 0 and at most 1.
    sample_size : int
        Points in a sample: 2 for a line, 3 for a circle and 5 for an ellipse.
    confidence : float
        The wanted chance of success, between 0 and 1.

    Examples
    --------
    >>> ransac_trials(0.5, 3)
    35
    """
    share = check_number("inlier_share", inlier_share, above=0, most=1)
    clean = share ** check_count("sample_size", sample_size)
    if check_number("confidence", confidence, above=0, most=1) == 1:
        raise ValueError(
            "confidence must be below 1, such as 0.999: no number of trials is certain"
        )
    if clean == 1:
        return 1
    trials = math.log1p(-confidence) / math.log1p(-max(clean, 1e-300))
    return math.ceil(trials * (1 - 1e-12))  # rounding must not push a whole number up


def points_for(model: type[AnyModel], points: CurveLike) -> Points:
    """Check the model argument, and the points as that model takes them."""
    needed = ("sample_size", "estimate", "distance")
    if not (isinstance(model, type) and all(hasattr(model, name) for name in needed)):
        raise TypeError(
            "model must be one of the classes Line, Circle and Ellipse, or a class of your own "
            f"with sample_size, estimate and distance, not {model!r}"
        )
    check_count(f"{model.__name__}.sample_size", model.sample_size)
    rows = as_points(points, any_width=not issubclass(model, Conic))
    # A geometry's ring repeats its start, which would count twice.
    return rows[:-1] if hasattr(points, "__geo_interface__") and ends_meet(rows) else rows


def _least_median(search: Search[AnyModel], rng: np.random.Generator) -> AnyModel:
    """Return a model that survives nearly half of the points being outliers (Rousseeuw 1984)."""
    points, size = search.points, search.model.sample_size
    trials = min(ransac_trials(0.5, size, confidence=_START_CONFIDENCE), _MOST_START_TRIALS)
    models = list(search.models(draw_samples(rng, len(points), size, trials)))
    if not models:
        return search.refit(np.ones(len(points), np.bool_), None)
    if len(points) > _START_POINTS:
        points = points[rng.choice(len(points), _START_POINTS, replace=False)]
    middle = (len(points) + size - 1) // 2  # a sample's own points prove nothing
    return min(models, key=lambda model: np.sort(np.abs(model.distance(points)))[middle])


def _reweighted_fit(
    search: Search[AnyModel], model: AnyModel, weigh: Callable[[Array], Array], scale: float | None
) -> Fit[AnyModel]:
    """Run iteratively reweighted least squares."""
    rounding = max(SAME_POINT * float(np.median(np.abs(search.points))), 1e-100)
    distances = search.distances(model)
    for _ in range(_MOST_ROUNDS):
        sigma = scale or max(_MEDIAN_TO_SIGMA * float(np.median(distances)), rounding)
        model = search.refit(weigh(distances / sigma), model)
        before, distances = distances, search.distances(model)
        if np.allclose(distances, before, _CONVERGED_SIGMAS, _CONVERGED_SIGMAS * sigma + rounding):
            break
    return Fit(model, distances <= _INLIER_SIGMAS * sigma, distances)
