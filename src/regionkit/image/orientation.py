"""Turn an image upright, as its EXIF or TIFF orientation tag says."""

import dataclasses
from typing import Any

from regionkit.image.image import Image

# Tag value -> whether to swap rows and columns, then the step along the rows and the columns.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def upright(image: Image, orientation: int) -> Image:
    if orientation not in _TURNS:
        return image
    swap, row_step, column_step = _TURNS[orientation]
    rows = image.axes.index("Y")
    flips = (slice(None),) * rows + (slice(None, None, row_step), slice(None, None, column_step))
    turned: dict[str, Any] = {
        name: (array.swapaxes(rows, rows + 1) if swap else array)[flips].copy()
        for name in ("pixels", "stored_mask", "indices")
        if (array := getattr(image, name)) is not None
    }
    if swap and image.spacing:
        turned["spacing"] = (*image.spacing[:-2], image.spacing[-1], image.spacing[-2])
    return dataclasses.replace(image, **turned)
