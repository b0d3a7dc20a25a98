import numpy as np
import pytest
from scipy import ndimage

from regionkit.image.arguments import as_raster
from regionkit.image.planes import plane_units, to_planes
from regionkit.image.smoothing import axis_sigmas, gaussian, halo

SIGMAS = [(0, 0.8, 0.8), (1, 0, 2), (0.5, 6, 0), (0, 0, 0), (1.2, 0, 0)]


def noise(shape=(2, 7, 30, 41)):
    return np.random.default_rng(0).random(shape, np.float32)


def scipy_blur(planes, sigmas):
    return ndimage.gaussian_filter(planes.astype(float), (0, *sigmas), mode="nearest")


@pytest.mark.parametrize("sigmas", SIGMAS)
@pytest.mark.parametrize("shape", [(2, 7, 30, 41), (1, 1, 1, 1), (1, 1, 9, 2)])
def test_blur_equals_scipy(sigmas, shape):
    planes = noise(shape)
    np.testing.assert_allclose(gaussian(planes, sigmas), scipy_blur(planes, sigmas), atol=1e-6)


@pytest.mark.parametrize("sigmas", SIGMAS)
@pytest.mark.parametrize("filler", [0, -9999, np.nan, np.inf])
def test_masked_blur_is_the_weighted_mean_of_valid_pixels(sigmas, filler):
    planes = noise()
    valid = planes[0] > 0.3
    weights = np.where(valid, scipy_blur(valid[None], sigmas), np.inf)
    blurred = gaussian(np.where(valid, planes, np.float32(filler)), sigmas, valid)
    np.testing.assert_allclose(blurred, scipy_blur(planes * valid, sigmas) / weights, atol=1e-5)


@pytest.mark.parametrize("sigmas", SIGMAS)
def test_flat_areas_stay_exactly_flat_beside_missing_pixels(sigmas):
    valid = noise()[0] > 0.3
    flat = np.full((1, *valid.shape), 201.7, np.float32)
    assert np.array_equal(gaussian(flat, sigmas), flat)
    assert np.array_equal(gaussian(flat, sigmas, valid), flat * valid)


@pytest.mark.parametrize("hole", [np.s_[:, :3, :3], np.s_[2:4, 14:17, 18:25]])
def test_a_window_with_its_halo_has_the_bits_of_the_whole(hole):
    planes, sigmas = noise(), (0.4, 1.0, 1.5)
    valid = np.ones(planes.shape[1:], bool)
    valid[hole] = False
    tile = np.s_[3:5, 12:20, 17:35]
    margins = halo(sigmas)
    window = tuple(slice(s.start - m, s.stop + m) for s, m in zip(tile, margins, strict=True))
    part = gaussian(planes[:, *window].copy(), sigmas, valid[window])
    inner = tuple(slice(margin, -margin) for margin in margins)
    assert np.array_equal(part[:, *inner], gaussian(planes, sigmas, valid)[:, *tile])


def test_sigma_counts_pixels_of_the_finest_axis():
    assert axis_sigmas(1, (2, 0.5, 1), 3) == (0.25, 1, 0.5)
    assert axis_sigmas(1, (1, 30, 30), 2) == (0, 1, 1)


@pytest.mark.parametrize("n_channels", [1, 3, 5])
def test_planes_hold_the_window(n_channels):
    samples = (noise((3, 8, 9, n_channels)) * 255).astype(np.uint8)
    window = np.s_[1:, 2:7, 3:]
    assert np.array_equal(to_planes(samples, window), np.moveaxis(samples[window], -1, 0))


@pytest.mark.parametrize(("offset", "step"), [(10**12, 1), (-1e9, 0.25), (0, 1e300), (0, 1e-300)])
def test_planes_keep_small_differences_of_extreme_values(offset, step):
    raster = as_raster(offset + step * np.arange(12).reshape(3, 4))
    units = plane_units(raster.value_range)
    steps = np.diff(to_planes(raster.samples, units=units).ravel()).astype(float)
    np.testing.assert_allclose(steps / units.gain, step, rtol=1e-5)
