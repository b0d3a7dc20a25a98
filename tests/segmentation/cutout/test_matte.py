import numpy as np
import pytest
from scipy import ndimage

import regionkit as rk
from regionkit.segmentation.cutout.depths import signed_depths
from tests.segmentation.cutout.drawn import GREEN, RED, disc, painted

DISC = disc()


@pytest.mark.parametrize(("dtype", "gain"), [(np.uint8, 1), (np.uint16, 257)])
@pytest.mark.parametrize("blur", [0.5, 1])
def test_soft_edges_have_the_true_opacity_and_no_fringe(blur, dtype, gain):
    opacity = ndimage.gaussian_filter(1.0 * DISC, blur)
    mixed = opacity[..., None] * RED + (1 - opacity[..., None]) * GREEN
    rgba = rk.Cutter((gain * mixed).round().astype(dtype)).rgba(DISC)
    assert rgba.dtype == dtype
    assert abs(rgba[..., 3] / gain / 255 - opacity).max() < 0.06
    assert abs(rgba[rgba[..., 3] > 0, :3] / gain - RED).max() < 8


def test_the_inside_is_untouched_and_the_outside_is_gone():
    picture = painted(DISC)
    rgba = rk.Cutter(picture).rgba(DISC)
    inner, outer = disc(radius=22), ~disc(radius=30)
    assert np.array_equal(rgba[inner, :3], picture[inner])
    assert (rgba[inner, 3] == 255).all()
    assert not rgba[outer].any()


def test_the_images_own_transparency_stays():
    alpha = np.broadcast_to(np.repeat(np.uint8([255, 100, 0, 0]), 32), DISC.shape)
    image = rk.Image(np.dstack([painted(DISC), alpha]), "YXC", has_alpha=True)
    assert np.array_equal(rk.Cutter(image).rgba(np.ones_like(DISC))[..., 3], alpha)


def test_bands_become_a_picture_and_an_empty_mask_a_clear_one():
    cutter = rk.Cutter(np.dstack([painted(DISC)] * 2) * 0.01)
    rgba = cutter.rgba(DISC)
    assert rgba.dtype == np.uint8
    assert np.array_equal(rgba[..., 3] > 127, DISC)
    assert not cutter.rgba(np.zeros_like(DISC)).any()


def test_depths_are_near_the_euclidean_ones():
    exact = np.where(DISC, 1, -1) * (sum(map(ndimage.distance_transform_edt, (DISC, ~DISC))) - 0.5)
    depths = signed_depths(DISC, np.ones_like(DISC), 6)
    assert abs(depths - exact.clip(-6, 6)).max() < 0.8
