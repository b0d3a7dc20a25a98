"""A part's lines and arcs as a drawing at true size: DXF for CAD, or SVG to print and cut."""

import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from regionkit._core.checks import check_number
from regionkit.io.units import conversion, unit_symbol
from regionkit.io.write.drafts import PathLike, atomic_path
from regionkit.io.write.dxf import write_dxf
from regionkit.shapes.fitting.circle import Circle
from regionkit.shapes.fitting.line import Line
from regionkit.shapes.lines_and_arcs.piece import Piece

_STROKE_SHARE = 0.001  # of the page's longer side
_MARGIN_SHARE = 0.02
_SVG = """\
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="{view}">
<g fill="none" stroke="#000" stroke-width="{stroke:.3g}" stroke-linejoin="round">
{paths}</g>
</svg>
"""


def write_part(
    path: PathLike,
    pieces: Sequence[Piece] | Sequence[Sequence[Piece]],
    *,
    unit: str | None = None,
    size: tuple[float, float] | None = None,
    holes: Sequence[bool] | None = None,
    y_up: bool = False,
) -> None:
    """Write lines, arcs and circles as DXF or SVG, at true size and as the image shows them.

    Parameters
    ----------
    path : str or path
        It ends in ``.dxf`` or ``.svg``.
    pieces : list of Piece, or a list of such lists
        From ``lines_and_arcs``.
    unit : str, optional
        That of the pieces, such as ``"mm"`` or ``"inch"``. Without one, a DXF has no unit and an
        SVG is in pixels.
    size : (float, float), optional
        The image's width and height in that unit. It is the SVG's page, and the DXF's origin is its
        bottom left corner. By default the page is a little larger than the pieces.
    holes : sequence of bool, optional
        Which outlines go on the DXF's layer ``HOLES``, and not on ``OUTLINES``.
    y_up : bool
        Whether the pieces' y runs up, as in CAD, and not down, as in an image. A DXF then keeps
        their coordinates.
    """
    if (suffix := Path(path).suffix.lower()) not in (".dxf", ".svg"):
        raise ValueError(f"path must end in .dxf or .svg, unlike {path}")
    contours = _as_contours(pieces)
    holes = [False] * len(contours) if holes is None else holes
    if len(holes) != len(contours):
        raise ValueError(f"holes must tell of all {len(contours)} outlines, not of {len(holes)}")
    box = _box_around(contours) if size is None else _box_of(size)
    if y_up == (suffix == ".svg"):  # y runs down in SVG, and up in DXF
        contours = [[_flipped(it, box[1] + box[3]) for it in contour] for contour in contours]
    with atomic_path(path) as draft:
        if suffix == ".svg":
            _write_svg(draft, contours, unit_symbol(unit or ""), box)
            return
        layers = ["HOLES" if it else "OUTLINES" for it in holes]
        placed = ((layer, it) for layer, each in zip(layers, contours, strict=True) for it in each)
        write_dxf(draft, placed, unit_symbol(unit or ""), box)


def _as_contours(pieces: Sequence[Piece] | Sequence[Sequence[Piece]]) -> list[list[Piece]]:
    """Return a list for each outline, less pieces of no length, which CAD programs refuse."""
    listed: Sequence[Any] = [pieces] if len(pieces) and isinstance(pieces[0], Piece) else pieces
    if not all(isinstance(piece, Piece) for contour in listed for piece in contour):
        raise TypeError("pieces must be the result of lines_and_arcs")
    return [[piece for piece in contour if piece.length > 0] for contour in listed]


def _box_of(size: tuple[float, float]) -> tuple[float, float, float, float]:
    if np.shape(size) != (2,):
        raise ValueError(f"size must be a width and a height, not {size!r}")
    width, height = (check_number("size", it, above=0) for it in size)
    return 0, 0, width, height


def _box_around(contours: list[list[Piece]]) -> tuple[float, float, float, float]:
    if not (samples := [piece.sample() for contour in contours for piece in contour]):
        raise ValueError("pieces is empty, so give the size of the page")
    points = np.vstack(samples)
    margin = _MARGIN_SHARE * np.ptp(points, axis=0).max()
    left, low, right, high = np.r_[
        points.min(axis=0) - margin, points.max(axis=0) + margin
    ].tolist()
    return left, low, right, high


def _flipped(piece: Piece, height: float) -> Piece:
    """Return a piece with its y counted back from ``height``."""

    def flip(point: tuple[float, float]) -> tuple[float, float]:
        return point[0], height - point[1]

    model = piece.model
    if isinstance(model, Line):
        model = Line(flip(model.point), (model.direction[0], -model.direction[1]))
    else:
        model = Circle(flip(model.center), model.radius)
    return dataclasses.replace(
        piece, model=model, start=flip(piece.start), end=flip(piece.end), sweep=-piece.sweep
    )


def _write_svg(
    path: Path, contours: list[list[Piece]], unit: str, box: tuple[float, float, float, float]
) -> None:
    left, top, right, bottom = box
    width, height, millimetres = right - left, bottom - top, conversion(unit, "mm")
    sides = [f"{it * millimetres:.9g}mm" if millimetres else f"{it:.9g}" for it in (width, height)]
    text = _SVG.format(
        width=sides[0],
        height=sides[1],
        view=f"0 0 {width:.9g} {height:.9g}",
        stroke=_STROKE_SHARE * max(width, height),
        paths="".join(_svg_element(contour, left, top) for contour in contours if contour),
    )
    path.write_text(text, "utf-8", newline="")


def _svg_element(contour: list[Piece], left: float, top: float) -> str:
    def place(point: Sequence[float]) -> str:
        return f"{point[0] - left:.9g} {point[1] - top:.9g}"

    first = contour[0]
    if isinstance(first.model, Circle) and first.start == first.end:
        x, y = place(first.model.center).split()
        return f'<circle cx="{x}" cy="{y}" r="{first.model.radius:.9g}"/>\n'
    steps = [f"M{place(first.start)}"]
    for piece in contour:
        if isinstance(piece.model, Line):
            steps.append(f"L{place(piece.end)}")
            continue
        # A viewer works out the centre from the ends, which near a half circle is ill-conditioned.
        arc = f"A{piece.model.radius:.9g} {piece.model.radius:.9g} 0 0 {int(piece.sweep > 0)} "
        n_parts = math.ceil(abs(piece.sweep) / (0.75 * math.pi))
        steps += [arc + place(point) for point in piece.sample(n_parts + 1)[1:].tolist()]
    return f'<path d="{"".join(steps)}{"Z" * (contour[-1].end == first.start)}"/>\n'
