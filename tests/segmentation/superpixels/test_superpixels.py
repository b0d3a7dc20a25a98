import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data as samples
from skimage.measure import label

import regionkit as rk
from regionkit.segmentation.superpixels import cells, method

PHOTO = samples.astronaut()[:300, 50:450]


def assert_valid(labels, n, valid=None):
    """Check the count, the numbering and that each region is one face-connected piece."""
    valid = np.ones(labels.shape, bool) if valid is None else valid
    np.testing.assert_array_equal(labels > 0, valid)
    assert label(labels, connectivity=1).max() == labels.max()
    assert np.diff(np.maximum.accumulate(labels.ravel()), prepend=0).max() <= 1
    assert labels.max() == max(n, label(valid, connectivity=1).max())
    assert labels.dtype == np.int32


def mixed_regions(labels, inside):
    return np.intersect1d(labels[inside], labels[~inside])


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(cells, "_TILE_SIZE", {2: 3000, 3: 15_000})
    monkeypatch.setattr(method, "_TILE_SIZE", {2: 5000, 3: 50_000})


@given(
    shape=st.lists(st.sampled_from([1, 2, 3, 9, 40, 65]), min_size=2, max_size=3),
    share=st.sampled_from([0, 0.002, 0.05, 0.4, 1]),
    missing=st.sampled_from([0, 0.02, 0.4]),
    channels=st.sampled_from([1, 2, 3, 8]),
    compactness=st.sampled_from([0, 0.5, 1]),
    seed=st.integers(0, 999),
)
def test_any_image_gives_n_connected_regions(shape, share, missing, channels, compactness, seed):
    rng = np.random.default_rng(seed)
    shape = (min(shape[0], 9), *shape[1:]) if len(shape) == 3 else shape
    valid = rng.random(shape) >= missing
    valid.flat[0] = True
    n = max(1, int(share * valid.sum()))
    spacing = rng.choice([0.2, 1, 1, 7], len(shape))
    image = rng.integers(0, 4, (*shape, channels), np.uint8)
    labels = rk.superpixels(image, n, compactness=compactness, mask=valid, spacing=spacing)
    assert_valid(labels, n, valid)


@pytest.mark.usefixtures("small_tiles")
@pytest.mark.parametrize("shape", [(330, 410), (24, 70, 100)])
@pytest.mark.parametrize(("n", "missing"), [(3, 0), (700, 0), (20_000, 0), (700, 0.2)])
def test_tiles_keep_regions_connected_on_any_thread_count(shape, n, missing):
    rng = np.random.default_rng(0)
    image, valid = rng.integers(0, 256, shape, np.uint8), rng.random(shape) >= missing
    options = {"compactness": 0, "mask": valid, "channel_axis": None}
    rk.set_threads(3)
    labels = rk.superpixels(image, n, **options)
    assert_valid(labels, n, valid)
    rk.set_threads(1)
    np.testing.assert_array_equal(rk.superpixels(image, n, **options), labels)


@pytest.mark.parametrize("channels", [1, 3, 5])
@pytest.mark.parametrize("zoom", [1, 11])
def test_no_region_mixes_a_disc_with_its_background(channels, zoom):
    y, x = np.indices((64 * zoom, 64 * zoom)) / zoom
    disc = (y - 29) ** 2 + (x - 35) ** 2 <= 289
    image = np.dstack([np.where(disc, 200, 50).astype(np.uint8)] * channels)
    assert mixed_regions(rk.superpixels(image, 16), disc).size == 0


def test_regions_follow_a_noisy_ball():
    z, y, x = np.indices((30, 90, 90))
    ball = (3 * z - 44) ** 2 + (y - 40) ** 2 + (x - 50) ** 2 <= 900
    volume = 100 * ball + np.random.default_rng(0).integers(0, 30, ball.shape, np.uint8)
    labels = rk.superpixels(volume.astype(np.uint8), 60, spacing=(3, 1, 1), channel_axis=None)
    assert (1 - rk.metrics.asa(labels, ball)) * ball.size < 0.001 * ball.sum()


@pytest.mark.parametrize("n", [2, 4, 9])
def test_an_island_has_its_own_label(n):
    valid = np.zeros((40, 40), bool)
    valid[10:, 10:] = valid[1:3, 1:3] = True
    labels = rk.superpixels(np.ones((40, 40), np.uint8), n, mask=valid)
    assert_valid(labels, n, valid)
    assert (labels == 1).sum() == 4


@pytest.mark.parametrize("side", [40, 400])
def test_missing_values_influence_nothing(side):
    image = np.random.default_rng(0).random((side, side))
    valid = np.indices(image.shape)[1] >= 9
    first, *others = (
        rk.superpixels(np.where(valid, image, fill), 20, mask=valid) for fill in (0, -9999, np.nan)
    )
    assert_valid(first, 20, valid)
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize(
    ("shape", "n"),
    [((64, 64), n) for n in (2, 30, 2000)]
    + [((4, 200), 4), ((9, 200), 4), ((1, 200), 10), ((200, 1), 10), ((1, 1), 1), ((1, 90_000), 7)],
)
def test_constant_images_and_strips_give_even_regions(shape, n):
    labels = rk.superpixels(np.full(shape, 7, np.uint8), n)
    assert_valid(labels, n)
    assert np.bincount(labels.ravel()).max() <= 2.2 * labels.size / n


def test_noise_gives_the_count_asked():
    assert_valid(
        rk.superpixels(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8), 50), 50
    )


def test_nothing_valid_gives_no_regions():
    assert not rk.superpixels(np.full((5, 6), np.nan), 3).any()


def test_dtype_and_range_hardly_matter():
    labels = rk.superpixels(PHOTO, 200)
    for copy in (PHOTO / 255, PHOTO.astype(np.uint16) * 16 + 500):
        assert rk.metrics.adjusted_rand_index(rk.superpixels(copy, 200), labels) > 0.95


def test_compactness_trades_detail_for_shape():
    results = [rk.superpixels(PHOTO, 300, compactness=it) for it in (0, 0.25, 0.5, 0.75, 1)]
    shapes = [rk.metrics.compactness(labels) for labels in results]
    assert shapes == sorted(shapes)
    assert shapes[0] < 0.3 < 0.7 < shapes[-1]
    assert rk.metrics.explained_variation(results[0], PHOTO) > 0.9


def test_spacing_makes_regions_compact_in_space():
    labels = rk.superpixels(
        np.zeros((40, 160, 160), np.uint8), 64, spacing=(4, 1, 1), channel_axis=None
    )
    extents = np.ptp(np.argwhere(labels == labels[15, 60, 60]), axis=0) + 1
    np.testing.assert_allclose(extents, [10, 40, 40], rtol=0.3)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"n": 0}, ValueError, "n must be a whole number"),
        ({"n": "9"}, TypeError, "n must be a whole number"),
        ({"n": 10, "mask": np.eye(4)}, ValueError, "at most the 4 valid pixels, not 10"),
        ({"n": 2, "compactness": 10}, ValueError, "compactness .* at most 1, not 10"),
    ],
)
def test_bad_arguments_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        rk.superpixels(np.ones((4, 4)), **options)


def test_the_edge_of_flat_artwork_is_exact():
    y, x = np.indices((900, 1200))
    disc = (y - 431) ** 2 + (x - 617) ** 2 < 300**2
    image = np.where(disc[..., None], [200, 60, 40], [30, 80, 160]).astype(np.uint8)
    assert mixed_regions(rk.superpixels(image, 900), disc).size == 0


def test_tiles_leave_no_trace(monkeypatch):
    def share_on_seam():
        labels = rk.superpixels(image, 1500)
        return np.mean(labels[:, 255] != labels[:, 256]) + np.mean(labels[255] != labels[256])

    image = samples.astronaut()
    untiled = share_on_seam()
    monkeypatch.setattr(cells, "_TILE_SIZE", {2: 128 * 128})
    assert share_on_seam() == pytest.approx(untiled, rel=0.2)


def test_the_learned_correction_is_for_photographs_and_can_be_left_out():
    bands = np.dstack([PHOTO, PHOTO[..., 0]])
    assert (rk.superpixels(PHOTO, 99) != rk.superpixels(PHOTO, 99, learned=False)).any()
    assert (rk.superpixels(bands, 99) == rk.superpixels(bands, 99, learned=False)).all()


def test_photographs_score_well(data, val_photographs):
    from regionkit.io.read.truth import read_truths

    scores = []
    for path in val_photographs[:40]:
        truths = read_truths(data / f"bsds500/groundTruth/val/{path.stem}.mat")
        scores.append(rk.metrics.asa(rk.superpixels(rk.read(path), 400), truths))
    assert np.mean(scores) > 0.969


def test_the_command_writes_what_the_function_returns(run):
    from PIL import Image

    Image.fromarray(PHOTO).save("photo.png")
    run("superpixels", "photo.png", "-n", 70, "--compactness", 0.9, "--no-learned", "-o", "out.npy")
    expected = rk.superpixels(PHOTO, 70, compactness=0.9, learned=False)
    np.testing.assert_array_equal(np.load("out.npy"), expected)
    assert "at most 1" in run("superpixels", "photo.png", "--compactness", 10, status=1).output
