"""What the classes in labels are called."""

from collections.abc import Mapping

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit.image.image import Image
from regionkit.image.labels import as_any_classes, class_values


def names_of(ids: Labels, names: Mapping[int, str]) -> Array:
    """Return each class's name, or else its number as text."""
    distinct, rows = np.unique(ids, return_inverse=True)
    return np.array([names.get(it, str(it)) for it in distinct.tolist()], object)[rows]


def names_in(classes: object) -> Mapping[int, str]:
    """Return the names that an image of classes has, or else its colours."""
    return (classes.class_names or colours_in(classes)) if isinstance(classes, Image) else {}


def colours_in(mask: Image, labels: Array | None = None) -> Mapping[int, str]:
    """Return the colour of each id of a colour-coded mask, as in CSS. Other labels have none.

    Such ids are in raster order, so only the colours tell which are alike in two files. ``labels``
    are the mask's ids, if they are at hand.

    Examples
    --------
    >>> colours_in(Image(np.uint8([[[0, 0, 0], [0, 128, 0], [255, 0, 0]]]), "YXC"))
    {1: '#008000', 2: '#ff0000'}
    """
    from regionkit.regions.annotations import Annotations
    from regionkit.regions.relate import tabulate

    if isinstance(mask, Annotations):
        return mask.colours or {}
    if mask.bands.shape[-1] == 1 or mask.indices is not None:
        return {}
    if isinstance(labels, np.ndarray):  # for speed, keep to the rows in which an id first appears
        largest = np.maximum.accumulate(labels.reshape(len(labels), -1).max(axis=1))
        rows = np.union1d([0], np.flatnonzero(np.diff(largest, prepend=0)))
        mask, labels = mask.map_arrays(lambda it: it[rows]), labels[rows]
    codes, _, are_colours = class_values(mask, mask.name or "classes")
    if not are_colours:
        return {}
    pairs = tabulate(as_any_classes(mask, "classes")[0] if labels is None else labels, codes)
    return {
        label: f"#{code >> 32:02x}{code >> 16 & 0xFFFF:02x}{code & 0xFFFF:02x}"
        for label, code in zip(pairs.labels.tolist(), pairs.values.tolist(), strict=True)
        if label
    }
