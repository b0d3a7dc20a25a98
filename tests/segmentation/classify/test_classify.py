import dataclasses
import importlib.util

import numpy as np
import pytest
from scipy import ndimage
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import regionkit as rk
from regionkit.segmentation.classify import classifier, division
from regionkit.segmentation.classify.description import described
from regionkit.segmentation.classify.features import feature_names
from tests.segmentation.classify.scenes import NAMES, fields

IMAGE, TRUTH, SAMPLES = fields()
FIELDS = np.kron(np.arange(12, 0, -1).reshape(3, 4), np.ones((20, 20), int)) * 10**10


@pytest.fixture(scope="module")
def result():
    return rk.classify(IMAGE, rk.Image(SAMPLES, "YX", class_names=NAMES))


def test_classes_keep_their_ids_and_names(result):
    assert np.array_equal(result.labels, TRUTH)
    assert result.class_names == result.to_image().class_names == NAMES
    assert result.table["class"].tolist() == [NAMES[it] for it in result.table["class_id"]]
    assert np.array_equal(rk.paint(result.regions, result.table["class_id"]), result.labels)
    assert 1 / 3 < result.confidence.min() < result.confidence.mean() <= 1
    assert result.accuracy == 1


def test_dissolving_joins_fields_that_share_a_side(result):
    dissolved = result.dissolve()
    assert np.array_equal(dissolved.regions, rk.components(TRUTH, connectivity=4))
    assert np.array_equal(dissolved.labels, TRUTH)
    means = ndimage.mean(result.confidence, dissolved.regions, dissolved.table["label"])
    assert dissolved.table["confidence"] == pytest.approx(means)


def test_texture_tells_classes_of_one_brightness_and_spread():
    noise = np.random.default_rng(0).normal(size=(2, 60, 120))
    smooth = ndimage.gaussian_filter(noise[0], 2)
    truth = np.where(np.indices((60, 120))[1] < 60, 1, 2)
    samples = truth * (np.indices((60, 120))[0] // 6 == 2)
    image = np.where(truth == 1, smooth / smooth.std(), noise[1])
    assert (rk.classify(image, samples).labels == truth).mean() > 0.95


def test_shape_tells_regions_of_one_colour():
    regions = np.zeros((40, 200), int)
    for at in range(10):
        height, width = (8, 8) if at % 2 else (32, 2)
        regions[4 : 4 + height, 20 * at + 5 : 20 * at + 5 + width] = at + 1
    truth = (regions > 0) * (1 + regions % 2)
    found = rk.classify(np.ones(regions.shape), truth * (regions <= 4), regions=regions)
    assert np.array_equal(found.labels, truth)


def test_neighbours_tell_regions_that_are_alike():
    regions = np.arange(1, 226).reshape(9, 25).repeat(8, 0).repeat(8, 1)
    rows, columns = np.indices(regions.shape) // 8
    is_island = (rows % 3 == 1) & (columns % 5 == 2)
    image = np.where(is_island, 100, np.where(columns < 10, 0, 200))
    truth = is_island * np.where(columns < 10, 1, 2)
    found = rk.classify(image, truth * (rows < 6), regions=regions)
    assert np.array_equal(found.labels * is_island, truth)


@pytest.mark.parametrize("region_size", [1, None])
def test_phases_of_a_noisy_volume(region_size):
    truth = 1 + (np.indices((12, 24, 24)).sum(axis=0) > 28)
    volume = (100 * truth - 1000 + np.random.default_rng(0).normal(0, 50, truth.shape)).astype("i2")
    samples = np.zeros_like(truth)
    samples[::5, ::6] = truth[::5, ::6]
    found = rk.classify(volume, samples, region_size=region_size)
    assert (found.labels == truth).mean() > 0.9 > ((volume > -850) + 1 == truth).mean()
    assert found.regions.max() == truth.size // (region_size or 27)


def test_features_do_not_depend_on_the_rest_of_the_image():
    regions = np.arange(1, 301).reshape(15, 20).repeat(4, 0).repeat(4, 1)
    alone = described(rk.Image(IMAGE, "YXC"), regions, None, None)
    # Missing pixels part the image from a far brighter one.
    wide = np.hstack([IMAGE, np.full((60, 12, 3), np.nan), 40.0 * IMAGE])
    both = np.hstack([regions, np.zeros((60, 12), int), regions + 300])
    beside = described(rk.Image(wide, "YXC"), both, None, None).features[:300]
    is_blurred = np.array(["coarse" in name for name in feature_names("012")])
    assert beside[:, ~is_blurred] == pytest.approx(alone.features[:, ~is_blurred], abs=1e-3)
    far_from_the_gap = np.arange(300) % 20 < 16
    coarse = feature_names("012").index("coarse_texture")
    assert beside[far_from_the_gap, coarse] == pytest.approx(
        alone.features[far_from_the_gap, coarse], rel=0.2
    )


def test_texture_is_as_strong_at_the_border():
    stripes = rk.Image(np.tile([0.0, 10.0], (20, 15)), "YX")
    features = described(stripes, None, 1, None).features
    assert features[:, feature_names("0").index("fine_texture")] == pytest.approx(7.5)


@pytest.mark.parametrize("gain", [1e-12, -1, 1e12])
def test_units_do_not_matter(gain):
    assert np.array_equal(rk.classify(IMAGE * float(gain), SAMPLES).labels, TRUTH)


@pytest.mark.parametrize("options", [{}, {"regions": FIELDS}, {"region_size": 1}])
def test_missing_pixels_get_no_class_and_change_nothing(options):
    valid = np.indices(TRUTH.shape)[1] > 9
    first, second = (
        rk.classify(np.where(valid[..., None], IMAGE, fill), SAMPLES, mask=valid, **options)
        for fill in (0.0, 1e300)
    )
    assert (first.labels == TRUTH * valid).mean() > 0.97
    assert np.array_equal(np.isnan(first.confidence), ~valid)
    assert np.array_equal(first.confidence, second.confidence, equal_nan=True)


def test_regions_that_lack_a_band_are_classified(result):
    image = IMAGE.astype(np.float32)
    image[3:17, 3:17, 1] = np.nan
    assert np.array_equal(result.predict(image), TRUTH)
    assert not result.predict(np.full(IMAGE.shape, np.nan)).any()


def test_a_sample_that_strays_over_an_edge_does_not_claim_the_next_field():
    samples = SAMPLES * (np.indices(TRUTH.shape)[1] // 20 != 1)
    row = 20 * int(np.flatnonzero(TRUTH[::20, 0] != TRUTH[::20, 20])[0]) + 10
    samples[row, 10:22] = TRUTH[row, 0]
    assert np.array_equal(rk.classify(IMAGE, samples, regions=FIELDS).labels, TRUTH)


@pytest.mark.parametrize(
    "estimator", ["random-forest", "boosting", "logistic", KNeighborsClassifier(3), SVC()]
)
def test_other_estimators(estimator):
    found = rk.classify(IMAGE, SAMPLES, estimator=estimator, region_size=40)
    assert (found.labels == TRUTH).mean() > 0.9
    assert np.isnan(found.confidence).all() == isinstance(estimator, SVC)
    assert not hasattr(estimator, "classes_")


def test_threads_change_nothing(result):
    for count in (1, 3):
        rk.set_threads(count)
        assert np.array_equal(rk.classify(IMAGE, SAMPLES).confidence, result.confidence)


def test_a_rare_class_survives_the_thinning_of_many_rows(monkeypatch):
    monkeypatch.setattr(classifier, "_MOST_ROWS", 20)
    monkeypatch.setattr(classifier, "_ROWS_KEPT_OF_A_CLASS", 10)
    samples = np.where(TRUTH == 5, 0, TRUTH)
    rare = np.unravel_index(np.argmax(SAMPLES == 5), TRUTH.shape)
    samples[rare] = 5
    assert rk.classify(IMAGE, samples).labels[rare] == 5


def test_huge_images_get_larger_regions():
    shapes = (6000, 6000), (10980, 10980), (100, 500, 500), (1000, 1000, 1000)
    assert list(map(division.usual_region_size, shapes)) == [20, 80, 27, 864]


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (SAMPLES * 0, {}, "label no valid pixel"),
        (SAMPLES * (SAMPLES == 2), {}, "all of one class, '2'"),
        (SAMPLES, {"mask": TRUTH == 5}, "all of one class, '5'"),
        (SAMPLES, {"mask": SAMPLES == 0}, "label no valid pixel"),
        (SAMPLES[1:], {}, r"samples must have the image's shape \(60, 80\)"),
        (-SAMPLES, {}, "samples must not be negative"),
        (SAMPLES / 2, {}, "samples must be whole numbers"),
        ("samples.gpkg", {}, "read_labels"),
        (None, {}, "samples must be labels"),
        (SAMPLES, {"regions": FIELDS[1:]}, "regions must have the image's shape"),
        (SAMPLES, {"regions": FIELDS, "region_size": 9}, "not both"),
        (SAMPLES, {"region_size": 0}, "region_size must be"),
        (SAMPLES, {"region_size": 1e6}, "use smaller regions"),
        (SAMPLES, {"estimator": "svm"}, "one of 'extra-trees'"),
        (SAMPLES, {"estimator": SVC}, "such as SVC"),
        (SAMPLES, {"estimator": LinearRegression()}, "must be a classifier"),
    ],
)
def test_bad_input(samples, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rk.classify(IMAGE, samples, **options)


def test_samples_elsewhere_on_the_map_are_refused():
    scene = rk.Image(IMAGE, "YXC", transform=(10, 0, 0, 0, -10, 0))
    moved = rk.Image(SAMPLES, "YX", transform=(10, 0, 5000, 0, -10, 0))
    with pytest.raises(ValueError, match="another grid"):
        rk.classify(scene, moved)


def test_doubtful_samples_are_pointed_out(caplog):
    rk.classify(IMAGE, rk.components(SAMPLES))
    assert "each of the 12 samples is a class of its own" in caplog.text
    rk.classify(IMAGE, rk.Image(SAMPLES, "YX", class_names=NAMES), mask=TRUTH != 1)
    assert "no sample of 'forest' lies on valid pixels" in caplog.text


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"regionkit\[learn\]"):
        rk.classify(IMAGE, SAMPLES)


def test_an_image_with_more_bits_is_noticed_though_its_shadows_are_familiar(result, caplog):
    deeper = IMAGE.astype(np.uint16)
    deeper[20:] *= 16
    result.predict(deeper)
    assert "may be in other units" in caplog.text


def test_another_image(result, caplog):
    image, truth, _ = fields(1)
    assert np.array_equal(result.predict(image), truth)
    # Its range is far narrower, which must not change what its values mean.
    row, column = np.argwhere(truth == 1)[0]
    assert (result.predict(image[row : row + 20, column : column + 20]) == 1).all()
    assert not caplog.text
    result.predict(image / 255)
    assert "may be in other units" in caplog.text
    with pytest.raises(ValueError, match=r"has 2 band.*taken from 3"):
        result.predict(image[..., :2])
    with pytest.raises(ValueError, match="is 3-D"):
        result.predict(np.stack([image, image]))
    with pytest.raises(ValueError, match="region size of 20, not 50"):
        rk.classify(image, result, region_size=50)
    with pytest.raises(ValueError, match="regions of your own"):
        rk.classify(image, rk.training_table(IMAGE, SAMPLES, regions=FIELDS))


def test_bands_are_found_by_name(caplog):
    scene = rk.Image(IMAGE, "YXC", band_names=("r", "g", "b"), spacing=(10, 10), unit="m")
    learnt = rk.classify(scene, SAMPLES)
    assert np.array_equal(learnt.predict(scene.select(channel=[2, 0, 1])), TRUTH)
    assert np.array_equal(learnt.predict(dataclasses.replace(scene, band_names=None)), TRUTH)
    with pytest.raises(ValueError, match="bands are g, b, nir"):
        learnt.predict(dataclasses.replace(scene, band_names=("g", "b", "nir")))
    learnt.predict(dataclasses.replace(scene, spacing=(30, 30)))
    assert "pixels of 30 m" in caplog.text
