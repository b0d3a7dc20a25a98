"""Pictures whose object is known exactly."""

import numpy as np

SHAPE = 96, 128
RED, GREEN = (200, 60, 50), (60, 120, 70)


def disc(x=60, y=44, radius=26, shape=SHAPE):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.hypot(columns + 0.5 - x, rows + 0.5 - y) < radius


def painted(mask, noise=20):
    grain = np.random.default_rng(0).integers(0, noise + 1, (*mask.shape, 3), np.uint8)
    return np.where(mask[..., None], np.uint8(RED), np.uint8(GREEN)) + grain


def box_around(mask, margin=5):
    y, x = np.nonzero(mask)
    return x.min() - margin, y.min() - margin, x.max() + 1 + margin, y.max() + 1 + margin


def block_means(values, side):
    height, width = values.shape
    return values.reshape(height // side, side, width // side, side).mean(axis=(1, 3))


def iou(found, wanted):
    return (found & wanted).sum() / (found | wanted).sum()
