import itertools

import numpy as np
import pytest

from regionkit.image.arguments import as_raster
from regionkit.regions.sums import (
    RegionSums,
    band_means,
    sum_bands,
    sum_by_group,
    sum_pixels,
    sum_regions,
)


@pytest.fixture
def scene():
    random = np.random.default_rng(0)
    return random.integers(0, 9, (3, 8, 10), np.int32), random.integers(0, 99, (3, 8, 10, 2), "u1")


def assert_same(graph, expected):
    for field, wanted in zip(graph, expected, strict=True):
        np.testing.assert_array_equal(field, wanted)


def test_rows_hold_sizes_and_sums_and_edges_hold_faces():
    graph = sum_regions(np.array([[[1, 1, 2], [0, 2, 2]]]), np.arange(6.0).reshape(1, 2, 3, 1))
    assert graph.regions.tolist() == [[1, 3], [2, 1], [3, 11]]
    assert graph.edges.tolist() == [[1, 2]]
    assert graph.lengths((1, 2, 5)).tolist() == [7]


@pytest.mark.parametrize("knows_ids", [False, True])
@pytest.mark.parametrize("cuts", [(0, 10), (0, 1, 6, 10)])
def test_joined_tiles_equal_the_whole(scene, cuts, knows_ids):
    labels, values = scene[0] * 10_000, scene[1]
    whole = sum_regions(labels, values)
    parts = (
        sum_regions(labels[..., max(a - 1, 0) : b], values[:, :, a:b], (0, 0, min(a, 1)))
        for a, b in itertools.pairwise(cuts)
    )
    assert_same(RegionSums.join(parts, whole.ids if knows_ids else None), whole)


def test_regrouping_equals_relabelling(scene):
    labels, values = scene
    groups = np.array([0, 3, 1, 1, 2, 3, 2, 1, 3], np.int32)
    regrouped = sum_regions(labels, values).regroup(groups, np.arange(4))
    assert_same(regrouped, sum_regions(groups[labels], values))


def test_tables_without_edges_join_by_id():
    first = RegionSums(np.array([-1, 4]), np.array([[1.0], [2]]))
    second = RegionSums(np.array([-1, 2, 4]), np.array([[0.0], [5], [7]]))
    whole = RegionSums.join([first, second])
    assert (whole.ids.tolist(), whole.sizes.tolist(), len(whole.edges)) == (
        [-1, 2, 4],
        [1, 5, 9],
        0,
    )
    assert whole.rows_of(first.ids).tolist() == [0, 2]


def test_single_precision_is_kept_and_added_in_order():
    rows = np.array([[1e8], [1], [-1e8]], np.float32)
    assert sum_by_group(rows, np.zeros(3, np.int32), 1).tolist() == [[0]]
    part = RegionSums(np.arange(3), rows, np.array([[1, 2]], np.int32), rows[1:2])
    whole = RegionSums.join([part, part])
    assert whole.regions.dtype == whole.boundaries.dtype == np.float32
    assert whole.boundaries.tolist() == [[2]]


def test_long_images_sum_as_bincount_does():
    random = np.random.default_rng(1)
    slots, values = random.integers(0, 5, 600_000, np.int32), random.integers(0, 9, 600_000, "u1")
    expected = np.column_stack([np.bincount(slots), np.bincount(slots, values)])
    np.testing.assert_array_equal(sum_pixels(slots, 5, values), expected)


def test_means_leave_out_missing_samples():
    raster = as_raster(np.array([[[1, 2], [3, np.nan], [5, np.nan]]]))
    means = band_means(sum_bands(np.array([[0, 0, 1]], np.int32), 2, raster))
    np.testing.assert_array_equal(means, [[2, 2], [5, np.nan]])
