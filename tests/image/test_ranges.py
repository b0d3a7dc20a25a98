import dask.array as da
import numpy as np
import pytest
from scipy import ndimage
from skimage import data as samples

import regionkit as rk
from benchmarks import fields
from regionkit.image.arguments import as_any_raster, as_raster
from regionkit.image.lattice import SHIFTS, despeckled

FARMLAND = fields.farmland(0, 200, 60)[0]


def with_a_fill(bands, share):
    filled = bands.astype(np.float32)
    filled[:, : int(share * bands.shape[1])] = -9999
    return filled


def where(pattern, value):
    """Make a blemish from a function of y and x."""
    return lambda bands: np.where(pattern(*np.indices(bands.shape[:2]))[..., None], value, bands)


def scattered(side, share):
    def pattern(y, _):
        return ndimage.maximum_filter(
            np.random.default_rng(0).random(y.shape) < share / side**2, side
        )

    return pattern


def disc_on_noise(radius, side=1000):
    y, x = np.indices((side, side))
    noise = np.random.default_rng(0).normal(100, 2, (side, side))
    return noise + 100 * (np.hypot(y - 403, x - 551) < radius)


BLEMISHES = {
    "cloud": fields.under_a_cloud,
    "hot pixels": fields.with_hot_pixels,
    "many hot pixels": lambda bands: fields.with_hot_pixels(bands, 0.03),
    "fill": lambda bands: with_a_fill(bands, 0.02),
    "wide fill": lambda bands: with_a_fill(bands, 0.3),
    "mostly fill": lambda bands: with_a_fill(bands, 0.6),
    "hot clumps": where(scattered(3, 0.01), 65_535.0),
    "patches of fill": where(scattered(5, 0.02), -9999.0),
    "stripes of fill": where(lambda y, x: (y + x // 7) % 33 < 3, -9999.0),
    "a frame of fill": where(lambda y, x: np.minimum(y, x) < 1, -9999.0),
    "two fills": lambda bands: with_a_fill(where(lambda y, _: y < 16, 32_767.0)(bands), 0.08),
}


@pytest.mark.parametrize("spoil", BLEMISHES.values(), ids=BLEMISHES)
@pytest.mark.parametrize("image", [FARMLAND, samples.coffee()], ids=["scene", "photograph"])
def test_a_blemish_leaves_the_range_much_as_it_was(image, spoil):
    clean, spoilt = as_raster(image).value_range, as_raster(spoil(image)).value_range
    assert spoilt == pytest.approx(clean, abs=0.2 * np.ptp(clean))


@pytest.mark.parametrize("radius", [2, 5, 35, 200])
@pytest.mark.parametrize("blemish", ["hot pixels", "fill", None])
def test_a_small_object_on_an_empty_ground_is_in_the_range(radius, blemish):
    image = disc_on_noise(radius)[..., None]
    low, high = as_raster(BLEMISHES[blemish](image) if blemish else image).value_range
    assert 90 < low < 100
    assert 195 < high < 210


@pytest.mark.parametrize(
    "change",
    [
        lambda it: ndimage.gaussian_filter(it, 1.5),
        lambda it: ndimage.gaussian_filter(14 * it - 1300, 4).clip(max=200),
        lambda it: it + np.linspace(0, 30, len(it)),
        lambda it: it + np.random.default_rng(1).normal(0, 8, (len(it), 1)),
        lambda it: it + 15 * (np.arange(len(it)) > 300),
    ],
    ids=["blurred", "mottled", "uneven light", "striped", "a faint step"],
)
def test_also_on_a_ground_that_is_not_white_noise(change):
    assert as_raster(change(disc_on_noise(35))).value_range[1] > 195


@pytest.mark.parametrize(("ground", "disc", "noisy"), [(100, 255, 0), (0, 200, 1), (255, 50, 1)])
def test_true_black_and_white_are_no_fill(ground, disc, noisy):
    is_disc = np.hypot(*(np.indices((400, 400)) - 200)) < 120
    noise = np.random.default_rng(0).normal(0, 2, is_disc.shape) * (is_disc == noisy)
    low, high = as_raster(np.where(is_disc, disc, ground) + noise).value_range
    assert (low, high) == pytest.approx(sorted([ground, disc]), abs=10)


def test_flat_drawings_keep_all_their_levels_but_a_fill():
    stripes = np.repeat([0, 200, 255], 100) * np.ones((300, 1))
    assert (
        as_raster(stripes).value_range
        == as_raster(with_a_fill(stripes * 1, 0.02)).value_range
        == (0, 255)
    )
    assert as_raster(samples.shepp_logan_phantom()).value_range == (0, 1)


def test_a_small_object_does_not_shatter_its_ground():
    small, large = (rk.felzenszwalb(disc_on_noise(radius, 700)).max() for radius in (25, 90))
    assert small <= large


def test_hairlines_and_print_are_no_hot_pixels():
    page = np.random.default_rng(0).normal(240, 2, (600, 800))
    page[7::150], page[:, 11::170] = 20, 20
    assert as_raster(page).value_range[0] == 20


@pytest.mark.parametrize("gain", [-1, 1e-30, 1e300])
def test_the_range_follows_any_sign_and_scale(gain):
    image = fields.under_a_cloud(FARMLAND).astype(float)
    expected = sorted(gain * end for end in as_raster(image).value_range)
    assert as_raster(gain * image).value_range == pytest.approx(expected, rel=0.03, abs=0)


def test_a_cloud_does_not_blacken_a_picture():
    plain = np.ones(FARMLAND.shape[:2], int)
    clean, cloudy = (rk.overlay(it, plain) for it in (FARMLAND, fields.under_a_cloud(FARMLAND)))
    assert np.median(cloudy) == pytest.approx(np.median(clean), rel=0.3)


def test_despeckling_clips_to_the_second_extremes_of_the_neighbours():
    values = np.random.default_rng(0).normal(size=(len(SHIFTS), 50))
    ordered = np.sort(values[1:], axis=0)
    assert np.array_equal(
        despeckled(values[0], values[1:]), values[0].clip(ordered[1], ordered[-2])
    )


@pytest.mark.parametrize(
    "image",
    [disc_on_noise(2, 600), fields.with_hot_pixels(FARMLAND), with_a_fill(FARMLAND, 0.1)],
    ids=["missed by the lattice", "hot pixels", "fill"],
)
def test_chunks_change_nothing(image):
    lazy, whole = as_any_raster(da.from_array(image, 77)), as_raster(image)
    assert (lazy.value_range, lazy.band_ranges) == (whole.value_range, whole.band_ranges)
    assert all(map(np.array_equal, lazy.scaling, whole.scaling))


def test_a_band_of_noise_is_left_out_and_a_faint_edge_is_not():
    rng, x = np.random.default_rng(0), np.indices((150, 150))[1]
    noise = rng.normal(size=(4, 150, 150))
    bands = [noise[0] * 1e4, noise[1] + 1.5 * (x > 70), noise[2] * (1 + 3 * (x > 70)), 0 * x]
    assert as_raster(np.dstack(bands)).scaling.bands.tolist() == [1, 2]


def test_three_channels_are_colours_only_if_they_can_share_a_unit():
    photo = samples.coffee()
    assert as_raster(photo / 255).scaling.is_photo
    assert as_raster(photo * [1, 0.6, 0.15]).scaling.is_photo
    assert not as_raster(photo * [1, 1, 1000]).scaling.is_photo
    assert not as_raster(fields.with_a_band_of_noise(photo[..., :2] * 200.0)).scaling.is_photo


@pytest.mark.parametrize("blur", [0, 0.5, 1, 3, 8])
@pytest.mark.parametrize("side", [60, 150, 500])
def test_the_soft_rim_of_a_drawn_shape_is_no_gap(blur, side):
    y, x = np.indices((side, side + 40)) / side
    depths = [
        y - 0.5 - 0.07 * np.sin(8 * x),
        *(r - np.hypot(y - 0.4, x - 0.5) for r in (0.06, 0.3)),
    ]
    for depth in depths:
        shape = ndimage.gaussian_filter((side * depth + 0.5).clip(0, 1), blur)
        for image in (shape, -shape, (255 * shape).round()):
            assert as_raster(image).value_range == pytest.approx(
                (image.min(), image.max()), abs=0.1 * np.ptp(image)
            )
