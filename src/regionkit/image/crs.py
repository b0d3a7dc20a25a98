"""Coordinate reference systems, kept as text and interpreted by GDAL."""

import functools
import math
import numbers
import re
from typing import Any, NamedTuple

_AUTHORITY_CODE = re.compile(r"[A-Za-z]\w*:\w+(\+\d+)?")
_SEMI_MAJOR_AXIS = re.compile(r'(?:ELLIPSOID|SPHEROID)\["[^"]*",([\d.]+)')
_UNIT_OF_METRES = {1.0: "m", 0.3048: "ft", 1200 / 3937: "us-ft", 1000.0: "km"}


class MapUnit(NamedTuple):
    """What a step of 1 in map coordinates is."""

    name: str | None
    """The unit in which lengths are measured."""
    globe_radius: float | None = None
    """The planet's radius in metres, if coordinates are degrees on it."""


class _Name(str):
    """A system as rasterio prints it. That may be the code of a like one with another datum."""

    definition: str


def crs_text(crs: Any) -> str | None:
    """Return an EPSG number, a definition, or a CRS of rasterio or pyproj as its code or WKT."""
    if not crs:
        return None
    if isinstance(crs, _Name):
        return crs
    if isinstance(crs, numbers.Integral):
        crs = f"EPSG:{crs}"
    elif hasattr(crs, "to_wkt"):
        crs = crs.to_wkt(version="WKT2_2019")
    if not isinstance(crs, str):
        raise TypeError(f"crs must be a code such as 'EPSG:32633', WKT or a CRS, not {crs!r}")
    return _name(crs.strip())


def definition_of(crs: str) -> str:
    """Return the code or WKT that stands for exactly this system, to store with a result."""
    return crs.definition if isinstance(crs, _Name) else crs


def gdal_crs(crs: str) -> Any:
    """Parse a code, WKT or a PROJ string. GDAL alone would also fetch a URL or open a file."""
    import rasterio
    from rasterio.crs import CRS

    text = definition_of(crs)
    wanted = f"crs must be a code such as 'EPSG:32633', WKT or a PROJ string, not {text[:80]!r}"
    try:
        with rasterio.Env():  # which keeps GDAL's own messages off the terminal
            if _AUTHORITY_CODE.fullmatch(text) and not text.lower().startswith(("http", "ftp")):
                return CRS.from_user_input(text)
            return CRS.from_proj4(text) if text.startswith("+") else CRS.from_wkt(text)
    except ValueError as error:
        raise ValueError(wanted) from error


@functools.lru_cache(maxsize=64)
def map_unit(crs: str | None) -> MapUnit:
    """Return the unit of a reference system. Longitude and latitude are measured in metres."""
    if crs is None:
        return MapUnit(None)
    system = gdal_crs(crs)
    name, factor = system.units_factor
    if not system.is_geographic:
        known = (it for metres, it in _UNIT_OF_METRES.items() if math.isclose(metres, factor))
        return MapUnit(None if name == "unknown" else next(known, name))
    axis = _SEMI_MAJOR_AXIS.search(system.to_wkt())
    is_degrees = math.isclose(factor, math.radians(1))
    return MapUnit("m", float(axis[1])) if axis and is_degrees else MapUnit(name)


@functools.lru_cache(maxsize=64)
def _name(text: str) -> _Name:
    system = gdal_crs(text)
    name = _Name(system.to_string())
    is_exact = system.to_authority(confidence_threshold=100) is not None
    name.definition = str(name) if is_exact else system.to_wkt(version="WKT2_2019")
    return name
