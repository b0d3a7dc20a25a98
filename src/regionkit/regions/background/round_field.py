"""A round field of view, such as a Petri dish or what an eyepiece shows, and its surround."""

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.ids import look_up
from regionkit.regions.background.lattice import Samples, lattice_of, rim_of
from regionkit.regions.background.levels import estimate_levels
from regionkit.regions.background.noise import Noise
from regionkit.regions.background.statistics import effective_count, median, otsu
from regionkit.regions.components.method import label_classes

# All chosen by trial.
_LEAST_SIDE = 16  # pixels
_LEAST_FIELD = 0.35  # of the largest square in the image
_ROUNDNESS = 0.93  # IoU with the ellipse of its moments, where a rectangle has 0.83
_MOST_OBLONG = 1.5  # that ellipse's length over its width
_INTERIOR = 0.8  # of its radius, within which no wall lies
_FEWEST_OBJECTS = 6
_MOST_COVER = 0.4  # of the interior
_FAINTEST = 0.04  # of the step to the surround: the threshold of objects, and not of texture
_BORE = 0.2  # of that step; spots so near the surround's level are holes that show it
_RING_SAMPLES = 1.5  # the width of the rings in which a wall is sought
_WALL_SHARE = 0.25  # of a ring, beyond the objects' cover
_WALL_LEAD = 0.5  # rings


def find_surround(samples: Samples, image_shape: tuple[int, ...], noise: Noise) -> Mask | None:
    """Tell which grey samples lie around a round field or on its wall, if it holds many objects.

    A disc with few marks, or with holes only, is itself an object, and has no surround.
    """
    if image_shape[0] > 1 or min(image_shape[1:]) < _LEAST_SIDE:
        return None
    field = _field(samples, image_shape)
    if field is None or (radii := _radii(field, image_shape)) is None:
        return None
    values, interior = samples.values, samples.valid & field & (radii < _INTERIOR)
    if not interior.any():
        return None
    levels = estimate_levels(
        Samples(values * interior, interior, (0, 0, 0)), image_shape, noise, 1, None
    )
    heights = levels.heights(values, levels.background.at(lattice_of(image_shape)))
    spots = interior & (heights > levels.threshold)
    count = effective_count(np.bincount(label_classes(spots, 0, None, 3)[0][spots]))
    if count < _FEWEST_OBJECTS or (cover := spots[interior].mean()) > _MOST_COVER:
        return None
    outside = median(values[samples.valid & ~field])
    step = abs(median(values[interior]) - outside)
    if levels.threshold < _FAINTEST * step or abs(median(values[spots]) - outside) < _BORE * step:
        return None
    distances = radii * np.sqrt(field.sum() / np.pi) / _RING_SAMPLES
    rings = distances.astype(np.intp)
    is_odd = ~field | (np.abs(heights) > levels.threshold / 2)
    shares = np.bincount(rings.ravel(), is_odd.ravel()) / np.bincount(rings.ravel()).clip(1)
    is_wall = (radii >= _INTERIOR) & (shares[rings] > 2 * cover + _WALL_SHARE)
    # A wall starts in the ring before the first that it fills, and would leave slivers there.
    edge = rings[is_wall | ~field].min() - _WALL_LEAD * is_wall[field].any()
    surround: Mask = ~field | (distances >= edge)
    return surround


def _field(samples: Samples, image_shape: tuple[int, ...]) -> Mask | None:
    """Return the largest piece that the corners' tone leaves, with its holes, if it is large."""
    values, valid = samples.values, samples.valid
    corners = np.s_[0, [0, 0, -1, -1], [0, -1, 0, -1]]
    if not valid[corners].all():
        return None
    is_high = values > otsu(values[valid])
    is_like_corners = (is_high == is_high[0, 0, 0]) | ~valid
    if not is_like_corners[corners].all():
        return None
    pieces, count = label_classes(is_like_corners, 0, None, 1)
    is_around = np.bincount(pieces[rim_of(valid)], minlength=count + 1) > 0
    is_around[0] = False
    within = ~look_up(is_around, pieces)
    least = _LEAST_FIELD * within.size * min(image_shape[1:]) / max(image_shape[1:])
    if np.count_nonzero(within) < least:
        return None
    pieces = label_classes(within, 0, None, 1)[0]
    field: Mask = pieces == np.bincount(pieces[within]).argmax()
    return field if np.count_nonzero(field) >= least else None


def _radii(field: Mask, image_shape: tuple[int, ...]) -> Array | None:
    """Return each sample's distance from the centre of a round field, with its rim at 1."""
    places = np.stack(np.meshgrid(*lattice_of(image_shape), indexing="ij")[1:], axis=-1)
    offsets = places - places[field].mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(offsets[field].T))
    if not variances[1] < _MOST_OBLONG**2 * variances[0]:
        return None
    radii: Array = np.linalg.norm(offsets @ axes / (2 * np.sqrt(variances)), axis=-1)
    overlap = np.count_nonzero(field & (radii < 1)) / np.count_nonzero(field | (radii < 1))
    return radii if overlap >= _ROUNDNESS else None
