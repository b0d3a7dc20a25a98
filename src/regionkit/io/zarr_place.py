"""The spacing and georeferencing of a plain Zarr array, as its attributes.

We follow Zarr's ``spatial`` and ``proj`` conventions, and keep the rest under ``regionkit``.
"""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from regionkit._core.arrays import Array
from regionkit.image import cf
from regionkit.image.crs import definition_of
from regionkit.image.georeference import ControlPoint
from regionkit.image.image import Image
from regionkit.io.errors import RefusedError

_OWN, _VERSION = "regionkit", 2
_SPATIAL = {"uuid": "689b58e2-cf7b-45e0-9fff-9cfc0883d6b4"}
_PROJ = {"uuid": "f17cb550-5864-4468-aeb7-f3180cfb622f"}
_KEY_DIRECTORY_TAG = 34735


def place_attributes(image: Image | None) -> dict[str, Any]:
    """Return the attributes of an array that lies where the image does."""
    if image is None or not (image.spacing or image.crs or image.control_points):
        return {}
    own = {"version": _VERSION, "spacing": image.spacing, "unit": image.unit}
    attributes: dict[str, Any] = {_OWN: own | {"control_points": image.control_points}}
    if image.transform:
        attributes |= {"spatial:dimensions": ["y", "x"], "spatial:transform": image.transform}
    if image.crs:
        system = definition_of(image.crs)
        attributes["proj:wkt2" if "[" in system else "proj:code"] = system
    if conventions := [_SPATIAL] * bool(image.transform) + [_PROJ] * bool(image.crs):
        attributes["zarr_conventions"] = conventions
    return attributes


def place_facts(
    attributes: Mapping[str, Any], coordinates: Mapping[str, Array], grid_mapping: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the fields of ``Image`` that place an array. ``coordinates`` go by axis letter."""
    transform, crs = cf.place(coordinates.get("X"), coordinates.get("Y"), grid_mapping)
    of_gdal = attributes.get("_CRS", {}).get("wkt")
    crs = attributes.get("proj:code") or attributes.get("proj:wkt2") or of_gdal or crs
    if stated := attributes.get("spatial:transform"):
        a, b, c, d, e, f = map(float, stated[:6])
        if attributes.get("spatial:registration") == "node":  # it then locates pixel centres
            c, f = c - (a + b) / 2, f - (d + e) / 2
        transform = a, b, c, d, e, f
    elif not (crs or grid_mapping):  # bare coordinates, such as pixel numbers, are no map
        transform = None
    facts: dict[str, Any] = {"transform": transform, "crs": crs}
    if own := attributes.get(_OWN):
        if own.get("version", 1) > _VERSION:
            raise RefusedError("a newer regionkit wrote it; upgrade to read it")
        points = tuple(ControlPoint(*point) for point in own.get("control_points", ()))
        facts |= {"spacing": own["spacing"] and tuple(own["spacing"]), "unit": own["unit"]}
        facts |= {"control_points": points} | _place_of_version_1(own.get("geotags"), transform)
    return facts


def _place_of_version_1(tags: Mapping[str, Any] | None, transform: object) -> dict[str, Any]:
    """Version 1 kept GeoTIFF's tags, which GDAL interprets only as part of a file."""
    if not tags:
        return {}
    import rasterio
    import tifffile

    from regionkit.io.gdal import place_of

    stored = [
        (int(code), "s", 0, value.encode(), True)
        if isinstance(value, str)
        else (
            int(code),
            "H" if int(code) == _KEY_DIRECTORY_TAG else "d",
            np.size(value),
            value,
            True,
        )
        for code, value in tags.items()
    ]
    carrier = io.BytesIO()
    tifffile.imwrite(carrier, np.zeros((1, 1), np.uint8), extratags=stored)
    with (
        rasterio.Env(),
        rasterio.MemoryFile(carrier.getvalue()) as file,
        rasterio.io.DatasetReader(file.name, driver="GTiff") as dataset,
    ):
        place = place_of(dataset)
    return {"crs": place["crs"]} if transform else place
