import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regionkit as rk


def assert_sieved(labels, merged, min_size):
    """No small region has a neighbour, large ones are kept, and pieces stay in one piece."""
    graph = rk.adjacency(merged)
    assert (graph.sizes[graph.edge_rows] >= min_size).all()
    is_large = (np.bincount(labels.ravel()) >= min_size)[labels]
    assert (merged == labels)[is_large | (labels == 0)].all()
    assert rk.components(merged, connectivity=2 * labels.ndim).max() == len(graph.ids)
    assert set(merged[merged == labels]) == set(merged.flat)


@given(
    st.integers(0, 1000), st.integers(0, 12), st.sampled_from([(12, 9), (3, 5, 6)]), st.booleans()
)
def test_small_regions_go_and_large_ones_stay(seed, min_size, shape, with_image):
    rng = np.random.default_rng(seed)
    labels = rk.components(rng.integers(0, 4, shape), connectivity=2 * len(shape))
    image = rng.integers(0, 256, shape, np.uint8) if with_image else None
    assert_sieved(labels, rk.merge_small(labels, min_size, image), min_size)


@pytest.mark.parametrize("min_size", [300, 2000])
def test_regions_with_thousands_of_neighbours_never_join_each_other(min_size):
    rng = np.random.default_rng(0)
    labels = np.arange(1, 200 * 200 + 1).reshape(200, 200)
    labels[::4] = labels[::4, :1]
    image = np.where(np.arange(200)[:, None] % 4 == 0, 0, rng.integers(0, 256, labels.shape))
    assert_sieved(labels, rk.merge_small(labels, min_size, image.astype(np.uint8)), min_size)


def test_regions_that_are_all_small_still_reach_the_size():
    labels = np.arange(1, 17).reshape(4, 4)
    assert np.unique(rk.merge_small(labels, 3), return_counts=True)[1].min() >= 3
    assert len(np.unique(rk.merge_small(labels, 17))) == 1


def test_the_longest_boundary_wins_unless_the_image_differs():
    labels = np.array([[1, 1, 1, 1], [1, 7, 2, 2], [1, 1, 2, 2]])
    assert rk.merge_small(labels, 2)[1, 1] == 1
    assert rk.merge_small(labels, 2, np.zeros(labels.shape, np.uint8))[1, 1] == 1
    assert rk.merge_small(labels, 2, (labels > 1).astype(np.uint8))[1, 1] == 2


def test_spacing_decides_which_boundary_is_longest():
    labels = [[0, 1, 1], [2, 3, 0], [2, 0, 0]]
    assert [rk.merge_small(labels, 2, spacing=s)[1, 1] for s in ((1, 5), (5, 1))] == [1, 2]


def test_huge_ids_are_kept_and_masked_pixels_part_regions():
    labels = [[3_000_000_000, 3_000_000_000, 7, 7, 5]]
    merged = rk.merge_small(labels, 2, mask=[[1, 1, 1, 0, 1]])
    assert merged.tolist() == [[3_000_000_000] * 3 + [0, 5]]
