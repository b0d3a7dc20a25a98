import numpy as np
import pytest

import regionkit as rk
from regionkit.image.arguments import as_raster

RAMP = np.arange(64 * 64).reshape(64, 64)


@pytest.mark.parametrize("dtype", ["?", "i1", ">u2", ">i4", "u8", "f2", "f4", ">f8"])
def test_samples_keep_their_values_in_any_dtype_and_layout(dtype):
    pixels = (RAMP % 100).astype(dtype).T[::-1, ::2]
    samples = as_raster(pixels).samples
    assert samples.dtype.isnative
    assert samples.flags.c_contiguous
    assert np.array_equal(samples[0, ..., 0], pixels)


def test_range_ignores_hot_pixels_and_missing_ones():
    pixels = RAMP.astype(float)
    pixels[5, :15:3], pixels[6], pixels[7] = 65535, np.nan, -9999
    assert as_raster(pixels, mask=RAMP // 64 != 7).value_range == pytest.approx((0, 4095), abs=10)


def test_range_finds_one_pixel_in_a_flat_image():
    pixels = np.zeros((1000, 1000), np.uint8)
    pixels[1, 1] = 7
    assert as_raster(pixels).value_range == (0, 7)


def test_a_sample_missing_in_one_band_takes_the_nearest_value():
    pixels = np.array([[(1, 5), (2, 0), (0, 0), (0, 0), (4, 9)]], np.uint8)
    raster = as_raster(rk.Image(pixels, "YXC", nodata=0))
    assert raster.valid.ravel().tolist() == [True, True, False, False, True]
    assert raster.samples[0, 0, 1].tolist() == [2, 5]


def test_alpha_is_a_mask_and_no_colour():
    raster = as_raster(rk.Image(np.array([[(9, 0), (9, 1)]]), "YXC", has_alpha=True))
    assert (raster.n_channels, raster.valid.ravel().tolist()) == (1, [False, True])


def test_masked_arrays_are_missing_where_masked():
    assert as_raster(np.ma.masked_equal([[1, 2]], 2)).valid.ravel().tolist() == [True, False]


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        (np.zeros((0, 4)), {}, "must have pixels"),
        (np.zeros(5), {}, "must have shape"),
        (np.zeros((20, 20, 20)), {}, "channel_axis=None"),
        (np.zeros((4, 4, 3)), {"channel_axis": 3}, "channel_axis must be"),
        (np.zeros((4, 4), complex), {}, "real numbers"),
        ("photo.jpg", {}, "regionkit.read"),
        (RAMP, {"mask": np.ones((3, 3))}, "mask must have"),
        (RAMP, {"spacing": (1, 1, 1)}, "one size for each of 2"),
        (RAMP, {"spacing": (1, 0)}, "above 0"),
    ],
)
def test_bad_input_is_named(image, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        as_raster(image, **options)
