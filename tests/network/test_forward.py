import numpy as np
import pytest
from scipy import ndimage

from regionkit.network.forward import Network, clear_border, predict


def slow_predict(weights, blocks_down, inputs):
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
    return np.tensordot(weights.head, level(maps, blocks_down), 1)


@pytest.mark.parametrize("shape", [(1, 1), (2, 77), (31, 20)])
@pytest.mark.parametrize(
    ("n_inputs", "n_channels", "n_outputs", "blocks_down"),
    [(8, 16, 8, (1, 3, 3, 3, 2)), (16, 8, 1, (2,)), (8, 24, 3, (1, 2))],
)
def test_the_network_matches_its_definition(shape, n_inputs, n_channels, n_outputs, blocks_down):
    rng = np.random.default_rng(0)
    n_blocks = sum(blocks_down) + len(blocks_down) - 1
    shapes = Network(
        stem=(n_channels, n_inputs),
        filters=(n_blocks, n_channels, 10),
        mixes=(n_blocks, n_channels, n_channels),
        head=(n_outputs, n_channels),
    )
    weights = Network(*(rng.normal(0, 0.15, it).astype(np.float32) for it in shapes))
    inputs = clear_border(rng.normal(size=(n_inputs, *np.add(shape, 2))).astype(np.float32))
    expected = slow_predict(weights, blocks_down, inputs)
    assert predict(weights, blocks_down, inputs) == pytest.approx(expected, abs=1e-4)
