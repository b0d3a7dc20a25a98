import numpy as np
import pytest
from scipy import ndimage

import regionkit as rk
from regionkit.network.forward import forward
from regionkit.network.layers import bordered, interior
from regionkit.network.training import Example, fit_network, logistic_loss, loss_and_gradient
from regionkit.network.weights import Architecture, Network

SMALL = Architecture(4, 8, widths=(8, 12, 12), depths=(1, 2, 1))


def random_network(seed=0):
    rng = np.random.default_rng(seed)
    return Network(SMALL, rng.normal(0, 0.25, SMALL.n_weights).astype(np.float32))


def plain_forward(layers, inputs):
    """The definition, in float64 and without borders."""

    def project(name, maps):
        return np.einsum("oi,iyx->oyx", layers[name], maps) if name in layers else maps

    def block(level, index, maps):
        filters = layers[f"filters {level}"][index]
        hidden = [
            ndimage.correlate(plane, taps[:9].reshape(3, 3), mode="constant") + taps[9]
            for plane, taps in zip(maps, filters, strict=True)
        ]
        return maps + np.einsum("oi,iyx->oyx", layers[f"mixes {level}"][index], np.fmax(hidden, 0))

    def from_level(level, maps):
        for index in range(SMALL.depths[level]):
            maps = block(level, index, maps)
        if level + 1 == len(SMALL.depths):
            return maps
        count, height, width = maps.shape
        even = np.pad(maps, ((0, 0), (0, height % 2), (0, width % 2)))
        pooled = even.reshape(count, -1, 2, even.shape[2] // 2, 2).mean(axis=(2, 4))
        coarse = from_level(level + 1, project(f"widen {level + 1}", pooled))
        enlarged = project(f"narrow {level + 1}", coarse).repeat(2, 1).repeat(2, 2)
        return block(level, SMALL.depths[level], maps + enlarged[:, :height, :width])

    return project("head", from_level(0, project("stem", inputs.astype(float))))


@pytest.mark.parametrize("shape", [(1, 1), (2, 7), (13, 10), (37, 45)])
def test_the_forward_pass_follows_the_definition(shape):
    network, inputs = random_network(), np.random.default_rng(1).normal(size=(4, *shape))
    expected = plain_forward(network.layers, inputs)
    for tape in (None, []):
        outputs = interior(forward(network, bordered(inputs), tape))
        np.testing.assert_allclose(outputs, expected, atol=1e-4 * np.abs(expected).max())


@pytest.mark.parametrize("shape", [(3, 2), (37, 45)])
def test_the_gradient_of_each_layer_is_the_slope_of_the_loss(shape):
    network, rng = random_network(), np.random.default_rng(2)
    inputs, slope = rng.normal(size=(4, *shape)), rng.normal(size=(8, *shape))
    example = Example(bordered(inputs), lambda outputs: ((outputs * slope).sum(), slope))
    gradient = loss_and_gradient(network, example)[1]
    layers = {name: layer.astype(float) for name, layer in network.layers.items()}
    for name, layer in layers.items():
        nudge = 1e-7 * rng.normal(size=layer.shape)
        ahead, behind = (
            plain_forward(layers | {name: layer + it}, inputs) for it in (nudge, -nudge)
        )
        change = ((ahead - behind) * slope).sum() / 2
        scale = float(np.linalg.norm(gradient.layers[name])) * 1e-7
        assert (gradient.layers[name] * nudge).sum() == pytest.approx(change, abs=2e-3 * scale), (
            name
        )


def edges_example(rng):
    """Where does the first channel rise to the right? No single pixel tells."""
    inputs = rng.normal(size=(4, 12, 12))
    targets = np.diff(inputs[0], append=0) > 0

    def loss(outputs):
        losses, slopes = logistic_loss(outputs, targets)
        return losses.mean(), slopes / slopes.size

    return Example(bordered(inputs), loss)


def test_training_learns_and_repeats_on_any_number_of_threads():
    start, results = Network.random(SMALL, np.random.default_rng(0)), []
    for threads in (1, 3):
        rk.set_threads(threads)
        losses = []
        results.append(fit_network(start, edges_example, steps=200, on_step=losses.append))
    assert losses[-1] < 0.15 < 0.6 < losses[0]
    assert np.array_equal(results[0].weights, results[1].weights)
    assert not np.array_equal(results[0].weights, start.weights)


def test_a_file_holds_the_network_and_its_extras(tmp_path):
    network = Network(SMALL, random_network().weights, {"level": np.float32([0.5])})
    network.save(tmp_path / "a.model")
    back = Network.load(tmp_path / "a.model")
    assert (back.architecture, back.extras) == (SMALL, {"level": [0.5]})
    assert np.array_equal(back.weights, network.rounded().weights)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "newer regionkit"),
        ({"widths": [8, 16, 16]}, "this architecture has"),
        ({"widths": [8, 10, 12]}, "multiples of 4"),
        ({"weights": np.full(SMALL.n_weights, np.nan)}, "not finite"),
        ({"weights": np.array([print], object)}, "allow_pickle"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, change, cause):
    random_network().save(path := tmp_path / "a.npz")
    with np.load(path) as stored:
        arrays = dict(stored)
    np.savez(path, **arrays | change)
    with pytest.raises(ValueError, match=f"cannot read .*a.npz as a network: .*{cause}"):
        Network.load(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(ValueError, match="as a network"):
        Network.load(path)
