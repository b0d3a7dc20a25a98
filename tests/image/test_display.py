import io

import numpy as np
import PIL.Image
import pytest

import regionkit as rk


def shown(value):
    return np.array(PIL.Image.open(io.BytesIO(value._repr_png_())))[..., 0].tolist()


def test_a_notebook_shows_the_middle_of_a_stack():
    movie = np.zeros((2, 3, 1, 2), np.uint16)
    movie[0, 1, 0, 1] = 900
    assert shown(rk.Image(movie, "TZYX")) == [[0, 255]]


def test_a_notebook_shows_stronger_boundaries_darker():
    assert shown(rk.Hierarchy([[1, 2, 3]], [[0, 1], [2, 3]], [1.0, 5.0])) == [[204, 0, 255]]


@pytest.mark.parametrize("dtype", ["i2", "u2", "i8"])
def test_the_width_of_a_pictures_integers_changes_nothing(dtype):
    picture = np.random.default_rng(0).integers(30, 200, (9, 9, 3), np.uint8)
    assert np.array_equal(rk.Image(picture.astype(dtype), "YXC").to_rgb(), picture)
    assert np.array_equal(rk.color_histogram(picture.astype(dtype)), rk.color_histogram(picture))
