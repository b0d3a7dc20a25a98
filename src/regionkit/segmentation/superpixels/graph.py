"""Regions as rows of sums, with their boundaries: from the pixels of tiles down to n regions."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen
from regionkit._core.box import Triple
from regionkit._core.jit import inline, kernel
from regionkit._core.lanes import load_4, pack, store
from regionkit.cluster.trees.merging import groups_after
from regionkit.image.planes import Planes
from regionkit.regions.graph.boundaries import find_boundaries, sum_repeated
from regionkit.segmentation.superpixels.cost import (
    FIRST_FEATURE,
    Prices,
    merge,
)
from regionkit.segmentation.superpixels.plan import Plan

_VARIANCE_PENALTY = 1.5


class Graph(NamedTuple):
    """Row 0 stands for the missing pixels, and has no edges."""

    ids: Array
    """What each row is called in every tile, ascending from -1."""
    rows: Array
    edges: Labels
    lengths: Array
    """(E, 1) float32."""


def empty_graph(n_features: int) -> Graph:
    rows = np.zeros((1, FIRST_FEATURE + 2 * n_features), np.float32)
    return Graph(np.array([-1]), rows, np.empty((0, 2), np.int32), np.empty((0, 1), np.float32))


def sum_rows(labels: Labels, features: Planes, n_rows: int) -> Array:
    """Return each label's size and feature sums. Its sites are left at 0."""
    rows = np.zeros((n_rows, FIRST_FEATURE + 2 * len(features)), np.float32)
    _add_pixels(frozen(labels).reshape(-1), frozen(features).reshape(len(features), -1), rows)
    return rows


def describe(
    labels: Labels, features: Planes, ids: Array, spacing: tuple[float, float, float], start: Triple
) -> Graph:
    """Return the graph of the pixels from ``start`` on. Those before it are a halo."""
    labels = frozen(labels)
    z, y, x = start
    rows = sum_rows(labels[z:, y:, x:], features[:, z:, y:, x:], len(ids))
    boundaries = find_boundaries(labels, len(ids), start=(z, y, x))
    spacing = spacing if len(labels) > 1 else (1.0, *spacing[1:])
    return Graph(
        ids, rows, boundaries.edges, boundaries.lengths(spacing).astype(np.float32)[:, None]
    )


def regroup(graph: Graph, groups: Labels, ids: Array) -> Graph:
    """Return the graph in which each row has gone into its group, with the groups' ids."""
    first, second = groups[graph.edges[:, 0]], groups[graph.edges[:, 1]]
    kept = np.flatnonzero(first != second)
    ends = np.column_stack([np.minimum(first, second)[kept], np.maximum(first, second)[kept]])
    edges, lengths = sum_repeated(ends, graph.lengths[kept].astype(np.float64))
    return Graph(
        ids, _add_by_group(graph.rows, groups, len(ids)), edges, lengths.astype(np.float32)
    )


def merge_pairs(graph: Graph, plan: Plan, level: int, n_left: int) -> Array:
    """Return the merges that leave ``n_left`` regions, apart from rows without pixels."""
    weights = plan.weights
    cell_side = math.prod(plan.cell_shape) ** (2 / 3 if min(plan.shape) > 1 else 1 / 2)
    prices = Prices(
        network=plan.network,
        per_pixel=np.float32(weights.evenness / plan.area_at(level)),
        short_boundary=np.float32(weights.short_boundary * cell_side),
        regularity=np.float32(weights.regularity),
    )
    n_left += 1 + int(np.count_nonzero(graph.rows[1:, 0] == 0))
    return merge(graph.rows.copy(), graph.edges, graph.lengths.copy(), prices, n_left=n_left).pairs


def settle(parts: list[Graph], plan: Plan, level: int) -> tuple[list[Labels], Array]:
    """Merge down to n regions. Return each part's table of labels, and each label's sums."""
    graph, places = _join(parts)
    groups, count = groups_after(merge_pairs(graph, plan, level, plan.n), len(graph.ids))
    rows = _add_by_group(graph.rows, groups - 1, count)
    is_used = rows[:, 0] > 0
    is_used[0] = True
    labels = (np.cumsum(is_used, dtype=np.int32) - 1)[groups - 1]
    return [labels[place] for place in places], rows[is_used]


def _join(parts: list[Graph]) -> tuple[Graph, list[Array]]:
    """Add up the graphs of tiles. Also return, for each, the rows that its own have become."""
    if len(parts) == 1:
        return parts[0], [np.arange(len(parts[0].ids))]
    starts = np.cumsum([0, *(len(part.ids) for part in parts[:-1])])
    shifted = [it._replace(edges=it.edges + at) for it, at in zip(parts, starts, strict=True)]
    stacked = Graph(*map(np.concatenate, zip(*shifted, strict=True)))
    ids, places = np.unique(stacked.ids, return_inverse=True)
    return regroup(stacked, places.astype(np.int32), ids), np.split(places, starts[1:])


def _add_by_group(rows: Array, groups: Labels, count: int) -> Array:
    sums = np.zeros((count, rows.shape[1]), np.float32)
    _add_rows(rows, groups, sums)
    return sums


def fit_models(rows: Array, features: slice, variance_floor: float) -> Array:
    """Return each row's Gaussian over some of its features, in the form that `refine` takes."""
    count = features.stop - features.start
    models = np.zeros((len(rows), 1 + 8 * -(-count // 4)), np.float32)
    _fit(rows, features.start, count, np.float32(variance_floor), models)
    models[0, 0] = np.inf
    return models


@kernel
def _fit(rows: Array, first: int, count: int, floor: np.float32, models: Array) -> None:
    for label in range(1, len(rows)):
        row, model = rows[label], models[label]
        per_pixel = np.float32(1) / max(row[0], np.float32(1))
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
    return feature + (feature & ~3)


@kernel
def _add_pixels(labels: Labels, features: Array, rows: Array) -> None:
    width = np.uintp(rows.shape[1])
    for label in labels:
        rows[np.uintp(label), 0] += np.float32(1)
    for first in range(0, len(features), 4):
        a, b, c, d = features[first], features[first + 1], features[first + 2], features[first + 3]
        for pixel in range(labels.size):
            values = pack((a[pixel], b[pixel], c[pixel], d[pixel]))
            at = np.uintp(labels[pixel]) * width + np.uintp(FIRST_FEATURE + 2 * first)
            store(rows, at, load_4(rows, at) + values)
            store(rows, at + np.uintp(4), load_4(rows, at + np.uintp(4)) + values * values)


@kernel
def _add_rows(rows: Array, groups: Labels, sums: Array) -> None:
    for i in range(len(rows)):
        row, total = rows[i], sums[np.uintp(groups[i])]
        for at in range(0, row.size, 4):
            store(total, at, load_4(total, at) + load_4(row, at))
