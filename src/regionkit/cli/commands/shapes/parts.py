"""What ``describe`` makes of lines and arcs: a row for each, and drawings at true size."""

import math
from collections.abc import Iterator
from pathlib import Path

import click

import regionkit as rk
from regionkit.cli.commands.shapes.report import Report, Row
from regionkit.cli.commands.shapes.sources import ShapeFile
from regionkit.cli.frame.messages import say
from regionkit.cli.frame.options import Option
from regionkit.cli.frame.paths import OUTPUT_PATH
from regionkit.io.output_formats import Trait, has_trait
from regionkit.io.units import conversion, unit_symbol

_OF_OUTPUTS = "*.svg"
_AT_BORDER = 0.5 - 1e-9  # of the image, from its centre
_TURN_DECIMALS = 6  # so that a tangent join has a turn of 0

DRAWING_OPTION = Option(
    "--drawing",
    type=OUTPUT_PATH,
    is_flag=False,
    flag_value=_OF_OUTPUTS,
    metavar="[FILE.svg]",
    help="Write the lines and arcs as an SVG at true size: this file, or else that of -o.",
)


def piece_rows(pieces: list["rk.Piece"]) -> Iterator[Row]:
    """Yield a row for each piece of one outline."""
    for index, piece in enumerate(pieces):
        model, before = piece.model, pieces[index - 1]
        arc = (*model.center, model.radius) if isinstance(model, rk.Circle) else (None,) * 3
        turn = math.degrees(math.remainder(piece.directions[0] - before.directions[1], math.tau))
        has_join = before.end == piece.start and len(pieces) > 1
        yield {
            "kind": piece.kind,
            **dict(zip(("x0", "y0", "x1", "y1"), (*piece.start, *piece.end), strict=True)),
            "length": piece.length,
            **dict(zip(("center_x", "center_y", "radius"), arc, strict=True)),
            "sweep": math.degrees(piece.sweep),
            "rms": piece.rms,
            "diameter": 2 * model.radius if isinstance(model, rk.Circle) else None,
            "roundness": piece.deviation if piece.kind == "arc" else None,
            "angle": math.degrees(model.angle) if isinstance(model, rk.Line) else None,
            "turn": round(turn, _TURN_DECIMALS) if has_join else None,
            "straightness": piece.deviation if piece.kind == "line" else None,
        }


def with_drawings(report: Report, drawing: Path | None) -> Report:
    """Return the report with its DXF files, and the SVG of ``--drawing``, as drawings."""
    outputs, drawings = report.outputs, []
    if drawing == Path(_OF_OUTPUTS):
        if not (drawings := [path for path in outputs if path.suffix.lower() == ".svg"]):
            raise click.UsageError("--drawing needs a file that ends in .svg")
    elif drawing is not None:
        if drawing.suffix.lower() != ".svg":
            raise click.UsageError(f"--drawing must end in .svg, unlike {drawing}")
        outputs, drawings = (*outputs, drawing), [drawing]
    drawings += [path for path in outputs if has_trait(path, Trait.PART_DRAWING)]
    return report._replace(outputs=outputs, drawings=tuple(drawings))


def write_drawing(path: Path, source: ShapeFile, pieces: list[list["rk.Piece"]]) -> None:
    """Write a DXF or an SVG, and say so if it cannot have its true size."""
    from regionkit.io.write.dxf import DXF_UNITS
    from regionkit.io.write.part_drawing import write_part

    image, size, unit = source.image, _size_of(source), unit_symbol(source.unit or "")
    holes = [shape.is_hole for shape in source.shapes]
    write_part(path, pieces, unit=unit, size=size, holes=holes, y_up=image is None)
    is_named = unit in DXF_UNITS if has_trait(path, Trait.PART_DRAWING) else conversion(unit, "mm")
    if image is not None and not image.spacing:
        say(f"{path.name} is in pixels; for true size, give --dpi, --reference or --spacing")
    elif not is_named:
        say(f"{path.name} has no unit; for true size, give one such as --unit mm")


def point_out_cut_shapes(source: ShapeFile) -> None:
    """Say so if some of the sides that were measured are only the image's border."""
    if (size := _size_of(source)) is None:
        return
    if cut := [it.id for it in source.shapes if abs(it.points / size - 0.5).max() > _AT_BORDER]:
        say(
            f"{source.path}: shape {cut[0]} runs along the image's border, so it is cut off, or "
            "is the background; a part needs room on all sides"
        )


def _size_of(source: ShapeFile) -> tuple[float, float] | None:
    """Return the image's width and height, in the unit of its curves."""
    if source.image is None:
        return None
    (n_rows, n_columns), (height, width) = source.image.plane_shape, source.spacing
    return n_columns * width, n_rows * height
