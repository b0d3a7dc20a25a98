import numpy as np
import pytest
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage, linkage

from regionkit.cluster import affinity, agglomerative, divisive
from regionkit.cluster.trees.linkage import LINKAGES

POINTS = np.random.default_rng(0).normal(size=(40, 3))


@pytest.mark.parametrize(
    ("name", "heights"),
    [
        ("single", [1, 2, 4]),
        ("complete", [1, 3, 7]),
        ("average", [1, 2.5, 17 / 3]),
        ("ward", [1, 2.88675, 6.94022]),
    ],
)
def test_heights(name, heights):
    assert agglomerative([0, 1, 3, 7], linkage=name).levels == pytest.approx(heights, abs=1e-5)


def test_centroid_heights_may_fall():
    levels = agglomerative([(0, 0), (1, 0), (0.5, 0.9)], linkage="centroid").levels
    assert levels == pytest.approx([1, 0.9])


@pytest.mark.parametrize("name", LINKAGES)
def test_gives_scipys_matrix_with_or_without_a_complete_graph(name):
    for graph in (None, np.ones((40, 40))):
        matrix = agglomerative(POINTS, linkage=name, graph=graph).to_scipy()
        np.testing.assert_allclose(matrix, linkage(POINTS, name))


def test_only_neighbours_join():
    chain = affinity(range(3), radius=1)
    assert agglomerative([0, 9, 1], graph=chain).cut(2).tolist() == [1, 2, 2]


@pytest.mark.parametrize("method", [agglomerative, divisive])
def test_cuts_by_count_height_and_gap_and_they_nest(method):
    tree = method([0, 1, 20, 21, 40, 41])
    assert (
        tree.cut().tolist()
        == tree.cut(3).tolist()
        == tree.cut(level=2).tolist()
        == [1, 1, 2, 2, 3, 3]
    )
    tree = method(POINTS)
    for count in range(2, 41):
        assert len(set(zip(tree.cut(count), tree.cut(count - 1), strict=True))) == count
    assert is_valid_linkage(tree.to_scipy())
    assert is_monotonic(tree.to_scipy())
    assert method([[1, 2]]).cut().tolist() == [1]


def test_divisive_splits_the_highest_error_next():
    tree = divisive(POINTS, max_leaves=12)
    assert tree.n_leaves == 12
    for count in range(1, 12):
        before, after = tree.cut(count), tree.cut(count + 1)
        errors = [
            len(part) * part.var(axis=0).sum()
            for part in (POINTS[before == it + 1] for it in range(count))
        ]
        assert len(set(after[before == np.argmax(errors) + 1])) == 2


def test_divisive_keeps_equal_points_together():
    assert divisive([5, 5, 7, 5]).n_leaves == 2


def test_too_many_points_for_all_pairs_names_the_alternative():
    with pytest.raises(ValueError, match="graph=affinity"):
        agglomerative(np.zeros(1_000_000))
