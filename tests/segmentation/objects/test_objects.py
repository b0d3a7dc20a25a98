import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from skimage import data as samples
from skimage.filters import threshold_otsu

import regionkit as rk
from regionkit.regions.background.statistics import otsu
from regionkit.segmentation.objects.distance import distance_to_outside
from regionkit.segmentation.objects.filtering import blurred

Y, X = np.indices((120, 160))
shapes = array_shapes(min_dims=3, max_dims=3, max_side=8)


def disc(y, x, radius):
    return np.hypot(Y - y, X - x) < radius


def noise(deviation):
    return np.random.default_rng(0).normal(0, deviation, Y.shape).astype(np.float32)


THREE = disc(30, 30, 15), disc(40, 110, 20), disc(90, 70, 12)
DISCS = np.any(THREE, axis=0)


def assert_discs(labels):
    assert labels.max() == 3
    assert np.count_nonzero((labels > 0) != DISCS) < 0.03 * DISCS.sum()


@given(arrays(bool, shapes), st.tuples(*[st.floats(0.5, 4)] * 3))
def test_distances_are_scipys(inside, spacing):
    inside.flat[0] = False
    expected = ndimage.distance_transform_edt(inside, spacing)
    np.testing.assert_allclose(distance_to_outside(inside, spacing), expected, rtol=1e-5)


def test_otsus_level_is_scikit_images():
    assert otsu(samples.coins().ravel() * 1.0) == pytest.approx(
        threshold_otsu(samples.coins()), abs=1
    )


@given(arrays(np.uint8, shapes, elements=st.integers(0, 4)), st.booleans(), st.booleans())
def test_a_given_threshold_gives_just_those_pixels(volume, dark, fill_holes):
    inside = volume < 2 if dark else volume > 2
    inside = ndimage.binary_fill_holes(inside) if fill_holes else inside
    options = {"dark": dark, "fill_holes": fill_holes, "min_size": 1, "channel_axis": None}
    labels = rk.objects(volume, threshold=2, **options)
    np.testing.assert_array_equal(labels, ndimage.label(inside, np.ones((3, 3, 3)))[0])
    parted = rk.objects(volume, threshold=2, split_touching=True, **options)
    np.testing.assert_array_equal(parted > 0, inside)
    np.testing.assert_array_equal(parted, rk.components(parted))


@given(arrays(np.uint8, shapes), st.booleans(), st.integers(0, 99))
def test_any_image_gives_valid_labels(volume, is_flat, seed):
    image = volume[0] if is_flat else volume
    valid = np.random.default_rng(seed).random(image.shape) < seed / 50
    labels = rk.objects(image, mask=valid, split_touching=True, channel_axis=None)
    assert not labels[~valid].any()
    np.testing.assert_array_equal(labels, rk.components(labels))


@pytest.mark.parametrize(
    "image",
    [
        DISCS,
        DISCS.astype(np.uint8),
        (255 * ~DISCS).astype(np.uint8),
        (100 + 4000 * DISCS).astype(np.uint16),
        np.float32(1e-3) * DISCS,
        np.dstack([DISCS * np.uint8(200)] * 3),
    ],
)
def test_a_clean_image_is_cut_exactly(image):
    np.testing.assert_array_equal(rk.objects(image), rk.components(DISCS))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("deviation", [2, 20])
def test_noise_and_uneven_light_change_little(sign, deviation):
    light = 0.5 * X + 0.005 * (Y - 60) ** 2
    assert_discs(rk.objects(sign * (100 * DISCS + light + noise(deviation)).astype(np.float32)))


def test_hot_pixels_are_no_objects():
    image = (300 + 300 * DISCS + noise(30)).astype(np.uint16)
    image[5::37, 7::41] = 65535
    assert_discs(rk.objects(image))


def test_faint_objects_keep_their_size_beside_bright_ones():
    sharp = np.tensordot([1000, 150, 1000], THREE, 1).astype(np.float32)
    assert_discs(rk.objects(ndimage.gaussian_filter(sharp, 1.5) + noise(5)))


def test_a_few_small_objects_in_much_noise_are_found():
    image = np.random.default_rng(0).normal(100, 5, (700, 700)).astype(np.float32)
    image[100:108, 50:58] += 30
    image[400:408, 650:658] += 30
    assert rk.objects(image).max() == 2


@pytest.mark.parametrize("image", [noise(1), noise(0), X.astype(np.float32), noise(1) * np.nan])
def test_an_empty_field_has_no_objects(image):
    assert not rk.objects(image).any()


def test_masked_values_influence_nothing():
    image, valid = 100 * DISCS.astype(np.float32) + noise(10), X >= 25
    first, *others = (rk.objects(np.where(valid, image, f), mask=valid) for f in (0, -9999, np.nan))
    assert first.max() == 3
    assert all(np.array_equal(first, other) for other in others)


def test_only_holes_that_show_the_background_stay():
    part, hole, stain = disc(60, 80, 55), disc(60, 60, 10), disc(60, 110, 4)
    image = (200 * part - 200 * hole - 125 * stain).astype(np.uint8)
    for fill_holes, expected in ((None, ~hole), (False, ~hole & ~stain), (True, True)):
        np.testing.assert_array_equal(rk.objects(image, fill_holes=fill_holes), part & expected)


def test_clumps_part_at_their_necks_and_an_ellipse_stays_whole():
    ellipse = np.hypot((X + Y - 190) / 60, (X - Y - 30) / 16) < 1
    clump = disc(30, 30, 20) | disc(48, 55, 15)
    assert rk.objects(clump | ellipse).max() == 2
    labels = rk.objects(clump | ellipse, split_touching=True)
    assert labels.max() == 3
    assert len({*labels[disc(30, 30, 17)], *labels[disc(48, 55, 12)]}) == 2


def test_splitting_follows_the_spacing():
    z, y, x = np.indices((16, 30, 30))
    balls = np.any([np.hypot(np.hypot(y - 15, x - 15), 4 * z - at) < 12 for at in (20, 40)], axis=0)
    assert rk.objects(balls, split_touching=True, spacing=(4, 1, 1), channel_axis=None).max() == 2


def test_textured_coins_in_uneven_light_are_counted():
    assert rk.objects(samples.coins(), split_touching=True).max() == 24


@pytest.mark.parametrize(
    ("name", "options", "fewest", "most"),
    [
        ("bbbc022_cells_3ch_16bit", ["--channel", 0, "--split-touching"], 25, 25),
        ("nuclei_3d_anisotropic", ["--split-touching"], 115, 140),
        ("spots_3d_16bit", [], 12, 24),
    ],
)
def test_the_command_counts_real_objects(data, run, name, options, fewest, most):
    run("objects", data / "real" / f"{name}.tif", *options, "-o", "labels.npy")
    assert fewest <= np.load("labels.npy").max() <= most


@pytest.mark.parametrize(
    "option",
    [
        {"threshold": np.nan},
        {"min_size": -1},
        {"dark": "yes"},
        {"sigma": -1},
        {"diameter": 0},
        {"color": "red"},
    ],
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        rk.objects(DISCS, **option)


def test_splitting_beside_a_lone_object_warns_of_nothing(caplog):
    discs = np.any([np.hypot(Y - 60, X - x) < 14 for x in (30, 54, 120)], axis=0)
    discs |= np.hypot(Y - 20, X - 30) < 10
    discs |= (np.hypot(Y - 20, X - 110) < 10) | (np.hypot(Y - 20, X - 127) < 10)
    assert rk.objects(discs, split_touching=True).max() == 6
    assert not caplog.records


@pytest.mark.parametrize("shape", [(30, 40), (700, 800)])
def test_the_blur_mirrors_the_border_of_small_and_large_images(shape):
    values = np.random.default_rng(0).random(shape, np.float32)
    smooth = blurred(values[None], rk.Image(values, "YX").to_raster(), 1.0, None)
    np.testing.assert_allclose(smooth[0], ndimage.gaussian_filter(values, 1.0), atol=1e-5)
