"""``regionkit snake``."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import regionkit as rk
from regionkit.cli.inputs import Reader, image_options
from regionkit.cli.paths import INPUT_PATH
from regionkit.cli.shape_outputs import Report, report_options
from regionkit.cli.table_options import table_options

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from regionkit._core.arrays import Points

_SPACING, _FEWEST_POINTS, _MOST_POINTS = 3.0, 24, 10_000


def _numbers(_: click.Context, option: click.Parameter, text: str | None) -> list[float] | None:
    """Parse comma-separated numbers: as many as the option's metavar shows, or any for '...'."""
    if text is None:
        return None
    form = option.metavar or ""
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if not numbers or not ("..." in form or len(numbers) == form.count(",") + 1):
        raise click.BadParameter(f"{text!r} is not numbers like {form}")
    return numbers


@click.command("snake")
@click.argument("path", metavar="IMAGE", type=INPUT_PATH)
@click.option("--circle", metavar="X,Y,R", callback=_numbers, help="Start from this circle.")
@click.option("--box", metavar="X0,Y0,X1,Y1", callback=_numbers, help="Start from this rectangle.")
@click.option("--start", type=INPUT_PATH, help="Start from this table of x and y.")
@click.option(
    "--method", type=click.Choice(["greedy", "kass"]), default="greedy", show_default=True
)
@click.option("--closed/--open", default=True, help="Whether the snake is a loop.")
@click.option(
    "--ends", type=click.Choice(["fixed", "free"]), help="Of an open snake.  [default: fixed]"
)
@click.option("--n-points", type=int, help="The snake's points.  [default: one every 3 pixels]")
@click.option("--sigma", metavar="S,...", callback=_numbers, help="The blurs to settle on in turn.")
@click.option("--alpha", type=float, help="The weight of even spacing, or the tension.")
@click.option("--beta", type=float, help="The weight of smoothness.")
@click.option("--gamma", type=float, help="The weight of edges, or the inverse step size.")
@click.option("--w-edge", type=float, help="For kass: the attraction of edges.  [default: 1]")
@click.option("--w-line", type=float, help="For kass: that of dark lines, or if negative bright.")
@click.option("--balloon", type=float, help="For kass: an outward push, such as 0.1.")
@click.option("--max-iterations", type=int, help="The most steps.")
@click.option("--history", is_flag=True, help="List the points of every step, not only the last.")
@report_options
@table_options
@image_options
def command(path: Path, history: bool, report: Report, reader: Reader, **options: Any) -> None:
    """Move a curve onto the nearby edges of an image.

    Give the start with --circle, --box or --start. It and the result are in pixels.
    """
    starts = {name: options.pop(name) for name in ("circle", "box", "start")}
    if sum(value is not None for value in starts.values()) != 1:
        raise click.UsageError("give one start: --circle X,Y,R, --box X0,Y0,X1,Y1 or --start FILE")
    report.check([path, starts["start"], reader.mask])
    table = {name: options.pop(name) for name in ("columns", "decimal")}
    start, closed = _start(**starts, table=table), options["closed"]
    given = {name: value for name, value in options.items() if value is not None}
    given.setdefault("n_points", _usual_count(start, closed))
    image = reader.read(path)
    frames: list[Points] = []
    on_step = frames.append if history or report.figures else None
    found = rk.snake(image, start, on_step=on_step, **given)

    def draw(figure: "Figure") -> None:
        rk.plot.snake(frames, closed=closed, ax=rk.plot.backdrop(image, ax=figure.add_subplot()))

    steps = [({"step": n}, frame) for n, frame in enumerate(frames)] if history else [({}, found)]
    report.write([step | {"x": x, "y": y} for step, frame in steps for x, y in frame], draw)


def _start(
    circle: list[float] | None, box: list[float] | None, start: Path, table: dict[str, Any]
) -> "Points":
    from regionkit.io.read.points import read_points
    from regionkit.shapes.curves.points import as_points

    if circle:
        return rk.Circle(circle[:2], circle[2]).sample(360)
    if box:
        left, top, right, bottom = box
        return as_points([(left, top), (right, top), (right, bottom), (left, bottom)], "--box")
    return read_points(start, **table, planar=True).points


def _usual_count(start: "Points", closed: bool) -> int:
    length = rk.segment_lengths(start, closed=closed).sum()
    return min(max(math.ceil(length / _SPACING), _FEWEST_POINTS), _MOST_POINTS)
