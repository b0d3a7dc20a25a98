"""Curves for the shape commands: a table's rows, an image's outlines or its labelled regions."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import regionkit as rk
from regionkit._core.checks import check_number
from regionkit.cli.frame.messages import say
from regionkit.cli.frame.options import Option, Section
from regionkit.cli.frame.reader import IMAGE_OPTIONS, Reader
from regionkit.cli.frame.tables import TABLE_OPTIONS, TableReader
from regionkit.io.formats import POINT_TABLE_SUFFIXES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from regionkit.shapes.curves.in_image import Shape


class ShapeFile(NamedTuple):
    """The curves of one file. Those of a calibrated image are in its units."""

    path: Path
    shapes: list["Shape"]
    image: "rk.Image | None" = None
    table_unit: str | None = None

    @property
    def unit(self) -> str | None:
        return self.table_unit if self.image is None else self.image.unit

    @property
    def spacing(self) -> tuple[float, ...]:
        return (self.image and self.image.spacing) or (1.0, 1.0)

    @property
    def largest(self) -> "Shape":
        return max(self.shapes, key=lambda shape: shape.area)

    def in_pixels(self) -> "ShapeFile":
        """Return the curves without the image's calibration."""
        shapes = [it._replace(points=it.points / self.spacing[::-1]) for it in self.shapes]
        plain: dict[str, Any] = dict.fromkeys(["spacing", "unit", "transform"])
        return ShapeFile(self.path, shapes, self.image and dataclasses.replace(self.image, **plain))

    def pieces(self, shapes: list["Shape"], **options: Any) -> list[list["rk.Piece"]]:
        """Cut some of the curves into lines and arcs, allowing for the image's pixels and blur."""
        from regionkit.shapes.lines_and_arcs.blur import edge_blur

        curves = [shape.points / self.spacing[::-1] for shape in shapes]
        if self.image is not None:
            options["blur"] = edge_blur(self.image, [it.points for it in self.in_pixels().shapes])
        return rk.lines_and_arcs(curves, spacing=self.spacing, **options)

    def prepare(self, axes: "Axes") -> "Axes":
        """Make axes ready for these curves, with the image behind them."""
        axes.set_aspect("equal")
        if self.image is not None:
            rk.plot.backdrop(self.image, spacing=self.image.spacing, ax=axes)
        return axes


class ShapeReader(NamedTuple):
    """Reads curves as the command line asks."""

    level: float | None
    labels: bool | None
    min_area: float

    def read(
        self,
        path: Path,
        reader: Reader,
        tables: TableReader,
        calibrate: Callable[[ShapeFile], ShapeFile] | None = None,
    ) -> ShapeFile:
        source = self._read(path, reader, tables)
        if calibrate is not None:
            source = calibrate(source)
        if source.image and source.image.spacing:
            say(f"{path}: lengths are in {source.unit or 'the unit of the pixel spacing'}")
        return source

    def _read(self, path: Path, reader: Reader, tables: TableReader) -> ShapeFile:
        from regionkit.image.masks import cut_out_silhouette
        from regionkit.shapes.curves.in_image import Shape, holds_labels, shapes_in

        if path.suffix.lower() in POINT_TABLE_SUFFIXES:
            return ShapeFile(path, [Shape(1, tables.read(path, planar=True).points)])
        least = check_number("--min-area", self.min_area, least=0)
        image = reader.read(path)
        if "Z" in image.axes:
            raise ValueError(f"{path} is a volume of shape {image.shape}, but shapes are 2-D")
        if self.level is None and (opacity := cut_out_silhouette(image)):
            by_label = holds_labels(image) if self.labels is None else self.labels
            image = image if by_label else opacity
        if not (found := shapes_in(image, level=self.level, labels=self.labels, min_area=least)):
            raise ValueError(f"{path} has no outline around --min-area {least:g} pixels or more")
        return ShapeFile(path, found, image)


_OUTLINE_OPTIONS = Section("Finding outlines", "shapes", ShapeReader).of(
    Option("--level", type=float, help="The grey value to trace.  [default: halfway up the edges]"),
    Option(
        "--labels/--no-labels",
        default=None,
        help="Whether each value of the image is a region.  [default: if it looks so]",
    ),
    Option("--min-area", default=16.0, help="Skip outlines around fewer pixels."),
)
SHAPE_OPTIONS = (*_OUTLINE_OPTIONS, *TABLE_OPTIONS, *IMAGE_OPTIONS)
