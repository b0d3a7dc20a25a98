"""What each format that we write can hold. Nothing here is slow to import."""

import enum
import itertools
from pathlib import Path
from typing import NamedTuple


class Trait(enum.Flag):
    """Something that a format can hold, or a way in which it can be written."""

    LABELS = enum.auto()
    """One label a pixel."""
    VOLUMES = enum.auto()
    MEASUREMENTS = enum.auto()
    """Those of :func:`regionkit.measure`, for each region."""
    POLYGONS = enum.auto()
    MAP_COORDINATES = enum.auto()
    """Its polygons lie on the map, which takes a regular grid."""
    STREAMS = enum.auto()
    """Dask writes it chunk by chunk, or in batches of regions."""
    GATHERS = enum.auto()
    """One file takes the regions of many images."""
    PICTURE = enum.auto()
    FIGURE = enum.auto()
    """Matplotlib saves it."""
    ROWS = enum.auto()
    """Any rows of named values."""
    INSTANCES = enum.auto()
    """Each region has a class."""
    BARE_GRID = enum.auto()
    """It goes with its image by rows and columns alone, so it must cover all of that."""
    PART_DRAWING = enum.auto()
    """Lines, arcs and circles, for CAD."""


class OutputFormat(NamedTuple):
    traits: Trait
    content: str = ""
    """What :func:`regionkit.write` puts in it, if anything."""
    writer: str = ""
    """The module in ``io`` and the function that do so."""
    extra: str | None = None
    """What must be installed for that."""


_LARGE = Trait.VOLUMES | Trait.STREAMS
_PHOTO = Trait.PICTURE | Trait.FIGURE
_FEATURES = Trait.POLYGONS | Trait.MEASUREMENTS | Trait.MAP_COORDINATES | Trait.STREAMS
_BARE_LABELS = Trait.LABELS | Trait.BARE_GRID
_INSTANCES = Trait.POLYGONS | Trait.INSTANCES | Trait.BARE_GRID
_TIFF = OutputFormat(
    Trait.LABELS | _LARGE | Trait.PICTURE, "labels", "write.label_files.write_tiff"
)

OUTPUT_FORMATS = {
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".png": OutputFormat(_BARE_LABELS | _PHOTO, "labels", "write.label_files.write_png"),
    ".pgm": OutputFormat(_BARE_LABELS, "labels", "write.label_files.write_pgm"),
    ".npy": OutputFormat(_BARE_LABELS | _LARGE, "labels", "write.label_files.write_npy"),
    ".zarr": OutputFormat(Trait.LABELS | _LARGE, "labels", "write.zarr_labels.write_zarr", "dask"),
    ".csv": OutputFormat(
        Trait.MEASUREMENTS | Trait.ROWS | Trait.GATHERS | _LARGE,
        "a table",
        "write.table.write_measurements",
    ),
    ".geojson": OutputFormat(_FEATURES, "polygons", "write.geojson.write_geojson"),
    ".gpkg": OutputFormat(_FEATURES, "polygons", "write.geopackage.write_geopackage", "geo"),
    ".shp": OutputFormat(_FEATURES, "polygons", "write.shapefile.write_shapefile", "geo"),
    ".svg": OutputFormat(Trait.POLYGONS | Trait.FIGURE, "polygons", "write.svg.write_svg"),
    ".json": OutputFormat(_INSTANCES | Trait.GATHERS | Trait.ROWS, "COCO", "write.coco.write_coco"),
    ".txt": OutputFormat(_INSTANCES, "YOLO", "write.yolo.write_yolo"),
    ".zip": OutputFormat(
        Trait.POLYGONS | Trait.VOLUMES | Trait.BARE_GRID,
        "ImageJ ROIs",
        "write.imagej_rois.write_rois",
    ),
    ".npz": OutputFormat(Trait.VOLUMES, "a graph", "write.graph_npz.write_graph"),
    ".html": OutputFormat(Trait(0), "an interactive page", "page.explorer.write_explorer"),
    ".dxf": OutputFormat(Trait.PART_DRAWING),
    ".pdf": OutputFormat(Trait.FIGURE),
    ".jpg": OutputFormat(_PHOTO),
    ".jpeg": OutputFormat(_PHOTO),
    ".webp": OutputFormat(_PHOTO),
    ".bmp": OutputFormat(Trait.PICTURE),
    ".ppm": OutputFormat(Trait.PICTURE),
}
REGION_SUFFIXES = [suffix for suffix, format in OUTPUT_FORMATS.items() if format.writer]


def suffixes_with(trait: Trait) -> list[str]:
    return [suffix for suffix, format in OUTPUT_FORMATS.items() if trait in format.traits]


def has_trait(path: Path, trait: Trait) -> bool:
    return path.suffix.lower() in suffixes_with(trait)


def list_contents() -> str:
    """Say in words what :func:`regionkit.write` writes, and under which extensions."""
    by_content = itertools.groupby(REGION_SUFFIXES, lambda suffix: OUTPUT_FORMATS[suffix].content)
    *others, last = (f"{content} ({' '.join(suffixes)})" for content, suffixes in by_content)
    return f"{', '.join(others)} or {last}"
