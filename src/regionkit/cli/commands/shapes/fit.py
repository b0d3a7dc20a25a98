"""``regionkit fit``."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

import regionkit as rk
from regionkit.cli.commands.shapes.report import REPORT_OPTIONS, Report, Row
from regionkit.cli.commands.shapes.sources import SHAPE_OPTIONS, ShapeFile, ShapeReader
from regionkit.cli.frame.messages import say
from regionkit.cli.frame.options import Keyword, Option, command, default_from, is_given
from regionkit.cli.frame.paths import INPUT_PATH
from regionkit.cli.frame.reader import Reader
from regionkit.cli.frame.tables import TableReader
from regionkit.io.formats import POINT_TABLE_SUFFIXES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from regionkit.shapes.curves.in_image import Shape

_Found: TypeAlias = list[tuple["Shape", list["rk.Fit[Any]"]]]

_FOR_EDGES = ("sigma", "min_contrast")
_FOR_OUTLINES = ("level", "labels", "min_area")
_USUAL_LOSS = "tukey"  # outlines and measured points nearly always have outliers


@command(
    click.Argument(["path"], metavar="INPUT", type=INPUT_PATH),
    Option("--model", type=click.Choice(["line", "circle", "ellipse"]), default="circle"),
    Option("--edges", is_flag=True, help="Fit to the image's edges, which need not close."),
    Keyword("--loss", help=f"How outliers count without --threshold.  [default: {_USUAL_LOSS}]"),
    Option("--threshold", type=float, help="Use RANSAC, with inliers within this distance."),
    Option("--many", is_flag=True, help="With --threshold or --edges, find every instance."),
    Keyword("--max-models", type=int, help="Like --many, but find at most this many."),
    Keyword("--min-inliers", type=int, help="The fewest inliers of a find."),
    Keyword(
        "--sigma",
        type=float,
        help="For --edges: the finest blur, in pixels.",
        lists=default_from("shapes.edges.method:SIGMA"),
    ),
    Keyword(
        "--min-contrast",
        type=float,
        help="For --edges: the least step across one.  [default: by the image's range]",
    ),
    Keyword("--seed", type=int, help="Seeds the random samples."),
    *REPORT_OPTIONS,
    *SHAPE_OPTIONS,
    calls=["fit", "ransac_many", "fit_edges"],
)
def fit(
    path: Path,
    edges: bool,
    report: Report,
    shapes: ShapeReader,
    reader: Reader,
    tables: TableReader,
    **options: Any,
) -> None:
    """Fit lines, circles or ellipses to points, outlines or edges.

    INPUT is a table of x and y, or an image, each of whose outlines is fitted. The default loss
    ignores outliers as long as they are fewer than half; for more, give --threshold. Angles are
    printed in degrees.

    With --edges, the shape with the most edge points is found, or with --many each one, even if
    parts of it are hidden. --threshold then defaults to one pixel.
    """
    _check_together(edges, **options)
    report.check([path, reader.mask])
    if edges:
        source, found = _fit_edges(path, reader, **options)
    else:
        source = shapes.read(path, reader, tables)
        found = _fit_each(source, options)

    def draw(figure: "Figure") -> None:
        axes = source.prepare(figure.add_subplot())
        for shape, fits in found:
            rk.plot.fits(shape.points, fits, ax=axes)

    report.write([_row(shape, fit) for shape, fits in found for fit in fits], draw)


def _fit_each(source: ShapeFile, options: dict[str, Any]) -> _Found:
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
    return found


def _fit_edges(
    path: Path, reader: Reader, model: str, threshold: float | None, many: bool, **options: Any
) -> tuple[ShapeFile, _Found]:
    from regionkit.image.masks import cut_out_silhouette
    from regionkit.shapes.curves.in_image import Shape
    from regionkit.shapes.edges.fits import fit_edges
    from regionkit.shapes.edges.method import edge_points

    if path.suffix.lower() in POINT_TABLE_SUFFIXES:
        raise click.UsageError(f"--edges needs an image, but {path} is a table")
    image = reader.read(path)
    image = cut_out_silhouette(image) or image
    finding = {name: options[name] for name in options.keys() & _FOR_EDGES}
    shape = Shape(1, edge_points(image, spacing=image.spacing, **finding))
    if not len(shape.points):
        raise ValueError(f"{path} has no edge that stands out from its noise")
    if "loss" in options:
        fits = _fit(shape, model, threshold, many, **options)
    else:
        options = options if many else {"max_models": 1} | options
        kind = getattr(rk, model.capitalize())
        fits = fit_edges(image, kind, threshold=threshold, spacing=image.spacing, **options)
    if not fits:
        raise ValueError(
            f"the edges of {path} hold no {model}; try another --model, a larger --threshold or a "
            "smaller --min-inliers"
        )
    if image.spacing:
        say(f"{path}: lengths are in {image.unit or 'the unit of the pixel spacing'}")
    return ShapeFile(path, [shape], image), [(shape, fits)]


def _check_together(edges: bool, threshold: float | None, **options: Any) -> None:
    if threshold is not None and "loss" in options:
        raise click.UsageError("give --loss or --threshold, not both")
    if any(map(options.get, ("many", "max_models", "min_inliers"))):
        if threshold is None and not edges:
            raise click.UsageError(
                "--many, --max-models and --min-inliers need --threshold or --edges"
            )
        if "loss" in options:
            raise click.UsageError("--loss fits one model to all points, and so cannot find many")
    for name in _FOR_OUTLINES if edges else _FOR_EDGES:
        if is_given(click.get_current_context(), name):
            purpose = "outlines, not --edges" if edges else "--edges"
            raise click.UsageError(f"--{name.replace('_', '-')} is for {purpose}")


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
