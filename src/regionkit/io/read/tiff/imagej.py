"""What ImageJ's description of a TIFF says of pixel size, channels and the values' meaning."""

import dataclasses
import itertools
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import tifffile
from numpy.polynomial.polynomial import polyval

from regionkit._core.arrays import Array
from regionkit.image.calibration import with_bands
from regionkit.image.image import Image
from regionkit.io.errors import DamagedError
from regionkit.io.read.tiff.colours import colours_at
from regionkit.io.units import Length, length

_OPTICAL_DENSITY = 21
# The curves of Analyze > Calibrate, by the number in `cf`: how many coefficients, and the formula.
_CURVES: dict[int, tuple[int, Callable[..., Any]]] = {
    **{degree - 1: (degree + 1, lambda x, *c: polyval(x, c)) for degree in (1, 2, 3, 4)},
    4: (2, lambda x, a, b: a * np.exp(b * x)),
    5: (2, lambda x, a, b: a * x**b),
    6: (2, lambda x, a, b: np.where(x == 0, -1000 * a, a * np.log(b * x))),
    7: (4, lambda x, a, b, c, d: d + (a - d) / (1 + (x / c) ** b)),
    8: (4, lambda x, a, b, c, d: np.where(x > a, b * (x - a) ** c * np.exp((a - x) / d), 0)),
    9: (3, lambda x, a, b, c: np.where(x > c, a + b * np.log(x - c), np.nan)),
    10: (
        4,
        lambda x, a, b, c, d: np.where((a <= x) & (x < d), c * ((x - a) / (d - x)) ** (1 / b), 0),
    ),
    11: (3, lambda x, a, b, c: a * np.exp(-b * x) + c),
    12: (4, lambda x, a, b, c, d: a + (b - a) * np.exp(-((x - c) ** 2) / (2 * d * d))),
    13: (3, lambda x, a, b, c: a * (1 - np.exp(-b * x)) + c),
}


def pixel_sizes(metadata: dict[str, Any], page: Any) -> list[Length | None]:
    if not {"unit", "spacing"} & metadata.keys() or not all(page.resolution):
        return []
    unit = metadata.get("unit", "")
    in_cm = page.resolutionunit == tifffile.RESUNIT.CENTIMETER and unit == "um"
    x, y = ((1e4 if in_cm else 1) / resolution for resolution in page.resolution)
    return [
        length(metadata.get("spacing", 1), _unescaped(metadata.get("zunit", unit))),
        length(y, _unescaped(metadata.get("yunit", unit))),
        length(x, _unescaped(unit)),
    ]


def channel_names(metadata: dict[str, Any]) -> list[str]:
    """Return the planes' labels, if each channel has its own, and in all of its planes."""
    labels, count = metadata.get("Labels"), metadata.get("channels", 1)
    if not isinstance(labels, list) or count == 1:
        return []
    titles = [str(label).partition("\n")[0].strip() for label in labels]
    names = titles[:count]
    is_regular = all(title == name for title, name in zip(titles, itertools.cycle(names)))
    is_count = any(re.match(r"c:\d+/\d+", name) for name in names)  # Bio-Formats' "c:1/3 - file"
    return names if is_regular and len(set(names)) == count and not is_count else []


def value_table(metadata: dict[str, Any], page: Any) -> Array | None:
    """Return the calibrated value of each stored one, if the file has a calibration function."""
    function, dtype = metadata.get("cf"), page.dtype
    if dtype.kind not in "iu" or dtype.itemsize > 2 or page.samplesperpixel > 1:
        return None  # as in ImageJ
    levels = np.arange(256**dtype.itemsize, dtype=np.float64)
    if function == _OPTICAL_DENSITY and dtype.itemsize == 1:
        light = 255 - levels if _is_inverted(page) else levels
        return np.log10(255 / np.maximum(light, 0.5)).astype(np.float32)
    if function not in _CURVES:
        return None
    count, curve = _CURVES[function]
    coefficients = [metadata.get(f"c{at}") for at in range(count)]
    if not all(isinstance(it, int | float) for it in coefficients):
        raise DamagedError("its calibration function lacks a coefficient")
    if dtype == np.int16:  # ImageJ shifts these up as it loads them
        levels = np.roll(levels, len(levels) // 2)
    with np.errstate(all="ignore"):
        table: Array = curve(levels, *np.array(coefficients, float)).astype(np.float32)
    return np.maximum(table, 0) if metadata.get("zeroclip") is True else table


def calibrated_by(table: Array, image: Image) -> Image:
    """Replace stored values by their entries in a table. Nodata becomes NaN."""
    stored = np.arange(len(table)).astype(image.pixels.dtype)
    table = np.where(stored == image.nodata, np.float32(np.nan), table)
    return dataclasses.replace(with_bands(image, colours_at(table, image.bands)), nodata=None)


def _is_inverted(page: Any) -> bool:
    if page.colormap is not None:
        return bool(page.colormap[:, 0].sum() > page.colormap[:, -1].sum())
    return bool(page.photometric == tifffile.PHOTOMETRIC.MINISWHITE)


def _unescaped(unit: object) -> str:
    """ImageJ escapes what is not ASCII, as Java does."""
    return re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), str(unit))
