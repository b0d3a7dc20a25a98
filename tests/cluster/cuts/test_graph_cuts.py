import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import linalg, sparse
from sklearn.cluster import spectral_clustering

import regionkit as rk
from regionkit.cluster import (
    affinity,
    components,
    eigenvector,
    min_cut,
    ncut_value,
    normalized_cut,
    spectrum,
)
from regionkit.cluster.cuts.flow_cut import lighter_cut
from regionkit.cluster.cuts.graph import as_graph

CUTS = [min_cut, eigenvector, normalized_cut]
graphs = (
    st.integers(1, 12)
    .flatmap(
        lambda n: arrays(
            float, (n, n), elements=st.sampled_from([0, 0, 0.25, 1, 1, 3]), fill=st.nothing()
        )
    )
    .map(lambda weights: np.triu(weights) + np.triu(weights, 1).T)
)


def triangles(pendant=0):
    weights = linalg.block_diag(*[1 - np.eye(3)] * 2, 0)
    weights[2, 3] = weights[3, 2] = 0.1
    weights[5, 6] = weights[6, 5] = pendant
    return weights if pendant else weights[:6, :6]


def blocks(*sizes):
    return linalg.block_diag(*(np.ones((size, size)) for size in sizes))


def grid(image, floor=1e-3):
    matrix = sparse.csr_matrix(rk.affinity(image))
    matrix.setdiag(0)
    matrix.eliminate_zeros()
    matrix.data += floor
    return matrix


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.coo_array, sparse.lil_array])
def test_minimum_cut_isolates_a_pendant_but_normalized_cut_parts_the_triangles(form):
    weights = form(triangles(0.05))
    assert min_cut(weights).tolist() == [1, 1, 1, 1, 1, 1, 2]
    assert normalized_cut(weights).tolist() == [1, 1, 1, 2, 2, 2, 2]
    assert normalized_cut(weights, k=2).tolist() == [1, 1, 1, 2, 2, 2, 2]


@given(graphs)
def test_components_and_minimum_cuts_agree_with_networkx(weights):
    peer = nx.from_numpy_array(weights - np.diag(weights.diagonal()))
    assert components(weights).max() == nx.number_connected_components(peer)
    if len(weights) > 1 and nx.is_connected(peer):
        side = min_cut(weights) == 1
        assert weights[side][:, ~side].sum() == nx.stoer_wagner(peer)[0]


@pytest.mark.parametrize("seed", range(6))
def test_minimum_cut_between_dense_halves_agrees_with_networkx(seed):
    rng = np.random.default_rng(seed)
    weights = np.triu(
        rng.random((40, 40)) * (rng.random((40, 40)) < 0.03 + 0.6 * blocks(13, 14, 13)), 1
    )
    weights += weights.T
    side = min_cut(weights) == 1
    expected = nx.stoer_wagner(nx.from_numpy_array(weights))[0]
    assert weights[side][:, ~side].sum() == pytest.approx(expected)


def test_minimum_cut_of_a_long_ring():
    step = sparse.eye_array(50_000, k=1) + sparse.eye_array(50_000, k=-49_999)
    labels = min_cut(step + step.T)
    assert np.count_nonzero(labels != np.roll(labels, 1)) == 2


@pytest.mark.parametrize("seed", range(12))
def test_minimum_cut_by_flows_agrees_with_networkx(seed):
    rng = np.random.default_rng(seed)
    weights = rng.random((30, 30)) ** [0, 1, 40][seed % 3]
    weights *= (rng.random((30, 30)) < 0.02 + 0.6 * blocks(10, 9, 11)) | np.eye(30, k=1, dtype=bool)
    weights = np.triu(weights, 1) + np.triu(weights, 1).T
    expected = nx.stoer_wagner(nx.from_numpy_array(weights))[0]
    weight, side = lighter_cut(as_graph(weights), 100.0)
    assert [weight, weights[side][:, ~side].sum()] == pytest.approx([expected] * 2, rel=1e-9, abs=0)
    assert lighter_cut(as_graph(weights), 0.99 * expected)[1] is None


@pytest.mark.parametrize("steps_per_sigma", [0.3, 1.5])
def test_minimum_cut_of_an_even_ring_is_one_vertex(steps_per_sigma):
    angles = np.linspace(0, 2 * np.pi, 20_000, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    weights = affinity(ring, neighbors=8, sigma_position=angles[1] / steps_per_sigma)
    assert np.bincount(min_cut(weights))[1:].min() == 1


def test_flows_find_the_cut_that_stalled_phases_leave():
    ring = nx.circulant_graph(1000, [1, 2, 3])
    pair = nx.disjoint_union(ring, ring)
    pair.add_edges_from((at, at + 1000) for at in range(0, 1000, 200))
    assert min_cut(nx.to_scipy_sparse_array(pair)).tolist() == [1] * 1000 + [2] * 1000


def test_minimum_cut_recurses_while_features_vary():
    weights, values = triangles(0.05), [0, 0, 0, 5, 5, 5, 9]
    assert min_cut(weights, features=values, max_variance=7).max() == 2
    assert min_cut(weights, features=values).tolist() == [1, 1, 1, 2, 2, 2, 3]
    assert min_cut(weights, k=3).tolist() == [1, 1, 1, 2, 2, 2, 3]


def test_eigenvalue_gap_counts_blocks():
    found = spectrum(blocks(3, 2))
    assert found.values == pytest.approx([3, 2, 0, 0, 0])
    assert found.n_clusters == 2
    assert eigenvector(blocks(3, 2)).tolist() == [1, 1, 1, 2, 2]
    assert eigenvector(blocks(5, 4, 3) + 0.01).tolist() == [1] * 5 + [2] * 4 + [3] * 3


def test_equal_coupled_blocks_share_a_constant_eigenvector_but_are_still_parted():
    weights = np.maximum(blocks(3, 3), 0.01)
    assert spectrum(weights).vectors[:, 0] == pytest.approx(np.full(6, 6**-0.5))
    assert eigenvector(weights).tolist() == [1, 1, 1, 2, 2, 2]


def test_leftovers_join_the_cluster_they_are_tied_to():
    weights = linalg.block_diag(blocks(5, 4) + 0.001, np.zeros((2, 2)))
    weights[8, 9] = weights[9, 8] = weights[9, 10] = weights[10, 9] = 0.1
    assert eigenvector(weights, k=2).tolist() == [1] * 5 + [2] * 6


def test_ncut_and_second_eigenvalue_of_the_triangles():
    assert ncut_value(triangles(), [1, 1, 1, 2, 2, 2]) == pytest.approx(0.032787, abs=1e-6)
    assert spectrum(triangles(), 2, normalized=True).values == pytest.approx(
        [0, 0.031407], abs=1e-6
    )
    assert normalized_cut(triangles(), max_ncut=0.033).max() == 2
    assert normalized_cut(triangles(), max_ncut=0.032).max() == 1


@given(graphs.filter(lambda weights: len(weights) > 1))
def test_second_eigenvalue_bounds_ncut(weights):
    first, second = spectrum(weights, 2, normalized=True).values
    assert first == 0
    assert second <= ncut_value(weights, normalized_cut(weights, k=2)) + 1e-12


def test_smooth_eigenvectors_are_not_split():
    flat = grid(np.zeros((40, 60)))
    assert normalized_cut(flat).max() == 1
    assert normalized_cut(flat, stability=1).max() > 1


@pytest.mark.parametrize(("values", "count"), [([0, 120, 240], 3), ([0, 255], 2), ([7], 1)])
def test_tiny_region_graphs_with_self_weights(values, count):
    weights = affinity(intensity=values, sigma_intensity=20, sizes=[36] * count)
    assert normalized_cut(weights).max() == count


@pytest.mark.parametrize("cut", CUTS)
def test_disconnected_blocks_isolated_vertices_and_a_single_vertex(cut):
    order = np.random.default_rng(0).permutation(13)
    weights = linalg.block_diag(blocks(5, 4, 3), 0)[order][:, order]
    np.testing.assert_array_equal(cut(weights, k=4), components(weights))
    np.testing.assert_array_equal(cut(weights), components(weights))
    assert cut(np.zeros((3, 3))).tolist() == [1, 2, 3]
    assert cut([[0]]).tolist() == [1]
    with pytest.warns(UserWarning, match="only 1 vertex"):
        assert cut([[1]], k=2).tolist() == [1]


@pytest.mark.parametrize("cut", CUTS)
@given(weights=graphs, k=st.integers(1, 12), scale=st.sampled_from([1e-200, 1, 1e100]))
def test_gives_exactly_k_clusters(cut, weights, k, scale):
    k = min(k, len(weights))
    labels = cut(weights * scale, k=k)
    assert list(dict.fromkeys(labels)) == list(range(1, k + 1))


def test_large_graph_is_cut_no_worse_than_by_scikit_learn():
    weights = grid(np.random.default_rng(0).normal(size=(50, 60)).cumsum(axis=0).cumsum(axis=1))
    peer = spectral_clustering(weights, n_clusters=6, assign_labels="cluster_qr", random_state=0)
    assert ncut_value(weights, normalized_cut(weights, k=6)) <= ncut_value(weights, peer)


def test_large_graph_is_cut_recursively_along_its_edges():
    truth = np.kron([[1, 2], [3, 4]], np.ones((40, 50), int))
    weights = rk.affinity(50 * truth + np.random.default_rng(0).normal(size=truth.shape))
    np.testing.assert_array_equal(normalized_cut(weights), truth.ravel())


def test_a_star_coarsens():
    spokes = sparse.coo_array(
        (np.ones(5000), (np.zeros(5000, int), np.arange(5000) + 1)), (5001, 5001)
    )
    assert normalized_cut(spokes + spokes.T, k=3).max() == 3


@pytest.mark.parametrize("normalized", [False, True])
def test_sparse_solver_agrees_with_a_dense_one(normalized):
    weights = grid(np.random.default_rng(0).normal(size=(25, 28)))
    dense = weights.toarray()
    degrees = np.diag(dense.sum(axis=1))
    expected = (
        linalg.eigvalsh(degrees - dense, degrees) if normalized else linalg.eigvalsh(dense)[::-1]
    )
    assert spectrum(weights, 5, normalized=normalized).values == pytest.approx(
        expected[:5], abs=1e-9
    )


def test_a_solver_that_does_not_converge_says_so(monkeypatch):
    monkeypatch.setattr("regionkit.cluster.cuts.spectrum._MOST_RESTARTS", 1)
    with pytest.raises(np.linalg.LinAlgError, match="did not converge"):
        spectrum(grid(np.random.default_rng(0).normal(size=(40, 40))), 8)


@pytest.mark.parametrize("cut", [*CUTS, components, spectrum])
@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([[0, 1], [2, 0]], r"symmetric, but \[0, 1\] is 1 and \[1, 0\] is 2"),
        (np.roll(np.eye(3), 1, axis=0), "symmetric"),
        ([[0, -1], [-1, 0]], r"negative, but \[0, 1\] is -1"),
        ([[0, 1], [1, np.nan]], r"\[1, 1\] is NaN"),
        (np.ones((3, 2)), "square"),
    ],
)
def test_bad_affinities_name_their_cause(cut, weights, cause):
    with pytest.raises(ValueError, match=cause):
        cut(weights)


def test_the_callers_matrix_is_left_alone():
    weights = sparse.csr_array(([1.0, 1.0, 2.0], [1, 1, 0], [0, 2, 3]))
    assert min_cut(weights).tolist() == [1, 2]
    assert (weights.data.tolist(), weights.indices.tolist()) == ([1, 1, 2], [1, 1, 0])
