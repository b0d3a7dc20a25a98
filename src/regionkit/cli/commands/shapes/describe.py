"""``regionkit describe``. Each method gives the rows of one curve, and the figure of a file."""

import functools
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import regionkit as rk
from regionkit.cli.commands.shapes.calibration import CALIBRATION_OPTIONS, Calibration
from regionkit.cli.commands.shapes.parts import (
    DRAWING_OPTION,
    piece_rows,
    point_out_cut_shapes,
    with_drawings,
    write_drawing,
)
from regionkit.cli.commands.shapes.report import Report, Row, report_options
from regionkit.cli.commands.shapes.sources import SHAPE_OPTIONS, ShapeFile, ShapeReader
from regionkit.cli.frame.options import Keyword, Option, command, default_from, is_given
from regionkit.cli.frame.paths import INPUTS, find_images
from regionkit.cli.frame.reader import Reader
from regionkit.cli.frame.tables import TableReader

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from regionkit._core.arrays import Points

_POLYLINE_TOLERANCE = 1.0
_PIECES, _PIECE_OPTIONS = "lines_and_arcs", ("closed", "tolerance")


def _polyline(points: "Points", closed: bool, **limits: Any) -> "Points":
    from regionkit.shapes.curves.batch import as_curve

    limits = limits or {"tolerance": _POLYLINE_TOLERANCE}
    return rk.simplify(as_curve(points, closed).points, closed=closed, **limits)


def _polyline_rows(points: "Points", closed: bool, **limits: Any) -> Iterator[Row]:
    from regionkit.shapes.curves.batch import as_curve, find_edges

    curve = as_curve(_polyline(points, closed, **limits), closed, least=1)
    edges = find_edges(curve)
    for (x, y), turn, length in zip(curve.points, edges.turns, edges.lengths, strict=True):
        yield {"x": x, "y": y, "turn": math.degrees(turn), "length": length}


def _draw_polylines(figure: "Figure", source: ShapeFile, closed: bool, **limits: Any) -> None:
    from regionkit.plot.shapes import ORANGE, draw_curves

    curves = [_polyline(shape.points, closed, **limits) for shape in source.shapes]
    draw_curves(source.prepare(figure.add_subplot()), curves, closed, color=ORANGE, marker=".")


def _psi_rows(points: "Points", **options: Any) -> Iterator[Row]:
    curve = rk.psi_s(points, **options)
    for s, psi in zip(curve.s, curve.psi, strict=True):
        yield {"s": s, "psi": math.degrees(psi)}


def _draw_psi(figure: "Figure", source: ShapeFile, **options: Any) -> None:
    rk.plot.psi_s(source.largest.points, ax=figure.add_subplot(), **options)


def _density_rows(points: "Points", **options: Any) -> Iterator[Row]:
    shares = rk.slope_density(points, **options)
    yield {f"at_{360 * index / len(shares):g}": share for index, share in enumerate(shares)}


def _draw_density(figure: "Figure", source: ShapeFile, **options: Any) -> None:
    rk.plot.slope_density(source.largest.points, ax=figure.add_subplot(), **options)


def _fourier_rows(points: "Points", order: int, **options: Any) -> Iterator[Row]:
    series = rk.fourier_descriptors(points, order, **options)
    powers = {f"power_{k}": power for k, power in enumerate(series.power[1:], 1)}
    yield {"perimeter": series.perimeter, "closure_gap": series.closure_gap(), **powers}


def _draw_fourier(figure: "Figure", source: ShapeFile, order: int, **options: Any) -> None:
    above, below = figure.subplots(2, height_ratios=(2, 1))
    rk.plot.reconstructions(source.largest.points, _orders(order), method="fourier", ax=above)
    above.yaxis.set_inverted(source.image is not None)
    rk.plot.spectrum(source.largest.points, order, ax=below, **options)


def _elliptic_rows(points: "Points", order: int) -> Iterator[Row]:
    rows = enumerate(rk.elliptic_fourier(points, order).round(12), 1)
    yield {f"{name}{n}": cell for n, row in rows for name, cell in zip("abcd", row, strict=True)}


def _draw_elliptic(figure: "Figure", source: ShapeFile, order: int) -> None:
    axes = rk.plot.reconstructions(source.largest.points, _orders(order), ax=figure.add_subplot())
    axes.yaxis.set_inverted(source.image is not None)


def _orders(order: int) -> list[int]:
    return sorted({max(order // divisor, 1) for divisor in (10, 4, 1)})


class _Description(NamedTuple):
    rows: Callable[..., Iterator[Row]]
    draw: Callable[..., None]
    options: tuple[str, ...]


_DESCRIPTIONS = {
    "polyline": _Description(
        _polyline_rows, _draw_polylines, ("closed", "tolerance", "n_vertices")
    ),
    "psi_s": _Description(_psi_rows, _draw_psi, ("closed", "smoothing")),
    "slope_density": _Description(_density_rows, _draw_density, ("closed", "smoothing", "bins")),
    "fourier": _Description(_fourier_rows, _draw_fourier, ("order", "smoothing")),
    "elliptic": _Description(_elliptic_rows, _draw_elliptic, ("order",)),
}


@command(
    INPUTS,
    Option("--method", type=click.Choice([_PIECES, *_DESCRIPTIONS]), default=_PIECES),
    Keyword(
        "--tolerance",
        type=float,
        help="How far a curve may stray from its pieces.  "
        f"[default: by its noise; {_POLYLINE_TOLERANCE:g} for a polyline]",
    ),
    Keyword("--n-vertices", type=int, help="A polyline's vertices, in place of --tolerance."),
    Option("--order", default=20, help="The number of harmonics."),
    Keyword("--bins", type=int, help="Directions of the slope density."),
    Keyword(
        "--smoothing",
        type=float,
        help="The σ of a blur along the curve.",
        lists=default_from(
            "shapes.curves.smoothing:SIGMA_IN_PIXELS", "{:g} pixels, if it was traced"
        ),
    ),
    Option("--closed/--open", default=True, help="Whether a table's curve returns to its start."),
    DRAWING_OPTION,
    *report_options("A .dxf takes the lines and arcs, for CAD. "),
    *CALIBRATION_OPTIONS,
    *SHAPE_OPTIONS,
    calls=["simplify", "slope_density"],
)
def describe(
    inputs: tuple[Path, ...],
    method: str,
    drawing: Path | None,
    report: Report,
    calibration: Calibration,
    shapes: ShapeReader,
    reader: Reader,
    tables: TableReader,
    **options: Any,
) -> None:
    """Measure a part as lines and arcs, or describe outlines by angles or harmonics.

    INPUTS are tables of x and y along a curve, images, label images or folders. Angles are printed
    in degrees. A figure or drawing shows one input; for angles and harmonics, its largest outline.
    """
    applicable = _PIECE_OPTIONS if method == _PIECES else _DESCRIPTIONS[method].options
    for name in sorted(options.keys() - applicable):
        if is_given(click.get_current_context(), name):
            flag = "--closed/--open" if name == "closed" else f"--{name.replace('_', '-')}"
            raise click.UsageError(f"{flag} does not apply to --method {method}")
    options = {name: value for name, value in options.items() if name in applicable}
    calibration.check(bool(reader.spacing))
    calibrate = functools.partial(calibration.apply, has_spacing=bool(reader.spacing))
    report = with_drawings(report, drawing)
    if report.drawings and method != _PIECES:
        raise click.UsageError(f"{report.drawings[0]} takes lines and arcs, not --method {method}")
    paths = find_images(inputs)
    report.check([*paths, reader.mask])
    if (report.figures or report.drawings) and len(paths) > 1:
        kind = "figure" if report.figures else "drawing"
        raise click.UsageError(f"a {kind} shows one input, not {len(paths)}")

    rows, pieces = [], []
    for path in paths:
        source = shapes.read(path, reader, tables, calibrate)
        if method == _PIECES:
            point_out_cut_shapes(source)
            pieces = source.pieces(source.shapes, **options)
            described = [piece_rows(each) for each in pieces]
        else:
            described = [_DESCRIPTIONS[method].rows(it.points, **options) for it in source.shapes]
        for shape, own in zip(source.shapes, described, strict=True):
            origin = {"file": str(path), "shape": shape.id, "hole": int(shape.is_hole)}
            rows += [origin | row for row in own]

    def draw(figure: "Figure") -> None:
        if method == _PIECES:
            rk.plot.pieces(pieces, ax=source.prepare(figure.add_subplot()))
        else:
            _DESCRIPTIONS[method].draw(figure, source, **options)

    report.write(rows, draw, write_drawing=lambda path: write_drawing(path, source, pieces))
