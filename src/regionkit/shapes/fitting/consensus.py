"""Random minimal samples, and the models through them: the part of RANSAC that must be fast."""

import math
from collections.abc import Iterator
from typing import Any, Generic, cast

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.shapes.fitting.model import AnyModel, Conic

_DROPPED = -1
_GOLDEN_SECTION = (math.sqrt(5) - 1) / 2
# The rest were chosen by trial.
_BLOCK = 512  # points that stay in the fastest cache while every equation is tried on them
_BAIL_OUT_SIGMAS = 7.0  # how far a count may lag behind the best before its curve is dropped
_TESTS_PER_TASK = 1 << 25
_DEGENERATE = 1e-10  # an equation below this share of its bound determines no single curve


class Search(Generic[AnyModel]):
    """The points and the model of one fit, with the steps that robust fits are made of."""

    def __init__(self, points: Points, model: type[AnyModel]) -> None:
        self.points, self.model = points, model

    def batch_size(self, trials: int) -> int:
        """Return how many trials are worth running before their number is looked at again."""
        return 1 + trials // 8

    def distances(self, model: AnyModel) -> Array:
        distances = np.abs(np.asarray(model.distance(self.points), np.float64))
        if distances.shape != (len(self.points),):
            raise ValueError(
                f"{self.model.__name__}.distance must return one number a point, "
                f"shape ({len(self.points)},), not {distances.shape}"
            )
        return np.nan_to_num(distances, nan=np.inf)

    def refit(self, weights: Array, start: AnyModel | None) -> AnyModel:
        """Return the least-squares model for a weight, or a Boolean, for each point."""
        used = weights > 0
        if np.count_nonzero(used) < self.model.sample_size:
            raise ValueError(f"too few points lie near the {self.model.__name__} to fit it")
        return self.model.estimate(self.points[used], weights[used].astype(np.float64))

    def models(self, samples: Array) -> Iterator[AnyModel]:
        """Yield the model through each sample that determines one."""
        for sample in samples:
            try:
                yield self.model.estimate(self.points[sample], np.ones(len(sample)))
            except ValueError:
                continue

    def best(self, samples: Array, threshold: float, to_beat: int) -> tuple[AnyModel | None, int]:
        """Return the samples' model with the most inliers, if it has more than ``to_beat``."""
        winner = None
        for model in self.models(samples):
            count = int(np.count_nonzero(self.distances(model) <= threshold))
            if count > to_beat:
                winner, to_beat = model, count
        return winner, to_beat


class ConicSearch(Search[Any]):
    """The same for the built-in models, with many samples solved and scored at once."""

    def __init__(self, points: Points, model: type[Conic]) -> None:
        super().__init__(points, model)
        data = model._check_and_sum(points)
        self.origin, self.unit = data.centroid, data.spread
        # In this order every block of points is a fair sample of all, even if they came sorted.
        stride = round(_GOLDEN_SECTION * len(points))
        while math.gcd(stride, len(points)) > 1:
            stride += 1
        self.x, self.y = np.empty((2, len(points)))
        _shuffle_and_scale(data.points, stride, self.origin, self.unit, self.x, self.y)

    def batch_size(self, trials: int) -> int:
        return min(64 + 2 * trials, 1024)

    def distances(self, model: Conic) -> Array:
        return model._distance(self.points)

    def refit(self, weights: Array, start: Conic | None) -> Any:
        used = np.flatnonzero(weights)
        chosen = None if weights.dtype == np.bool_ else weights[used]
        data = self.model._check_and_sum(self.points.take(used, axis=0), chosen)
        return self.model._solve(data, start)

    def models(self, samples: Array) -> Iterator[Any]:
        return self._decode(self._equations(samples))

    def best(self, samples: Array, threshold: float, to_beat: int) -> tuple[Any, int]:
        equations = self._equations(samples)
        counts = np.zeros(len(equations), np.int64)
        reach = threshold / self.unit
        parallel_map(
            lambda span: _count_near(self.x, self.y, equations[span], reach, to_beat, counts[span]),
            spans(len(equations), len(self.x), span_size=_TESTS_PER_TASK),
        )
        for index in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > to_beat)]:
            for model in self._decode(equations[index : index + 1]):
                return model, int(counts[index])
        return None, to_beat

    def _equations(self, samples: Array) -> Array:
        """Return the factors of 1, x, y, x², xy and y² of the curve through each sound sample."""
        x, y = self.x[samples], self.y[samples]
        # About each sample's first point, neither its place nor its size costs any precision.
        x0, y0 = x[:, 0], y[:, 0]
        u, v = x[:, 1:] - x0[:, None], y[:, 1:] - y0[:, None]
        terms = self.model.terms[1:, 1:]
        rows = np.stack([u, v, u * u, u * v, v * v], axis=-1) @ terms.T
        each = np.arange(len(terms))
        minors = np.linalg.det(rows[:, :, each[1:] - (each[1:] <= each[:, None])].swapaxes(1, 2))
        sizes = np.abs(rows).max(axis=1)
        is_sound = (np.abs(minors) * sizes).max(axis=1) >= _DEGENERATE * sizes.prod(axis=1)
        b, c, xx, xy, yy = ((minors * (-1.0) ** each) @ terms).T
        is_sound &= minors.any(axis=1) & (xy * xy <= 4 * xx * yy)  # no hyperbolas
        one = (xx * x0 + xy * y0 - b) * x0 + (yy * y0 - c) * y0
        factors = [one, b - 2 * xx * x0 - xy * y0, c - 2 * yy * y0 - xy * x0, xx, xy, yy]
        return np.stack(factors, axis=1).compress(is_sound, axis=0)

    def _decode(self, equations: Array) -> Iterator[Any]:
        for factors in equations:
            try:
                yield self.model._from_equation(factors, self.origin, self.unit)
            except ValueError:
                continue


def start_search(points: Points, model: type[AnyModel]) -> Search[AnyModel]:
    """Return the search for a model, or raise if the points cannot determine one."""
    if issubclass(model, Conic):
        return ConicSearch(points, cast(type[Conic], model))
    if len(points) < model.sample_size:
        raise ValueError(
            f"too few points: {model.__name__} needs at least {model.sample_size}, "
            f"not {len(points)}"
        )
    return Search(points, model)


def draw_samples(rng: np.random.Generator, n_points: int, size: int, count: int) -> Array:
    """Return ``count`` rows of ``size`` different indices, by Floyd's algorithm."""
    limits = np.arange(n_points - size, n_points)
    samples = (rng.random((count, size)) * (limits + 1)).astype(np.int64)
    for column in range(1, size):
        is_taken = (samples[:, :column] == samples[:, column, None]).any(axis=1)
        samples[is_taken, column] = limits[column]
    return samples


@kernel
def _shuffle_and_scale(
    points: Points, stride: int, origin: complex, unit: float, xs: Array, ys: Array
) -> None:
    """Fill ``xs`` and ``ys`` with (point − origin) / unit, taking the points by a stride."""
    source, gain = 0, 1 / unit
    for i in range(len(points)):
        xs[i] = (points[source, 0] - origin.real) * gain
        ys[i] = (points[source, 1] - origin.imag) * gain
        source += stride if source + stride < len(points) else stride - len(points)


@kernel
def _count_near(
    xs: Array, ys: Array, equations: Array, reach: float, to_beat: int, counts: Array
) -> None:
    """Fill in each curve's number of inliers, or ``_DROPPED`` once it is too far behind to win."""
    leader = 0
    for start in range(0, len(xs), _BLOCK):
        expected = max(leader, to_beat * start / len(xs))
        bail_out = expected - _BAIL_OUT_SIGMAS * math.sqrt(expected)
        block_x, block_y = xs[start : start + _BLOCK], ys[start : start + _BLOCK]
        for index in range(len(equations)):
            if counts[index] == _DROPPED or counts[index] < bail_out:
                counts[index] = _DROPPED
            else:
                counts[index] += _count_block(block_x, block_y, equations[index], reach)
                leader = max(leader, counts[index])


@inline
def _count_block(xs: Array, ys: Array, factors: Array, reach: float) -> int:
    """Count the points within ``reach`` by the first-order (Sampson) distance."""
    one, b, c = factors[0], factors[1], factors[2]
    xx, xy, yy = factors[3], factors[4], factors[5]
    count = 0
    for i in range(len(xs)):
        x, y = xs[i], ys[i]
        along_x, along_y = xx * x + xy * y + b, yy * y + c
        value = along_x * x + along_y * y + one
        slope_x, slope_y = along_x + xx * x, along_y + yy * y + xy * x
        count += value * value <= reach * reach * (slope_x * slope_x + slope_y * slope_y)
    return count
