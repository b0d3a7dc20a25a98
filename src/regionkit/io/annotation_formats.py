"""The files that hold labels as shapes. Nothing here is slow to import."""

from pathlib import Path
from typing import NamedTuple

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
