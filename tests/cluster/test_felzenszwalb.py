import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regionkit as rk
from tests.felzenszwalb_reference import slow_graph


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, 12), st.integers(0, 11), st.integers(0, 11)), max_size=40),
    st.integers(0, 15),
    st.integers(1, 4),
    st.sampled_from([np.uint8, np.int64, np.float32]),
)
def test_clusters_equal_the_plain_method(edges, scale, min_size, dtype):
    table = np.array(edges, int).reshape(-1, 3)
    labels = rk.cluster.felzenszwalb(
        12, table[:, 1:], table[:, 0].astype(dtype), scale=scale, min_size=min_size
    )
    assert labels.tolist() == slow_graph(range(12), edges, scale, min_size)


@pytest.mark.parametrize(("excess", "expected"), [(0, [1, 1, 1, 1]), (1, [1, 1, 2, 2])])
def test_large_integer_weights_are_exact(excess, expected):
    scale = 2**53 - 2
    weights = [scale, scale, scale + scale // 2 + excess]
    labels = rk.cluster.felzenszwalb(4, [[0, 1], [2, 3], [1, 2]], weights, scale=scale)
    assert labels.tolist() == expected


def test_negative_zero_is_the_lightest_weight():
    labels = rk.cluster.felzenszwalb(3, [[0, 1], [1, 2]], [4.0, -0.0], scale=4)
    assert labels.tolist() == [1, 2, 2]


def test_graphs_without_edges_or_vertices():
    assert rk.cluster.felzenszwalb(3, [], [], scale=1).tolist() == [1, 2, 3]
    assert rk.cluster.felzenszwalb(0, [], [], scale=1).tolist() == []


@pytest.mark.parametrize(
    ("n", "edges", "weights", "message"),
    [
        (2, [[0, 2]], [1], "from 0 to n - 1 = 1, not 2"),
        (2, [[-1, 0]], [1], "not -1"),
        (2, [[0.5, 1]], [1], "integer vertices"),
        (2, [0, 1], [1], r"shape \(E, 2\)"),
        (2, [[0, 1]], [1, 2], "one an edge"),
        (2, [[0, 1]], [-3], "one is -3"),
        (2, [[0, 1]], [np.nan], "one is nan"),
        (2, [[0, 1]], ["1"], "real numbers"),
        (2**40, [], [], "n must be at most"),
    ],
)
def test_bad_graphs_are_named(n, edges, weights, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rk.cluster.felzenszwalb(n, edges, weights, scale=1)
