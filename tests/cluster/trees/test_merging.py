import itertools

import numpy as np
import pytest
from scipy.cluster import hierarchy as scipy_hierarchy

import regionkit as rk
from regionkit.cluster.trees.linkage import LINKAGES, link_neighbours


def link(values, edges, linkage):
    values = np.asarray(values, float)
    leaves = np.arange(1, values[..., 0].size + 1).reshape(values.shape[:-1])
    sums = values.reshape(leaves.size, -1)
    return link_neighbours(leaves, np.ones(leaves.size), sums, np.asarray(edges), linkage)


def grid_edges(height, width):
    ids = np.arange(height * width).reshape(height, width)
    pairs = (ids[:, :-1], ids[:, 1:]), (ids[:-1], ids[1:])
    return np.vstack([np.column_stack([a.ravel(), b.ravel()]) for a, b in pairs])


def slow_levels(points, edges, linkage):
    def cost(a, b, distances):
        gap = np.linalg.norm(points[owner == a].mean(0) - points[owner == b].mean(0))
        m, n = (owner == a).sum(), (owner == b).sum()
        by_means = {"centroid": gap, "ward": gap * np.sqrt(2 * m * n / (m + n))}
        by_edges = {"single": min, "complete": max, "average": np.mean}
        return by_means[linkage] if linkage in by_means else by_edges[linkage](distances)

    owner, levels = np.arange(len(points)), []
    while True:
        between = {}
        for i, j in edges[owner[edges[:, 0]] != owner[edges[:, 1]]]:
            pair = tuple(sorted(owner[[i, j]]))
            between.setdefault(pair, []).append(np.linalg.norm(points[i] - points[j]))
        if not between:
            return levels
        level, (a, b) = min((cost(*pair, found), pair) for pair, found in between.items())
        owner[owner == b] = a
        levels.append(level)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_complete_graph_gives_scipys_linkage(linkage):
    points = np.random.default_rng(0).random((200, 3))
    tree = link(points, list(itertools.combinations(range(200), 2)), linkage)
    np.testing.assert_allclose(tree.to_scipy(), scipy_hierarchy.linkage(points, linkage))


@pytest.mark.parametrize("linkage", LINKAGES)
def test_sparse_graph_matches_the_definition(linkage):
    rng = np.random.default_rng(1)
    image, edges = rng.random((6, 7, 2)), rng.permutation(grid_edges(6, 7))[:55]
    tree = link(image, edges, linkage)
    np.testing.assert_allclose(tree.levels, slow_levels(image.reshape(-1, 2), edges, linkage))
    assert scipy_hierarchy.is_valid_linkage(tree.to_scipy())


@pytest.mark.parametrize("linkage", LINKAGES)
def test_a_hub_takes_its_neighbours_nearest_first(linkage):
    values = np.r_[0, np.random.default_rng(0).random(30_000), 50][:, None]
    spokes = np.arange(1, len(values))
    tree = link(values, np.column_stack([0 * spokes, spokes]), linkage)
    assert np.flatnonzero(tree.cut(2) == 2).tolist() == [len(values) - 1]


def test_cuts_nest_and_agree_with_the_boundary_map():
    tree = link(np.random.default_rng(0).random((20, 30, 3)), grid_edges(20, 30), "centroid")
    strengths, finer = tree.boundary_map(), tree.leaves
    for n in (600, 200, 17, 2, 1):
        labels = tree.cut(n_regions=n)
        ids, first = np.unique(labels, return_index=True)
        assert ids.tolist() == list(range(1, n + 1))
        assert (np.diff(first) > 0).all()
        assert len(set(zip(finer.flat, labels.flat, strict=True))) == finer.max()
        finer = labels
    for level in (0.2, 0.3, 0.45):
        labels = np.pad(tree.cut(level=level), (0, 1), mode="edge")
        outline = (labels[1:, :-1] != labels[:-1, :-1]) | (labels[:-1, 1:] != labels[:-1, :-1])
        np.testing.assert_array_equal(strengths > level, outline)


def test_cuts_number_by_first_point_and_keep_missing_ones():
    tree = rk.Hierarchy([4, 0, 2, 1, 3], [[0, 1], [2, 3], [4, 5]], [1, 2, 9])
    assert tree.cut().tolist() == [1, 0, 2, 2, 1]
    assert tree.cut(level=1).tolist() == [1, 0, 2, 2, 3]


def test_parts_that_do_not_touch_stay_apart():
    tree = rk.Hierarchy([1, 2, 0, 3], [[0, 1]], [3])
    assert tree.cut(1).tolist() == [1, 1, 0, 2]
    assert tree.to_scipy().tolist() == [[0, 1, 3, 2], [2, 3, 6, 3]]
    assert rk.Hierarchy([0, 0], [], []).cut(1).tolist() == [0, 0]


def test_bad_trees_and_cuts_are_refused():
    tree = rk.Hierarchy([1, 2], [[0, 1]], [1])
    with pytest.raises(ValueError, match="at most the 2 leaves, not 3"):
        tree.cut(3)
    with pytest.raises(ValueError, match="not n_regions=1 and level=2"):
        tree.cut(1, level=2)
    with pytest.raises(ValueError, match="merges must"):
        rk.Hierarchy([1, 2], [[0, 2]], [1])
    with pytest.raises(ValueError, match="each label"):
        rk.Hierarchy([1, 3, 3], [], [])
