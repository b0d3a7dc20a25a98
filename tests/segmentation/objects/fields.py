"""Plain pictures of objects, and ways to spoil them."""

import io

import numpy as np
import PIL.Image

Y, X = np.indices((280, 280))


def disc(y, x, radius):
    return np.hypot(Y - y, X - x) < radius


def discs(centres, radius):
    return np.any([disc(*centre, radius) for centre in centres], axis=0)


DISCS = discs([(y, x) for y in range(50, 231, 45) for x in range(50, 231, 45)], 9)
N_DISCS = 25


def noise(deviation, shape=Y.shape, seed=0):
    return np.random.default_rng(seed).normal(0, deviation, shape)


def counts(values, dtype=np.uint16):
    return values.round().clip(0, np.iinfo(dtype).max).astype(dtype)


def painted(image, where, value):
    image = image.copy()
    image[where] = value
    return image


def as_jpeg(values, quality=75):
    file = io.BytesIO()
    PIL.Image.fromarray(counts(values, np.uint8)).save(file, "JPEG", quality=quality)
    return np.array(PIL.Image.open(file))


BRIGHT = counts(500 + 300 * DISCS + noise(15))
DARK = counts(180 - 60 * DISCS + noise(3), np.uint8)
