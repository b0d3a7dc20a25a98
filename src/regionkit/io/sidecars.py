"""The files beside a raster from which GDAL takes its place, its mask and its overviews."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

# Programs that merely show a picture leave an .aux.xml with only its statistics.
_SAYS_MORE = re.compile(
    rb"<(SRS|GeoTransform|GeodataXform|GCPList|NoDataValue|Scale|Offset|Description)\b", re.I
)


def world_files(path: Path) -> list[Path]:
    """Return the files that place a raster, and are named after its stem."""
    suffix = path.suffix.lower()
    suffixes = [f"{suffix[:2]}{suffix[-1]}w", f"{suffix}w"] if len(suffix) > 2 else []
    return files_beside(path, path.stem, [*suffixes, ".wld"])


def sidecars(path: Path) -> list[Path]:
    """Return the files that add to a raster's whole name: metadata, mask and overviews."""
    return files_beside(path, path.name, [".aux.xml", ".msk", ".ovr", ".msk.ovr"])


def has_gdal_sidecar(path: Path) -> bool:
    """Tell whether a file beside a raster changes how GDAL reads it."""
    return bool(
        world_files(path)
        or files_beside(path, path.name, [".msk"])
        or any(
            _SAYS_MORE.search(it.read_bytes()) for it in files_beside(path, path.name, [".aux.xml"])
        )
        or any(
            b"RASTER" in it.read_bytes().upper()  # MapInfo's, and no table that shares the suffix
            for it in files_beside(path, path.stem, [".tab"])
        )
    )


def files_beside(path: Path, base: str, suffixes: Iterable[str]) -> list[Path]:
    """Return the files beside a path that are named ``base`` and a suffix, in either case."""
    names = dict.fromkeys(base + case for suffix in suffixes for case in (suffix, suffix.upper()))
    # Unlike Path's, this test gives no error for a name that the suffix has made too long.
    return list(filter(os.path.isfile, map(path.with_name, names)))
