"""What the network must learn to pass over: flecks, bars, and fields of nothing but noise."""

import numpy as np
from scipy import ndimage

from training.crowds import SIDE, blur, smooth_noise
from training.stains import as_jpeg


def with_flecks(pixels, labels, rng):
    """Add saturated patches and bars to a grey picture, between its nuclei or along a side."""
    flecked, (y, x) = pixels.astype(np.float32), np.indices(labels.shape)
    value = max(pixels.max(), 255) * rng.choice([1, 1, 4, 16])
    free = np.argwhere(ndimage.maximum_filter(labels, 21) == 0)
    labels = labels.copy()
    for row, column in rng.permutation(free)[: rng.integers(1, 7)]:
        radius, stretch = 4 * 6 ** rng.random(), rng.lognormal(0, 0.15)
        if (kind := rng.random()) < 0.7:
            wobble = 1 + 0.15 * rng.random() ** 2 * smooth_noise(rng, radius, labels.shape)
            fleck = np.hypot((y - row) * stretch, (x - column) / stretch) < radius * wobble
        elif kind < 0.9:
            fleck = (abs(y - row) < radius / 2) & (abs(x - column) < radius * rng.uniform(0.5, 4))
        else:
            fleck = x < radius
        flecked[fleck], labels[fleck] = value, 0
    return flecked, labels


def empty_field(rng):
    """Return noise of one of a camera's usual kinds, in even or uneven light."""
    shape = (SIDE, SIDE, 3) if rng.random() < 0.15 else (SIDE, SIDE)
    shading = smooth_noise(rng, rng.uniform(120, 400)) * (rng.random() < 0.5)
    shading = shading[..., None] if len(shape) == 3 else shading
    noise = rng.standard_normal(shape, np.float32)
    if rng.random() < 0.5:
        noise = blur(noise, rng.uniform(0.5, 2.2))
        noise /= noise.std()
    if rng.random() < 0.15:
        noise += rng.random() * rng.standard_normal((SIDE,) + (1,) * (len(shape) - 1))  # rows
    match rng.integers(5):
        case 0:
            return rng.poisson(10 ** rng.uniform(-1.7, 3) * np.exp(0.3 * shading), shape)
        case 1:
            values = 100 + rng.uniform(0.7, 6) * (noise + 2 * shading)
            return as_jpeg(values, int(rng.integers(40, 95)))
        case 2:
            return (rng.uniform(0.3, 5) * (noise - rng.uniform(-0.5, 2))).clip(0).round()
        case _:
            return noise + 20 * rng.random() ** 3 * shading
