"""Cluster the anchors round a lattice of sites. A textured cluster is lenient, a flat one strict.

A model is a row of float32: the centre's z, y and x in anchors, the mean features, and the columns
named below. An anchor's cost is its negative log-likelihood, plus a cost for distance.
"""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen
from regionkit._core.box import Triple
from regionkit._core.jit import inline, kernel
from regionkit._core.lanes import load_4, load_16, pack, store, total, where_less
from regionkit._core.threads import parallel_map, spans
from regionkit.segmentation.superpixels.quick.plan import QuickPlan

PRECISION, PENALTY, MEANS = 3, 4, 8
"""The inverse of the variance, its logarithm, and the first feature."""

_COUNT, _SQUARES = 3, 4  # the same row, while it holds sums
# These four were chosen by trial, on the train split of BSDS500.
_ROUNDS = 4
_VARIANCE_FLOOR = np.float32(0.003)
_REACH = 1.3  # sides of a region, from its centre
_DRIFT = 1.0  # the same, from its site to its centre
_LANES = 16
_RAMP = frozen(np.arange(_LANES), np.float32)
_ANCHORS_A_TASK = 1 << 15


class _Clustering(NamedTuple):
    values: Array
    """(Z, H, W, F)."""
    planes: Array
    """The same as (Z, H, C, W), with `_LANES` more columns."""
    labels: Labels
    costs: Array
    """These two are (Z, H, W), with those columns too."""
    sites: Array
    models: Array
    """Each has one row a cluster, after one for label 0."""
    sides: Array
    weights: Array
    """These two have one number an axis."""


def cluster_anchors(values: Array, plan: QuickPlan, lattice: Triple) -> tuple[Labels, Array]:
    """Return each anchor's cluster, which is 0 if it is missing, and the clusters' models."""
    depth, height, width, n_features = values.shape
    count, sides = math.prod(lattice), np.divide(values.shape[:3], lattice, dtype=np.float32)
    state = _Clustering(
        frozen(values),
        np.empty((depth, height, len(plan.features.bands), width + _LANES), np.float32),
        np.zeros((depth, height, width + _LANES), np.int32),
        np.empty((depth, height, width + _LANES), np.float32),
        np.empty((count + 1, 3), np.float32),
        np.zeros((count + 1, MEANS + n_features), np.float32),
        sides,
        plan.space_weights * np.square(plan.strides[-1], dtype=np.float32),
    )
    # Tasks are slabs along the first axis that has more than one anchor.
    axis = int(depth == 1)
    size, per_layer = values.shape[axis], count // lattice[axis]
    layers = spans(lattice[axis], values[..., 0].size // lattice[axis], span_size=_ANCHORS_A_TASK)

    def near(some: slice) -> tuple[int, int]:
        margin = math.ceil(_REACH + _DRIFT + 1 / sides[axis])
        return max(some.start - margin, 0), min(some.stop + margin, lattice[axis])

    def as_rows(start: int, stop: int) -> tuple[int, int]:
        rows_a_step = height if axis == 0 else 1
        return tuple(-(-it * size // lattice[axis]) * rows_a_step for it in (start, stop))

    def as_clusters(start: int, stop: int) -> tuple[int, int]:
        return 1 + start * per_layer, 1 + stop * per_layer

    fits = [(as_rows(*near(it)), as_clusters(it.start, it.stop)) for it in layers]
    assignments = [(as_rows(it.start, it.stop), as_clusters(*near(it))) for it in layers]
    columns = frozen(np.arange(width) * lattice[2] // width, np.int32)
    starts = [(as_rows(it.start, it.stop), as_clusters(it.start, it.stop)) for it in layers]
    parallel_map(lambda task: _start(state, lattice, columns, *task), starts)
    for _ in range(_ROUNDS):
        parallel_map(lambda task: _fit(state, *task), fits)
        parallel_map(lambda task: _assign(state, *task), assignments)
    return state.labels[..., :width], state.models


@kernel
def _start(
    state: _Clustering,
    lattice: Triple,
    columns: Labels,
    rows: tuple[int, int],
    clusters: tuple[int, int],
) -> None:
    """Fill in some sites and rows. A valid anchor starts in the lattice's box that it lies in."""
    depth, height, width, _ = state.values.shape
    for label in range(*clusters):
        row, x = divmod(label - 1, lattice[2])
        z, y = divmod(row, lattice[1])
        for axis, at in enumerate((z, y, x)):
            state.sites[label, axis] = (at + 0.5) * state.sides[axis] - 0.5
    for row in range(*rows):
        z, y = divmod(row, height)
        planes, values, labels = state.planes[z, y], state.values[z, y], state.labels[z, y]
        planes[:] = 0
        for plane in range(len(planes)):
            for x in range(width):
                planes[plane, x] = values[x, plane]
        first = 1 + (z * lattice[0] // depth * lattice[1] + y * lattice[1] // height) * lattice[2]
        for x in range(width):
            labels[x] = (first + columns[x]) * (planes[0, x] == planes[0, x])


@kernel
def _fit(state: _Clustering, rows: tuple[int, int], clusters: tuple[int, int]) -> None:
    """Refit some clusters' models, from rows that hold all their anchors."""
    values, models, (first, last) = state.values, state.models, clusters
    (_, height, width, n_features), stride = values.shape, np.uintp(models.shape[1])
    models[first:last] = 0
    for row in range(*rows):
        z, y = divmod(row, height)
        for x in range(width):
            label = state.labels[z, y, x]
            if first <= label < last:
                at, source = np.uintp(label) * stride, (row * width + x) * n_features
                _add(models, at, pack((np.float32(z), np.float32(y), np.float32(x), np.float32(1))))
                for group in range(0, n_features, 4):
                    four = load_4(values, source + group)
                    _add(models, at + np.uintp(_SQUARES), four * four)
                    _add(models, at + np.uintp(MEANS + group), four)
    for label in range(first, last):
        model = models[label]
        share = np.float32(1) / max(model[_COUNT], np.float32(1))
        variance = total(load_4(model, _SQUARES)) * share
        for feature in range(MEANS, len(model)):
            model[feature] *= share
            variance -= model[feature] ** 2
        for axis in range(3):
            site, drift = state.sites[label, axis], np.float32(_DRIFT) * state.sides[axis]
            model[axis] = min(max(model[axis] * share, site - drift), site + drift)
        variance = max(variance, np.float32(0)) + _VARIANCE_FLOOR
        model[PENALTY] = np.log(variance) if model[_COUNT] else np.inf
        model[PRECISION] = np.float32(1) / variance


@inline
def _add(array: Array, at: np.uintp, four: Array) -> None:
    store(array, at, load_4(array, at) + four)


@kernel
def _assign(state: _Clustering, rows: tuple[int, int], clusters: tuple[int, int]) -> None:
    """Give the anchors of some rows their cheapest cluster, of those that reach them."""
    depth, height, n_planes, padded = state.planes.shape
    for row in range(*rows):
        state.costs[row // height, row % height] = np.inf
    ramp, weights = load_16(_RAMP, 0), state.weights
    for label in range(*clusters):
        model = state.models[label]
        left, right = _window(state, model, 2, padded - _LANES)
        front, back = _window(state, model, 0, depth)
        top, bottom = _window(state, model, 1, height)
        for x in range(left, right, _LANES):
            across = ramp + (np.float32(x) - model[2])
            fixed = across * across * weights[2] + model[PENALTY]
            for z in range(front, back):
                for row in range(max(z * height + top, rows[0]), min(z * height + bottom, rows[1])):
                    squares = ramp * np.float32(0)
                    for plane in range(n_planes):
                        difference = load_16(state.planes, (row * n_planes + plane) * padded + x)
                        difference = difference - model[np.uintp(MEANS + plane)]
                        squares = squares + difference * difference
                    down, deep = np.float32(row - z * height) - model[1], np.float32(z) - model[0]
                    cost = squares * model[PRECISION] + fixed
                    cost = cost + (down * down * weights[1] + deep * deep * weights[0])
                    at = row * padded + x
                    least = load_16(state.costs, at)
                    owners = where_less(cost, least, np.int32(label), load_16(state.labels, at))
                    store(state.labels, at, owners)
                    store(state.costs, at, where_less(cost, least, cost, least))


@inline
def _window(state: _Clustering, model: Array, axis: int, size: int) -> tuple[int, int]:
    reach = np.float32(_REACH) * state.sides[axis]
    return max(int(model[axis] - reach + 1), 0), min(int(model[axis] + reach + 1), size)
