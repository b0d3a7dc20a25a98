"""Labels as TIFF, PNG, PGM and NPY files."""

from pathlib import Path
from typing import Any

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.threads import get_threads
from regionkit.io.stored_names import KEYWORD, encode_names
from regionkit.io.write.export import Export
from regionkit.io.write.tiff_options import place_tiff, tiff_options


def write_tiff(path: Path, export: Export) -> None:
    import tifffile

    labels = export.labels.astype(tiff_dtype(int(export.labels.max())))
    options = tiff_options(
        path,
        labels.shape,
        "ZYX"[-labels.ndim :],
        labels.dtype,
        export.reference,
        export.class_names,
    )
    tifffile.imwrite(path, labels, maxworkers=get_threads(), **options)
    place_tiff(path, export.reference, nodata=0)


def tiff_dtype(largest: int) -> np.dtype[Any]:
    return np.promote_types(np.min_scalar_type(largest), np.uint16)


def write_png(path: Path, export: Export) -> None:
    from regionkit.io.write.picture_files import encode_png

    texts = {KEYWORD: encode_names(export.class_names)} if export.class_names else {}
    path.write_bytes(encode_png(_as_grey(export, "PNG"), texts))


def write_pgm(path: Path, export: Export) -> None:
    import netpbmfile

    grey = _as_grey(export, "PGM")
    # Left to choose, netpbmfile would make labels of 0 and 1 a bitmap.
    netpbmfile.imwrite(path, grey, magicnumber="P5", maxval=int(np.iinfo(grey.dtype).max))


def write_npy(path: Path, export: Export) -> None:
    with path.open("wb") as file:  # given a name, NumPy would add to an upper-case extension
        np.save(file, export.labels)


def _as_grey(export: Export, format_name: str) -> Array:
    largest = int(export.labels.max())
    if largest > np.iinfo(np.uint16).max:
        raise ValueError(
            f"{format_name} holds labels up to 65,535, but these reach {largest:,}; "
            "write .tif or .npy"
        )
    return export.labels.astype(np.min_scalar_type(largest))
