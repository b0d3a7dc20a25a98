"""Lengths and areas on the command line: a bare number of pixels, or one with a unit."""

import dataclasses
import math
import re
import unicodedata
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from regionkit._core.notices import notice
from regionkit.io.units import conversion, unit_symbol

if TYPE_CHECKING:
    import regionkit as rk

_SIZE = re.compile(r"(?P<number>\d*\.?\d+(e[+-]?\d+)?) *((?P<unit>[^\W\d]+)\^?(?P<power>[23])?)?")


@dataclasses.dataclass(frozen=True)
class Size:
    """A size with a unit, which each image turns into pixels by its own spacing."""

    text: str
    number: float
    unit: str
    power: int
    rounding: Callable[[float], float]

    def __str__(self) -> str:
        return self.text

    def in_pixels(self, image: "rk.Image") -> float:
        if not image.spacing:
            raise ValueError(
                f"{self} needs the pixel size, which {image.name} does not give; "
                "add --spacing, or give a bare number of pixels"
            )
        if self.power not in (1, ndim := len(image.spacing)):
            raise ValueError(f"{image.name} is {ndim}-D, so {self} must be in {self.unit}{ndim}")
        if not image.unit:
            notice(f"the pixel size has no unit; took it to be in {self.unit}", routine=True)
        if (factor := conversion(self.unit, image.unit or self.unit)) is None:
            raise ValueError(f"cannot turn {self} into {image.unit}, the unit of {image.name}")
        pixel = min(image.spacing) if self.power == 1 else math.prod(image.spacing)
        return self.rounding(round(self.number * factor**self.power / pixel, 6))


class SizeType(click.ParamType):  # type: ignore[type-arg]  # generic only in later releases
    """Gives a number of pixels, or a `Size`. ``rounding`` makes a whole number of an area."""

    def __init__(self, rounding: Callable[[float], float] | None = None) -> None:
        self._is_length, self._rounding = rounding is None, rounding or float
        self.name = "pixels|5um" if self._is_length else "pixels|50um2"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name.replace("pixels", "PIXELS")

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = unicodedata.normalize("NFKC", str(value)).strip()  # which turns ² into 2
        if (parts := _SIZE.fullmatch(text)) and math.isfinite(number := float(parts["number"])):
            unit, power = unit_symbol(parts["unit"] or ""), int(parts["power"] or 1)
            if not unit:
                return self._rounding(number)
            if self._is_length == (power == 1):
                return Size(text, number, unit, power, self._rounding)
        wanted = "a length like 5um" if self._is_length else "a size like 50um2 or 200um3"
        raise click.BadParameter(f"{value!r} is neither a number of pixels nor {wanted}")


LENGTH, LEAST_SIZE, MOST_SIZE = SizeType(), SizeType(math.ceil), SizeType(math.floor)


def in_pixels(value: Any, image: "rk.Image") -> Any:
    """Resolve an option's value, if it is a size with a unit."""
    return value.in_pixels(image) if isinstance(value, Size) else value
