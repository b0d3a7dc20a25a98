"""Lines, arcs and circles as a DXF file."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from regionkit.shapes.fitting.line import Line
from regionkit.shapes.lines_and_arcs.piece import Piece

if TYPE_CHECKING:
    from ezdxf.layouts.layout import Modelspace

_VERSION = "R2010"
DXF_UNITS = {
    "inch": 1, "ft": 2, "mi": 3, "mm": 4, "cm": 5, "m": 6, "km": 7, "thou": 9, "yd": 10, "A": 11,
    "nm": 12, "um": 13, "dm": 14,
}  # fmt: skip
"""The codes of ``$INSUNITS``. With 0 a drawing has no unit."""


def write_dxf(
    path: Path,
    pieces: Iterable[tuple[str, Piece]],
    unit: str,
    box: tuple[float, float, float, float],
) -> None:
    """Write pieces whose y runs up, each on its layer. The file opens with ``box`` in view."""
    from ezdxf import zoom
    from ezdxf.filemanagement import new

    drawing = new(_VERSION, units=DXF_UNITS.get(unit, 0))
    space = drawing.modelspace()
    for layer, piece in pieces:
        if layer not in drawing.layers:
            drawing.layers.add(layer)
        _add_piece(space, piece, {"layer": layer})
    space.reset_extents((*box[:2], 0), (*box[2:], 0))
    zoom.window(space, box[:2], box[2:])
    drawing.saveas(path)


def _add_piece(space: "Modelspace", piece: Piece, attributes: dict[str, str]) -> None:
    if isinstance(piece.model, Line):
        space.add_line(piece.start, piece.end, dxfattribs=attributes)
        return
    (x, y), radius = piece.model.center, piece.model.radius
    if piece.start == piece.end:
        space.add_circle((x, y), radius, dxfattribs=attributes)
        return
    start, end = (math.degrees(math.atan2(b - y, a - x)) % 360 for a, b in (piece.start, piece.end))
    # A DXF arc always runs anticlockwise, so ezdxf exchanges the ends of the others.
    space.add_arc((x, y), radius, start, end, piece.sweep > 0, dxfattribs=attributes)
