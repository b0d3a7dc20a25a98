"""Refuse arguments whose georeferencing puts their pixels in different places."""

from regionkit.image.image import Image
from regionkit.image.regridding import MapGrid

_MOST_PIXELS_APART = 0.5


def check_same_place(name: str, other: object, image: object) -> None:
    """Refuse an argument that lies on another grid than the image."""
    if not (isinstance(other, Image) and isinstance(image, Image)):
        return
    own, wanted = MapGrid.of(other), MapGrid.of(image)
    are_placed = (own or other.control_points) and (wanted or image.control_points)
    if are_placed and other.control_points != image.control_points:
        raise ValueError(
            f"{name} and the image do not share their ground control points; warp them onto a "
            "regular grid first, as gdalwarp does"
        )
    if own and wanted and own.pixels_from(wanted) > _MOST_PIXELS_APART:
        raise ValueError(
            f"the georeferencing of {name} puts it on another grid than the image's; "
            "regionkit.read_labels(path, image) places it, or pass a bare array to use it as it is"
        )
