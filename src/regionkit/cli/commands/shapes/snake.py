"""``regionkit snake``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import regionkit as rk
from regionkit.cli.commands.shapes.report import REPORT_OPTIONS, Report
from regionkit.cli.frame.coordinates import parse_coordinates
from regionkit.cli.frame.options import Keyword, Option, command, default_from
from regionkit.cli.frame.paths import INPUT_PATH
from regionkit.cli.frame.reader import IMAGE_OPTIONS, Reader
from regionkit.cli.frame.tables import TABLE_OPTIONS, TableReader

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from regionkit._core.arrays import Points


@command(
    click.Argument(["path"], metavar="IMAGE", type=INPUT_PATH),
    Option("--circle", metavar="X,Y,R", callback=parse_coordinates, help="Start from this circle."),
    Option(
        "--box",
        metavar="X0,Y0,X1,Y1",
        callback=parse_coordinates,
        help="Start from this rectangle.",
    ),
    Option("--start", type=INPUT_PATH, help="Start from this table of x and y."),
    Keyword("--method", help="How it moves: auto is greedy, helped by kass if it gets lost."),
    Option("--closed/--open", default=True, help="Whether the snake is a loop."),
    Keyword("--ends", help="Of an open snake."),
    Keyword(
        "--n-points",
        type=int,
        help="The snake's points.",
        lists=default_from("shapes.snakes.point_count:PIXELS_A_POINT", "one every {:g} pixels"),
    ),
    Keyword(
        "--sigma", metavar="S,...", callback=parse_coordinates, help="The blurs to work at in turn."
    ),
    Keyword("--alpha", type=float, help="The weight of even spacing, or the tension."),
    Keyword("--beta", type=float, help="The weight of smoothness."),
    Keyword("--gamma", type=float, help="The weight of edges, or the inverse step size."),
    Keyword("--w-edge", type=float, help="For kass: the attraction of edges."),
    Keyword("--w-line", type=float, help="For kass: that of dark lines, or if negative bright."),
    Keyword("--balloon", type=float, help="For kass: an outward push, such as 0.1."),
    Keyword("--max-iterations", type=int, help="The most steps."),
    Option("--history", is_flag=True, help="List the points of every step, not only the last."),
    *REPORT_OPTIONS,
    *TABLE_OPTIONS,
    *IMAGE_OPTIONS,
)
def snake(
    path: Path,
    circle: list[float] | None,
    box: list[float] | None,
    start: Path | None,
    closed: bool,
    history: bool,
    report: Report,
    reader: Reader,
    tables: TableReader,
    **options: Any,
) -> None:
    """Move a curve onto the nearby edges of an image.

    Give the start with --circle, --box or --start. It and the result are in pixels.
    """
    from regionkit.shapes.snakes.point_count import usual_point_count

    if sum(value is not None for value in (circle, box, start)) != 1:
        raise click.UsageError("give one start: --circle X,Y,R, --box X0,Y0,X1,Y1 or --start FILE")
    report.check([path, start, reader.mask])
    curve = tables.read(start, planar=True).points if start else _drawn_start(circle, box)
    options.setdefault("n_points", usual_point_count(curve, closed))
    image = reader.read(path)
    frames: list[Points] = []
    on_step = frames.append if history or report.figures else None
    found = rk.snake(image, curve, closed=closed, on_step=on_step, **options)

    def draw(figure: "Figure") -> None:
        rk.plot.snake(frames, closed=closed, ax=rk.plot.backdrop(image, ax=figure.add_subplot()))

    steps = [({"step": n}, frame) for n, frame in enumerate(frames)] if history else [({}, found)]
    report.write([step | {"x": x, "y": y} for step, frame in steps for x, y in frame], draw)


def _drawn_start(circle: list[float] | None, box: Any) -> "Points":
    from regionkit.shapes.curves.points import as_points

    if circle:
        return rk.Circle(circle[:2], circle[2]).sample(360)
    left, top, right, bottom = box
    return as_points([(left, top), (right, top), (right, bottom), (left, bottom)], "--box")
