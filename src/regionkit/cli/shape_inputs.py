"""Curves for the shape commands: a table's rows, an image's outlines or its labelled regions."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import regionkit as rk
from regionkit.cli.inputs import Reader, image_options, with_options
from regionkit.cli.messages import say
from regionkit.cli.table_options import table_options

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from regionkit._core.arrays import Points

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xy")
_FRAME_SHARE = 0.5
"""The background's outline has this share of its points on the border, on all four sides."""


class Shape(NamedTuple):
    id: int
    """The region's label, or else a number from 1."""
    points: "Points"
    is_hole: bool = False
    area: float = 0.0


class Source(NamedTuple):
    """The curves of one file. Those of a calibrated image are in its units."""

    path: Path
    shapes: list[Shape]
    image: "rk.Image | None" = None

    @property
    def largest(self) -> Shape:
        return max(self.shapes, key=lambda shape: shape.area)

    def prepare(self, axes: "Axes") -> "Axes":
        """Make axes ready for these curves, with the image behind them."""
        axes.set_aspect("equal")
        if self.image is not None:
            rk.plot.backdrop(self.image, spacing=self.image.spacing, ax=axes)
        return axes


@dataclasses.dataclass(frozen=True)
class ShapeReader:
    """Reads curves as the command line asks."""

    reader: Reader
    columns: list[str] | None
    decimal: str | None
    level: float | None
    labels: bool | None
    min_area: float

    def read(self, path: Path) -> Source:
        from regionkit._core.checks import check_number
        from regionkit.io.read.points import read_points

        if path.suffix.lower() in _TABLE_SUFFIXES:
            table = read_points(path, columns=self.columns, decimal=self.decimal, planar=True)
            return Source(path, [Shape(1, table.points)])
        least = check_number("--min-area", self.min_area, least=0)
        image = self.reader.read(path)
        if "Z" in image.axes:
            raise ValueError(f"{path} is a volume of shape {image.shape}, but shapes are flat")
        by_label = (
            self.level is None and _holds_labels(image) if self.labels is None else self.labels
        )
        found = _regions(image, least) if by_label else _outlines(image, self.level, least)
        if not found:
            raise ValueError(f"{path} has no outline around --min-area {least:g} pixels or more")
        if image.spacing:
            say(f"{path}: lengths are in {image.unit or 'the unit of the pixel spacing'}")
        scale = (image.spacing or (1.0, 1.0))[::-1]
        return Source(path, [shape._replace(points=shape.points * scale) for shape in found], image)


def shape_options(callback: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options for reading curves to a command, which receives them as ``shapes``."""

    @functools.wraps(callback)
    def with_shapes(**options: Any) -> Any:
        fields = {field.name: options.pop(field.name) for field in dataclasses.fields(ShapeReader)}
        return callback(shapes=ShapeReader(**fields), **options)

    return with_options(
        click.option(
            "--level", type=float, help="The grey value to trace.  [default: halfway up the edges]"
        ),
        click.option(
            "--labels/--no-labels",
            default=None,
            help="Whether each value of the image is a region.  [default: if it looks so]",
        ),
        click.option(
            "--min-area", default=16.0, show_default=True, help="Skip outlines around fewer pixels."
        ),
        table_options,
        image_options,
    )(with_shapes)


def _holds_labels(image: "rk.Image") -> bool:
    import numpy as np

    from regionkit.regions.polygons.label_guess import looks_like_labels

    if image.is_lossy or (image.indices is None and image.bands.shape[-1] > 1):
        return False
    values = image.bands[..., 0] if image.indices is None else image.indices
    valid = image.mask if image.indices is None else None
    # Label files are often drawn in a few visible greys.
    return looks_like_labels(np.asarray(values if valid is None else values * valid), any_ids=True)


def _regions(image: "rk.Image", least_area: float) -> list[Shape]:
    from regionkit.shapes.curves.points import list_curves

    regions = rk.polygons(dataclasses.replace(image, transform=None))
    rings = zip(regions.ids.tolist(), list_curves(regions)[0], strict=True)
    shapes = [Shape(label, ring[:-1], False, abs(_area(ring))) for label, ring in rings]
    return [shape for shape in shapes if shape.area >= least_area]


def _outlines(image: "rk.Image", level: float | None, least_area: float) -> list[Shape]:
    curves = [(curve, _area(curve)) for curve in rk.outlines(image, level=level, labels=False)]
    curves = [(curve, area) for curve, area in curves if abs(area) >= least_area]
    size = image.bands.shape[1::-1]
    inner = [(curve, area) for curve, area in curves if not _is_frame(curve, size)]
    # On a bright background the objects are the dark areas.
    is_dark = len(inner) < len(curves)
    return [
        Shape(number, curve, (area < 0) != is_dark, abs(area))
        for number, (curve, area) in enumerate(inner, 1)
    ]


def _area(curve: "Points") -> float:
    x, y = (curve - curve[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def _is_frame(curve: "Points", size: tuple[int, ...]) -> bool:
    at_start, at_end = curve <= 0, curve >= size
    spans_image = at_start.any(axis=0).all() and at_end.any(axis=0).all()
    return bool(spans_image and (at_start | at_end).any(axis=1).mean() >= _FRAME_SHARE)
