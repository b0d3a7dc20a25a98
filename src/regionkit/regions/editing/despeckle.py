"""Remove the specks from a class image."""

import numpy as np

from regionkit._core.arrays import Labels
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_labels
from regionkit.regions.components.method import components
from regionkit.regions.editing.merge_small import merge_small


def despeckle(classes: ImageLike, min_size: int, image: ImageLike) -> Labels:
    """Give each piece of fewer pixels the class of the neighbour that looks most like it."""
    ids = as_labels(classes)
    pieces = components(ids, connectivity=2 * ids.ndim)
    class_of = np.zeros(pieces.max() + 1, ids.dtype)
    class_of[pieces] = ids
    despeckled: Labels = class_of[merge_small(pieces, min_size, image)]
    return despeckled
