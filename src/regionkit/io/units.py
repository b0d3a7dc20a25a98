"""Units of length as microscope files spell them, and pixel sizes in one unit."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from regionkit._core.notices import notice

_PREFIXES = {
    "Y": ("yotta", 1e24),
    "Z": ("zetta", 1e21),
    "E": ("exa", 1e18),
    "P": ("peta", 1e15),
    "T": ("tera", 1e12),
    "G": ("giga", 1e9),
    "M": ("mega", 1e6),
    "k": ("kilo", 1e3),
    "h": ("hecto", 1e2),
    "da": ("deca", 1e1),
    "": ("", 1.0),
    "d": ("deci", 1e-1),
    "c": ("centi", 1e-2),
    "m": ("milli", 1e-3),
    "u": ("micro", 1e-6),
    "n": ("nano", 1e-9),
    "p": ("pico", 1e-12),
    "f": ("femto", 1e-15),
    "a": ("atto", 1e-18),
    "z": ("zepto", 1e-21),
    "y": ("yocto", 1e-24),
}
_INCH = 0.0254
# The lengths of OME-XML's list: each one's symbol, its name in OME-Zarr, and its metres.
_LENGTHS = {
    **{f"{symbol}m": (f"{name}meter", metres) for symbol, (name, metres) in _PREFIXES.items()},
    "A": ("angstrom", 1e-10),
    "thou": ("thou", _INCH / 1000),
    "pt": ("point", _INCH / 72),
    "li": ("line", _INCH / 12),
    "inch": ("inch", _INCH),
    "ft": ("foot", 12 * _INCH),
    "yd": ("yard", 36 * _INCH),
    "mi": ("mile", 63360 * _INCH),
    "ua": ("astronomical unit", 149_597_870_700.0),
    "ly": ("light year", 9_460_730_472_580_800.0),
    "pc": ("parsec", 3.085_677_581_491_367e16),
}
OME_UNITS = {symbol: name for symbol, (name, _) in _LENGTHS.items()}
_SYMBOL_OF_NAME = {
    **{name: symbol for symbol, name in OME_UNITS.items()},
    **dict.fromkeys(["micron", "µm", "μm", "um"], "um"),
    **dict.fromkeys(["å", "ångström"], "A"),
    **dict.fromkeys(["in", "inche"], "inch"),
    **dict.fromkeys(["pixel", "px", "reference frame"], ""),
    "feet": "ft",
}


class Length(NamedTuple):
    size: float
    unit: str
    """As the file spells it."""


def unit_symbol(written: str) -> str:
    """Return the symbol of a unit of length, nothing for pixels, and any other unit as it is."""
    text = written.strip()
    if text in _LENGTHS:
        return text
    return _SYMBOL_OF_NAME.get(text.lower().removesuffix("s").replace("metre", "meter"), text)


def conversion(unit: str, wanted: str) -> float | None:
    """Return how many of the wanted unit make one of another, if that is known."""
    unit, wanted = unit_symbol(unit), unit_symbol(wanted)
    if unit == wanted:
        return 1.0
    return _LENGTHS[unit][1] / _LENGTHS[wanted][1] if {unit, wanted} <= _LENGTHS.keys() else None


def length(size: Any, unit: Any) -> Length | None:
    """Return a size that a file states, without its sign, unless it is absent, 0 or no number."""
    try:
        size = abs(float(size))
    except (TypeError, ValueError):
        return None
    return Length(size, str(unit)) if 0 < size < math.inf else None


def spacing_facts(sizes: Sequence[Length | None], source: object) -> dict[str, Any]:
    """Return an image's ``spacing`` and ``unit``, from its pixels' sides in array order.

    The unit is that of x. Without a height, pixels are square; without a depth, slices are 1 apart.
    """
    if not sizes or (x := sizes[-1]) is None:
        return {}
    unit = unit_symbol(x.unit)
    *depths, height, width = (_in_unit(it, unit) for it in (*sizes[:-2], sizes[-2] or x, x))
    if height is None:
        notice(f"{source} gives its pixels' height and width in unrelated units; ignored both")
        return {}
    spacing = (*(depth or 1.0 for depth in depths), height, width)
    if not unit and set(spacing) == {1.0}:
        return {}
    if None in depths:
        notice(
            f"{source} does not say how far apart its slices are in {unit or 'pixels'}; took 1. "
            "Give the sizes with --spacing or spacing="
        )
    return {"spacing": spacing, "unit": unit or None}


def _in_unit(side: Length | None, unit: str) -> float | None:
    factor = side and conversion(side.unit, unit)
    return side.size * factor if side and factor else None
