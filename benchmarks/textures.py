"""Labelled pictures that only a trained model can part: textured grains, and cells in membranes."""

import numpy as np
from scipy import ndimage, spatial


def smooth_noise(rng, shape, sigma):
    noise = ndimage.gaussian_filter(rng.standard_normal(shape), sigma, mode="wrap")
    return noise / noise.std()


def mosaic(rng, side, diameter, waviness, unevenness):
    """Return Voronoi cells with wavy walls, which are smaller in some places than in others."""
    shape = side, side
    density = np.exp(unevenness * smooth_noise(rng, shape, diameter / 2)).ravel()
    count = round(4 / np.pi * (side / diameter) ** 2)
    seeds = np.divmod(rng.choice(side**2, count, replace=False, p=density / density.sum()), side)
    places = np.indices(shape) + waviness * np.array([smooth_noise(rng, shape, 14) for _ in "yx"])
    return spatial.KDTree(np.transpose(seeds)).query(np.moveaxis(places, 0, -1))[1] + 1


def walls_of(labels, width):
    return ndimage.maximum_filter(labels, width) != ndimage.minimum_filter(labels, width)


def grains(rng, side=512):
    """Return an etched metal: grains with stripes of their own, and boundaries that fade out."""
    labels = mosaic(rng, side, 42, waviness=2, unevenness=0.3)
    angle, phase = rng.uniform(0, 2 * np.pi, (2, labels.max() + 1))[:, labels]
    period, level = (it[labels] for it in rng.normal([[7], [0]], 1, (2, labels.max() + 1)))
    y, x = np.indices(labels.shape)
    stripes = np.sin(2 * np.pi * (y * np.sin(angle) + x * np.cos(angle)) / period + phase)
    etching = (1 + smooth_noise(rng, labels.shape, 6)).clip(0, 2)
    walls = etching * ndimage.gaussian_filter(walls_of(labels, 2).astype(float), 0.8)
    grey = 128 + 4 * level + 9 * stripes - 16 * walls + 6 * smooth_noise(rng, labels.shape, 1.5)
    return _as_bytes(grey + rng.normal(0, 8, grey.shape)), labels


def membranes(rng, side=512):
    """Return an electron micrograph: cells of all sizes, with organelles as dark as their walls."""
    labels = mosaic(rng, side, 52, waviness=6, unevenness=1.2)
    shape, walls = labels.shape, walls_of(labels, 3)
    walls |= walls_of(labels, 7) & (smooth_noise(rng, shape, 15) > 0.6)
    organelles = smooth_noise(rng, shape, 7)
    dark = walls * (0.8 + 0.3 * smooth_noise(rng, shape, 6)).clip(0.1, 1.2)
    dark = np.maximum(dark, (organelles > 1.7) * np.where(organelles < 1.95, 0.9, 0.55))
    dark = np.maximum(dark, 0.6 * (smooth_noise(rng, shape, 1.8) > 1.9))
    level = rng.normal(165, 12, labels.max() + 1)[labels]
    grey = ndimage.gaussian_filter(level - 100 * dark, 1.3) + 14 * smooth_noise(rng, shape, 1.2)
    return _as_bytes(grey + rng.normal(0, 10, shape)), labels * ~walls


def _as_bytes(grey):
    return grey.round().clip(0, 255).astype(np.uint8)
