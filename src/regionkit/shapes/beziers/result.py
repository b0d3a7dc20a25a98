"""Closed contours of lines and cubics, and how SVG writes them."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask, Points
from regionkit.regions.polygons.result import select_spans
from regionkit.shapes.curves.points import to_complex

_FLAT = 0.02  # pixels between a line and its control points
_HUNDREDTHS = 100
_TEMPLATES = np.array(["c%s %s %s %s %s %s", "l%s %s", "h%s", "v%s", ""], object)
_CUBIC, _LINE, _LEVEL, _UPRIGHT, _IMPLIED = range(5)
# Which of a curve's six steps each command takes.
_STEPS_USED = np.array([[1] * 6, [0] * 4 + [1, 1], [0] * 4 + [1, 0], [0] * 5 + [1], [0] * 6], bool)


class Contours(NamedTuple):
    """Closed chains of cubic Bézier curves."""

    curves: Points
    """(N, 4, 2): each curve's start, two control points and end, as x and y."""
    offsets: Array
    """Where each contour's curves begin."""

    @property
    def is_line(self) -> Mask:
        """Whether each curve is straight."""
        points = to_complex(self.curves).T
        chord = (points[3] - points[0]).conj()
        second, third = (np.abs(((it - points[0]) * chord).imag) for it in points[1:3])
        is_line: Mask = np.maximum(second, third) < _FLAT * np.abs(chord)
        return is_line

    def take(self, contours: Array) -> "Contours":
        offsets, curves = select_spans(self.offsets, contours)
        return Contours(self.curves[curves], offsets)

    def path_data(self, path_offsets: Array) -> list[str]:
        """Return the ``d`` attribute of each path, given where its contours begin."""
        # Rounding before taking steps keeps shared boundaries the same from both sides.
        places = np.rint(self.curves * _HUNDREDTHS).astype(np.int64)
        steps = (places[:, 1:] - places[:, :1]).reshape(-1, 6)
        is_line = self.is_line
        kinds = np.select(
            [~is_line, steps[:, 5] == 0, steps[:, 4] == 0], [_CUBIC, _LEVEL, _UPRIGHT], _LINE
        )
        lasts = self.offsets[1:] - 1
        kinds[lasts[is_line[lasts]]] = _IMPLIED
        commands = _TEMPLATES[kinds]
        commands[lasts] += "z"
        commands[self.offsets[:-1]] = "M%s %s" + commands[self.offsets[:-1]]
        commands[self.offsets[path_offsets[1:]] - 1] += "\n"
        is_used = np.pad(_STEPS_USED[kinds], [(0, 0), (2, 0)])
        is_used[self.offsets[:-1], :2] = True
        numbers = _decimals(np.hstack([places[:, 0], steps])[is_used])
        return ("".join(commands.tolist()) % numbers).replace(" -", "-").splitlines()


def _decimals(hundredths: Array) -> tuple[str, ...]:
    """Return numbers in their shortest form. Most recur, so each is formatted once."""
    low = hundredths.min(initial=0)
    is_used = np.zeros(hundredths.max(initial=0) + 1 - low, np.bool_)
    is_used[hundredths - low] = True
    distinct = np.flatnonzero(is_used)
    text = " %.12g" * len(distinct) % tuple(((distinct + low) / _HUNDREDTHS).tolist())
    words = np.array(text.replace(" 0.", " .").replace("-0.", "-.").split(), object)
    ranks = np.empty(len(is_used), np.int32)
    ranks[distinct] = np.arange(len(distinct))
    return tuple(words[ranks[hundredths - low]].tolist())
