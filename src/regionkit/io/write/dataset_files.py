"""All the files that make up one raster: headers, sidecars and the files that it names."""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from regionkit.io import formats
from regionkit.io.annotation_formats import vector_sidecars
from regionkit.io.sidecars import files_beside, sidecars, world_files

# Beside those that GDAL reads for us: overviews of overviews, their statistics, and Esri's tables.
_DERIVED = (".aux", ".ovr.ovr", ".ovr.aux.xml", ".msk.aux.xml", ".vat.dbf", ".vat.cpg")
_GDAL_SUFFIXES = (formats.IMAGE_SUFFIXES - {".npy", ".zarr"}) | {".ecw", ".sid", ".jpe"}
_OME_FILE_NAME = re.compile(r"""\b(?:FileName|MetadataFile)\s*=\s*(["'])(.*?)\1""")


def files_of(path: Path) -> list[Path]:
    """Return an input and every other file that reading it may open."""
    if not path.is_file():
        return [path]
    if own := vector_sidecars(path):
        return [path, *own]
    rasters = [path]
    with contextlib.suppress(OSError, ValueError):  # reading it will say what is wrong
        rasters.append(samples := formats.samples_file(path))
        rasters += _named_by(samples)
    files = []
    for raster in dict.fromkeys(rasters):
        files += [raster, *sidecars(raster), *world_files(raster)]
        files += files_beside(raster, raster.stem, (".prj", ".tab"))
        files += filter(None, [formats.raw_header(raster)])
    return files


def own_sidecars(path: Path) -> list[Path]:
    """Return the files that describe the raster or Shapefile at a path, and no other."""
    if path.suffix.lower() == ".shp":
        return [*vector_sidecars(path), *files_beside(path, path.name, [".xml"])]
    if path.suffix.lower() not in _GDAL_SUFFIXES:
        return []
    files = [*sidecars(path), *files_beside(path, path.name, _DERIVED)]
    if not path.is_file():
        return files
    for overviews in files_beside(path, path.stem, [".aux"]):  # Erdas's, which name their raster
        if formats.head_of(overviews).startswith(b"EHFA_HEADER_TAG"):
            files += [overviews] * (os.fsencode(path.name) + b"\0" in overviews.read_bytes())
    if worlds := world_files(path):
        siblings = files_beside(path, path.stem, _GDAL_SUFFIXES)
        shared = {file for it in siblings if not it.samefile(path) for file in world_files(it)}
        files += [file for file in worlds if file not in shared]
    return files


def _named_by(path: Path) -> Iterable[Path]:
    format = formats.format_of(path)
    if format is formats.VRT:
        from regionkit.io.gdal import referenced_files

        return referenced_files(path)
    return _other_ome_files(path) if format is formats.TIFF else ()


def _other_ome_files(path: Path) -> set[Path]:
    import html

    import tifffile

    def named_in(file: Path) -> set[Path]:
        if file.suffix.lower() in (".ome", ".xml"):
            text = file.read_text("utf-8", "replace")
        else:
            with tifffile.TiffFile(file) as tiff:
                text = tiff.ome_metadata or ""
        return {file.parent / html.unescape(name) for _, name in _OME_FILE_NAME.findall(text)}

    files = named_in(path)
    if len(files) == 1 and (master := min(files)).is_file():  # which alone may list the rest
        files |= named_in(master)
    return files


def is_filled(path: Path) -> bool:
    """Tell whether there is anything at a path that could be lost."""
    return any(path.iterdir()) if path.is_dir() else path.exists() and path.stat().st_size > 0
