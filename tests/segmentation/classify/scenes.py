"""Small images with known classes."""

import numpy as np

NAMES = {1: "forest", 2: '=1+1, "wet"', 5: "'été <b>"}
COLOURS = {1: (40, 110, 50), 2: (40, 60, 150), 5: (180, 160, 90)}


def fields(seed=0):
    """Return 3×4 noisy fields, their classes, and a square sample in each."""
    rng = np.random.default_rng(seed)
    kinds = rng.permutation(np.repeat(list(COLOURS), 4)).reshape(3, 4)
    truth = np.kron(kinds, np.ones((20, 20), np.int32))
    colours = np.zeros((6, 3))
    colours[list(COLOURS)] = list(COLOURS.values())
    image = (colours[truth] + rng.normal(0, 6, (*truth.shape, 3))).astype(np.uint8)
    is_sample = np.tile(np.pad(np.ones((6, 6), bool), 7), kinds.shape)
    return image, truth, truth * is_sample
