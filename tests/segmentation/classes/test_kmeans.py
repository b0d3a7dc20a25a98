from importlib import resources

import numpy as np
import pytest
from skimage.color import rgb2lab
from sklearn.cluster import KMeans

import regionkit as rk
from regionkit.cluster.kmeans.starts import STARTS
from regionkit.segmentation.classes import fitting


@pytest.fixture(scope="module")
def photo():
    return rk.read(resources.files("regionkit") / "data" / "coffee.jpg").pixels[::4, ::4]


@pytest.mark.parametrize(
    ("dtype", "channels"),
    [("u1", 1), ("u1", 2), ("u1", 3), ("u1", 7), (">u2", 1), ("i2", 3), ("f4", 3)],
)
def test_agrees_with_scikit_learn_from_the_same_centres(photo, dtype, channels):
    image = np.dstack([photo, photo[::-1], photo[:, ::-1]])[..., :channels].astype(dtype)
    points = image.reshape(-1, channels).astype(float)
    start = np.quantile(points, [0.1, 0.3, 0.6, 0.9], axis=0) + np.random.default_rng(0).random(
        (4, 1)
    )
    ours, peer = rk.kmeans(image, 4, init=start), KMeans(4, init=start, n_init=1, tol=0).fit(points)
    np.testing.assert_array_equal(ours.labels.ravel(), peer.labels_ + 1)
    assert ours.sse == pytest.approx(peer.inertia_)
    assert ours.labels.dtype == np.int32


def test_error_is_no_higher_than_scikit_learns(photo):
    points = photo.reshape(-1, 3).astype(float)
    peers = [KMeans(16, n_init=1, random_state=seed).fit(points).inertia_ for seed in range(3)]
    assert rk.kmeans(photo, 16).sse <= np.mean(peers)


@pytest.mark.parametrize("space", ["rgb", "lab"])
@pytest.mark.parametrize("init", STARTS)
def test_classes_label_the_same_image_and_colours_again(photo, init, space):
    result = rk.kmeans(photo, 5, init=init, space=space)
    np.testing.assert_array_equal(result.predict(photo), result.labels)
    assert result.predict(result.colors).tolist() == [1, 2, 3, 4, 5]
    assert result.sizes.tolist() == np.bincount(result.labels.ravel())[1:].tolist()


def test_lab_centres_are_means_in_lab(photo):
    result = rk.kmeans(photo, 3, space="lab")
    np.testing.assert_allclose(
        result.centers[1], rgb2lab(photo)[result.labels == 2].mean(0), atol=0.05
    )
    with pytest.raises(ValueError, match="needs an RGB image"):
        rk.kmeans(photo[..., 0], 3, space="lab")


def test_position_parts_what_colour_cannot():
    result = rk.kmeans(np.zeros((4, 20)), 2, position_weight=2)
    assert result.positions.tolist() == [[5, 2], [15, 2]]
    tall = rk.kmeans(
        np.zeros((4, 2, 8)), 2, position_weight=1, spacing=(9, 1, 1), channel_axis=None
    )
    assert tall.labels[:, 0, 0].tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_fewer_colours_give_fewer_classes_and_say_so(dtype):
    with pytest.warns(UserWarning, match="only 2 distinct"):
        result = rk.kmeans(np.repeat([0, 255], 50).astype(dtype).reshape(10, 10), 4)
    assert (result.centers.ravel().tolist(), result.sizes.tolist()) == ([0, 255], [50, 50])


@pytest.mark.parametrize("method", [lambda *a, **o: rk.kmeans(*a, 4, **o), rk.heng, rk.isodata])
@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_missing_pixels_influence_nothing(photo, method, dtype):
    valid = np.ones(photo.shape[:2], bool)
    valid[:30] = False
    labels = method(photo.astype(dtype), mask=valid).labels
    assert not labels[:30].any()
    np.testing.assert_array_equal(labels[30:], method(photo[30:].astype(dtype)).labels)


@pytest.mark.filterwarnings("ignore:k is")
@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_an_image_without_valid_pixels(dtype):
    result = rk.kmeans(np.ones((3, 4), dtype), 2, mask=np.zeros((3, 4)))
    assert (result.k, result.sse, result.labels.any()) == (0, 0, False)


def test_a_sample_and_rounds_over_tiles_come_close_to_the_whole(photo, monkeypatch):
    image = photo.astype(np.float32)
    whole = rk.kmeans(image, 4)
    monkeypatch.setattr(fitting, "MOST_SAMPLED_PIXELS", 2000)
    monkeypatch.setattr(fitting, "TILE_PIXELS", 4096)
    result = rk.kmeans(image, 4)
    assert result.sse == pytest.approx(np.square(image - result.centers[result.labels - 1]).sum())
    assert result.sse == pytest.approx(whole.sse, rel=0.005)
    flat = np.zeros((100, 100))
    flat[3, 5], flat[90, 91] = 1, 2
    assert rk.kmeans(flat, 3).sizes.tolist() == [9998, 1, 1]


@pytest.mark.parametrize("scale", [1, 1 / 255, 16.0])
def test_finding_k_on_a_photograph_is_sensible_at_any_range(photo, scale):
    for result in (
        rk.kmeans(photo * scale, "auto"),
        rk.heng(photo * scale),
        rk.isodata(photo * scale),
    ):
        assert 4 <= result.k <= 16
        assert result.mse < 0.15 * (photo * float(scale)).reshape(-1, 3).var(axis=0).sum()


def test_colour_histogram_counts_every_valid_pixel(photo):
    expected = np.histogramdd(photo.reshape(-1, 3), 10, [(0, 256)] * 3)[0]
    np.testing.assert_array_equal(rk.color_histogram(photo, 10), expected)
    assert rk.color_histogram(photo / 255).sum() == photo[..., 0].size
    assert (
        rk.color_histogram(photo[..., 0], mask=photo[..., 1] > 99).sum()
        == (photo[..., 1] > 99).sum()
    )
