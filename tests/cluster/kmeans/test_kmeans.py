import itertools
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.cluster import KMeans

import regionkit as rk
from regionkit.cluster import kmeans
from regionkit.cluster.kmeans.starts import STARTS


def blobs(count, n_axes, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(0, 3, (12, n_axes))[rng.integers(12, size=count)] + rng.normal(
        size=(count, n_axes)
    )


def squared_distances(points, centres):
    return np.square(np.asarray(points, float)[:, None] - centres).sum(axis=2)


def test_two_pairs():
    result = kmeans([0, 1, 10, 11], 2)
    assert (result.centers.ravel().tolist(), result.sse) == ([0.5, 10.5], 1)
    assert result.predict([5.5, 5.6, -4]).tolist() == [1, 2, 1]  # a tie goes to the first
    assert "k=2" in repr(result)


@pytest.mark.parametrize(("n_axes", "k"), [(1, 3), (3, 16), (4, 7), (5, 2), (13, 9)])
def test_agrees_with_scikit_learn_from_the_same_centres(n_axes, k):
    points = blobs(3000, n_axes)
    weights = np.random.default_rng(1).uniform(0.1, 3, len(points))
    ours = kmeans(points, k, init=points[:k], weights=weights)
    peer = KMeans(k, init=points[:k], n_init=1, tol=0).fit(points, sample_weight=weights)
    np.testing.assert_array_equal(ours.labels, peer.labels_ + 1)
    np.testing.assert_allclose(ours.centers, peer.cluster_centers_, atol=1e-10)
    assert ours.sse == pytest.approx(peer.inertia_)


@pytest.mark.filterwarnings("ignore:k is")
@given(
    arrays(np.int8, st.tuples(st.integers(1, 30), st.integers(1, 6)), elements=st.integers(0, 3)),
    st.integers(1, 9),
    st.sampled_from(STARTS),
    st.sampled_from([1, 0.1]),
)
def test_ends_with_nearest_centres_that_are_means(points, k, init, scale):
    points = points * scale
    result = kmeans(points, k, init=init)
    distances = squared_distances(points, result.centers)
    assert result.converged
    assert result.k == min(k, len(np.unique(points, axis=0)))
    np.testing.assert_array_equal(result.labels, result.predict(points))
    np.testing.assert_allclose(
        distances[np.arange(len(points)), result.labels - 1], distances.min(1), atol=1e-12
    )
    means = [points[result.labels == label + 1].mean(axis=0) for label in range(result.k)]
    np.testing.assert_allclose(result.centers, means, atol=1e-12)
    assert result.sse == pytest.approx(distances.min(axis=1).sum())


@pytest.mark.parametrize("init", STARTS)
def test_error_never_rises(init):
    points = blobs(3000, 2)
    results = [kmeans(points, 9, init=init, max_rounds=rounds) for rounds in range(8)]
    assert all(b.sse <= a.sse * (1 + 1e-12) for a, b in itertools.pairwise(results))
    assert not results[0].converged


def test_starts_in_the_unit_cube():
    points = np.r_[np.random.default_rng(0).random((50, 3)), [[0, 0, 0], [1, 1, 1]]]

    def start(init, k):
        return {tuple(centre) for centre in kmeans(points, k, init=init, max_rounds=0).centers}

    assert start("cube", 8) == set(itertools.product((0.25, 0.75), repeat=3))
    assert start("cube", 2) == {(0.25,) * 3, (0.75,) * 3}
    assert len(start("cube", 9)) == 9
    assert start("grey-line", 4) == {(value,) * 3 for value in (0.125, 0.375, 0.625, 0.875)}
    assert start("data", 5) < set(map(tuple, points))
    assert kmeans(blobs(100, 70), 5, init="cube").k == 5


def test_an_empty_cluster_takes_the_worst_fitted_point():
    result = kmeans([0, 1, 2, 50], 2, init=[1, 1000])
    assert result.labels.tolist() == [1, 1, 1, 2]


@pytest.mark.parametrize("init", [*STARTS, [0, 1, 2, 3]])
def test_fewer_distinct_values_give_fewer_clusters_and_say_so(init):
    with pytest.warns(UserWarning, match="k is 4, but the data has only 2 distinct values"):
        result = kmeans([0] * 50 + [255] * 50, 4, init=init)
    assert (result.centers.ravel().tolist(), result.sizes.tolist()) == ([0, 255], [50, 50])


def test_search_beats_a_single_start():
    points = blobs(6000, 3)
    plain = [kmeans(points, 10, search=False, seed=seed).sse for seed in range(6)]
    assert kmeans(points, 10).sse < np.mean(plain)


def test_a_few_far_points_are_not_lost_in_the_summary():
    points = blobs(50_000, 3)
    points[[7, 30_001]] = 5000
    assert kmeans(points, 4).sizes[-1] == 2


def test_float32_far_from_the_origin_stays_accurate():
    points = (1e6 + np.tile([0, 0.125, 1, 1.125], 50_000)).astype(np.float32)
    result = kmeans(points, 2)
    assert result.centers.ravel().tolist() == [1e6 + 0.0625, 1e6 + 1.0625]
    assert result.sse == pytest.approx(len(points) * 0.0625**2)


def test_a_huge_value_passing_through_leaves_no_trace():
    result = kmeans([0, 1, 10, 11, 1e30], 3, init=[0, 1, 10])
    assert sorted(result.centers.ravel()) == [0.5, 10.5, 1e30]


def test_the_search_among_many_centres_loses_nothing_by_its_shortcut(monkeypatch):
    points, results = blobs(5000, 5), []
    for threads in (1, 3):
        rk.set_threads(threads)
        results.append(kmeans(points, 420))
    found = results[0]
    assert found.centers.tobytes() == results[1].centers.tobytes()
    distances = np.square(points[:, None] - found.centers).sum(axis=2)
    np.testing.assert_array_equal(found.labels, distances.argmin(axis=1) + 1)
    for module in ("search", "method"):
        monkeypatch.setattr(sys.modules[f"regionkit.cluster.kmeans.{module}"], "MANY_CENTRES", 1000)
    assert found.sse < 1.005 * kmeans(points, 420).sse


def test_threads_change_nothing():
    points = blobs(100_000, 3)
    results = []
    for threads in (1, 3):
        rk.set_threads(threads)
        results.append(kmeans(points, 12))
    assert results[0].centers.tobytes() == results[1].centers.tobytes()
    assert results[0].sse == results[1].sse


@pytest.mark.parametrize(
    ("points", "k", "options", "cause"),
    [
        ([[0, 1], [2, np.nan]], 1, {}, "row 1 holds NaN"),
        ([], 1, {}, "not be empty"),
        (["a"], 1, {}, "real numbers"),
        ([0, 1], 0, {}, "k must be"),
        ([0, 1], "many", {}, "'auto'"),
        ([0, 1], 2, {"init": "grid"}, "grey-line"),
        ([0, 1], 2, {"init": [0]}, "each of 2 centres"),
        ([0, 1], 2, {"init": np.eye(2)}, r"shape \(2, 1\)"),
        ([0, 1], 2, {"weights": [1, 0]}, "above 0"),
    ],
)
def test_bad_input_names_its_cause(points, k, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        kmeans(points, k, **options)


def test_many_points_end_settled_and_in_order():
    points = np.random.default_rng(0).integers(0, 40, (20_000, 3))
    result = kmeans(points, 12)
    means = [points[result.labels == label].mean(axis=0) for label in range(1, 13)]
    np.testing.assert_allclose(result.centers, means)
    np.testing.assert_array_equal(result.labels, result.predict(points))
    assert (np.diff(result.centers.sum(axis=1)) >= 0).all()
    assert result.sse == pytest.approx(np.square(points - result.centers[result.labels - 1]).sum())


def test_many_small_clusters_get_a_centre_each():
    rng = np.random.default_rng(0)
    clusters = rng.normal(rng.uniform(0, 300, (600, 1, 3)), 0.3, (600, 10, 3))
    least = np.square(clusters - clusters.mean(axis=1, keepdims=True)).sum()
    assert kmeans(clusters.reshape(-1, 3), 600).sse == pytest.approx(least, rel=0.002)


@pytest.mark.parametrize("copies", [1, 3])
def test_a_start_of_as_many_centres_as_distinct_points_takes_them_all(copies):
    points = np.tile(np.random.default_rng(0).normal(size=(450, 2)), (copies, 1))
    assert kmeans(points, 450, max_rounds=0).sse < 1e-20
