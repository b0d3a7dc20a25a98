"""The tags with which the page's downloads keep an image's place on the map."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from regionkit.image.image import Image
from regionkit.io.write.tiff_options import place_tiff

# OGC GeoTIFF 1.1: pixel scale, tie points, transformation, and the keys with their numbers and text
_GEOTIFF_TAGS = (33550, 33922, 34264, 34735, 34736, 34737)


def geotiff_tags(like: Image) -> list[dict[str, Any]]:
    """Let GDAL place a TIFF of one pixel, and return what it wrote for that."""
    import tifffile

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "place.tif")
        tifffile.imwrite(path, np.zeros((1, 1), np.uint8))
        place_tiff(path, like)
        with tifffile.TiffFile(path) as file:
            tags = [tag for tag in file.pages.first.tags if tag.code in _GEOTIFF_TAGS]
            return [{"code": it.code, "type": int(it.dtype), "value": it.value} for it in tags]
