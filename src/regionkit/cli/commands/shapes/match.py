"""``regionkit match``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import regionkit as rk
from regionkit.cli.commands.shapes.report import REPORT_OPTIONS, Report
from regionkit.cli.commands.shapes.sources import SHAPE_OPTIONS, ShapeFile, ShapeReader
from regionkit.cli.frame.options import Keyword, Option, command
from regionkit.cli.frame.paths import INPUT_PATH, INPUTS, find_images
from regionkit.cli.frame.reader import Reader
from regionkit.cli.frame.tables import TableReader

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from regionkit.shapes.curves.in_image import Shape

_COLUMNS = 4
_MOST_DRAWN = 11  # which with the query fill three rows


class _Entry(NamedTuple):
    path: Path
    shape: "Shape"
    is_in_image: bool


@command(
    click.Argument(["query"], type=INPUT_PATH),
    INPUTS,
    Keyword("--method", help="What is compared."),
    Keyword("--mirror", is_flag=True, help="Count a mirror image as the same shape."),
    Option("--shape", "number", type=int, help="The query's outline or label.  [default: largest]"),
    Option("--top", type=click.IntRange(1), help="List only this many."),
    *REPORT_OPTIONS,
    *SHAPE_OPTIONS,
)
def match(
    query: Path,
    inputs: tuple[Path, ...],
    number: int | None,
    top: int | None,
    report: Report,
    shapes: ShapeReader,
    reader: Reader,
    tables: TableReader,
    **options: Any,
) -> None:
    """Rank shapes by their likeness to a query.

    QUERY and INPUTS are tables of x and y along a closed curve, images or label images; INPUTS may
    be folders too. Every outline in them is ranked, holes aside, whatever its position, rotation
    and size.
    """
    paths = find_images(inputs)
    report.check([query, *paths, reader.mask])
    wanted = _pick(shapes.read(query, reader, tables), number)
    entries = [
        _Entry(source.path, shape, source.image is not None)
        for source in (shapes.read(path, reader, tables) for path in paths)
        for shape in source.shapes
        if not shape.is_hole
    ]
    ranking = rk.match(wanted.shape.points, [entry.shape.points for entry in entries], **options)
    pairs = zip(ranking.indices[:top], ranking.distances.round(12).tolist(), strict=False)
    best = [(entries[index], distance) for index, distance in pairs]
    rows = [
        {"rank": rank, "file": str(entry.path), "shape": entry.shape.id, "distance": distance}
        for rank, (entry, distance) in enumerate(best, 1)
    ]
    shown = [(wanted, "query"), *((entry, f"{far:.3g}") for entry, far in best[:_MOST_DRAWN])]
    n_rows = -(-len(shown) // _COLUMNS)
    report.write(rows, lambda figure: _draw(figure, shown, n_rows), (9, 2.4 * n_rows))


def _pick(source: ShapeFile, number: int | None) -> _Entry:
    path = source.path
    chosen = [source.largest] if number is None else [s for s in source.shapes if s.id == number]
    if not chosen:
        raise ValueError(f"{path} has no shape {number}; `regionkit describe` lists those it has")
    return _Entry(path, chosen[0], source.image is not None)


def _draw(figure: "Figure", shown: list[tuple[_Entry, str]], n_rows: int) -> None:
    from regionkit.plot.shapes import BLUE, ORANGE

    for place, (entry, caption) in enumerate(shown, 1):
        axes = figure.add_subplot(n_rows, _COLUMNS, place)
        axes.fill(*entry.shape.points.T, color=ORANGE if place == 1 else BLUE)
        title = f"{entry.path.name}, {entry.shape.id}\n{caption}"
        axes.set_title(title, fontsize="small", parse_math=False)
        axes.set_aspect("equal", adjustable="datalim")
        axes.yaxis.set_inverted(entry.is_in_image)
        axes.set_axis_off()
