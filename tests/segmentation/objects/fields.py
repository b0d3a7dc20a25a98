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


def jpeg_file(values, quality=75):
    file = io.BytesIO()
    PIL.Image.fromarray(counts(values, np.uint8)).save(file, "JPEG", quality=quality)
    return PIL.Image.open(file)


def as_jpeg(values, quality=75):
    return np.array(jpeg_file(values, quality))


def lit_paper(tint, shade, deviation, quality=None, marks=0):
    """Return paper that loses a share of its light towards one corner."""
    light = 230 * (1 - shade * (np.hypot(Y - 90, X - 110) / 255) ** 2) * (1 - marks)
    values = np.multiply.outer(light, tint)
    values += noise(deviation, values.shape)
    return jpeg_file(values, quality) if quality else counts(values, np.uint8)


BRIGHT = counts(500 + 300 * DISCS + noise(15))
DARK = counts(180 - 60 * DISCS + noise(3), np.uint8)
