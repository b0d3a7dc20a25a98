"""Markers as people paint them."""

from regionkit._core.arrays import Mask
from regionkit.image.image import Image
from regionkit.image.labels import class_values


def drawn_markers(drawing: Image, name: str) -> Image | Mask:
    """Return a drawing in one value as a mask, each of whose pieces is then a marker."""
    ids = class_values(drawing, name)[0]
    is_marked: Mask = ids != 0
    return is_marked if (~is_marked | (ids == ids.max())).all() else drawing
