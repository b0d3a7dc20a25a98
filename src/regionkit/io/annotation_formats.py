"""The files that hold labels as shapes. Nothing here is slow to import."""

import re
from pathlib import Path
from typing import NamedTuple

from regionkit.io.formats import head_of
from regionkit.io.imagej_rois import holds_rois
from regionkit.io.sidecars import files_beside


class VectorFormat(NamedTuple):
    """A format that GDAL reads for us."""

    signature: bytes
    """A regular expression for the start of a file."""
    sidecars: tuple[str, ...] = ()
    """The extensions of its other files."""
    is_text: bool = False


SHAPEFILE = VectorFormat(
    rb"\0\0\x27\x0a", (".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qpj")
)
SQLITE = VectorFormat(rb"SQLite format 3\0")
_XML = rb"(\xef\xbb\xbf)?\s*<"
VECTOR_FORMATS = {
    ".shp": SHAPEFILE,
    ".gpkg": SQLITE,
    ".sqlite": SQLITE,
    ".fgb": VectorFormat(rb"fgb.fgb"),
    ".gdb": VectorFormat(rb""),  # a folder
    ".kml": VectorFormat(_XML, is_text=True),
    ".kmz": VectorFormat(rb"PK\x03\x04"),
    ".gml": VectorFormat(_XML, (".xsd", ".gfs"), is_text=True),
    ".gpx": VectorFormat(_XML, is_text=True),
    ".tab": VectorFormat(rb"(?i)\s*!table", (".dat", ".map", ".id", ".ind"), is_text=True),
    ".mif": VectorFormat(rb"(?i)\s*version", (".mid",), is_text=True),
    ".dxf": VectorFormat(rb"\s*(0|999)\s|AutoCAD Binary DXF", is_text=True),
}
JSON_LINES_SUFFIXES = (".geojsonl", ".geojsons")
JSON_SUFFIXES = (".json", ".geojson", *JSON_LINES_SUFFIXES)
YOLO_SUFFIX = ".txt"
YOLO_NAMES_FILES = ("classes.txt", "obj.names", "data.yaml", "data.yml", "dataset.yaml")
# pyogrio takes a path with these signs for an archive or an address, GDAL needs it in UTF-8, and
# SQLite needs it short.
PLAIN_PATH = re.compile(r"(?!/vsi)[^!;?#{}<\x00-\x1f\ud800-\udfff]{,200}")


def holds_features(path: Path) -> bool:
    """Tell a vector file, COCO or YOLO by its name, and a zipped Shapefile by its entries."""
    suffix = path.suffix.lower()
    if suffix == YOLO_SUFFIX and path.is_file():
        with path.open("rb") as file:  # an Esri ASCII grid often has this extension too
            return file.read(5).lower() not in (b"ncols", b"nrows")
    is_named_so = suffix in (*VECTOR_FORMATS, *JSON_SUFFIXES, YOLO_SUFFIX)
    return is_named_so or bool(zipped_shapefiles(path))


def holds_shapes(path: Path) -> bool:
    """Tell the files that become labels only on the grid of an image."""
    return holds_rois(path) or holds_features(path)


def may_lie_on_map(path: Path) -> bool:
    """Tell a vector file from the shapes that are always in pixels. A .json may be either."""
    if path.suffix.lower() == ".json" and path.is_file():
        return b'"Feature' in head_of(path)
    return holds_features(path) and path.suffix.lower() != YOLO_SUFFIX


def has_layers(path: Path) -> bool:
    """Tell the formats that can hold several layers, or as COCO does several images."""
    single = (".shp", ".fgb", ".tab", ".mif", ".geojson", *JSON_LINES_SUFFIXES, YOLO_SUFFIX)
    return path.suffix.lower() not in single


def zipped_shapefiles(path: Path) -> list[str]:
    """Return the ``.shp`` entries of a zip file, less the hidden twins that macOS adds."""
    if path.suffix.lower() != ".zip":
        return []
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (OSError, zipfile.BadZipFile):  # reading it will say what is wrong
        return []
    return [it for it in names if it.lower().endswith(".shp") and Path(it).name[0] != "."]


def vector_sidecars(path: Path) -> list[Path]:
    """Return the other files of a vector file, such as a Shapefile's table."""
    format = VECTOR_FORMATS.get(path.suffix.lower())
    return files_beside(path, path.stem, format.sidecars) if format else []


def sqlite_address(path: Path, query: str) -> str:
    """Return the URI under which SQLite opens a GeoPackage."""
    target = path.resolve()
    address = f"{target.as_uri()}?{query}"
    # SQLite wants a Windows share as a path, not as a host.
    return address.replace("//", "////", 1) if target.drive.startswith("\\") else address
