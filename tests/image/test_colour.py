import numpy as np
import pytest
from skimage.color import rgb2lab

from regionkit.image.arguments import as_raster
from regionkit.image.colour import feature_planes, points_from_lab, points_to_lab

RGB = np.random.default_rng(0).integers(0, 256, (40, 50, 3))


def test_lab_agrees_with_scikit_image_and_inverts():
    rgb = np.vstack([RGB.reshape(-1, 3), RGB.reshape(-1, 3) // 8, 255 * np.eye(3)]) / 255
    lab = points_to_lab(rgb)
    np.testing.assert_allclose(lab, rgb2lab(rgb), atol=0.03)
    np.testing.assert_allclose(points_from_lab(lab), rgb, atol=0.1 / 255)


def test_greys_have_no_chroma_and_keep_their_order_beyond_the_range():
    lab = points_to_lab(np.repeat(np.linspace(-1, 3, 999)[:, None], 3, axis=1))
    assert not lab[:, 1:].any()
    assert (np.diff(lab[:, 0]) > 0).all()


@pytest.mark.parametrize("channels", [np.s_[:], np.s_[:1], np.s_[:2]])
def test_features_ignore_dtype_and_range(channels):
    image = RGB[..., channels]
    expected = feature_planes(as_raster(image.astype(np.uint8)))
    for copy in (image / 255, (16 * image + 900).astype(np.uint16), image * 1e200):
        np.testing.assert_allclose(feature_planes(as_raster(copy)), expected, atol=0.01)


def test_missing_pixels_leave_no_nan():
    image = RGB.astype(float)
    image[3:9] = np.nan
    assert np.isfinite(feature_planes(as_raster(image))).all()


def test_nan_stays_nan():
    assert np.isnan(points_to_lab(np.full((70, 3), np.nan))).all()
