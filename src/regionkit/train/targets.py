"""The maps that the network should draw of a labelled image, and how much each pixel counts."""

import numpy as np
from scipy import ndimage

from regionkit._core.arrays import Array, Labels, Mask
from regionkit.segmentation.objects.distance import distance_to_outside
from regionkit.segmentation.objects.learned.model import DEPTH, INSIDE, N_MAPS, TOUCHING

WEIGHT = N_MAPS
"""The map that follows the network's own. It is 0 where nothing is known."""
FULL = 127
"""The stored value of 1."""
MOST_WEIGHT = 3

# Both chosen by trial, as shares of the usual diameter.
_TOUCHING_REACH = 0.08
_DEEPEST = 0.6  # a larger object has a plateau, as the network cannot see its rim from there


def make_targets(labels: Labels, known: Mask, diameter: float) -> Array:
    """Return (y, x, maps) as int8. Neither the border nor an unknown pixel is an object's rim."""
    targets = np.zeros((*labels.shape, WEIGHT + 1), np.int8)
    inside = labels > 0
    ids, side = labels[inside], 2 * max(round(_TOUCHING_REACH * diameter), 1) + 1
    targets[..., INSIDE] = FULL * inside
    depths = distance_to_outside(~rims_of(labels, known)[None], (1, 1, 1))[0][inside] + np.float32(
        0.5
    )
    deepest = np.zeros(labels.max() + 1, np.float32)
    np.maximum.at(deepest, ids, depths)
    shares = depths / deepest.clip(max=_DEEPEST * diameter)[ids]
    targets[inside, DEPTH] = np.rint(FULL * shares.clip(max=1))
    least = ndimage.minimum_filter(np.where(inside, labels, len(deepest)), side)
    targets[..., TOUCHING] = FULL * (ndimage.maximum_filter(labels, side) > least)
    # A small object counts as much as a large one in a score, so its pixels count for more.
    own = np.sqrt(4 / np.pi * np.bincount(ids).clip(min=1))
    weights = np.full(labels.shape, FULL // MOST_WEIGHT, np.uint8)
    weights[inside] = (FULL // MOST_WEIGHT * (diameter / own).clip(1, MOST_WEIGHT))[ids]
    targets[..., WEIGHT] = ndimage.maximum_filter(weights, side + 2) * known
    return targets


def rims_of(labels: Labels, known: Mask) -> Mask:
    """Tell which pixels lie beside a known one with another label."""
    rims = np.zeros(labels.shape, np.bool_)
    for first, second in (np.s_[:-1, :], np.s_[1:, :]), (np.s_[:, :-1], np.s_[:, 1:]):
        differs = (labels[first] != labels[second]) & known[first] & known[second]
        rims[first] |= differs
        rims[second] |= differs
    return rims
