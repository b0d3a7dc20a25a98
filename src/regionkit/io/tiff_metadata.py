"""What a TIFF's tags say about pixel size, position, band names and missing data."""

import math
import re
from typing import Any
from xml.etree import ElementTree

import tifffile

_METRES = {"A": 1e-10, "nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0}
_UNIT_SPELLINGS = {
    **dict.fromkeys(["µm", "μm", "micron", "microns", "micrometer", "micrometre"], "um"),
    **{"Å": "A", "nanometer": "nm", "millimeter": "mm", "meter": "m", "pixel": "", "pixels": ""},
}
# A plain resolution tag is a print size, unless it is finer than any printer.
_LEAST_MICROSCOPE_PIXELS_PER_CM = 1000


def calibration(file: tifffile.TiffFile, page: Any, is_volume: bool) -> dict[str, Any]:
    """Return the ``spacing``, ``unit``, ``transform`` and ``geotags`` that a file gives."""
    sizes = _ome_sizes(file) or _imagej_sizes(file, page) or _resolution_sizes(page)
    facts: dict[str, Any] = {}
    sizes = [(size, unit_name(unit)) for size, unit in sizes[0 if is_volume else 1 :]]
    if sizes and all(0 < size < math.inf for size, _ in sizes):
        unit = sizes[-1][1]
        spacing = tuple(size * conversion(own_unit, unit) for size, own_unit in sizes)
        if unit or set(spacing) != {1.0}:
            facts |= {"spacing": spacing, "unit": unit or None}
    return facts


def band_names(file: tifffile.TiffFile, page: Any) -> tuple[str, ...] | None:
    """Return the channels' names, if the file names each one."""
    if (pixels := _ome_pixels(file)) is not None:
        names = [channel.get("Name", "") for channel in pixels.iterfind("{*}Channel")]
    else:
        return None
    return tuple(names) if all(names) else None


def _ome_pixels(file: tifffile.TiffFile) -> ElementTree.Element | None:
    text = file.ome_metadata
    return ElementTree.fromstring(text).find("{*}Image/{*}Pixels") if text else None


def _ome_sizes(file: tifffile.TiffFile) -> list[tuple[float, str]]:
    pixels = _ome_pixels(file)
    if pixels is None or "PhysicalSizeX" not in pixels.attrib:
        return []
    return [
        (float(pixels.get(f"PhysicalSize{axis}", 1)), pixels.get(f"PhysicalSize{axis}Unit", "um"))
        for axis in "ZYX"
    ]


def _imagej_sizes(file: tifffile.TiffFile, page: Any) -> list[tuple[float, str]]:
    metadata = file.imagej_metadata or {}
    if not {"unit", "spacing"} & metadata.keys() or not all(page.resolution):
        return []
    unit = str(metadata.get("unit", ""))
    return [
        (abs(float(metadata.get("spacing", 1))), metadata.get("zunit", unit)),
        (1 / page.resolution[1], metadata.get("yunit", unit)),
        (1 / page.resolution[0], unit),
    ]


def _resolution_sizes(page: Any) -> list[tuple[float, str]]:
    in_cm = page.resolutionunit == tifffile.RESUNIT.CENTIMETER
    if not in_cm or min(page.resolution) < _LEAST_MICROSCOPE_PIXELS_PER_CM:
        return []
    x, y = (1e4 / per_cm for per_cm in page.resolution)
    return [(x, "um"), (y, "um"), (x, "um")]


def unit_name(written: str) -> str:
    # ImageJ escapes what is not ASCII, as Java does.
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), written).strip()
    return _UNIT_SPELLINGS.get(text, text)


def conversion(unit: str, wanted: str) -> float:
    return _METRES[unit] / _METRES[wanted] if {unit, wanted} <= _METRES.keys() else 1.0
