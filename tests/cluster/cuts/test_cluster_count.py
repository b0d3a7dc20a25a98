import numpy as np
import pytest
from scipy import linalg
from scipy.sparse import linalg as sparse_linalg

from regionkit.cluster import affinity, eigenvector, spectrum

LINKS = [
    affinity,
    lambda points: affinity(intensity=points),
    lambda points: affinity(points, neighbors=10),
]


def groups(sizes):
    return np.repeat(np.arange(len(sizes)) + 1, sizes)


def blobs(sizes, seed=0):
    return np.random.default_rng(seed).normal(np.outer(groups(sizes), [3, 0]), 0.15)


def joined_blocks(sizes, tie=0.01):
    return np.maximum(linalg.block_diag(*(np.ones((size, size)) for size in sizes)), tie)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sizes", [(60, 20, 20), (200, 12), (15, 90, 30, 15)])
def test_blobs_of_unequal_size(sizes, seed, link):
    weights = link(blobs(sizes, seed))
    np.testing.assert_array_equal(eigenvector(weights), groups(sizes))
    np.testing.assert_array_equal(eigenvector(weights, k=len(sizes)), groups(sizes))


@pytest.mark.parametrize("sizes", [(7, 2), (7, 1), (100, 2), (3, 40, 9), (1, 1, 1), (6,)])
def test_blocks_of_unequal_size(sizes):
    weights = joined_blocks(sizes)
    np.testing.assert_array_equal(eigenvector(weights), groups(sizes))
    assert spectrum(weights).n_clusters == len(sizes)
    assert spectrum(weights, normalized=True).n_clusters == len(sizes)


@pytest.mark.parametrize(("copies", "neighbors"), [(350, 3), (350, None), (700, 1), (700, 3)])
def test_repeated_points(copies, neighbors):
    weights = affinity(np.repeat([(0, 0), (1, 1)], copies, axis=0), neighbors=neighbors)
    np.testing.assert_array_equal(eigenvector(weights), groups([copies] * 2))
    assert spectrum(weights, 21).n_clusters == 2


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("n_axes", [1, 2, 5])
@pytest.mark.parametrize("kind", ["normal", "uniform"])
def test_one_group_stays_whole_but_for_a_rare_clump_in_its_tail(kind, n_axes, link):
    clouds = getattr(np.random.default_rng(0), kind)(size=(8, 150, n_axes))
    largest = sorted(np.bincount(eigenvector(link(points))).max() for points in clouds)
    assert largest[0] >= 145
    assert largest[2] == 150


def test_random_weights_are_one_group():
    weights = np.random.default_rng(0).random((60, 60))
    assert eigenvector(weights + weights.T).max() == 1


@pytest.mark.parametrize("k", [None, 3])
def test_stray_points_join_the_nearest_group(k):
    points = np.vstack([blobs((60, 20, 20)), [(6, 8), (-6, 0), (11, 0)]])
    labels = eigenvector(affinity(points, sigma_position=0.4), k=k)
    assert labels.tolist() == [*groups((60, 20, 20)), 2, 1, 3]


def test_a_lone_vertex_that_stands_for_many_is_a_group():
    weights = affinity(blobs((30, 1)), sigma_position=0.5, sizes=[1] * 30 + [50])
    np.testing.assert_array_equal(eigenvector(weights), groups((30, 1)))


def test_the_count_stops_at_max_k():
    weights = joined_blocks([3] * 25, tie=1e-14)
    assert [eigenvector(weights, max_k=most).max() for most in (1, 20, 30)] == [1, 20, 25]


def test_subspace_iteration_takes_over_where_arpack_stalls(monkeypatch):
    def stall(*_, **__):
        raise sparse_linalg.ArpackError(3)

    weights = affinity(blobs((700,)), neighbors=8)
    expected = spectrum(weights, 4, normalized=True).values
    monkeypatch.setattr(sparse_linalg, "eigsh", stall)
    assert spectrum(weights, 4, normalized=True).values == pytest.approx(expected, abs=1e-9)
    assert eigenvector(weights, k=2).max() == 2
