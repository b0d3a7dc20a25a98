import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import csgraph

from regionkit.segmentation.cutout.max_flow import source_side


def scipy_source_side(edges, capacities, gains):
    n, vertices = len(gains), np.arange(len(gains))
    tails = np.r_[edges[:, 0], edges[:, 1], np.full(n, n), vertices]
    heads = np.r_[edges[:, 1], edges[:, 0], vertices, np.full(n, n + 1)]
    limits = np.r_[capacities, capacities, gains.clip(0), (-gains).clip(0)].astype(np.int32)
    graph = sparse.csr_array((limits, (tails, heads)), (n + 2, n + 2))
    residual = graph - csgraph.maximum_flow(graph, n, n + 1).flow
    return np.isin(vertices, csgraph.breadth_first_order(residual > 0, n)[0])


def grid_edges(side):
    ids = np.arange(side * side).reshape(side, side)
    return np.vstack([np.c_[it[1:].ravel(), it[:-1].ravel()] for it in (ids, ids.T)])


@pytest.mark.parametrize("largest", [2, 10, 10**6])
def test_random_graphs_get_scipys_cut(largest):
    rng = np.random.default_rng(largest)
    for n in rng.integers(2, 60, 60):
        edges = rng.integers(n, size=(rng.integers(4 * n), 2))  # with repeats and loops
        capacities = rng.integers(largest, size=len(edges))
        gains = rng.integers(-2 * largest, 2 * largest, n) * (rng.random(n) < 0.6)
        expected = scipy_source_side(edges, capacities, gains)
        assert np.array_equal(source_side(edges, capacities, gains), expected)


@pytest.mark.parametrize("terminal_share", [0.01, 0.2, 1])
def test_grids_with_long_paths_get_scipys_cut(terminal_share):
    rng, edges = np.random.default_rng(1), grid_edges(60)
    capacities = rng.integers(100, size=len(edges))
    gains = (rng.normal(0, 50 / terminal_share, 3600) * (rng.random(3600) < terminal_share)).round()
    expected = scipy_source_side(edges, capacities, gains)
    assert 0 < expected.sum() < 3600
    assert np.array_equal(source_side(edges, capacities, gains), expected)


def test_no_other_set_is_worth_more():
    rng, edges = np.random.default_rng(2), grid_edges(3)
    capacities, gains = rng.integers(6, size=len(edges)), rng.integers(-9, 10, 9)

    def worth(chosen):
        return gains @ chosen - capacities @ (chosen[edges[:, 0]] != chosen[edges[:, 1]])

    best = max(worth(np.array(it)) for it in itertools.product([0, 1], repeat=9))
    assert worth(source_side(edges, capacities, gains)) == best


def test_without_edges_the_gains_decide():
    chosen = source_side(np.empty((0, 2), int), np.empty(0), np.array([3, 0, -1]))
    assert chosen.tolist() == [True, False, False]
