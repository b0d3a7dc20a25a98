import numpy as np
import pytest

import regionkit as rk
from regionkit.image.arguments import as_raster
from regionkit.segmentation.segment.learned import columns, features, pooling, resampling
from regionkit.segmentation.segment.learned.maps import ARCHITECTURE
from regionkit.segmentation.segment.learned.model import MODEL_PATH, MergeModel, load_model
from regionkit.segmentation.segment.learned.projection import Projection
from training import drawings, label_photographs, photographs, train_merge_model
from training.boundary_loss import example_of


def random_lab(shape):
    return np.random.default_rng(0).normal(40, 15, (3, *shape)).astype(np.float32)


def test_the_slope_of_the_training_loss_matches_finite_differences():
    rng = np.random.default_rng(0)
    picture = photographs.square(drawings.draw(rng), rng, 48, zooms=(0.3, 0.4))
    picture.unsure[:, :20] = True
    loss = example_of(picture, rng).loss
    outputs = rng.normal(0, 1, (ARCHITECTURE.n_outputs, 24, 24)).astype(np.float32)
    slope = loss(outputs)[1]
    for channels in (np.s_[:1], np.s_[1:]):
        step = np.zeros_like(slope)
        step[channels] = 0.1 * slope[channels] / np.linalg.norm(slope[channels])
        change = loss(outputs + step)[0] - loss(outputs - step)[0]
        assert change == pytest.approx(2 * (step * slope).sum(), rel=0.02)


def test_training_repeats_on_any_threads_and_its_model_survives_saving(tmp_path, monkeypatch):
    monkeypatch.setattr("training.fit_scorer.STEPS", 30)
    for name in ("N_DRAWINGS", "PHOTOGRAPHS_A_ROUND", "DRAWINGS_A_ROUND", "SMALL_CASES_A_ROUND"):
        monkeypatch.setattr(train_merge_model, name, 2)
    monkeypatch.setattr(train_merge_model, "SCENES_A_ROUND", 1)
    monkeypatch.setattr(train_merge_model, "IN_BANDS_A_ROUND", 3)
    monkeypatch.setattr("training.scenes.MOSAIC", 1)
    pictures = [drawings.draw(np.random.default_rng(seed)) for seed in range(2)]
    pictures = [it._replace(truths=it.truths.repeat(2, axis=0)) for it in pictures]
    photos = photographs.Collection(pictures, np.array([0.5, 0.5]))
    for threads in (1, 3):
        monkeypatch.setenv("REGIONKIT_THREADS", str(threads))
        network = train_merge_model.train_network(photos, seed=0, steps=3)
        trainers = train_merge_model.train_scorer, train_merge_model.train_small_scorer
        model = MergeModel(network, *(train(network, photos, 0, rounds=2) for train in trainers))
        model.save(tmp_path / f"{threads}.npz")
    assert (tmp_path / "1.npz").read_bytes() == (tmp_path / "3.npz").read_bytes()
    loaded = load_model(tmp_path / "1.npz")
    assert np.array_equal(loaded.network.weights, model.network.weights)
    assert all(
        map(np.array_equal, loaded.scorer + loaded.small_scorer, model.scorer + model.small_scorer)
    )
    assert MODEL_PATH.stat().st_size < 300_000


def test_labelling_turns_overlapping_masks_into_nested_partitions():
    thing, part, speck = np.zeros((3, 96, 128), bool)
    thing[16:80, 16:80], part[16:80, 16:40], speck[4:20, 100:120] = True, True, True
    pixels = np.uint8(np.dstack([100 * thing + 100 * part] * 3))
    answers = np.float32([thing] * 40 + [part] * 3 + [speck]) * 20 - 10
    qualities = np.array([0.95] * 40 + [0.6] * 3 + [0.2])
    masks = label_photographs.distinct_masks(answers, qualities, thing.shape)
    assert masks.votes.tolist() == [40, 3]
    planes = label_photographs.label_planes(pixels, masks).reshape(5, *thing.shape)
    assert np.array_equal(planes[0], rk.components(thing + 1 * part, background=None))
    assert np.array_equal(planes[3], 1 + thing)
    assert np.array_equal(planes[4], ~thing)


def test_a_photograph_without_masks_is_one_unsure_region():
    masks = label_photographs.distinct_masks(np.zeros((3, 8, 8), "f4"), np.zeros(3), (40, 50))
    assert (label_photographs.label_planes(np.zeros((40, 50, 3), np.uint8), masks) == 1).all()


def test_resampling_averages_the_valid_part_of_each_area():
    rng = np.random.default_rng(0)
    grey, mask = rng.random((9, 15)), rng.random((9, 15)) < 0.4
    borders = resampling.square_pixels(grey.shape, (1, 1), 1.5**2)
    sums, areas = (
        np.kron(values, np.ones((2, 2))).reshape(6, 3, 10, 3).sum(axis=(1, 3))
        for values in (100 * grey * mask, mask)
    )
    projection = Projection.of(as_raster([[0, 1]]))
    lab = resampling.resample_colours(as_raster(grey, mask=mask), projection, borders)
    assert lab[0] == pytest.approx(sums / np.where(areas, areas, np.nan), abs=1e-3, nan_ok=True)


def test_pooling_sums_each_pixels_block():
    lab = random_lab((21, 33))
    tiles = pooling.Pooling.of(as_raster(lab[0]), resampling.square_pixels((21, 33), (1, 1), 1))
    maps = tiles.maps(lab)
    leaves = (np.indices((21, 33)).sum(axis=0) // 7 + 1).astype(np.int32)
    regions = tiles.pool(maps, leaves, (0, 0, 0)).regions
    values, bins = (np.kron(it, np.ones((2, 2), int))[:, :21, :33] for it in maps[:2])
    for leaf in range(1, leaves.max() + 1):
        inside = leaves == leaf
        expected = np.bincount(bins[:, inside].ravel(), minlength=columns.N_COLUMNS).astype(float)
        expected[: len(values)] = values[:, inside].sum(axis=1)
        assert regions[leaf] == pytest.approx(expected, rel=1e-4, abs=1e-3)


def test_each_feature_stands_under_its_name():
    small, large = np.zeros((2, columns.N_COLUMNS), np.float32)
    small[columns.AREA], large[columns.AREA], large[columns.LIGHTNESS] = 2, 5, 15
    boundary = np.zeros(9, np.float32)
    boundary[[columns.LENGTH, columns.PROBABILITY, columns.CHROMA_STEP]] = 4, 1, 56
    values = np.empty(len(load_model().scorer.hidden), np.float32)
    features.fill_features(small, large, boundary, 0, values)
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
