"""Labels as TIFF, PNG, PGM and NPY files."""

from pathlib import Path
from typing import Any

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.threads import get_threads
from regionkit.image.image import Image
from regionkit.io.write.regions import Regions
from regionkit.io.write.tiff_options import tiff_options


def write_tiff(path: Path, regions: Regions) -> None:
    import tifffile

    labels = regions.labels.astype(tiff_dtype(int(regions.labels.max())))
    options = tiff_options(
        path, labels.shape, "ZYX"[-labels.ndim :], labels.dtype, regions.reference
    )
    tifffile.imwrite(path, labels, maxworkers=get_threads(), **options)
    place_tiff(path, regions.reference, nodata=0)


def place_tiff(path: Path, like: Image | None, nodata: float | None = None) -> None:
    """Put a finished TIFF where an image lies on the map, if it does."""
    if like is not None and (like.transform or like.crs or like.control_points):
        from regionkit.io.write.georeferencing import georeference_tiff

        georeference_tiff(path, like, nodata)


def tiff_dtype(largest: int) -> np.dtype[Any]:
    return np.promote_types(np.min_scalar_type(largest), np.uint16)


def write_png(path: Path, regions: Regions) -> None:
    from regionkit.io.write.picture_files import encode_png

    path.write_bytes(encode_png(_as_grey(regions, "PNG")))


def write_pgm(path: Path, regions: Regions) -> None:
    from regionkit.io.read import netpbm

    netpbm.write_pgm(path, _as_grey(regions, "PGM"))


def write_npy(path: Path, regions: Regions) -> None:
    with path.open("wb") as file:  # given a name, NumPy would add to an upper-case extension
        np.save(file, regions.labels)


def _as_grey(regions: Regions, format_name: str) -> Array:
    largest = int(regions.labels.max())
    if largest > np.iinfo(np.uint16).max:
        raise ValueError(
            f"{format_name} holds labels up to 65,535, but these reach {largest:,}; "
            "write .tif or .npy"
        )
    return regions.labels.astype(np.min_scalar_type(largest))
