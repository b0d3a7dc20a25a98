import logging

import numpy as np
import pytest
from scipy import ndimage

import regionkit as rk
from regionkit.segmentation.objects.learned.model import DEPTH, INSIDE, TOUCHING, Settings
from regionkit.train.examples import SIDE, draw_example
from regionkit.train.fitting import prepare
from regionkit.train.labelled import check_pair, keep_back, slices_of
from regionkit.train.targets import FULL, WEIGHT, make_targets
from tests.segmentation.objects.nuclei import draw_nuclei, stained

COUNTS, TRUTH = draw_nuclei(26, (6, 6))


def train(images, labels, **options):
    return rk.train(images, labels, **{"steps": 2, "progress": False} | options)


def labelled(image, mask):
    (picture,) = slices_of(check_pair(image, mask), Settings())
    return picture


def rings(seed):
    """Return cells that show only by their walls, and their labels."""
    rng = np.random.default_rng(seed)
    seeds = np.zeros((180, 180), int)
    seeds[*(np.indices((6, 6)) * 30 + rng.integers(6, 24, (2, 6, 6)))] = np.arange(1, 37).reshape(
        6, 6
    )
    cells = rk.expand(seeds)
    walls = ndimage.morphological_gradient(cells, 2) > 0
    return ndimage.gaussian_filter(100.0 * walls, 1) + rng.normal(0, 6, cells.shape), cells


def test_it_learns_what_the_bundled_model_finds_poorly(tmp_path, caplog):
    (image, truth), *pairs = map(rings, range(3))
    with caplog.at_level(logging.INFO, "regionkit"):
        network = train(*zip(*pairs, strict=True), steps=120)
    assert network.extras["score"] > 0.7
    assert f"score {network.extras['score']:.3f} on the 14 objects" in caplog.text
    labels = rk.objects(image, model=network)
    assert rk.metrics.match_objects(labels, truth).accuracy > 0.85
    assert rk.metrics.match_objects(rk.objects(image, model="nuclei"), truth).accuracy < 0.7
    network.save(tmp_path / "rings.npz")
    assert np.array_equal(rk.objects(image, model=tmp_path / "rings.npz"), labels)
    enlarged = rk.objects(ndimage.zoom(image, 3, order=1), model=network, diameter=100)
    assert rk.metrics.match_objects(enlarged[1::3, 1::3], truth).accuracy > 0.8


def test_the_seed_alone_decides_the_weights():
    rk.set_threads(1)
    first = train(COUNTS, TRUTH).weights
    rk.set_threads(3)
    assert np.array_equal(train([COUNTS], [TRUTH]).weights, first)
    assert not np.array_equal(train(COUNTS, TRUTH, seed=1).weights, first)
    assert not np.array_equal(train(COUNTS, TRUTH, start=None).weights, first)


def test_unlabelled_pixels_teach_nothing():
    is_unknown = np.indices(TRUTH.shape)[0] > 90
    masks = [
        np.ma.MaskedArray(np.where(is_unknown, 7, TRUTH), is_unknown),
        np.where(is_unknown, np.nan, TRUTH),
        rk.Image(np.where(is_unknown, -1, TRUTH), "YX", nodata=-1),
        rk.Image(np.dstack([TRUTH, 255 * ~is_unknown]).astype("u1"), "YXC", has_alpha=True),
    ]
    first, *others = (train(COUNTS, mask).weights for mask in masks)
    assert all(np.array_equal(first, other) for other in others)
    assert not np.array_equal(first, train(COUNTS, TRUTH * ~is_unknown).weights)
    lesson = prepare(labelled(COUNTS, masks[0]), Settings())
    assert np.array_equal(lesson.levels[1].targets[..., WEIGHT] == 0, is_unknown)


def test_nodata_of_0_is_background():
    assert labelled(COUNTS, rk.Image(TRUTH, "YX", nodata=0)).known.all()


def test_a_binary_mask_is_parted_by_thin_lines():
    mask = 255 * ~np.eye(20, dtype=bool)
    assert labelled(np.zeros(mask.shape), mask).labels.max() == 2


def test_a_model_knows_its_bands():
    bands = np.dstack([COUNTS * (band + 1.0) for band in range(5)])
    network = train(bands, TRUTH)
    assert rk.metrics.match_objects(rk.objects(bands, model=network), TRUTH).accuracy > 0.9
    with pytest.raises(ValueError, match="trained on images of 5 channels, but this one has 1"):
        rk.objects(COUNTS, model=network)
    assert train(COUNTS, TRUTH, start=network).extras["n_bands"] == 1
    assert train([COUNTS, stained(COUNTS)], [TRUTH, TRUTH]).extras["n_bands"] == 0


def test_one_magnification_is_stored_and_many_are_measured():
    large = draw_nuclei(80, (4, 4))
    assert train(*large).extras["diameter"] == pytest.approx(80, rel=0.05)
    assert train(*zip(large, draw_nuclei(12), strict=True)).extras["diameter"] == 0


def test_the_slices_of_a_volume_are_images():
    counts, truth = draw_nuclei(20, (2, 5, 5), (4, 1, 1))
    assert train(rk.Image(counts, "ZYX", spacing=(4, 1, 1)), truth).extras["score"] > 0.7


@pytest.mark.parametrize("count", [1, 4, 5, 11])
def test_what_is_kept_back_is_never_taught(count):
    pictures = [labelled(*draw_nuclei(12, seed=seed)) for seed in range(count)]
    taught, kept = keep_back(pictures, np.random.default_rng(0))
    for picture in pictures:
        uses = sum(it.known.astype(int) for it in taught + kept if it.planes is picture.planes)
        assert (uses == 1).all()
    n_taught, n_kept = (
        sum(len(np.unique(it.labels)) - 1 for it in part) for part in (taught, kept)
    )
    assert n_taught + n_kept == sum(it.labels.max() for it in pictures)
    assert n_kept / n_taught == pytest.approx(1 / 4, abs=0.08)


def test_too_few_objects_give_no_score(caplog):
    assert "score" not in train(COUNTS, TRUTH == 1).extras
    assert "too few objects to keep some back" in caplog.text


def test_targets_follow_their_definition():
    labels = np.repeat([[0] * 6 + [1] * 7 + [2] * 7 + [0] * 4], 3, axis=0)
    targets = make_targets(labels, np.ones(labels.shape, bool), 12)[1] / FULL
    assert np.array_equal(targets[:, INSIDE], labels[1] > 0)
    assert targets[6:13, DEPTH] == pytest.approx(np.array([1, 3, 5, 7, 5, 3, 1]) / 7, abs=0.01)
    assert np.flatnonzero(targets[:, TOUCHING]).tolist() == [12, 13]


@pytest.mark.parametrize("seed", range(3))
def test_the_slope_is_that_of_the_loss(seed):
    rng = np.random.default_rng(seed)
    example = draw_example(prepare(labelled(COUNTS, TRUTH), Settings()), rng, 12, at_any_size=True)
    outputs = rng.normal(size=(12, SIDE // 2, SIDE // 2))
    slope = example.loss(outputs)[1]
    step = 1e-3 * np.sign(slope)
    rise = example.loss(outputs + step)[0] - example.loss(outputs - step)[0]
    assert rise == pytest.approx(2 * (slope * step).sum(), rel=1e-3)


@pytest.mark.parametrize(
    ("images", "labels", "options", "cause"),
    [
        ([], [], {}, "a mask for each image, not of 0 and 0"),
        ([COUNTS] * 2, [TRUTH], {}, "not of 2 and 1"),
        ([COUNTS] * 2, [TRUTH, TRUTH[:9]], {}, r"labels\[1\] has \(9, 156\) .* images\[1\] has"),
        (COUNTS, 0 * TRUTH, {}, "hold no objects"),
        (COUNTS, np.ma.masked_equal(TRUTH == 1, False), {}, "label some background"),
        (COUNTS, TRUTH / 2, {}, "must be whole numbers"),
        ([COUNTS, np.dstack([COUNTS] * 2)], [TRUTH] * 2, {}, "must have the same channels"),
        (COUNTS, TRUTH, {"steps": 0}, "steps must be a whole number of at least 1"),
    ],
)
def test_bad_input_names_its_cause(images, labels, options, cause):
    with pytest.raises(ValueError, match=cause):
        train(images, labels, **options)


def test_small_objects_beside_large_ones_are_no_crumbs():
    y, x = np.indices((260, 260))
    discs = np.hypot(y % 130 - 65, x % 130 - 65) < 50
    discs |= np.hypot((y + 5) % 130 - 12, (x + 5) % 130 - 12) < 5
    extras = train(100 * discs, discs).extras
    assert extras["crumb"] * extras["diameter"] < 10


def test_named_channels_may_come_in_any_order(tmp_path):
    bands = np.dstack([COUNTS, COUNTS[::-1]])
    image = rk.Image(bands, "YXC", channels="bands", band_names=("DAPI", "Actin"))
    turned = image.select(channel=[1, 0])
    train([image, turned], [TRUTH, TRUTH]).save(tmp_path / "a.npz")
    same_order = train([image, image], [TRUTH, TRUTH])
    assert np.array_equal(rk.Network.load(tmp_path / "a.npz").weights, same_order.weights)
    found = [rk.objects(it, model=tmp_path / "a.npz") for it in (image, turned)]
    assert found[0].any()
    assert np.array_equal(*found)


def test_a_mask_with_soft_edges_is_refused():
    soft = (255 * ndimage.gaussian_filter((TRUTH > 0) * 1.0, 0.6)).round().astype(np.uint8)
    with pytest.raises(ValueError, match="soft edges"):
        train(COUNTS, soft)


def test_a_few_images_of_a_few_objects_still_get_a_score():
    counts, truth = draw_nuclei(26, (2, 2))
    assert "score" in train([counts] * 3, [truth] * 3).extras
