import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_circles
from sklearn.neighbors import kneighbors_graph

import regionkit as rk
from regionkit.cluster import affinity, normalized_cut

CUES = ("position", "intensity", "color", "texture")
POINTS = np.random.default_rng(0).normal(size=(60, 2))


@pytest.mark.parametrize("cue", CUES)
def test_a_distance_of_sigma(cue):
    matrix = affinity(**{cue: [(0, 0), (3, 4)], f"sigma_{cue}": 5})
    assert matrix.ravel() == pytest.approx([1, 0.60653, 0.60653, 1], abs=1e-5)


def test_cues_multiply_and_sizes_give_self_weights():
    values, sizes = np.arange(60), np.arange(60) + 1
    both = affinity(POINTS, intensity=values, sizes=sizes)
    expected = affinity(POINTS) * affinity(intensity=values) * np.outer(sizes, sizes)
    np.testing.assert_allclose(both, expected, atol=1e-300)
    np.testing.assert_allclose(
        affinity(POINTS, intensity=values, sizes=sizes, radius=99).toarray(), both, atol=1e-300
    )


def test_sparse_forms_keep_the_near_pairs():
    dense = affinity(POINTS)
    near = cdist(POINTS, POINTS) <= 0.7
    np.testing.assert_allclose(affinity(POINTS, radius=0.7).toarray(), dense * near)
    listed = kneighbors_graph(POINTS, 4).toarray() + np.eye(60)
    np.testing.assert_allclose(
        affinity(POINTS, neighbors=4).toarray(), dense * (listed + listed.T > 0)
    )


@pytest.mark.parametrize(
    "sample",
    [
        make_circles(300, factor=0.5, noise=0.04, random_state=0),
        make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0),
    ],
)
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_default_sigma_finds_the_groups_at_any_scale(sample, scale):
    points, truth = sample
    labels = normalized_cut(affinity(points * scale))
    assert rk.metrics.misclassification(labels[None], truth[None]).pixels == 0


def test_equal_points():
    assert affinity([2, 2, 2]).tolist() == np.ones((3, 3)).tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "at least one"),
        ({"position": [0, np.nan]}, "position .* NaN"),
        ({"position": [0, 1], "color": [0]}, "color has 1"),
        ({"position": [0, 1], "sigma_position": 0}, "above 0"),
        ({"position": [0, 1], "sigma_color": 1}, "no color"),
        ({"position": np.arange(50_000)}, "neighbors=10"),
        ({"position": np.arange(50_000), "radius": 1e6}, "would link"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        affinity(**options)


def test_neighbours_of_much_repeated_points_are_their_copies():
    points = np.arange(100_000) % 2
    matrix = affinity(points, neighbors=3).tocoo()
    assert np.bincount(matrix.row).min() > 3
    np.testing.assert_array_equal(points[matrix.row], points[matrix.col])
