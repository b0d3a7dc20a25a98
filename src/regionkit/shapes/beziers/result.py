"""Closed contours of lines and cubics, and how SVG writes them."""

import re
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask, Points
from regionkit.regions.polygons.result import select_spans

_FLAT = 0.02  # pixels between a line and its control points
_HUNDREDTHS = 100
_TEMPLATES = np.array(["c%g %g %g %g %g %g", "l%g %g", "h%g", "v%g", ""])
_CUBIC, _LINE, _LEVEL, _UPRIGHT, _IMPLIED = range(5)
# Which of a curve's six steps each command takes.
_STEPS_USED = np.array([[1] * 6, [0] * 4 + [1, 1], [0] * 4 + [1, 0], [0] * 5 + [1], [0] * 6], bool)
_NEEDLESS = re.compile(r" (?=-)|(?<![\d.])0(?=\.)")


class Contours(NamedTuple):
    """Closed chains of cubic Bézier curves."""

    curves: Points
    """(N, 4, 2): each curve's start, two control points and end, as x and y."""
    offsets: Array
    """Where each contour's curves begin."""

    @property
    def is_line(self) -> Mask:
        """Whether each curve is straight."""
        steps = (self.curves[:, 1:] - self.curves[:, :1]) @ np.array([1, 1j])
        sideways = (steps[:, :2] * steps[:, 2:].conj()).imag
        is_line: Mask = np.abs(sideways).max(axis=1, initial=0) < _FLAT * np.abs(steps[:, 2])
        return is_line

    def take(self, contours: Array) -> "Contours":
        offsets, curves = select_spans(self.offsets, contours)
        return Contours(self.curves[curves], offsets)

    def path_data(self, path_offsets: Array) -> list[str]:
        """Return the ``d`` attribute of each path, given where its contours begin."""
        # Rounding before taking steps keeps shared boundaries the same from both sides.
        places = np.rint(self.curves * _HUNDREDTHS) + 0.0
        steps = (places[:, 1:] - places[:, :1]).reshape(-1, 6) / _HUNDREDTHS + 0.0
        is_line = self.is_line
        kinds = np.select(
            [~is_line, steps[:, 5] == 0, steps[:, 4] == 0], [_CUBIC, _LEVEL, _UPRIGHT], _LINE
        )
        lasts = self.offsets[1:] - 1
        kinds[lasts[is_line[lasts]]] = _IMPLIED
        commands = _TEMPLATES[kinds].astype(object)
        commands[lasts] += "z"
        commands[self.offsets[:-1]] = "M%g %g" + commands[self.offsets[:-1]]
        commands[self.offsets[path_offsets[1:]] - 1] += "\n"
        is_used = np.pad(_STEPS_USED[kinds], [(0, 0), (2, 0)])
        is_used[self.offsets[:-1], :2] = True
        numbers = np.hstack([places[:, 0] / _HUNDREDTHS, steps])[is_used]
        text = "".join(commands).replace("%g", "%.12g") % tuple(numbers.tolist())
        return _NEEDLESS.sub("", text).splitlines()
