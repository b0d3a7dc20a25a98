"""Filled paths, and their SVG."""

import dataclasses
import itertools

import numpy as np

from regionkit._core.arrays import Array, Mask, Points
from regionkit._core.svg import seamless_group, svg_document
from regionkit.shapes.beziers.result import Contours


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Drawing:
    """Filled paths of lines and cubic Bézier curves, as made by `trace`. `write` saves it as SVG.

    Paths are painted in order, by the even-odd rule. Item ``i`` of a level spans
    ``offsets[i]:offsets[i + 1]`` of the level below.

    Attributes
    ----------
    curves : (N, 4, 2) ndarray of float64
        Each curve's start, two control points and end, as x and y in pixels.
    contour_offsets : ndarray of int64
        Each closed contour's curves.
    path_offsets : (P + 1,) ndarray of int64
        Each path's contours.
    fills : (P, 4) ndarray of uint8
        Each path's red, green, blue and alpha.
    layers : (P,) ndarray of int64
        How many paths lie beneath each. Those of one layer do not overlap.
    has_seams : (P,) ndarray of bool
        Whether an opaque path shares a boundary with another of its layer.
    shape : tuple of int
        The picture's height and width.
    name : str
        The name of the picture's file.
    """

    curves: Points
    contour_offsets: Array
    path_offsets: Array
    fills: Array
    layers: Array
    has_seams: Mask
    shape: tuple[int, ...]
    name: str = ""

    def __len__(self) -> int:
        return len(self.fills)

    @property
    def is_line(self) -> Mask:
        """Whether each curve is straight."""
        return Contours(self.curves, self.contour_offsets).is_line

    @property
    def colors(self) -> list[str]:
        """The distinct fills in the order of painting, as ``#rrggbb`` or ``#rrggbbaa``."""
        codes = (bytes(fill[:3] if fill[3] == 255 else fill).hex() for fill in self.fills)
        return [f"#{code}" for code in dict.fromkeys(codes)]

    def to_svg(self) -> str:
        """Return the drawing as an SVG document."""
        data = Contours(self.curves, self.contour_offsets).path_data(self.path_offsets)
        paths = [
            f'<path {_paint(fill)} d="{d}"/>\n' for fill, d in zip(self.fills, data, strict=True)
        ]
        kinds = zip(self.layers.tolist(), self.has_seams.tolist(), strict=True)
        parts = []
        for (layer, has_seams), rows in itertools.groupby(
            zip(kinds, paths, strict=True), lambda it: it[0]
        ):
            text = "".join(path for _, path in rows)
            parts.append(seamless_group(text, f"layer{layer}") if has_seams else text)
        return svg_document("".join(parts), self.shape, self.name)

    @property
    def summary(self) -> str:
        """How many colours, contours, lines and curves there are, in words."""
        n_lines = int(np.count_nonzero(self.is_line))
        counts = {"colour": len(self.colors), "contour": len(self.contour_offsets) - 1}
        counts |= {"line": n_lines, "curve": len(self.curves) - n_lines}
        return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())

    def __repr__(self) -> str:
        return f"<Drawing: {self.summary}>"

    def _repr_svg_(self) -> str:
        return self.to_svg()


def _paint(fill: Array) -> str:
    opacity = f' fill-opacity="{fill[3] / 255:.3g}"' if fill[3] < 255 else ""
    return f'fill="#{bytes(fill[:3]).hex()}"{opacity}'
