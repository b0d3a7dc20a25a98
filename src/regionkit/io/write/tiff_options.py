"""How the TIFF files that we write are compressed, calibrated and placed."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from regionkit.image.image import Image
from regionkit.io.stored_names import GDAL_METADATA_TAG, KEYWORD, encode_names
from regionkit.io.units import OME_UNITS, unit_symbol

_CLASSIC_TIFF_BYTES = 2**32 - 2**25
_OME_SUFFIXES = (".ome.tif", ".ome.tiff")
_OME_XML_SPELLINGS = {"um": "µm", "A": "Å", "inch": "in"}


def tiff_options(
    path: Path,
    shape: tuple[int, ...],
    axes: str,
    dtype: np.dtype[Any],
    like: Image | None,
    class_names: Mapping[int, str] | None = None,
) -> dict[str, Any]:
    """Return the arguments with which tifffile stores an array with the spacing of an image.

    ``axes`` are tifffile's, in which S stands for red, green and blue.
    """
    is_ome = path.name.lower().endswith(_OME_SUFFIXES)
    options: dict[str, Any] = {
        "photometric": "rgb" if "S" in axes else "minisblack",
        "compression": "zlib",
        "compressionargs": {"level": 1},
        "bigtiff": math.prod(shape) * dtype.itemsize > _CLASSIC_TIFF_BYTES,
        "metadata": {"axes": axes},
        "ome": is_ome,
    }
    if class_names:
        item = f'<Item name="{KEYWORD}">{encode_names(class_names)}</Item>'
        tag = GDAL_METADATA_TAG, "s", 0, f"<GDALMetadata>{item}</GDALMetadata>", True
        options["extratags"] = [tag]
    if like is None or not like.spacing:
        return options
    spacing = dict(zip("XYZ", reversed(like.spacing), strict=False))
    if is_ome:
        for axis in spacing.keys() & set(axes):
            options["metadata"][f"PhysicalSize{axis}"] = spacing[axis]
            options["metadata"][f"PhysicalSize{axis}Unit"] = _ome_unit(like.unit or "")
    elif not like.transform:
        escaped = "".join(
            c if " " <= c <= "~" else f"\\u{ord(c):04X}" for c in like.unit or "pixel"
        )
        # tifffile's own ImageJ mode has no 32-bit integers.
        lines = ["ImageJ=1.11a", f"unit={escaped}"]
        if "Z" in axes:
            lines += [f"images={shape[0]}", f"slices={shape[0]}", f"spacing={spacing['Z']!r}"]
        options |= {
            "resolution": (1 / spacing["X"], 1 / spacing["Y"]),
            "resolutionunit": "none",
            "description": "\n".join(lines) + "\n",
            "metadata": None,
        }
    return options


def _ome_unit(unit: str) -> str:
    if (symbol := unit_symbol(unit)) not in OME_UNITS:
        return "reference frame"  # no unit at all would mean micrometres
    return _OME_XML_SPELLINGS.get(symbol, symbol)


def place_tiff(path: Path, like: Image | None, nodata: float | None = None) -> None:
    """Put a finished TIFF where an image lies on the map, if it does."""
    if like is not None and (like.transform or like.crs or like.control_points):
        from regionkit.io.write.georeferencing import georeference_tiff

        georeference_tiff(path, like, nodata)
