"""No blemish, lighting or kind of noise decides what ``objects`` finds."""

import dask.array as da
import numpy as np
import pytest
import skimage.data
from scipy import ndimage

import regionkit as rk
from regionkit._core.notices import gathered_notices
from tests.segmentation.objects.fields import (
    BRIGHT,
    DARK,
    DISCS,
    N_DISCS,
    X,
    Y,
    as_jpeg,
    counts,
    disc,
    discs,
    jpeg_file,
    lit_paper,
    noise,
    painted,
)

SCATTERED = np.random.default_rng(1).random(Y.shape)
GLOW = np.exp(-((Y - 120) ** 2 + (X - 150) ** 2) / (2 * 60**2))
BAR = np.s_[260:268, 150:270]


def assert_finds(labels, wanted, n_others=0):
    found = rk.metrics.match_objects(labels, rk.components(wanted), iou=0.8)
    assert (found.false_negatives, found.false_positives) == (0, n_others)


BLEMISHED = {
    "dead block": (painted(BRIGHT, np.s_[20:22, 20:22], 0), 0),
    "black bar": (painted(BRIGHT, BAR, 0), 0),
    "white bar": (painted(DARK, BAR, 255), 0),
    "fill value": (painted(BRIGHT.astype(np.float32), BAR, -9999), 0),
    "hot pixels": (painted(BRIGHT, SCATTERED < 0.004, 65535), 0),
    "salt and pepper": (painted(painted(DARK, SCATTERED < 0.005, 0), SCATTERED > 0.995, 255), 0),
    "hot block": (painted(BRIGHT, np.s_[20:23, 20:23], 65535), 1),
    "fleck": (painted(BRIGHT, disc(20, 72, 15), 4095), 1),
    "five flecks": (painted(BRIGHT, discs([(20, x) for x in range(28, 250, 45)], 8), 4095), 5),
    "noisy margin": (painted(BRIGHT, X < 25, counts(10 + noise(3))[X < 25]), 0),
    "round field": (BRIGHT * disc(140, 140, 160), 0),
    "round dark field": (DARK * disc(140, 140, 160), 0),
    "glow": (counts(BRIGHT + 600 * GLOW), 0),
    "glow behind dark discs": (counts(DARK + 120 * GLOW), 0),
    "glow with its shot noise": (
        np.random.default_rng(0).poisson(50 + 200 * DISCS + 400 * GLOW),
        0,
    ),
}


@pytest.mark.parametrize(("image", "n_others"), BLEMISHED.values(), ids=BLEMISHED)
def test_a_blemish_hides_no_object(image, n_others):
    assert_finds(rk.objects(image), DISCS, n_others)


@pytest.mark.parametrize("widths", [((0, 0), (1, 0)), ((0, 10), (30, 0)), 20, 120])
@pytest.mark.parametrize(("image", "blank"), [(BRIGHT, 0), (BRIGHT, 4095), (DARK, 0), (DARK, 255)])
def test_blank_margins_are_neither_background_nor_objects(image, blank, widths):
    assert_finds(rk.objects(np.pad(image, widths, constant_values=blank)), np.pad(DISCS, widths))


def test_the_corners_that_a_rotation_leaves_are_margins():
    assert rk.objects(ndimage.rotate(DARK, 20, order=1)).max() == N_DISCS


def test_hot_pixels_leave_real_nuclei_alone(data):
    cells = rk.read(data / "real" / "bbbc022_cells_3ch_16bit.tif").pixels[..., 0]
    is_hot = np.random.default_rng(0).random(cells.shape) < 0.004
    clean = rk.objects(cells)
    assert clean.max() == 23
    assert_finds(rk.objects(painted(cells, is_hot, 65535)), clean)


def test_a_fleck_as_bright_as_the_objects_uncovers_no_haze():
    few, haze = discs([(50, 50), (140, 200), (230, 90)], 6), ndimage.gaussian_filter(noise(60), 8)
    image = counts(15 + 200 * few + haze.clip(min=0) ** 2 / 4 + noise(0.5, seed=1), np.uint8)
    assert_finds(rk.objects(painted(image, disc(140, 60, 15), 255)), few, 1)


EMPTY = {
    "JPEG": as_jpeg(100 + noise(5)),
    "faint noise as JPEG": as_jpeg(100 + noise(2), 50),
    "colour JPEG": as_jpeg(np.add([100, 60, 150], noise(8, (*Y.shape, 3)))),
    "blurred": ndimage.gaussian_filter(noise(20), 1),
    "blurred and rounded": counts(100 + ndimage.gaussian_filter(noise(2), 2)),
    "clipped": counts(noise(5) - 8),
    "banded": noise(3) + noise(3, (len(Y), 1)),
    "long tail": np.random.default_rng(0).exponential(size=Y.shape),
    "glow": np.random.default_rng(0).poisson(50 + 500 * GLOW),
    "dark JPEG": as_jpeg(4 + noise(2)),
    "waves": noise(1) + 0.5 * np.sin(X / 3),
    "padded": np.pad(counts(500 + noise(15)), 20),
    **{f"{it} photons": np.random.default_rng(0).poisson(it, Y.shape) for it in (0.01, 0.3, 3)},
}


@pytest.mark.parametrize("image", EMPTY.values(), ids=EMPTY)
def test_noise_of_any_kind_has_no_objects(image):
    assert not rk.objects(image).any()


@pytest.mark.parametrize("kind", ["long tail", "blurred", "JPEG", "faint noise as JPEG"])
def test_noise_has_no_outlines(kind):
    assert rk.outlines(EMPTY[kind], labels=False) == []


@pytest.mark.parametrize("radius", [6, 20, 130])
@pytest.mark.parametrize(("sign", "word"), [(1, "bright"), (-1, "dark")])
def test_the_polarity_of_one_object_is_right_and_reported(radius, sign, word):
    crystal = disc(140, 140, radius)
    with gathered_notices() as lines:
        assert_finds(rk.objects(counts(128 + sign * 60 * crystal + noise(3))), crystal)
    assert f"objects are {word}" in lines[0]


def test_the_level_is_reported_in_the_images_units():
    with gathered_notices() as lines:
        rk.objects(1e-12 * (5 + 4 * DISCS))
        rk.objects(DARK, threshold=150, dark=True)
    assert lines == [
        "objects are bright, and cut 2e-12 above a background of 5e-12",
        "objects are dark: the pixels below 150",
    ]


def test_a_speck_between_the_samples_has_its_polarity():
    image = painted(counts(128 + noise(3, (1000, 1000))), np.s_[501:505, 501:505], 40)
    assert np.unique(rk.objects(image)).tolist() == [0, 1]


def test_the_callers_polarity_may_make_objects_of_the_background():
    assert rk.objects(DARK, dark=True).max() == N_DISCS
    plate = counts(200 - 150 * ndimage.binary_dilation(DISCS, iterations=5) + noise(3))
    assert rk.objects(plate, dark=False).max() == 1


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("side", "pitch", "radius"), [(400, 40, 18), (900, 12, 4)])
def test_packed_objects_are_no_background(side, pitch, radius, sign):
    packed = np.hypot(*(np.indices((side, side)) % pitch - pitch / 2)) < radius
    image = sign * 70 * ndimage.gaussian_filter(packed * 1.0, 0.8) + noise(4, packed.shape)
    assert rk.objects(image, split_touching=True).max() == (side // pitch) ** 2


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("cover", [0.3, 0.6, 0.7, 0.8])
def test_overlapping_objects_are_no_background(cover, sign):
    is_centre = np.random.default_rng(3).random((400, 400)) < -np.log1p(-cover) / (np.pi * 14**2)
    crowd = ndimage.distance_transform_edt(~is_centre) < 14
    image = sign * 60 * ndimage.gaussian_filter(crowd * 1.0, 1) + noise(3, crowd.shape)
    assert np.mean((rk.objects(image) > 0) == crowd) > 0.95


@pytest.mark.parametrize("sign", [1, -1])
def test_gravel_is_no_noise(sign):
    stones = skimage.data.gravel()
    labels = rk.objects(sign * stones.astype(np.int16), split_touching=True)
    assert labels.max() > 500
    assert stones[labels > 0].mean() > stones[labels == 0].mean() + 40


@pytest.mark.parametrize("step", [8, 15, -15])
@pytest.mark.parametrize("column", [250, 750])
def test_a_faint_step_in_the_background_is_no_object(step, column):
    y, x = np.indices((1000, 1000))
    part = np.hypot(y - 500, x - column) < 45
    image = 100 + step * (x > 500) + 100 * part + noise(2, part.shape)
    assert_finds(rk.objects(image), part)
    assert len(rk.outlines(image)) == 1


@pytest.mark.parametrize("size", [196, 210])
def test_the_corners_around_a_dish_are_no_gaps_in_a_crowd(size):
    y, x = np.indices((400, 400))
    colonies = np.hypot(y % 57 - 28, x % 57 - 28) < 9
    dish, inner = (np.hypot(y - 200, x - 200) < radius for radius in (size, 140))
    labels = rk.objects(np.where(dish, 180 - 60 * colonies, 10) + noise(3, y.shape))
    assert np.mean((labels > 0)[inner] == colonies[inner]) > 0.98


@pytest.mark.parametrize("sign", [1, -1])
def test_crossing_fibres_are_objects_but_the_borders_of_grains_are_not(sign):
    rng, (y, x) = np.random.default_rng(0), np.indices((500, 500))
    lines = zip(rng.uniform(0, np.pi, 30), rng.uniform(-300, 300, 30), strict=True)
    offsets = [(y - 250) * np.cos(angle) + (x - 250) * np.sin(angle) - at for angle, at in lines]
    fibres = np.abs(offsets).min(axis=0) < 4
    cells = rk.expand(rk.components(rng.random(y.shape) < 0.0005))
    grains = ndimage.maximum_filter(cells, 7) == ndimage.minimum_filter(cells, 7)
    for wanted in (fibres, grains):
        labels = rk.objects(sign * 60 * wanted + noise(3, y.shape))
        assert np.mean((labels > 0) == wanted) > 0.95


def test_many_faint_objects_are_no_noise():
    packed = np.hypot(Y % 40 - 20, X % 40 - 20) < 13
    assert rk.objects(2 * packed + noise(1)).max() == 49


def test_a_volume_may_be_padded_and_fade_with_depth():
    z, y, x = np.indices((24, 90, 90))
    balls = np.hypot(3 * (z % 12 - 6), np.hypot(y % 30 - 15, x % 30 - 15)) < 9
    volume = counts((500 + 300 * balls) * (1 - z / 50) + noise(20, z.shape))
    widths = (2, 0), (0, 0), (9, 0)
    labels = rk.objects(np.pad(volume, widths), spacing=(3, 1, 1), channel_axis=None)
    assert rk.metrics.match_objects(labels, rk.components(np.pad(balls, widths))).accuracy == 1


def plants_on_soil():
    shade = ndimage.gaussian_filter(noise(1), 3)
    colours = np.where(DISCS[..., None], [70, 125, 55], [120, 85, 55])
    return counts(colours * (1 + 0.2 * shade / shade.std())[..., None] + noise(4, (*Y.shape, 3), 1))


def test_plants_are_parted_from_soil_by_their_colour():
    image = plants_on_soil()
    assert_finds(rk.objects(image), DISCS)
    by_mean = rk.objects(image, color="mean")
    assert rk.metrics.match_objects(by_mean, rk.components(DISCS)).true_positives == 0


@pytest.mark.parametrize("ground", [10, 240])
def test_objects_of_many_hues_are_all_found(ground):
    hues = np.array([[200, 30, 30], [30, 160, 40], [40, 40, 200], [220, 200, 30]])
    image = np.where(DISCS[..., None], hues[rk.components(DISCS) % 4], ground)
    assert_finds(rk.objects(counts(image + noise(3, image.shape))), DISCS)


@pytest.mark.parametrize(
    "image",
    [
        np.pad(BLEMISHED["hot pixels"][0], ((0, 7), (30, 0))),
        BLEMISHED["glow behind dark discs"][0],
        np.where(X < 40, np.nan, BLEMISHED["fleck"][0]),
        plants_on_soil(),
    ],
    ids=["margins", "glow", "missing", "colour"],
)
def test_chunks_give_the_same_labels_and_report(image):
    with gathered_notices() as lines:
        lazy = rk.objects(da.from_array(image, (150, 101, 3)[: image.ndim]), split_touching=True)
        np.testing.assert_array_equal(lazy.compute(), rk.objects(image, split_touching=True))
    assert len(lines) == 1


@pytest.mark.parametrize("shade", [0, 0.05])
@pytest.mark.parametrize(("deviation", "quality"), [(0, 75), (0, 90), (1, 75), (2, 70), (2, 90)])
def test_the_colour_blocks_of_a_blank_jpeg_are_no_objects(shade, deviation, quality):
    paper = (1, 0.95, 0.8), shade, deviation, quality
    assert not rk.objects(lit_paper(*paper)).any()
    assert rk.objects(lit_paper(*paper, marks=0.2 * disc(100, 120, 7))).max() == 1
    assert rk.objects(lit_paper(*paper, marks=0.06 * DISCS)).max() == N_DISCS


def test_small_faint_spots_in_a_jpeg_are_no_blocks():
    spots = discs([(50, 60), (140, 200), (230, 90)], 3)
    assert rk.objects(jpeg_file(200 - 16 * spots + noise(1), 90)).max() == 3


def test_faint_objects_without_compression_are_no_blocks():
    assert rk.objects(counts(20 + 6 * DISCS + noise(0.4), np.uint8)).max() == N_DISCS


def test_a_mark_of_another_hue_in_a_jpeg_is_no_block():
    picture = np.where(disc(100, 120, 9)[..., None], (255, 230, 255), (255, 255, 215))
    labels = rk.objects(jpeg_file(picture, 95))
    assert labels[100, 120]
