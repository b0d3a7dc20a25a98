"""From clusters, which may be in several pieces, to exactly n connected regions of anchors."""

import math

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Triple
from regionkit._core.ids import look_up
from regionkit._core.jit import inline, kernel
from regionkit._core.lanes import load_4, total
from regionkit.regions.components.runs import label_runs
from regionkit.segmentation.superpixels.plan import site_counts
from regionkit.segmentation.superpixels.quick.clusters import (
    MEANS,
    PENALTY,
    PRECISION,
    cluster_anchors,
)
from regionkit.segmentation.superpixels.quick.plan import QuickPlan

_MORE_SITES = 1.2
_STRAY = -1
_LAST_RESORT = 1e30  # the penalty of label n + 1


def anchor_regions(values: Array, plan: QuickPlan) -> tuple[Labels, Array] | None:
    """Return each anchor's region and each region's model, or None if there are too few anchors.

    An island of valid anchors that holds none of the n regions has label n + 1.
    """
    shape = values.shape[:3]
    n_valid = (
        np.count_nonzero(values[..., 0] == values[..., 0]) if plan.is_masked else math.prod(shape)
    )
    if n_valid < plan.n:
        return None
    extents = tuple((np.sqrt(plan.space_weights) * plan.shape).tolist())
    wanted = plan.n * math.prod(shape) / n_valid
    lattice: Triple = ()
    while lattice != shape:
        lattice = site_counts(shape, extents, wanted)
        clusters, models = cluster_anchors(values, plan, lattice)
        pieces, count = label_runs(clusters, np.zeros(1, np.int32), None, reach=1)
        if count >= plan.n:
            return _keep_largest(values, pieces, count, clusters, models, plan.n)
        wanted *= _MORE_SITES  # some clusters have died out
    return None


def _keep_largest(
    values: Array, pieces: Labels, count: int, clusters: Labels, models: Array, n: int
) -> tuple[Labels, Array]:
    sizes, owners = np.zeros((2, count + 1), np.int32)
    _count_pieces(pieces, clusters, sizes, owners)
    ranks = np.arange(count) - count * sizes[1:].astype(np.int64)  # the earlier of equals first
    kept = np.flatnonzero(ranks <= np.partition(ranks, n - 1)[n - 1]) + 1
    numbers = np.full(count + 1, _STRAY, np.int32)
    numbers[0], numbers[kept] = 0, np.arange(1, n + 1)
    labels, rows = look_up(numbers, pieces), np.zeros(n + 2, np.int32)
    rows[1:-1] = owners[kept]
    models = models[rows]
    models[[0, -1], PENALTY] = np.inf, _LAST_RESORT
    strays = np.flatnonzero(labels == _STRAY)
    _absorb(
        labels.reshape(-1), labels.shape, strays, np.empty(len(strays), np.int32), values, models
    )
    return labels, models


@kernel
def _count_pieces(pieces: Labels, clusters: Labels, sizes: Array, owners: Array) -> None:
    for z in range(pieces.shape[0]):
        for y in range(pieces.shape[1]):
            for x in range(pieces.shape[2]):
                piece = np.uintp(pieces[z, y, x])
                sizes[piece] += 1
                owners[piece] = clusters[z, y, x]


@kernel
def _absorb(
    labels: Labels,
    shape: tuple[int, int, int],
    strays: Array,
    choices: Labels,
    values: Array,
    models: Array,
) -> None:
    """Let the regions grow over the strays, one layer at a time."""
    count, before = len(strays), len(strays) + 1
    while 0 < count < before:
        for index in range(count):
            choices[index] = _best_neighbour(labels, shape, strays[index], values, models)
        count, before = 0, count
        for index in range(before):
            labels[strays[index]], strays[count] = choices[index], strays[index]
            count += choices[index] == _STRAY
    for index in range(count):
        labels[strays[index]] = len(models) - 1


@inline
def _best_neighbour(
    labels: Labels, shape: tuple[int, int, int], anchor: int, values: Array, models: Array
) -> int:
    best, least, step, n_features = _STRAY, np.float32(np.inf), 1, values.shape[3]
    rest = np.uint32(anchor)  # divides sooner than a signed number
    for axis in range(2, -1 if shape[0] > 1 else 0, -1):
        rest, along = (
            np.uint32(rest // np.uint32(shape[axis])),
            np.int64(rest % np.uint32(shape[axis])),
        )
        for way in range(-1, 2, 2):
            label = labels[anchor + way * step] if 0 <= along + way < shape[axis] else 0
            if label > 0:
                model, squares = models[label], np.float32(0)
                for group in range(0, n_features, 4):
                    difference = load_4(values, anchor * n_features + group) - load_4(
                        model, MEANS + group
                    )
                    squares += total(difference * difference)
                cost = squares * model[PRECISION] + model[PENALTY]
                if cost < least:
                    best, least = label, cost
        step *= shape[axis]
    return best
