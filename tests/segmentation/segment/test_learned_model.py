import numpy as np
import pytest

from regionkit.image.arguments import as_raster
from regionkit.network.forward import Network
from regionkit.segmentation.segment.learned import columns, features, pooling, resampling
from regionkit.segmentation.segment.learned.maps import choose_palette, make_maps
from regionkit.segmentation.segment.learned.model import MODEL_PATH, MergeModel, load_model
from training import drawings, fit_network, train_merge_model


def random_lab(shape):
    return np.random.default_rng(0).normal(40, 15, (3, *shape)).astype(np.float32)


@pytest.mark.parametrize("name", Network._fields)
def test_the_training_gradient_matches_finite_differences(name):
    weights, lab = load_model().network, random_lab((30, 41))
    truths = np.indices((30, 41), np.uint8) // 13

    def loss_and_gradient(weights):
        losses, gradient = fit_network.loss_and_gradient(
            weights, lab, truths, np.random.default_rng(0)
        )
        return losses[0] + fit_network.PAIR_WEIGHT * losses[1], getattr(gradient, name)

    gradient = loss_and_gradient(weights)[1]
    step = 1e-3 * gradient / np.linalg.norm(gradient)
    above, below = (
        loss_and_gradient(weights._replace(**{name: getattr(weights, name) + sign * step}))[0]
        for sign in (1, -1)
    )
    assert above - below == pytest.approx(2 * (step * gradient).sum(), rel=0.05)


def test_training_repeats_and_its_model_survives_saving(tmp_path, monkeypatch):
    monkeypatch.setattr("training.fit_scorer.STEPS", 30)
    pictures = [drawings.draw(np.random.default_rng(seed)) for seed in range(2)]
    for name in ("a.npy", "b.npy"):
        rng = np.random.default_rng(0)
        weights = train_merge_model.train_network(pictures, rng, steps=3)
        model = MergeModel(
            weights, train_merge_model.train_scorer(weights, pictures, rng, rounds=2)
        )
        train_merge_model.save_model(model, tmp_path / name)
    assert (tmp_path / "a.npy").read_bytes() == (tmp_path / "b.npy").read_bytes()
    assert (tmp_path / "a.npy").stat().st_size == MODEL_PATH.stat().st_size < 11_000
    for part, loaded in zip(model, load_model(tmp_path / "a.npy"), strict=True):
        for exact, stored in zip(part, loaded, strict=True):
            assert stored == pytest.approx(exact, abs=float(abs(exact).max()) / 200)


def test_resampling_averages_the_valid_part_of_each_area():
    rng = np.random.default_rng(0)
    grey, mask = rng.random((9, 15)), rng.random((9, 15)) < 0.4
    borders = resampling.square_pixels(grey.shape, (1, 1), 1.5**2)
    sums, areas = (
        np.kron(values, np.ones((2, 2))).reshape(6, 3, 10, 3).sum(axis=(1, 3))
        for values in (100 * grey * mask, mask)
    )
    lab = resampling.resample_colours(as_raster(grey, mask=mask), (0, 1), borders)
    assert lab[0] == pytest.approx(sums / np.where(areas, areas, np.nan), abs=1e-3, nan_ok=True)


def test_pooling_sums_each_pixels_block():
    lab = random_lab((21, 33))
    maps = make_maps(load_model().network, choose_palette(lab), lab)
    leaves = (np.indices((21, 33)).sum(axis=0) // 7 + 1).astype(np.int32)
    regions = pooling.pool_tile(maps, leaves, np.s_[4:21, 0:33]).regions
    values, bins = (np.kron(it, np.ones((2, 2), int))[:, 4:21, :33] for it in maps[:2])
    for leaf in range(1, leaves.max() + 1):
        inside = leaves[4:] == leaf
        expected = np.bincount(bins[:, inside].ravel(), minlength=columns.N_COLUMNS).astype(float)
        expected[: len(values)] = values[:, inside].sum(axis=1)
        assert regions[leaf] == pytest.approx(expected, rel=1e-4, abs=1e-3)


def test_each_feature_stands_under_its_name():
    small, large = np.zeros((2, columns.N_COLUMNS), np.float32)
    small[columns.AREA], large[columns.AREA], large[columns.LIGHTNESS] = 2, 5, 15
    boundary = np.zeros(9, np.float32)
    boundary[[columns.LENGTH, columns.PROBABILITY, columns.CHROMA_STEP]] = 4, 1, 56
    values = np.empty(len(load_model().scorer.hidden), np.float32)
    features.fill_features(small, large, boundary, values)
    named = dict(zip(features.FEATURE_NAMES, values - features.FLOOR, strict=True))
    expected = {
        "small_area": 2,
        "large_area": 5,
        "boundary_length": 4,
        "boundary_probability": 0.25,
        "boundary_chroma_step": 7,
        "lightness_distance": 9,
    }
    assert {name: named[name] for name in expected} == pytest.approx(expected)
