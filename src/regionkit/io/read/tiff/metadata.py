"""What the makers of microscopes, scanners and their programs note of pixel size and channels."""

import re
from typing import Any

import numpy as np
import tifffile
from tifffile import RESUNIT

from regionkit.io.read.tiff import imagej, ome_xml
from regionkit.io.read.tiff.series import Series
from regionkit.io.units import Length, length

# A plain resolution tag is a print size, unless it is finer than any printer.
_LARGEST_MICROSCOPE_PIXEL_UM = 10
_MICROMETRES = {RESUNIT.CENTIMETER: 1e4, RESUNIT.MILLIMETER: 1e3, RESUNIT.MICROMETER: 1.0}


def pixel_sizes(file: tifffile.TiffFile, series: Series) -> list[Length | None]:
    """Return a pixel's depth, height and width, from the first source that gives its width."""
    page = series.stored.keyframe
    if series.ome is not None and (sizes := ome_xml.pixel_sizes(series.ome))[-1]:
        return sizes
    if (sizes := imagej.pixel_sizes(file.imagej_metadata or {}, page)) and sizes[-1]:
        return sizes
    # A maker's notes are about the scan, and not about the pictures that come with it.
    for source in _MAKERS if page.shape == file.pages.first.shape else ():
        if (sizes := source(file)) and sizes[-1]:
            return sizes
    return _resolution(page)


def band_names(file: tifffile.TiffFile, series: Series, count: int) -> tuple[str, ...] | None:
    """Return the channels' names, if the file names each one."""
    if series.ome is not None:
        names = ome_xml.channel_names(series.ome)
    elif file.is_lsm:
        names = (file.lsm_metadata or {}).get("ChannelColors", {}).get("ColorNames", [])
    else:
        names = imagej.channel_names(file.imagej_metadata or {})
    return tuple(names[:count]) if len(names) >= count and all(names[:count]) else None


def _aperio(file: tifffile.TiffFile) -> list[Length | None]:
    found = re.search(r"\|\s*MPP\s*=([^|]+)", file.pages.first.description)
    side = length(found[1].replace(",", "."), "um") if found else None
    return [None, side, side]


def _fei(file: tifffile.TiffFile) -> list[Length | None]:
    scan = (file.fei_metadata or {}).get("Scan", {})
    return _from_metres(None, scan.get("PixelHeight"), scan.get("PixelWidth"))


def _zeiss_sem(file: tifffile.TiffFile) -> list[Length | None]:
    """Each entry is a title, a number and a unit."""
    entries = {key: it[1:] for key, it in (file.sem_metadata or {}).items() if len(it) == 3}
    # The plain "Pixel Size" may be that of the screen, so it comes last.
    across = {"ap_image_pixel_size": 1, "ap_width": file.pages.first.imagewidth, "ap_pixel_size": 1}
    for key, n_pixels in across.items():
        if key in entries and (side := length(*entries[key])):
            return [None, None, Length(side.size / n_pixels, side.unit)]
    return []


def _zeiss_lsm(file: tifffile.TiffFile) -> list[Length | None]:
    return _from_metres(*((file.lsm_metadata or {}).get(f"VoxelSize{axis}") for axis in "ZYX"))


def _olympus_sis(file: tifffile.TiffFile) -> list[Length | None]:
    metadata = file.sis_metadata or {}
    return _from_metres(None, metadata.get("pixelsizey"), metadata.get("pixelsizex"))


def _metamorph(file: tifffile.TiffFile) -> list[Length | None]:
    if (stack := file.stk_metadata) and stack.get("SpatialCalibration"):
        depth = np.ravel(stack.get("ZDistance", 0))[0]
        sizes = depth, stack.get("YCalibration"), stack.get("XCalibration")
        return [length(size, stack.get("CalibrationUnits", "")) for size in sizes]
    plane = (file.metaseries_metadata or {}).get("PlaneInfo", {})
    if plane.get("spatial-calibration-state") not in (True, "on"):
        return []
    unit = plane.get("spatial-calibration-units", "")
    return [None, *(length(plane.get(f"spatial-calibration-{axis}"), unit) for axis in "yx")]


def _resolution(page: Any) -> list[Length | None]:
    """Hamamatsu's and Akoya's slides, among others, have only this."""
    if page.resolutionunit not in _MICROMETRES or not all(page.resolution):
        return []
    x, y = (_MICROMETRES[page.resolutionunit] / resolution for resolution in page.resolution)
    if max(x, y) > _LARGEST_MICROSCOPE_PIXEL_UM:
        return []
    return [length(size, "um") for size in (x, y, x)]


def _from_metres(*sizes: Any) -> list[Length | None]:
    sides = (length(size, "m") for size in sizes)
    return [side and Length(side.size * 1e6, "um") for side in sides]


_MAKERS = (_aperio, _fei, _zeiss_sem, _zeiss_lsm, _olympus_sis, _metamorph)
