"""Random sample consensus (Fischler and Bolles 1981), with local refinement (Chum et al. 2003)."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.checks import check_count, check_number
from regionkit.shapes.curves.points import CurveLike
from regionkit.shapes.fitting.consensus import Search, draw_samples, start_search
from regionkit.shapes.fitting.method import Fit, points_for, ransac_trials
from regionkit.shapes.fitting.model import AnyModel

# The first three were chosen by trial.
_LOCAL_ROUNDS = 2
_FINAL_ROUNDS = 20
_FLANK_THRESHOLDS = 5
_CHANCE_OF_INLIER = 1 / 3  # clutter on one side only: a band 2 thresholds wide, of 2 + 4


class _RansacOptions(NamedTuple):
    threshold: float
    confidence: float
    max_trials: int
    least_inliers: int
    enough_inliers: float


def ransac(
    points: CurveLike,
    model: type[AnyModel],
    *,
    threshold: float,
    confidence: float = 0.99,
    max_trials: int = 100_000,
    min_inliers: int | None = None,
    stop_inliers: int | None = None,
    seed: int = 0,
) -> Fit[AnyModel]:
    """Find the model that has the most points within ``threshold``, among any number of outliers.

    Each best sample so far is refined on its inliers, and the winner is refitted by geometric
    least squares until its inliers stop changing.

    Parameters
    ----------
    points : (N, 2) array_like or Shapely geometry
    model : class
        ``Line``, ``Circle``, ``Ellipse``, or a class that follows ``Model``.
    threshold : float
        The largest distance of an inlier. About three times the noise is a good choice.
    confidence : float
        The wanted chance of drawing a sample without outliers. See ``ransac_trials``.
    max_trials : int
        The most samples to draw.
    min_inliers : int, optional
        The fewest inliers that count as a find. By default, one more than a sample.
    stop_inliers : int, optional
        Stop as soon as a model has this many inliers.
    seed : int

    Returns
    -------
    Fit

    Raises
    ------
    ValueError
        If the points determine no such model, or none has enough inliers.

    Examples
    --------
    >>> import regionkit as rk
    >>> ransac([(7, 0), (7, 1), (0, 3), (7, 2)], rk.Line, threshold=0.5).model
    Line(point=(7, 1), direction=(0, 1))
    """
    search = start_search(points_for(model, points), model)
    least = min(model.sample_size + 1, len(search.points)) if min_inliers is None else min_inliers
    options = _check_options(threshold, confidence, max_trials, least, stop_inliers)
    found = _best_fit(search, options, np.random.default_rng(check_count("seed", seed, least=0)))
    if found is None:
        raise ValueError(
            f"no {model.__name__} has {least} of the {len(search.points)} points within "
            f"threshold={threshold:g}; try a larger threshold or another model"
        )
    return found


def ransac_many(
    points: CurveLike,
    model: type[AnyModel],
    *,
    threshold: float,
    max_models: int | None = None,
    confidence: float = 0.99,
    max_trials: int = 100_000,
    min_inliers: int | None = None,
    seed: int = 0,
) -> list[Fit[AnyModel]]:
    """Find several instances of a model, by running ``ransac`` on the points left over.

    Parameters
    ----------
    points, model, threshold, confidence, max_trials, seed
        As for ``ransac``.
    max_models : int, optional
        The most instances to find.
    min_inliers : int, optional
        Stop at the first instance with fewer inliers. By default, stop at the first whose inliers
        lie no denser than the clutter beside them would by chance.

    Returns
    -------
    list of Fit
        In the order found, and empty if there are none. Their ``inliers`` index all the points,
        and no point is an inlier of two.

    Examples
    --------
    >>> import regionkit as rk
    >>> corner = [(x, 0) for x in range(1, 30)] + [(0, y) for y in range(1, 20)]
    >>> [found.n_inliers for found in ransac_many(corner, rk.Line, threshold=0.1)]
    [29, 19]
    """
    whole = search = start_search(points_for(model, points), model)
    least = model.sample_size + 1 if min_inliers is None else min_inliers
    options = _check_options(threshold, confidence, max_trials, least, None)
    most = math.inf if max_models is None else check_count("max_models", max_models)
    rng = np.random.default_rng(check_count("seed", seed, least=0))
    is_free = np.ones(len(whole.points), np.bool_)
    fits: list[Fit[AnyModel]] = []
    while len(fits) < most and (found := _best_fit(search, options, rng)):
        distances = whole.distances(found.model)
        inliers = is_free & (distances <= threshold)
        if min_inliers is None and not _is_significant(inliers, distances / threshold, model):
            break
        fits.append(Fit(found.model, inliers, distances, found.trials))
        is_free &= ~inliers
        try:
            search = start_search(whole.points[is_free], model)
        except ValueError:  # what is left determines no model
            break
    return fits


def _check_options(
    threshold: float, confidence: float, max_trials: int, least: int, enough: int | None
) -> _RansacOptions:
    ransac_trials(1, 1, confidence=confidence)
    return _RansacOptions(
        check_number("threshold", threshold, above=0),
        confidence,
        check_count("max_trials", max_trials),
        check_count("min_inliers", least),
        math.inf if enough is None else check_count("stop_inliers", enough),
    )


def _best_fit(
    search: Search[AnyModel], options: _RansacOptions, rng: np.random.Generator
) -> Fit[AnyModel] | None:
    """Draw samples until one without outliers is likely, and return the best one's fit."""
    n_points, size = len(search.points), search.model.sample_size
    best: Fit[AnyModel] | None = None
    trials = best_count = best_sample_count = 0

    def trials_needed() -> int:
        share = min(max(best_count, options.least_inliers) / n_points, 1)
        # Samples hold no point twice, which among few points makes a clean one rarer.
        ratios = [max(share * n_points - i, 1) / (n_points - i) for i in range(size)]
        clean = min(math.prod(ratios), 1)
        return min(ransac_trials(clean, 1, confidence=options.confidence), options.max_trials)

    while (missing := trials_needed() - trials) > 0 and best_count < options.enough_inliers:
        batch = min(missing, search.batch_size(trials))
        samples = draw_samples(rng, n_points, size, batch)
        trials += batch
        model, best_sample_count = search.best(samples, options.threshold, best_sample_count)
        if model is not None:
            found = _refine(search, _with_inliers(search, model, options), options, _LOCAL_ROUNDS)
            if found.n_inliers > best_count:
                best, best_count = found, found.n_inliers
    if best is None:
        return None
    best = _refine(search, best, options, _FINAL_ROUNDS)
    if best.n_inliers < options.least_inliers:
        return None
    return Fit(best.model, best.inliers, best.distances, trials)


def _with_inliers(
    search: Search[AnyModel], model: AnyModel, options: _RansacOptions
) -> Fit[AnyModel]:
    distances = search.distances(model)
    return Fit(model, distances <= options.threshold, distances)


def _refine(
    search: Search[AnyModel], found: Fit[AnyModel], options: _RansacOptions, rounds: int
) -> Fit[AnyModel]:
    """Refit on the inliers, and choose them again. If they determine no model, none count."""
    for _ in range(rounds):
        try:
            model = search.refit(found.inliers, found.model)
        except ValueError:
            return Fit(found.model, np.zeros_like(found.inliers), found.distances)
        before, found = found, _with_inliers(search, model, options)
        if np.array_equal(found.inliers, before.inliers):
            break
    return found


def _is_significant(inliers: Mask, thresholds_away: Array, model: type[AnyModel]) -> bool:
    """Tell whether fewer than one of all possible samples would get such support from clutter."""
    near = int(np.count_nonzero(inliers)) - model.sample_size
    beside = int(np.count_nonzero((thresholds_away > 1) & (thresholds_away <= _FLANK_THRESHOLDS)))
    if near <= _CHANCE_OF_INLIER * (near + beside):
        return False
    # Chernoff's bound on the binomial tail.
    neg_log_tail = near * math.log(near / (near + beside) / _CHANCE_OF_INLIER)
    if beside:
        neg_log_tail += beside * math.log(beside / (near + beside) / (1 - _CHANCE_OF_INLIER))
    return neg_log_tail > math.log(math.comb(len(inliers), model.sample_size))
