import numpy as np
import pytest
from scipy import ndimage

from regionkit.image.arguments import as_raster
from regionkit.network import forward as network
from regionkit.segmentation.segment.learned import evidence, view
from regionkit.segmentation.segment.learned.model import MODEL_PATH, Model, load_model
from training import drawings, fit_network, train_merge_model


def slow_predict(weights, inputs):
    blocks = zip(weights.filters, weights.mixes, strict=True)

    def block(maps):
        filters, mix = next(blocks)
        filtered = [
            ndimage.correlate(plane, taps[:9].reshape(3, 3), mode="constant") + taps[9]
            for plane, taps in zip(maps, filters, strict=True)
        ]
        return maps + np.tensordot(mix, np.maximum(filtered, 0), 1)

    def level(maps, counts):
        for _ in range(counts[0]):
            maps = block(maps)
        if len(counts) == 1:
            return maps
        _, height, width = maps.shape
        even = np.pad(maps, ((0, 0), (0, height % 2), (0, width % 2)))
        halved = sum(even[:, y::2, x::2] for y in (0, 1) for x in (0, 1)) / 4
        return block(maps + np.kron(level(halved, counts[1:]), np.ones((2, 2)))[:, :height, :width])

    maps = np.tensordot(weights.stem, inputs[:, 1:-1, 1:-1].astype(float), 1)
    return np.tensordot(weights.head, level(maps, network.BLOCKS_DOWN), 1)


def random_lab(shape):
    return np.random.default_rng(0).normal(40, 15, (3, *shape)).astype(np.float32)


@pytest.mark.parametrize("shape", [(1, 1), (2, 77), (61, 40)])
def test_the_network_matches_its_definition(shape):
    weights, inputs = load_model().network, network.describe(random_lab(shape))
    assert network.predict(weights, inputs) == pytest.approx(
        slow_predict(weights, inputs), abs=2e-3
    )


@pytest.mark.parametrize("name", network.Network._fields)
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
        model = Model(weights, train_merge_model.train_scorer(weights, pictures, rng, rounds=2))
        train_merge_model.save_model(model, tmp_path / name)
    assert (tmp_path / "a.npy").read_bytes() == (tmp_path / "b.npy").read_bytes()
    assert (tmp_path / "a.npy").stat().st_size == MODEL_PATH.stat().st_size < 11_000
    for part, loaded in zip(model, load_model(tmp_path / "a.npy"), strict=True):
        for exact, stored in zip(part, loaded, strict=True):
            assert stored == pytest.approx(exact, abs=float(abs(exact).max()) / 200)


def test_the_view_averages_the_valid_part_of_each_area():
    rng = np.random.default_rng(0)
    grey, mask = rng.random((9, 15)), rng.random((9, 15)) < 0.4
    lattice = view.view_lattice(grey.shape, (1, 1), 1.5**2)
    sums, areas = (
        np.kron(values, np.ones((2, 2))).reshape(6, 3, 10, 3).sum(axis=(1, 3))
        for values in (100 * grey * mask, mask)
    )
    lab = view.view_colours(as_raster(grey, mask=mask), (0, 1), lattice)
    assert lab[0] == pytest.approx(sums / np.where(areas, areas, np.nan), abs=1e-3, nan_ok=True)


def test_pooling_sums_each_pixels_block():
    lab = random_lab((21, 33))
    maps = evidence.read_maps(load_model().network, evidence.choose_palette(lab), lab)
    leaves = (np.indices((21, 33)).sum(axis=0) // 7 + 1).astype(np.int32)
    regions = evidence.pool(maps, leaves, np.s_[4:21, 0:33]).regions
    values, bins = (np.kron(it, np.ones((2, 2), int))[:, 4:21, :33] for it in maps[:2])
    for leaf in range(1, leaves.max() + 1):
        inside = leaves[4:] == leaf
        expected = np.bincount(bins[:, inside].ravel(), minlength=evidence.N_COLUMNS).astype(float)
        expected[: len(values)] = values[:, inside].sum(axis=1)
        assert regions[leaf] == pytest.approx(expected, rel=1e-4, abs=1e-3)
