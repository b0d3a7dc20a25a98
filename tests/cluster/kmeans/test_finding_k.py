import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist, pdist

from regionkit.cluster import heng, isodata, kmeans
from regionkit.cluster.kmeans.farthest_pair import farthest_pair


def groups(centres, each=200):
    noise = np.random.default_rng(0).normal(size=(len(centres) * each, len(centres[0])))
    return np.repeat(centres, each, axis=0) + noise


FIVE = [(0, 0), (15, 0), (0, 15), (15, 15), (30, 7)]


def test_heng_counts_repeated_points():
    assert heng([(0, 0), (10, 0), (4, 7)]).k == 2
    assert heng([(0, 0)] * 3 + [(10, 0), (4, 7)]).k == 3
    assert heng([(0, 0), (10, 0), (4, 7)], weights=[3, 1, 1]).k == 3


@pytest.mark.parametrize("seed", range(5))
def test_heng_follows_its_definition(seed):
    points = np.random.default_rng(seed).normal(size=(80, 3))
    means = points[list(np.unravel_index(cdist(points, points).argmax(), (80, 80)))]
    while True:
        labels = cdist(points, means).argmin(axis=1)
        means = np.array([points[labels == label].mean(axis=0) for label in range(len(means))])
        distances = np.linalg.norm(points - means[labels], axis=1)
        if distances.max() <= pdist(means).mean() / 2:
            break
        means = np.vstack([means, points[distances.argmax()]])
    assert heng(points).k == len(means)


def test_heng_is_capped_and_takes_one_value():
    assert [heng(groups(FIVE), max_k=most).k for most in (1, 3)] == [1, 3]
    assert heng([4, 4, 4]).k == 1


@given(arrays(np.int8, st.tuples(st.integers(2, 40), st.integers(1, 7)), fill=st.nothing()))
def test_farthest_pair_is_exact(points):
    points = points.astype(float)
    first, second = farthest_pair(points)
    assert math.dist(points[first], points[second]) == pytest.approx(pdist(points).max())


def test_farthest_pair_on_a_sphere_where_every_point_is_a_candidate():
    points = np.random.default_rng(0).normal(size=(80_000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    assert math.dist(*points[list(farthest_pair(points))]) == pytest.approx(2, rel=1e-5)


@pytest.mark.parametrize("n_axes", [3, 6])
def test_farthest_pair_of_many_points_that_hopping_misses(n_axes):
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (50_000, n_axes))
    points[:2, 0], points[[123, 4567], 1] = (-3, 3), (-3.2, 3.2)
    assert sorted(farthest_pair(points)) == [123, 4567]


def test_farthest_pair_of_a_long_jagged_curve():
    angles = np.linspace(0, 2 * np.pi, 100_000)
    radii = 4 + sum(np.cos(k * angles + k) / k for k in (3, 17, 101, 619))
    points = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
    expected = pdist(points[ConvexHull(points).vertices]).max()
    assert math.dist(*points[list(farthest_pair(points))]) == pytest.approx(expected, rel=1e-9)


def test_isodata_without_rules_is_kmeans():
    points = groups(FIVE)
    result = isodata(points, 7, min_size=0, max_std=math.inf, min_distance=0)
    np.testing.assert_array_equal(result.labels, kmeans(points, 7).labels)


@pytest.mark.parametrize("k", [1, 2, 20])
def test_isodata_splits_or_merges_its_way_to_the_groups(k):
    result = isodata(groups(FIVE), k)
    assert result.sizes.tolist() == [200] * 5
    assert result.converged


def test_isodata_dissolves_small_clusters_without_cycling():
    result = isodata([0] * 20 + [10] * 20 + [30], 3, min_size=2, max_std=1)
    assert result.sizes.tolist() == [20, 21]
    assert result.converged


def test_isodata_says_when_its_rounds_ran_out():
    with pytest.warns(UserWarning, match="still changing"):
        assert not isodata(groups(FIVE), 1, max_changes=1).converged


@pytest.mark.parametrize("count", [2, 3, 5])
def test_auto_counts_well_parted_groups(count):
    assert kmeans(groups(FIVE[:count]), "auto").k == count


def test_auto_on_very_little():
    assert kmeans([3], "auto").k == 1
    assert kmeans([0, 1, 10, 11], "auto").k == 2
    assert kmeans(np.repeat([0, 1, 2, 100], 9), "auto").k == 4


def test_auto_groups_close_values_but_keeps_rare_distinct_ones():
    noisy = np.add.outer([40, 90, 150, 210], np.arange(600) % 6).ravel()
    assert kmeans(noisy, "auto").sizes.tolist() == [600] * 4
    assert kmeans(np.repeat([0, 255, 60, 100, 170], [5000, 5000, 4, 4, 4]), "auto").k == 5


def test_isodata_is_not_misled_by_a_hot_point():
    points = np.vstack([groups(FIVE, each=400), [(65535, 0)]])
    assert sorted(isodata(points).sizes) == [400, 400, 400, 400, 401]
