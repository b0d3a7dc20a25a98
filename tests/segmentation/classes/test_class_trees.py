import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.image import grid_to_graph

import regionkit as rk
from examples.compare_starts import nine_regions
from regionkit.cluster.trees.linkage import LINKAGES


@pytest.mark.parametrize("name", LINKAGES)
def test_repeated_colours_count_as_in_scipy(name):
    rng = np.random.default_rng(0)
    image = rng.integers(0, 256, (12, 3), np.uint8)[rng.integers(12, size=(9, 11))]
    expected = linkage(image.reshape(-1, 3), name)[-11:, 2]
    np.testing.assert_allclose(rk.agglomerative(image, linkage=name).levels, expected)


def test_adjacent_agrees_with_scikit_learn():
    image = np.random.default_rng(0).random((9, 11, 3))
    peer = AgglomerativeClustering(6, connectivity=grid_to_graph(9, 11)).fit(image.reshape(-1, 3))
    labels = rk.agglomerative(image, adjacent=True).cut(6)
    assert rk.metrics.misclassification(labels, peer.labels_.reshape(9, 11)).pixels == 0


@pytest.mark.parametrize("method", [rk.agglomerative, rk.divisive])
def test_nine_regions_and_missing_pixels(method):
    image, truth = nine_regions(noise=8)
    labels = method(image, max_leaves=40, mask=truth != 5).cut(8)
    np.testing.assert_array_equal(labels == 0, truth == 5)
    assert rk.metrics.misclassification(labels, truth).fraction < 0.01
    assert not method(np.full((3, 3), np.nan)).cut().any()
    assert method([[3]]).cut().tolist() == [[1]]


@pytest.mark.parametrize("method", [rk.agglomerative, rk.divisive])
def test_the_default_cut_finds_the_classes_that_are_there(method):
    assert method(np.eye(4)).cut().max() == 2
    for noise in (0, 5):
        assert method(nine_regions(noise=noise)[0], max_leaves=40).cut().max() == 9
    few_values = np.kron([[40, 90, 150]], np.ones((16, 16))) + np.arange(16)[:, None] % 4
    assert method(few_values).cut().max() == 3
