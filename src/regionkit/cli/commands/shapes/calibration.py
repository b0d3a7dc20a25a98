"""The options that give an image's pixels a size: a resolution, a unit or a known length."""

import dataclasses
import math
from typing import Any, NamedTuple

import click

import regionkit as rk
from regionkit._core.checks import check_number
from regionkit.cli.commands.shapes.sources import ShapeFile
from regionkit.cli.frame.options import Option, Section
from regionkit.io.units import conversion, unit_symbol

_USUAL_UNIT = "mm"
_ARC_SAMPLES = 720


class Calibration(NamedTuple):
    """Scales a file's curves as the command line asks."""

    dpi: float | None
    unit: str | None
    reference: float | None
    reference_on: tuple[float, ...] | None

    def check(self, has_spacing: bool) -> None:
        """Refuse options that do not go together, before any work."""
        for name, value in ("--dpi", self.dpi), ("--reference", self.reference):
            if value is not None:
                check_number(name, value, above=0)
        if (self.dpi is not None) + (self.reference is not None) + has_spacing > 1:
            raise click.UsageError("give only one of --dpi, --reference and --spacing")
        if self.reference_on and self.reference is None:
            raise click.UsageError("--reference-on needs its length in --reference")

    def apply(self, source: ShapeFile, has_spacing: bool) -> ShapeFile:
        """Return the curves in the wanted unit. ``has_spacing`` tells if --spacing was given."""
        unit = self.unit or _USUAL_UNIT
        if self.reference is not None:
            return _scaled(source, self.reference / self._measure_reference(source), unit)
        if self.dpi is not None:
            pixel = (conversion("inch", unit) or 1) / self.dpi
            return _scaled(source.in_pixels(), pixel, unit)
        if self.unit is None:
            return source
        if has_spacing or source.image is None or (source.image.spacing and not source.unit):
            return _scaled(source, 1, unit)
        if not source.unit:
            raise ValueError(
                f"{source.path} is not calibrated, and a print resolution does not count, so "
                "--unit needs --dpi, --reference or --spacing"
            )
        if (factor := conversion(source.unit, unit)) is None:
            raise ValueError(f"{source.path} is in {source.unit}, which is no known length")
        return _scaled(source, factor, unit)

    def _measure_reference(self, source: ShapeFile) -> float:
        """Return the reference's length in the curves' present unit."""
        import numpy as np
        import shapely

        if self.reference_on and len(self.reference_on) == 4:
            x0, y0, x1, y1 = self.reference_on
            height, width = source.spacing
            return math.hypot((x1 - x0) * width, (y1 - y0) * height)
        shape = source.largest
        if self.reference_on:
            (number,) = self.reference_on
            if not (chosen := [it for it in source.shapes if it.id == number]):
                raise ValueError(f"{source.path} has no shape {number:g}; its table lists them")
            shape = chosen[0]
        (pieces,) = source.pieces([shape])
        points = np.vstack([it.sample(_ARC_SAMPLES if it.sweep else 2) for it in pieces])
        corners = shapely.get_coordinates(shapely.oriented_envelope(shapely.linestrings(points)))
        return float(np.hypot(*np.diff(corners, axis=0).T).max())


def _scaled(source: ShapeFile, factor: float, unit: str) -> ShapeFile:
    shapes = [shape._replace(points=shape.points * factor) for shape in source.shapes]
    image: rk.Image | None = source.image
    if image is not None:
        spacing = tuple(factor * size for size in source.spacing)
        image = dataclasses.replace(image, spacing=spacing, unit=unit, transform=None)
    return source._replace(shapes=shapes, image=image, table_unit=unit)


def _parse_unit(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    if text is not None and conversion(text, _USUAL_UNIT) is None:
        raise click.BadParameter(f"{text!r} is no unit of length, such as mm, cm, um or inch")
    return text and unit_symbol(text)


def _parse_place(_: click.Context, __: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    try:
        numbers = tuple(map(float, text.split(",")))
    except ValueError:
        numbers = ()
    if len(numbers) not in (1, 4) or numbers[:2] == numbers[2:] or not math.isfinite(sum(numbers)):
        raise click.BadParameter(f"{text!r} is neither a shape's number nor two different points")
    return numbers


CALIBRATION_OPTIONS = Section("Scale", "calibration", Calibration).of(
    Option("--dpi", type=float, help="The scan's pixels to the inch."),
    Option(
        "--reference",
        type=float,
        metavar="LENGTH",
        help="The true length of the largest outline: the long side of the smallest box round it.",
    ),
    Option(
        "--reference-on",
        metavar="SHAPE|X0,Y0,X1,Y1",
        callback=_parse_place,
        help="Take --reference for another shape, such as a coin, or from one pixel to another.",
    ),
    Option(
        "--unit",
        metavar="UNIT",
        callback=_parse_unit,
        help="The unit of all lengths, such as mm, um or inch.  "
        f"[default: {_USUAL_UNIT} with --dpi or --reference, or else the file's]",
    ),
)
