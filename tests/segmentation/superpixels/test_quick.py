import dask.array as da
import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage.segmentation import slic

import regionkit as rk

PHOTO = skimage.data.coffee()[:250, :330]


def assert_connected(labels, n):
    faces = 2 * labels.ndim
    assert np.array_equal(rk.components(labels, connectivity=faces), labels)
    assert labels.max() == n


def patches(shape, n_bands, seed=0):
    """Return noisy patches with bands, and the patch of each pixel."""
    rng = np.random.default_rng(seed)
    truth = ndimage.gaussian_filter(rng.random((6, *shape)), (0, *[7] * len(shape))).argmax(axis=0)
    levels = rng.permuted(np.tile(np.linspace(0, 1, 6), (n_bands, 1)), axis=1).T
    return levels[truth] + rng.normal(0, 0.02, (*shape, n_bands)), truth + 1


@settings(deadline=None, derandomize=True, max_examples=120)
@given(
    st.lists(st.integers(1, 40), min_size=2, max_size=3),
    st.floats(0, 1),
    st.sampled_from([1, 2, 256]),
    st.sampled_from([0, 0.5, 1]),
)
def test_there_are_exactly_n_connected_regions(shape, share, levels, compactness):
    image = np.random.default_rng(0).integers(0, levels, shape).astype(np.uint8)
    n = max(1, round(image.size**share))
    options = {"quick": True, "compactness": compactness, "channel_axis": None}
    assert_connected(rk.superpixels(image, n, **options), n)


@pytest.mark.parametrize("n_bands", [1, 3, 4, 9])
def test_regions_follow_edges_in_any_bands(n_bands):
    image, truth = patches((150, 190), n_bands)
    labels = rk.superpixels(image, 150, quick=True)
    assert rk.metrics.asa(labels, truth) > 0.98


def test_an_edge_in_the_last_of_many_bands_is_found():
    image, truth = patches((150, 190), 1)
    others = ndimage.gaussian_filter(np.random.default_rng(1).random((150, 190, 8)), (30, 30, 0))
    assert rk.metrics.asa(rk.superpixels(np.dstack([others, image]), 150, quick=True), truth) > 0.9


def test_it_fits_a_photograph_as_well_as_slic():
    ours, peers = rk.superpixels(PHOTO, 200, quick=True), slic(PHOTO, 200)
    assert rk.metrics.explained_variation(ours, PHOTO) > rk.metrics.explained_variation(
        peers, PHOTO
    )


def test_a_volume_follows_its_edges_and_its_spacing():
    image, truth = patches((40, 60, 60), 1)
    labels = rk.superpixels(image, 400, quick=True)
    assert_connected(labels, 400)
    assert rk.metrics.asa(labels, truth) > 0.9
    flat = rk.superpixels(np.zeros((24, 96, 96, 1)), 64, quick=True, spacing=(4, 1, 1))
    sides = np.mean([[it.stop - it.start for it in box] for box in ndimage.find_objects(flat)], 0)
    assert sides * [4, 1, 1] == pytest.approx(24, abs=4)


@pytest.mark.parametrize("depth", [2, 3, 6])
def test_a_stack_of_few_slices_is_fitted_as_well_as_one_slice(depth):
    image, truth = patches((300, 300), 1)
    alone = rk.metrics.asa(rk.superpixels(image, 100, quick=True), truth)
    labels = rk.superpixels(np.stack([image] * depth), 100, quick=True)
    assert rk.metrics.asa(labels, np.stack([truth] * depth)) > alone


def test_a_narrow_strip_is_cut_at_its_steps():
    rng = np.random.default_rng(0)
    truth = np.tile(np.repeat(np.arange(1, 21), rng.integers(100, 400, 20)), (2, 1))
    image = rng.permutation(21)[truth] + rng.normal(0, 0.1, truth.shape)
    assert rk.metrics.asa(rk.superpixels(image, 50, quick=True), truth) > 0.99


def test_compactness_makes_regions_rounder():
    found = [rk.superpixels(PHOTO, 200, quick=True, compactness=it) for it in (0, 0.5, 1)]
    assert np.diff([rk.metrics.compactness(it) for it in found]).min() > 0


def test_the_type_and_the_threads_change_nothing():
    large = np.tile(PHOTO, (5, 4, 1))
    try:
        rk.set_threads(1)
        expected = rk.superpixels(large, 4000, quick=True)
        rk.set_threads(3)
        assert np.array_equal(rk.superpixels(large.astype(np.float32), 4000, quick=True), expected)
    finally:
        rk.set_threads(None)


def masks():
    y, x = np.indices(PHOTO.shape[:2])
    yield pytest.param(np.hypot(x - 150, y - 130) < 100, id="disc")
    yield pytest.param(x != 101, id="a slit")
    yield pytest.param((y == 7) | (x == 9), id="lines between the anchors")
    yield pytest.param((x > 60) | (np.hypot(x - 21, y - 21) < 1), id="an island")


@pytest.mark.parametrize("mask", list(masks()))
def test_missing_pixels_are_left_out_and_change_nothing(mask):
    labels = rk.superpixels(PHOTO, 30, quick=True, mask=mask)
    assert_connected(labels, 30)
    assert np.array_equal(labels > 0, mask)
    assert np.array_equal(
        rk.superpixels(PHOTO * mask[..., None], 30, quick=True, mask=mask), labels
    )


def test_a_small_mask_lays_no_fine_grid_over_a_large_image():
    large = np.tile(PHOTO, (4, 3, 1))
    mask = np.hypot(*(np.indices(large.shape[:2]) - 500)) < 30
    expected = rk.superpixels(large, 100, learned=False, mask=mask)
    assert np.array_equal(rk.superpixels(large, 100, quick=True, mask=mask), expected)


@pytest.mark.parametrize("chunks", [(97, 110), (250, 43), ((1, 246, 2, 1), (3, 327))])
@pytest.mark.parametrize("n", [12, 300, 30_000])
def test_chunks_give_the_same_labels(chunks, n):
    lazy = rk.superpixels(da.from_array(PHOTO, (*chunks, 3)), n, quick=True)
    assert np.array_equal(lazy.compute(), rk.superpixels(PHOTO, n, quick=True))


def test_chunks_of_a_masked_volume_give_the_same_labels():
    image, truth = patches((30, 50, 50), 1)
    lazy = rk.superpixels(da.from_array(image, (13, 30, 21, 1)), 90, quick=True, mask=truth != 2)
    assert np.array_equal(lazy.compute(), rk.superpixels(image, 90, quick=True, mask=truth != 2))
