from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
import skimage.data
import skimage.measure
import skimage.segmentation
from hypothesis import given, settings
from hypothesis import strategies as st

import regionkit as rk
from regionkit.segmentation.felzenszwalb import block, rounds, seams, tile
from tests.felzenszwalb_reference import cases

PLAIN = {"sigma": 0, "min_size": 1}
LAYOUTS = [
    np.ascontiguousarray,
    np.asfortranarray,
    lambda array: array[::-1].copy()[::-1],
    lambda array: array.astype(array.dtype.newbyteorder()),
]


def tiles_of(n_pixels):
    return mock.patch.object(block, "PIXELS_PER_TILE", n_pixels)


def quadrants():
    noise = np.random.default_rng(0).integers(0, 6, (32, 32))
    return np.kron([[40, 90], [150, 210]], np.ones((16, 16), int)) + noise


@pytest.fixture(scope="module")
def photo():
    return skimage.data.astronaut()[:300, 100:400]


@settings(max_examples=200)
@given(
    cases(),
    st.sampled_from(["u1", "u2", "i2", "i8", "f2", "f4", "f8"]),
    st.sampled_from(LAYOUTS),
    st.sampled_from([1, 6, 20, 70, 10**6]),
    st.integers(1, 3),
)
def test_any_tiling_equals_the_plain_method(case, dtype, layout, tile_size, threads):
    rk.set_threads(threads)
    with tiles_of(tile_size), mock.patch.object(seams, "_EDGES_PER_CALL", 50):
        labels = rk.felzenszwalb(layout(case.image.astype(dtype)), mask=case.mask, **case.options)
    assert labels.dtype == np.int32
    assert np.array_equal(labels, case.expected())


@settings(max_examples=150)
@given(cases(), st.sampled_from([0.1, 1.5, 20]), st.integers(1, 3))
def test_one_tile_in_rounds_equals_the_plain_method(case, edges_per_pixel, threads):
    rk.set_threads(threads)
    with (
        mock.patch.object(block, "_sweep_tree", return_value=None),
        mock.patch.object(rounds, "_EDGES_PER_PIXEL", edges_per_pixel),
    ):
        labels = rk.felzenszwalb(case.image, mask=case.mask, **case.options)
    assert np.array_equal(labels, case.expected())


@pytest.mark.parametrize(
    ("kind", "is_one_tile"), [("photo", False), ("bowl", True), ("stack", True)]
)
@pytest.mark.parametrize("threads", [1, 8])
def test_images_that_defer_most_edges_are_swept_as_one_tile(kind, is_one_tile, threads):
    rk.set_threads(threads)
    y, x = np.indices((800, 800), np.float32)
    image = {
        "photo": np.tile(skimage.data.camera(), (2, 2)),
        "bowl": (y - 310.3) ** 2 + 1.7 * (x - 402.8) ** 2,
        "stack": np.stack([skimage.data.camera()[z : z + 150, z : z + 150] for z in range(40)]),
    }[kind]
    with mock.patch.object(block, "sweep_large_tile", wraps=block.sweep_large_tile) as large:
        labels = rk.felzenszwalb(image, channel_axis=None)
    assert large.called == is_one_tile
    with mock.patch.object(block, "_MOST_DEFERRED", np.inf):
        assert np.array_equal(labels, rk.felzenszwalb(image, channel_axis=None))


def test_one_tile_keeps_fewer_edges_than_pixels_when_all_are_refused():
    noise = np.random.default_rng(0).random((20, 30, 30))
    options = {"scale": 0, "sigma": 0, "channel_axis": None}
    with (
        mock.patch.object(block, "_sweep_tree", return_value=None),
        mock.patch.object(tile, "close_regions", wraps=tile.close_regions) as close,
    ):
        labels = rk.felzenszwalb(noise, **options)
    assert close.call_args.args[2].size < noise.size
    assert np.array_equal(labels, rk.felzenszwalb(noise, **options))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("scale", [0.05, 0.4, 2])
def test_partition_equals_scikit_image_without_ties(channels, scale):
    image = np.random.default_rng(0).random((60, 70, channels), np.float32)
    theirs = skimage.segmentation.felzenszwalb(image.astype(float), 255 * scale, **PLAIN)
    with tiles_of(500):
        ours = rk.felzenszwalb(image, scale=scale, **PLAIN)
    pairs = np.unique(ours.astype(np.int64) << 32 | theirs)
    assert len(pairs) == ours.max() == len(np.unique(theirs)) > 1


@pytest.mark.parametrize(("sigma", "tile_size"), [(0.8, 900), (0.8, 20_000), (6, 5000)])
def test_a_photograph_has_the_same_labels_on_any_tiles(photo, sigma, tile_size):
    y, x = np.indices(photo.shape[:2])
    mask = (y - 120) ** 2 + (x - 140) ** 2 > 40**2
    rk.set_threads(1)
    expected = rk.felzenszwalb(photo, sigma=sigma, mask=mask)
    rk.set_threads(3)
    with tiles_of(tile_size):
        assert np.array_equal(rk.felzenszwalb(photo, sigma=sigma, mask=mask), expected)


@pytest.mark.parametrize("connectivity", [4, 8])
def test_regions_are_connected_large_enough_and_in_raster_order(photo, connectivity):
    labels = rk.felzenszwalb(photo, min_size=50, connectivity=connectivity)
    assert np.array_equal(skimage.measure.label(labels, connectivity=connectivity // 4), labels)
    assert np.bincount(labels.ravel())[1:].min() >= 50


def test_calls_from_several_threads_agree(photo):
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(rk.felzenszwalb, [photo] * 4)
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i8", "f4", "f8"])
def test_dtype_never_rescales_the_scale(dtype):
    labels = rk.felzenszwalb(quadrants().astype(dtype), scale=300, **PLAIN)
    assert np.array_equal(labels, np.kron([[1, 2], [3, 4]], np.ones((16, 16), int)))


@pytest.mark.parametrize(("offset", "gain"), [(10**15, 1), (0, 2.0**900), (0, 2.0**-900)])
def test_extreme_values_keep_their_regions(offset, gain):
    image = offset + gain * quadrants()
    expected = rk.felzenszwalb(quadrants(), **PLAIN)
    assert np.array_equal(rk.felzenszwalb(image, **PLAIN), expected)
    assert rk.felzenszwalb(image, scale=300 * gain, **PLAIN).max() == 4


def test_default_scale_follows_the_range_and_ignores_hot_pixels(photo):
    expected = rk.felzenszwalb(photo, scale=300)
    for image in (photo, photo / 256, photo * np.uint16(16)):
        assert np.array_equal(rk.felzenszwalb(image), expected)
    hot = photo.astype(np.float32)
    hot[::71, ::71] = 3e38
    assert abs(rk.felzenszwalb(hot).max() - expected.max()) < 0.5 * expected.max()


def test_equal_channels_give_the_regions_of_grey(photo):
    grey = photo[..., 1]
    assert np.array_equal(rk.felzenszwalb(np.dstack([grey] * 4)), rk.felzenszwalb(grey))


def test_nan_pixels_never_become_regions():
    image = np.repeat([[0.0] * 10 + [255.0] * 10], 20, axis=0)
    image[8:12, 8:12] = np.nan
    labels = rk.felzenszwalb(image, scale=100, sigma=0)
    assert np.bincount(labels.ravel()).tolist() == [16, 192, 192]


@pytest.mark.parametrize("scale", [None, 0.2])
def test_masked_values_influence_nothing(scale):
    image, mask = np.random.default_rng(0).random((40, 40)), np.indices((40, 40))[1] >= 8
    first, *others = (
        rk.felzenszwalb(np.where(mask, image, filler), scale=scale, sigma=1, mask=mask)
        for filler in (0, -9999, np.nan)
    )
    assert np.array_equal(first > 0, mask)
    assert all(np.array_equal(first, other) for other in others)


def test_an_image_with_no_valid_pixel_has_no_region():
    assert not rk.felzenszwalb(np.full((5, 6), np.nan)).any()


@pytest.mark.parametrize("sigma", [0, 2])
def test_a_flat_image_is_one_region_even_at_scale_zero(sigma):
    mask = ~np.eye(9, dtype=bool)
    labels = rk.felzenszwalb(np.full((9, 9), 0.7), scale=0, sigma=sigma, min_size=1, mask=mask)
    assert np.array_equal(labels, mask)


def test_a_minimum_above_the_image_size_gives_one_region():
    with tiles_of(100):
        assert rk.felzenszwalb(quadrants(), scale=0, min_size=10**30).max() == 1


def test_a_disc_across_four_tiles_is_one_region():
    y, x = np.indices((64, 64))
    disc = (y - 32) ** 2 + (x - 32) ** 2 <= 400
    with tiles_of(32 * 32):
        labels = rk.felzenszwalb(np.where(disc, 200, 50), scale=100, sigma=0)
    assert np.array_equal(labels, 1 + disc)


def test_spacing_keeps_the_blur_from_crossing_thick_slices():
    volume = np.zeros((8, 10, 10))
    volume[4:] = 100

    def count(spacing):
        return rk.felzenszwalb(volume, scale=50, spacing=spacing, channel_axis=None).max()

    assert count((10, 1, 1)) == 2 < count((3, 3, 3)) == count(None)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("scale", -1),
        ("scale", np.nan),
        ("scale", "300"),
        ("sigma", -0.1),
        ("sigma", 1e9),
        ("min_size", -1),
        ("min_size", 2.5),
        ("connectivity", 6),
    ],
)
def test_impossible_options_are_named(name, value):
    with pytest.raises((ValueError, TypeError), match=f"{name} .*must be"):
        rk.felzenszwalb(quadrants(), **{name: value})


def test_the_command_writes_what_the_function_returns(run, photo):
    np.save("photo.npy", photo)
    options = "--scale", 80, "--sigma", 1, "--min-size", 9, "--connectivity", 4
    run("felzenszwalb", "photo.npy", *options, "-o", "labels.npy")
    expected = rk.felzenszwalb(photo, scale=80, sigma=1, min_size=9, connectivity=4)
    assert np.array_equal(np.load("labels.npy"), expected)
