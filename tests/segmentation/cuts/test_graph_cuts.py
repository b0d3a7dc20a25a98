import numpy as np
import pytest

import regionkit as rk
from examples.compare_starts import nine_regions

CUTS = [rk.normalized_cut, rk.min_cut, rk.eigenvector]


@pytest.mark.parametrize("n_superpixels", [None, "one a block"])
@pytest.mark.parametrize("sigma", [None, 20])
@pytest.mark.parametrize("values", [[0, 120, 240], [0, 255], [7]])
def test_tiny_blocks_are_a_region_each(values, sigma, n_superpixels):
    image = np.kron([values], np.ones((6, 6), int))
    labels = rk.normalized_cut(
        image, sigma_color=sigma, n_superpixels=n_superpixels and len(values)
    )
    np.testing.assert_array_equal(labels, np.kron([np.arange(len(values)) + 1], np.ones((6, 6))))


@pytest.mark.parametrize("cut", [rk.normalized_cut, rk.eigenvector])
@pytest.mark.parametrize(("noise", "scale"), [(0, 1), (15, 1), (15, 1 / 255), (15, 16.0)])
def test_finds_nine_regions_at_any_range(cut, noise, scale):
    image, truth = nine_regions(noise=noise)
    labels = cut(image * scale)
    assert labels.max() == 9
    assert rk.metrics.misclassification(labels, truth).fraction < 0.01


@pytest.mark.parametrize("cut", [rk.normalized_cut, rk.min_cut])
@pytest.mark.parametrize("count", [1, 2, 7, 70])
def test_a_count_gives_exactly_so_many_connected_regions(cut, count):
    labels = cut(np.random.default_rng(0).integers(0, 256, (40, 50, 3)), n_regions=count)
    assert labels.max() == count
    np.testing.assert_array_equal(rk.components(labels, connectivity=4), labels)


def test_texture_parts_areas_of_one_mean():
    image = np.full((96, 96), 128)
    image[:, 48:] += 12 * (np.indices((96, 48)).sum(axis=0) % 2 * 2 - 1)
    image[:8] = 0
    labels = rk.normalized_cut(
        image, n_regions=3, n_superpixels=60, sigma_color=30, sigma_texture=1
    )
    assert len({labels[0, 0], labels[60, 10], labels[60, 90]}) == 3


@pytest.mark.parametrize("cut", CUTS)
def test_flat_tiny_masked_and_solid_images(cut):
    assert cut(np.zeros((30, 40))).max() == cut([[5]]).max() == 1
    assert not cut(np.full((4, 4), np.nan)).any()
    volume = np.kron([[[0, 200]]], np.ones((6, 12, 12)))
    np.testing.assert_array_equal(cut(volume, channel_axis=None), 1 + (volume > 0))
    image, valid = nine_regions()[0][::4, ::4], np.ones((64, 64), bool)
    valid[20:24] = False
    labels = cut(image, mask=valid)
    np.testing.assert_array_equal(labels > 0, valid)
    np.testing.assert_array_equal(cut(np.where(valid[..., None], image, 255), mask=valid), labels)


@pytest.mark.parametrize("cut", [rk.normalized_cut, rk.min_cut])
def test_nothing_merges_across_missing_pixels(cut):
    labels = cut(np.zeros((9, 9)), n_regions=2, mask=np.tile([1, 1, 0], (9, 3)))
    assert labels[0].tolist() == [1, 1, 0, 2, 2, 0, 3, 3, 0]


def test_pixel_graph_is_the_affinity_of_the_valid_pixels():
    rng = np.random.default_rng(0)
    image, valid = rng.integers(0, 50, (6, 7, 2)), rng.random((6, 7)) < 0.8
    options = {"radius": 2.3, "sigma_position": 2, "sigma_color": 20, "sigma_texture": 9}
    textures = rk.texture(image, mask=valid)[valid]
    expected = rk.cluster.affinity(
        np.argwhere(valid), color=image[valid], texture=textures, **options
    )
    np.testing.assert_allclose(
        rk.affinity(image, mask=valid, **options).toarray(), expected.toarray(), atol=1e-5
    )


def test_graphs_too_large_are_refused_at_once():
    with pytest.raises(ValueError, match="superpixels"):
        rk.affinity(np.zeros((1000, 1000), np.uint8), radius=20)
    with pytest.raises(ValueError, match="normalized_cut"):
        rk.eigenvector(np.zeros((100, 100)), n_superpixels=5000)


@pytest.mark.parametrize("size", [64, 256])
def test_shading_is_not_cut_but_a_disc_on_it_is(size):
    y, x = np.indices((size, size)) / size
    noise = np.random.default_rng(0).normal(0, 0.02, x.shape)
    radii = np.hypot(x - 0.5, y - 0.5)
    for smooth in (x + y, x + noise, radii, np.dstack([x, y, 1 - x])):
        assert rk.normalized_cut(smooth).max() == 1
    np.testing.assert_array_equal(rk.normalized_cut(x + 0.3 * (radii < 0.25)), 1 + (radii < 0.25))
