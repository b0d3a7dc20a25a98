"""Open local rasters with GDAL, in such a way that no name or content leads it to the network.

GDAL follows whatever a VRT or a sidecar names, with any of its drivers, and some of those are web
clients. So every file that it could come to is checked first, to be a local raster of ours.
"""

import contextlib
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import rasterio
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import DatasetReader

from regionkit.image.georeference import ControlPoint, fit_transform
from regionkit.io.errors import DamagedError, RefusedError
from regionkit.io.formats import VRT, format_of, head_of
from regionkit.io.sidecars import sidecars

_SETTINGS = {
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",  # which no address equals
    "GDAL_VRT_ENABLE_PYTHON": "NO",
    "GDAL_DISABLE_READDIR_ON_OPEN": "TRUE",  # so that it finds no sidecars but those that we do
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",  # which overlooks a truncated file
    "GTIFF_VIRTUAL_MEM_IO": "IF_ENOUGH_RAM",  # uncompressed files then skip the block cache
    "GDAL_NUM_THREADS": "1",  # ours decode windows side by side
    "GDAL_ENABLE_TIFF_SPLIT": "NO",  # else one long strip poses as rows that can be read apart
}
_SOURCE_TAGS = {"sourcefilename", "sourcedataset"}
_VRT_KINDS = {"vrtwarpeddataset", "vrtpansharpeneddataset"}
# Each makes GDAL open further files, by rules of its own.
_UNSUPPORTED_TAGS = {"arraysource", "dempath", "geoloctransformer", "verticalshiftgrids"}
_SYSTEM_TAGS = {"sourcesrs", "targetsrs", "srs", "projection"}
# A virtual file system, the prefix of a driver, an address, or a description in place of a name.
_NO_FILE_NAME = re.compile(r"(?i)^/vsi|^\w\w+:|://|[<{]")
# What GDAL's web clients look for in a file's first bytes, whatever else the file may be.
_SERVICE = re.compile(rb"(?i)<(gdal|wm[st]|wcs|vrtdataset|capabilities|tilemap|services)|stac_")

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning, module=r"regionkit\.")


class Source(NamedTuple):
    """A raster that has been checked, and can be opened from any thread or process."""

    path: Path
    driver: str
    page: int | None = None
    """Of a TIFF, from 0."""

    @staticmethod
    def checked(path: Path, page: int | None = None) -> "Source":
        return Source(path, _check_file(path, set(), uses_overviews=False), page)

    @contextlib.contextmanager
    def open(self) -> Iterator[Any]:
        name = str(self.path.absolute())
        name = name if self.page is None else f"GTIFF_DIR:{self.page + 1}:{name}"
        with rasterio.Env(**_SETTINGS), DatasetReader(name, driver=self.driver) as dataset:
            yield dataset


def referenced_files(path: Path) -> set[Path]:
    """Return the files that a VRT is made of, through any VRTs among them."""
    seen: set[Path] = set()
    _check_file(path, seen, uses_overviews=False)
    return seen - {path.resolve()}


def _check_file(path: Path, seen: set[Path], *, uses_overviews: bool) -> str:
    """Check a raster and all that it refers to, and return its driver."""
    format = format_of(path)
    if format.driver is None:
        raise RefusedError(f"GDAL does not read {path}, which is {format.name}")
    if path.resolve() not in seen:
        seen.add(path.resolve())
        for sidecar in sidecars(path):
            kind = sidecar.suffix.lower()
            if kind == ".msk" or (kind == ".ovr" and uses_overviews):
                _check_source(sidecar, seen)
        for source in _vrt_sources(path, seen) if format is VRT else ():
            _check_source(source, seen)
    return format.driver


def _check_source(path: Path, seen: set[Path]) -> None:
    """Check a file for which GDAL picks the driver, and whose overviews it may use."""
    if not path.is_file():
        raise RefusedError(f"it refers to {path}, which is no file on this machine")
    if path.resolve() in seen:
        return
    try:
        driver = _check_file(path, seen, uses_overviews=True)
    except RefusedError as error:
        raise RefusedError(f"it refers to {path}: {error}") from None
    if driver != VRT.driver and _SERVICE.search(head_of(path).partition(b"\0")[0]):
        raise RefusedError(f"it refers to {path}, which GDAL may take for a web service")
    with Source(path, driver).open() as dataset:
        if "OVERVIEW_FILE" in map(str.upper, dataset.tags(ns="OVERVIEWS")):
            raise RefusedError(f"it refers to {path}, which names another file for its overviews")


def _vrt_sources(path: Path, seen: set[Path]) -> Iterator[Path]:
    """Yield the rasters that a VRT names. GDAL ignores case, and takes attributes as elements."""
    try:
        root = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise DamagedError(str(error)) from error
    for parent in root.iter():
        attributes = _attributes(parent)
        entries: list[tuple[str, str, dict[str, str]]]
        entries = [(name, text, {}) for name, text in attributes.items()]
        entries += [(_name(it.tag), (it.text or "").strip(), _attributes(it)) for it in parent]
        for name, text, own in entries:
            _check_entry(name, text, own)
            if name in _SOURCE_TAGS:
                kind = _name(parent.tag), attributes.get("subclass", "").lower()
                is_raw = kind == ("vrtrasterband", "vrtrawrasterband")
                source = _resolve(text, own.get("relativetovrt", str(int(is_raw))), path)
                if is_raw and source.is_file():  # bare samples, which no driver opens
                    seen.add(source.resolve())
                else:
                    yield source


def _check_entry(name: str, text: str, attributes: dict[str, str]) -> None:
    kind = text.lower()
    is_other_kind = name == "subclass" and kind.endswith("dataset") and kind not in _VRT_KINDS
    if name in _UNSUPPORTED_TAGS or is_other_kind or attributes.get("key") == "ROOT_PATH":
        raise RefusedError(f"its {text if is_other_kind else name} is not supported in a VRT")
    if name in _SYSTEM_TAGS and "[" not in text[:20] and "/" in text and text[:1] != "+":
        raise RefusedError(f"its reference system is an address, {text}, and no definition")


def _resolve(name: str, is_relative: str, vrt: Path) -> Path:
    if _NO_FILE_NAME.search(name):
        raise RefusedError(f"it refers to {name}, but only local files are read")
    if is_relative not in ("0", "1"):
        raise RefusedError(f"its relativeToVRT must be 0 or 1, not {is_relative!r}")
    return vrt.resolve().parent / name if is_relative == "1" else Path(name)


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {_name(name): text for name, text in element.attrib.items()}


def _name(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


def place_of(dataset: Any) -> dict[str, Any]:
    """Return the ``transform``, ``crs`` and ``control_points`` of an ``Image``."""
    if not dataset.transform.is_identity and not dataset.transform.is_degenerate:
        return {"transform": tuple(dataset.transform), "crs": dataset.crs}
    known, crs = dataset.gcps
    if not known:  # rasterio gives the identity where a file has no transform
        return {"crs": dataset.crs}
    points = tuple(ControlPoint(it.row, it.col, it.x, it.y, it.z or 0.0) for it in known)
    transform = fit_transform(points)
    return {"transform": transform, "crs": crs, "control_points": () if transform else points}
