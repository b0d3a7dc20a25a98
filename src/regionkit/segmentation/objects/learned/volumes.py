"""What the maps of single slices cannot tell: where an object ends above and below."""

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit.image.smoothing import axis_sigmas, gaussian
from regionkit.segmentation.objects.distance import distance_to_outside
from regionkit.segmentation.objects.learned.maps import ObjectMaps

# All chosen by trial.
_CORE_RELIEF = 0.15
_LEAST_DEPTH = 0.08  # of the usual radius
_RELIEF_BLUR = 0.06  # of the usual diameter,
_CONTRAST_BLUR = 0.15  # as is this, which evens out an object's texture
_IN_FOCUS = 0.4  # of the contrast of an object's best slice


def relief_in_depth(maps: ObjectMaps, diameter: float, spacing: tuple[float, ...]) -> Array:
    """Lower the relief towards each object's top and bottom, and where it fades."""
    inside = maps.inside
    relief = distance_to_outside(inside & (maps.relief > _CORE_RELIEF), spacing)
    relief *= np.float32(2 / diameter)
    np.maximum(relief, _LEAST_DEPTH, out=relief)
    relief *= maps.relief.clip(min=0) * inside
    if maps.contrast is not None:
        _, *in_plane = axis_sigmas(_CONTRAST_BLUR * diameter, spacing, 3)
        relief *= np.square(gaussian(maps.contrast[None], (0, *in_plane))[0])
    sigmas = axis_sigmas(_RELIEF_BLUR * diameter, spacing, 3)
    smooth: Array = gaussian(np.sqrt(relief, out=relief)[None], sigmas)[0]
    return smooth


def in_focus(labels: Labels, contrast: Array) -> Labels:
    """Cut off the slices in which an object is only the blur of its neighbouring ones."""
    inside, count = labels > 0, int(labels.max()) + 1
    cuts, cut_of_pixel = np.unique(
        np.nonzero(inside)[0] * count + labels[inside], return_inverse=True
    )
    means = np.bincount(cut_of_pixel, contrast[inside]) / np.bincount(cut_of_pixel)
    best = np.zeros(count)
    np.maximum.at(best, cuts % count, means)
    inside[inside] = (means >= _IN_FOCUS * best[cuts % count])[cut_of_pixel]
    return labels * inside
