"""``regionkit describe``. Each method gives the rows of one curve, and the figure of a file."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import regionkit as rk
from regionkit.cli.commands.shapes.report import REPORT_OPTIONS, Report, Row
from regionkit.cli.commands.shapes.sources import SHAPE_OPTIONS, ShapeFile, ShapeReader
from regionkit.cli.frame.options import Keyword, Option, command, default_from, is_given
from regionkit.cli.frame.paths import INPUTS, find_images
from regionkit.cli.frame.reader import Reader
from regionkit.cli.frame.tables import TableReader

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from regionkit._core.arrays import Points

_POLYLINE_TOLERANCE = 1.0


def _piece_rows(points: "Points", **options: Any) -> Iterator[Row]:
    for piece in rk.lines_and_arcs(points, **options):
        model = piece.model
        arc = (*model.center, model.radius) if isinstance(model, rk.Circle) else (None,) * 3
        yield {
            "kind": piece.kind,
            **dict(zip(("x0", "y0", "x1", "y1"), (*piece.start, *piece.end), strict=True)),
            "length": piece.length,
            **dict(zip(("center_x", "center_y", "radius"), arc, strict=True)),
            "sweep": math.degrees(piece.sweep),
            "rms": piece.rms,
        }


def _draw_pieces(figure: "Figure", source: ShapeFile, **options: Any) -> None:
    found = rk.lines_and_arcs([shape.points for shape in source.shapes], **options)
    rk.plot.pieces(found, ax=source.prepare(figure.add_subplot()))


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
    "lines_and_arcs": _Description(_piece_rows, _draw_pieces, ("closed", "tolerance")),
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
    Option("--method", type=click.Choice(list(_DESCRIPTIONS)), default="lines_and_arcs"),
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
    *REPORT_OPTIONS,
    *SHAPE_OPTIONS,
    calls=["simplify", "slope_density"],
)
def describe(
    inputs: tuple[Path, ...],
    method: str,
    report: Report,
    shapes: ShapeReader,
    reader: Reader,
    tables: TableReader,
    **options: Any,
) -> None:
    """Describe outlines by lines and arcs, angles or harmonics.

    INPUTS are tables of x and y along a curve, images, label images or folders. Angles are printed
    in degrees. A figure shows one input, and for angles and harmonics its largest outline.
    """
    description = _DESCRIPTIONS[method]
    for name in sorted(options.keys() - description.options):
        if is_given(click.get_current_context(), name):
            flag = "--closed/--open" if name == "closed" else f"--{name.replace('_', '-')}"
            raise click.UsageError(f"{flag} does not apply to --method {method}")
    options = {name: value for name, value in options.items() if name in description.options}
    paths = find_images(inputs)
    report.check([*paths, reader.mask])
    if report.figures and len(paths) > 1:
        raise click.UsageError(f"a figure shows one input, not {len(paths)}")

    rows = []
    for path in paths:
        source = shapes.read(path, reader, tables)
        for shape in source.shapes:
            origin = {"file": str(path), "shape": shape.id, "hole": int(shape.is_hole)}
            rows += [origin | row for row in description.rows(shape.points, **options)]
    report.write(rows, lambda figure: description.draw(figure, source, **options))
