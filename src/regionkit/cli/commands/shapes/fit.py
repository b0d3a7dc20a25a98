"""``regionkit fit``."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import regionkit as rk
from regionkit.cli.commands.shapes.report import REPORT_OPTIONS, Report, Row
from regionkit.cli.commands.shapes.sources import SHAPE_OPTIONS, ShapeReader
from regionkit.cli.frame.messages import say
from regionkit.cli.frame.options import Keyword, Option, command
from regionkit.cli.frame.paths import INPUT_PATH
from regionkit.cli.frame.reader import Reader
from regionkit.cli.frame.tables import TableReader

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from regionkit.shapes.curves.in_image import Shape

_USUAL_LOSS = "tukey"  # outlines and measured points nearly always have outliers


@command(
    click.Argument(["path"], metavar="INPUT", type=INPUT_PATH),
    Option("--model", type=click.Choice(["line", "circle", "ellipse"]), default="circle"),
    Keyword("--loss", help=f"How outliers count without --threshold.  [default: {_USUAL_LOSS}]"),
    Option("--threshold", type=float, help="Use RANSAC, with inliers within this distance."),
    Option("--many", is_flag=True, help="With --threshold, find every instance, not just one."),
    Keyword("--max-models", type=int, help="Like --many, but find at most this many."),
    Keyword("--min-inliers", type=int, help="With --threshold, the fewest inliers of a find."),
    Keyword("--seed", type=int, help="Seeds the random samples."),
    *REPORT_OPTIONS,
    *SHAPE_OPTIONS,
    calls=["fit", "ransac_many"],
)
def fit(
    path: Path,
    report: Report,
    shapes: ShapeReader,
    reader: Reader,
    tables: TableReader,
    **options: Any,
) -> None:
    """Fit lines, circles or ellipses to points or outlines.

    INPUT is a table of x and y, or an image, each of whose outlines is fitted. The default loss
    ignores outliers as long as they are fewer than half; for more, give --threshold. Angles are
    printed in degrees.
    """
    _check_together(**options)
    report.check([path, reader.mask])
    source = shapes.read(path, reader, tables)
    found, failures = [], []
    for shape in source.shapes:
        try:
            found.append((shape, _fit(shape, **options)))
        except ValueError as error:
            failures.append((shape.id, error))
    if not found:
        raise failures[0][1]
    for number, failure in failures:
        say(f"skipped outline {number}: {failure}")

    def draw(figure: "Figure") -> None:
        axes = source.prepare(figure.add_subplot())
        for shape, fits in found:
            rk.plot.fits(shape.points, fits, ax=axes)

    report.write([_row(shape, fit) for shape, fits in found for fit in fits], draw)


def _check_together(threshold: float | None, **options: Any) -> None:
    if threshold is not None and "loss" in options:
        raise click.UsageError("give --loss or --threshold, not both")
    if threshold is None and any(map(options.get, ("many", "max_models", "min_inliers"))):
        raise click.UsageError("--many, --max-models and --min-inliers need --threshold")


def _fit(
    shape: "Shape", model: str, threshold: float | None, many: bool, **options: Any
) -> list["rk.Fit[Any]"]:
    kind = getattr(rk, model.capitalize())
    if threshold is None:
        known = {name: options[name] for name in options.keys() & {"loss", "seed"}}
        known.setdefault("loss", _USUAL_LOSS)
        return [rk.fit(shape.points, kind, **known)]
    if not many and "max_models" not in options:
        return [rk.ransac(shape.points, kind, threshold=threshold, **options)]
    if fits := rk.ransac_many(shape.points, kind, threshold=threshold, **options):
        return fits
    raise ValueError(f"no {model} stands out from the other points; try another --threshold")


def _row(shape: "Shape", fit: "rk.Fit[Any]") -> Row:
    model = fit.model
    x, y = model.point if isinstance(model, rk.Line) else model.center
    row: Row = {"shape": shape.id, "model": type(model).__name__.lower(), "x": x, "y": y}
    if isinstance(model, rk.Circle):
        row["radius"] = model.radius
    else:
        if isinstance(model, rk.Ellipse):
            row["semi_major"], row["semi_minor"] = model.axes
        row["angle"] = math.degrees(model.angle)
    return row | {"inliers": fit.n_inliers, "points": len(shape.points), "rms": fit.rms}
