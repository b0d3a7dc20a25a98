"""For each method of ``regionkit describe``: the rows of one curve, and the figure of a file."""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import regionkit as rk
from regionkit.cli.shape_inputs import Source
from regionkit.cli.shape_outputs import Row

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from regionkit._core.arrays import Points

_POLYLINE_TOLERANCE = 1.0


class Settings(NamedTuple):
    closed: bool
    tolerance: float | None
    n_vertices: int | None
    order: int
    bins: int
    smoothing: float | None


class Description(NamedTuple):
    rows: Callable[["Points", Settings], Iterator[Row]]
    draw: Callable[["Figure", Source, Settings], None]
    options: tuple[str, ...]
    """The settings that it reads."""


def _piece_rows(points: "Points", settings: Settings) -> Iterator[Row]:
    for piece in rk.lines_and_arcs(points, tolerance=settings.tolerance, closed=settings.closed):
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


def _draw_pieces(figure: "Figure", source: Source, settings: Settings) -> None:
    curves = [shape.points for shape in source.shapes]
    found = rk.lines_and_arcs(curves, tolerance=settings.tolerance, closed=settings.closed)
    rk.plot.pieces(found, ax=source.prepare(figure.add_subplot()))


def _polyline(points: "Points", settings: Settings) -> "Points":
    from regionkit.shapes.curves.batch import as_curve

    tolerance, count = settings.tolerance, settings.n_vertices
    if tolerance is None and count is None:
        tolerance = _POLYLINE_TOLERANCE
    distinct = as_curve(points, settings.closed).points
    return rk.simplify(distinct, tolerance, n_vertices=count, closed=settings.closed)


def _polyline_rows(points: "Points", settings: Settings) -> Iterator[Row]:
    from regionkit.shapes.curves.batch import as_curve, find_edges

    curve = as_curve(_polyline(points, settings), settings.closed, least=1)
    edges = find_edges(curve)
    for (x, y), turn, length in zip(curve.points, edges.turns, edges.lengths, strict=True):
        yield {"x": x, "y": y, "turn": math.degrees(turn), "length": length}


def _draw_polylines(figure: "Figure", source: Source, settings: Settings) -> None:
    from regionkit.plot.shapes import ORANGE, draw_curves

    curves = [_polyline(shape.points, settings) for shape in source.shapes]
    axes = source.prepare(figure.add_subplot())
    draw_curves(axes, curves, settings.closed, color=ORANGE, marker=".")


def _psi_rows(points: "Points", settings: Settings) -> Iterator[Row]:
    curve = rk.psi_s(points, closed=settings.closed, smoothing=settings.smoothing)
    for s, psi in zip(curve.s, curve.psi, strict=True):
        yield {"s": s, "psi": math.degrees(psi)}


def _draw_psi(figure: "Figure", source: Source, settings: Settings) -> None:
    rk.plot.psi_s(
        source.largest.points,
        closed=settings.closed,
        smoothing=settings.smoothing,
        ax=figure.add_subplot(),
    )


def _density_rows(points: "Points", settings: Settings) -> Iterator[Row]:
    shares = rk.slope_density(
        points, bins=settings.bins, closed=settings.closed, smoothing=settings.smoothing
    )
    yield {f"at_{360 * index / len(shares):g}": share for index, share in enumerate(shares)}


def _draw_density(figure: "Figure", source: Source, settings: Settings) -> None:
    axes = figure.add_subplot()
    rk.plot.slope_density(
        source.largest.points,
        bins=settings.bins,
        closed=settings.closed,
        smoothing=settings.smoothing,
        ax=axes,
    )


def _fourier_rows(points: "Points", settings: Settings) -> Iterator[Row]:
    series = rk.fourier_descriptors(points, settings.order, smoothing=settings.smoothing)
    powers = {f"power_{k}": power for k, power in enumerate(series.power[1:], 1)}
    yield {"perimeter": series.perimeter, "closure_gap": series.closure_gap(), **powers}


def _draw_fourier(figure: "Figure", source: Source, settings: Settings) -> None:
    above, below = figure.subplots(2, height_ratios=(2, 1))
    points = source.largest.points
    rk.plot.reconstructions(points, _orders(settings), method="fourier", ax=above)
    above.yaxis.set_inverted(source.image is not None)
    rk.plot.spectrum(points, settings.order, smoothing=settings.smoothing, ax=below)


def _elliptic_rows(points: "Points", settings: Settings) -> Iterator[Row]:
    rows = enumerate(rk.elliptic_fourier(points, settings.order).round(12), 1)
    yield {f"{name}{n}": cell for n, row in rows for name, cell in zip("abcd", row, strict=True)}


def _draw_elliptic(figure: "Figure", source: Source, settings: Settings) -> None:
    axes = rk.plot.reconstructions(
        source.largest.points, _orders(settings), ax=figure.add_subplot()
    )
    axes.yaxis.set_inverted(source.image is not None)


def _orders(settings: Settings) -> list[int]:
    return sorted({max(settings.order // divisor, 1) for divisor in (10, 4, 1)})


DESCRIPTIONS = {
    "lines_and_arcs": Description(_piece_rows, _draw_pieces, ("closed", "tolerance")),
    "polyline": Description(_polyline_rows, _draw_polylines, ("closed", "tolerance", "n_vertices")),
    "psi_s": Description(_psi_rows, _draw_psi, ("closed", "smoothing")),
    "slope_density": Description(_density_rows, _draw_density, ("closed", "smoothing", "bins")),
    "fourier": Description(_fourier_rows, _draw_fourier, ("order", "smoothing")),
    "elliptic": Description(_elliptic_rows, _draw_elliptic, ("order",)),
}
