"""A dish is not the object if it holds many, and any other disc is."""

import dask.array as da
import numpy as np
import pytest
from scipy import ndimage

import regionkit as rk
from regionkit._core.notices import gathered_notices
from tests.segmentation.objects.fields import X, as_jpeg, counts, disc, discs, noise

DISH = disc(140, 140, 128)
WALL = DISH & ~disc(140, 140, 122)
PLACES = [(y, x) for y in range(35, 260, 35) for x in range(35, 260, 35)]
COLONIES = discs([at for at in PLACES if np.hypot(at[0] - 140, at[1] - 140) < 108], 6)


def photographed(values):
    return counts(ndimage.gaussian_filter(values.astype(float), 0.8) + noise(2), np.uint8)


def in_colour(*tones):
    return np.dstack([photographed(np.select([COLONIES, DISH], it[:2], it[2])) for it in tones])


PLAIN = photographed(np.where(DISH, 110, 15) + 100 * COLONIES)
DISHES = {
    "bright colonies": PLAIN,
    "dark colonies": photographed(np.where(DISH, 180, 15) - 100 * COLONIES),
    "faint colonies": photographed(np.where(DISH, 140, 15) + 30 * COLONIES),
    "on white": photographed(np.where(DISH, 70, 240) + 80 * COLONIES),
    "bright wall": photographed(np.where(DISH, 100, 15) + 90 * COLONIES + 120 * WALL),
    "clear dish": photographed(30 + 150 * COLONIES + 120 * WALL),
    "uneven light": photographed((np.where(DISH, 130, 15) + 90 * COLONIES) * (0.7 + X / 900)),
    "cut by the frame": photographed(np.where(disc(140, 140, 155), 110, 15) + 100 * COLONIES),
    "JPEG": as_jpeg(PLAIN),
    "blood agar": in_colour((230, 170, 20), (215, 30, 20), (190, 40, 25)),
}


@pytest.mark.parametrize("image", DISHES.values(), ids=DISHES)
def test_the_objects_in_a_dish_are_found(image):
    with gathered_notices() as lines:
        labels = rk.objects(image)
    found = rk.metrics.match_objects(labels, rk.components(COLONIES), iou=0.7)
    assert (found.false_negatives, found.false_positives) == (0, 0)
    assert "the surround of a round field is left out" in lines[-1]


@pytest.mark.parametrize("radius", range(440, 452, 2))
def test_a_wall_leaves_no_slivers(radius):
    y, x = np.ogrid[-500:500, -500:500]
    distances = np.hypot(y, x)
    colonies = (np.hypot(y % 100 - 50, x % 100 - 50) < 6) & (distances < 400)
    tones = np.select([distances > radius, colonies | (distances > radius - 11)], [15, 200], 110)
    image = counts(ndimage.gaussian_filter(tones + 0.0, 0.8) + noise(2, tones.shape), np.uint8)
    assert rk.objects(image).max() == rk.components(colonies).max()


@pytest.mark.filterwarnings("error")
def test_a_single_column_is_no_dish():
    column = np.zeros((50, 1))
    column[25] = 1
    assert rk.objects(column + noise(0.02, column.shape)).shape == column.shape


DISCS_THAT_ARE_OBJECTS = {
    "plain": (110 * DISH, DISH),
    "few marks": (110 * DISH + 90 * discs([(100, 140), (170, 90), (170, 190)], 8), DISH),
    "perforated": (110 * (DISH & ~COLONIES), DISH & ~COLONIES),
    "grainy": (110 * DISH + DISH * ndimage.gaussian_filter(noise(60, seed=1), 3), DISH),
}


@pytest.mark.parametrize(
    ("image", "wanted"), DISCS_THAT_ARE_OBJECTS.values(), ids=DISCS_THAT_ARE_OBJECTS
)
def test_another_disc_is_one_object(image, wanted):
    assert np.mean(rk.objects(photographed(15 + image)) == wanted) > 0.99


def test_a_large_diameter_asks_for_the_dish():
    assert np.mean(rk.objects(PLAIN, diameter=250) == DISH) > 0.99


def test_chunks_find_the_same():
    chunked = np.asarray(rk.objects(da.from_array(PLAIN, chunks=100)))
    assert np.array_equal(chunked, rk.objects(PLAIN))
