"""Drawn nuclei with their true labels."""

import numpy as np
from scipy import ndimage, spatial


def draw_nuclei(diameter=26, shape=(8, 9), spacing=None, seed=0, count=40):
    """Return counts of photons and labels, in a field of so many diameters. Some nuclei touch."""
    rng, spacing = np.random.default_rng(seed), np.array(spacing or (1,) * len(shape))
    centres = [np.divide(shape, 2)]
    for centre in rng.uniform(0.6, np.subtract(shape, 0.6), (count, len(shape))):
        if np.linalg.norm(centres - centre, axis=1).min() > 0.95:
            centres.append(centre)
    size = (np.multiply(shape, diameter) / spacing).astype(int)
    places = np.moveaxis(np.indices(size), 0, -1) * spacing / diameter
    distances, nearest = spatial.KDTree(centres).query(places, distance_upper_bound=0.5)
    labels = np.where(distances < 0.5, nearest + 1, 0)
    levels = np.r_[0, rng.uniform(0.6, 1, len(centres))][labels]
    glow = ndimage.gaussian_filter(
        levels * (1 - distances.clip(max=1) ** 2), diameter / 25 / spacing
    )
    return rng.poisson(200 + 1000 * glow).astype(np.uint16), labels


def stained(counts):
    """Return nuclei as haematoxylin on eosin, in RGB."""
    dye = (counts[..., None] - 200.0) / 500
    return (245 * np.exp(-dye * (0.6, 0.75, 0.35) - (0.1, 0.4, 0.2))).clip(0, 255).astype(np.uint8)
