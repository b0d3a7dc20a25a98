"""Regions as rows of sums, with their boundaries: from the pixels of tiles down to n regions."""

import math

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen
from regionkit._core.box import Triple
from regionkit._core.jit import inline, kernel
from regionkit._core.lanes import load_4, pack, store
from regionkit.cluster.trees.merging import groups_after
from regionkit.image.planes import Planes
from regionkit.regions.boundaries import find_boundaries
from regionkit.regions.sums import RegionSums, sum_by_group
from regionkit.segmentation.superpixels.cost import FIRST_FEATURE, SIZE, CostWeights, merge_by_cost
from regionkit.segmentation.superpixels.plan import PyramidPlan

_VARIANCE_PENALTY = 1.5  # on the logarithm of a model's variances; chosen by trial


def sum_features(labels: Labels, features: Planes, n_rows: int) -> Array:
    """Return each label's row as `cost` lays it out. Its sites are left at 0."""
    rows = np.zeros((n_rows, FIRST_FEATURE + 2 * len(features)), np.float32)
    _add_features(frozen(labels).reshape(-1), frozen(features).reshape(len(features), -1), rows)
    return rows


def tile_graph(
    labels: Labels, features: Planes, ids: Array, spacing: tuple[float, float, float], start: Triple
) -> RegionSums:
    """Return the moments and boundary lengths from ``start`` on. The pixels before are a halo."""
    labels = frozen(labels)
    z, y, x = start
    rows = sum_features(labels[z:, y:, x:], features[:, z:, y:, x:], len(ids))
    boundaries = find_boundaries(labels, len(ids), start=(z, y, x))
    lengths = boundaries.lengths(spacing if len(labels) > 1 else (1.0, *spacing[1:]))
    return RegionSums(ids, rows, boundaries.edges, lengths.astype(np.float32)[:, None])


def merge_pairs(graph: RegionSums, plan: PyramidPlan, level: int, n_left: int) -> Array:
    """Return the merges that leave ``n_left`` regions, apart from rows without pixels."""
    weights = plan.weights
    cell_side = math.prod(plan.cell_shape) ** (2 / 3 if min(plan.shape) > 1 else 1 / 2)
    cost_weights = CostWeights(
        network=plan.network,
        per_pixel=np.float32(weights.evenness / plan.area_at(level)),
        short_boundary=np.float32(weights.short_boundary * cell_side),
        regularity=np.float32(weights.regularity),
    )
    n_left += 1 + int(np.count_nonzero(graph.sizes[1:] == 0))
    rows, lengths = graph.regions.copy(), graph.boundaries.astype(np.float32)
    return merge_by_cost(rows, graph.edges, lengths, cost_weights, n_left=n_left).pairs


def merge_to_count(
    parts: list[RegionSums], plan: PyramidPlan, level: int
) -> tuple[list[Labels], Array]:
    """Merge tiles' graphs down to n regions. Return the label of each part's rows, and the sums."""
    graph = RegionSums.join(parts)
    groups, count = groups_after(merge_pairs(graph, plan, level, plan.n), len(graph.ids))
    rows = sum_by_group(graph.regions, groups - 1, count)
    is_used = rows[:, SIZE] > 0
    is_used[0] = True
    labels = (np.cumsum(is_used, dtype=np.int32) - 1)[groups - 1]
    return [labels[graph.rows_of(part.ids)] for part in parts], rows[is_used]


def fit_models(rows: Array, features: slice, variance_floor: float) -> Array:
    """Return each row's Gaussian over some of its features, in the form of `move_boundaries`."""
    count = features.stop - features.start
    models = np.zeros((len(rows), 1 + 8 * -(-count // 4)), np.float32)
    _fit_gaussians(rows, features.start, count, np.float32(variance_floor), models)
    models[0, 0] = np.inf
    return models


@kernel
def _fit_gaussians(rows: Array, first: int, count: int, floor: np.float32, models: Array) -> None:
    """Fill ``models`` with a penalty for spread, and with the means and inverse variances."""
    for label in range(1, len(rows)):
        row, model = rows[label], models[label]
        per_pixel = np.float32(1) / max(row[SIZE], np.float32(1))
        volume = 1.0
        for feature in range(count):
            source, target = FIRST_FEATURE + _place(first + feature), 1 + _place(feature)
            mean = row[source] * per_pixel
            variance = max(row[source + 4] * per_pixel - mean * mean, np.float32(0)) + floor
            model[target], model[target + 4] = mean, np.float32(1) / variance
            volume *= float(variance / floor)
            if feature % 4 == 3 or feature == count - 1:
                model[0] += _VARIANCE_PENALTY * np.log(np.float32(volume))
                volume = 1.0


@inline
def _place(feature: int) -> int:
    """Return a feature's offset in a row where each four are followed by four more numbers."""
    return feature + (feature & ~3)


@kernel
def _add_features(labels: Labels, features: Array, rows: Array) -> None:
    """Add to each label's row its size, and its features' sums and sums of squares."""
    # `sum_pixels` of the features and their squares takes seven times as long on small cells.
    width = np.uintp(rows.shape[1])
    for label in labels:
        rows[np.uintp(label), SIZE] += np.float32(1)
    for first in range(0, len(features), 4):
        a, b, c, d = features[first], features[first + 1], features[first + 2], features[first + 3]
        for pixel in range(labels.size):
            values = pack((a[pixel], b[pixel], c[pixel], d[pixel]))
            at = np.uintp(labels[pixel]) * width + np.uintp(FIRST_FEATURE + 2 * first)
            store(rows, at, load_4(rows, at) + values)
            store(rows, at + np.uintp(4), load_4(rows, at + np.uintp(4)) + values * values)
