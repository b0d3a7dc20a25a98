import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import regionkit as rk


@given(
    arrays(
        np.int64,
        array_shapes(min_dims=2, max_dims=3),
        elements=st.sampled_from([0, 1, 2, 7, 3_000_000_000, 3_000_000_001]),
    ),
    st.integers(0, 6),
)
def test_keeps_exactly_the_large_ids(labels, min_size):
    expected = [id_ * int((labels == id_).sum() >= min_size) for id_ in labels.flat]
    kept = rk.remove_small(labels, min_size)
    assert kept.reshape(-1).tolist() == expected
    assert np.array_equal(rk.remove_small(kept, min_size), kept)


def test_sizes_add_up_across_threads():
    labels = np.ones((1100, 1000), np.int32)
    labels[[0, -1], 0], labels[500, 0] = 2, 3
    assert np.unique(rk.remove_small(labels, 2)).tolist() == [0, 1, 2]


def test_drops_the_speck_of_a_mask():
    mask = np.zeros((8, 8), np.uint8)
    mask[0, 0] = mask[3:7, 3:7] = 255
    assert np.count_nonzero(rk.remove_small(rk.components(mask), 4)) == 16


@pytest.mark.parametrize("min_size", [-1, 2.5, "3"])
def test_bad_min_size(min_size):
    with pytest.raises((TypeError, ValueError), match="min_size must be a whole number"):
        rk.remove_small([[1]], min_size)
