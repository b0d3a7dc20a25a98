import numpy as np
import pytest
from sklearn import metrics

import regionkit as rk
from regionkit.segmentation.classify.validation import cross_validate
from tests.segmentation.classify.scenes import NAMES, fields

IMAGE, TRUTH, SAMPLES = fields()


def test_no_sample_and_no_region_is_on_both_sides():
    table, tested = rk.training_table(IMAGE, SAMPLES, region_size=600), []
    assert len(np.unique(table.regions)) < len(np.unique(table.samples)) == 12

    def predict(is_taught, is_held_out):
        for column in (table.samples, table.regions):
            assert not set(column[is_taught]) & set(column[is_held_out])
        tested.append(is_held_out)
        return table.classes[is_held_out]

    assert cross_validate(table, predict, 0).n_folds == 5
    assert (np.sum(tested, axis=0) == 1).all()


def test_classes_that_cannot_be_learnt_score_as_chance():
    """Each sample is easy to know again, so a split by pixel would score 100%."""
    rng = np.random.default_rng(0)
    blow_up = np.ones((12, 12), int)
    image = np.kron(rng.random((8, 8, 3)), blow_up[..., None])
    samples = np.kron(rng.integers(1, 3, (8, 8)), np.pad(blow_up[:6, :6], 3))
    assert rk.classify(image, samples, region_size=9).accuracy < 0.7


def test_the_figures_are_those_of_scikit_learn():
    table = rk.training_table(IMAGE, rk.Image(SAMPLES, "YX", class_names=NAMES))
    found = np.where(np.arange(len(table)) % 3, table.classes, 2)
    report = cross_validate(table, lambda _, is_held_out: found[is_held_out], 0)
    pair, weights = (table.classes, found), {"sample_weight": table.n_pixels}
    assert np.array_equal(report.confusion, metrics.confusion_matrix(*pair, **weights))
    assert report.accuracy == pytest.approx(metrics.accuracy_score(*pair, **weights))
    assert report.kappa == pytest.approx(metrics.cohen_kappa_score(*pair, **weights))
    assert report.recall == pytest.approx(metrics.recall_score(*pair, average=None, **weights))
    assert report.precision == pytest.approx(
        metrics.precision_score(*pair, average=None, **weights)
    )
    # The samples are of one size, so this is the standard error of a mean.
    is_right = table.n_pixels * (found == table.classes)
    shares = [is_right[table.samples == it].sum() / 36 for it in np.unique(table.samples)]
    assert report.standard_error == pytest.approx(np.std(shares, ddof=1) / np.sqrt(12))
    assert f"Accuracy {report.accuracy:.1%}" in str(report)
    assert all(name in str(report) for name in NAMES.values())


def test_groups_say_what_one_sample_is():
    halves = 1 + (np.indices(TRUTH.shape)[1] >= 40)
    assert len(np.unique(rk.training_table(IMAGE, SAMPLES, groups=halves).samples)) == 2
    broken = SAMPLES * (np.indices(TRUTH.shape)[1] % 20 // 2 != 4)
    assert len(np.unique(rk.training_table(IMAGE, broken).samples)) == 12


def test_a_lone_sample_is_not_held_out():
    groups = np.where(SAMPLES == 5, 99, rk.components(SAMPLES))
    report = rk.classify(IMAGE, SAMPLES, groups=groups).report
    assert report.accuracy == 1
    assert report.confusion.sum(axis=1).tolist() == [144, 144, 0]
    assert str(report).endswith("for lack of a second sample: 5")
    result = rk.classify(IMAGE, SAMPLES, groups=SAMPLES)
    assert np.isnan(result.accuracy)
    assert "unknown" in str(result.report)
